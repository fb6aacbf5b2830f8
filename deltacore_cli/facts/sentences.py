"""From a turn to its sentences, and from a sentence to the clauses that it asserts."""

import re
from collections.abc import Iterator, Sequence

from deltacore_cli.facts import words

_READ = 4000  # characters of a turn
_SHORTEST, _LONGEST = 6, 400  # characters of a sentence

# What is quoted as a block, fenced or tagged was pasted, and is not the speaker's own word.
_PASTED = re.compile(
    r"```.*?(?:```|\Z)|<([a-z][\w-]{0,40})>.*?(?:</\1>|\Z)|^[ \t]*[>#|][^\n]*", re.DOTALL | re.MULTILINE
)
_END = re.compile(r"(?<!\b[A-Z])(?<!\b[DM][rs])(?<!\bMrs)(?<!\bSt)(?<!\be\.g)(?<!\bvs)[.!?…]++[\"”')]*+(?=\s|$)|\n")
_CODE = re.compile(r"[`{}\[\]<>=|\\]|\w\(|(?:^|\s)(?:--\w|[~.]?/\w)")
_QUOTED_SPEECH = re.compile(r"[\"“](?:I|My|We|Our)\b[^\"”]*+[\"”]?")
_SECOND_STATEMENT = re.compile(r"(?:,? and|;) (?=(?:I|my)\b|(?:work|live|have|am|drive|speak|prefer|love|hate) )")

_BREAKS = frozenset(",;:()–—-")
_JOINERS = frozenset(("and", "but", "so", "because", "though", "although", "whereas"))
_OPENERS = words.SELF | words.POSSESSIVES | words.OTHERS | words.POINTERS | {"the", "her", "his", "their"}
_FILLERS = _JOINERS | {"oh", "ok", "okay", "yes", "yeah", "well", "anyway", "btw", "fyi", "plus", "since", "please"}

_ADVERBS = rf"(?:{words.any_of(words.ADVERBS - {'not', 'never'})} )*"
# "I just realised that ..." asserts what follows.
_REPORTING = re.compile(
    rf"(?:(?:i|we) (?:have |was |am )?{_ADVERBS}(?:think|thinking|guess|reali[sz]ed|noticed|remembered|know|mean|"
    r"(?:forgot|wanted|need|have) to (?:say|mention|tell you|admit)|(?:happy|glad|proud|pleased|excited)"
    r"(?: to (?:say|report|share))?)|(?:it )?turns out|remember|note|just so you know|(?:the|my) \w+ (?:says|said))"
    r"(?: that| how much)? (?=(?:i|we|my|our|the) )"
)
_ASKING = re.compile(
    rf"(?:{words.any_of(words.AUXILIARIES)} (?:not )?(?:i|we|you|it|there|that|this|my|our|he|she|they)"
    r"|what|why|how|where|whose|any (?:\w+ )?(?:tips|ideas|advice|suggestions|recommendations))\b"
)
_SUPPOSING = re.compile(r"(?:^| , )(?:(?:and|but|so|what|even) )?(?:if|unless|imagine|suppose|pretend|let us say)\b")
# From such a word on, a clause tells of what is wished, planned or doubted.
_UNREAL = re.compile(
    r"\b(?:would(?! (?:\w+ )?(?:prefer|rather))|will|shall|could|should|might|may(?= [a-z]+ )|must|maybe|perhaps|"
    r"probably|if|whether|wish\w*|hop(?:e|es|ed|ing)|dream\w* (?:of|about)|wonder\w*|almost(?= \w+(?:ed|ft|it)\b)|"
    r"nearly(?= \w+(?:ed|ft|it)\b)|(?<!longer )(?<!not )(?:wants?|wanted|needs?|planning|considering|contemplating)|"
    r"think\w* (?:of|about)|looking (?:for|to|into|at|forward)|"
    r"(?:plans?|going|about|trying|aim\w*|intend\w*|meaning|tempted|determined|eager|excited|have|has|due) to(?! the))\b"
)
_RESOLVED = re.compile(r"\b(?:from now on|going forward)\b")


def split(text: str, speaker: str | None = None) -> list[str]:
    """The sentences of prose, without the speaker's name before the first."""
    label, colon, said = text[:_READ].partition(": ")
    is_labelled = colon and label.casefold() in ("user", "human", (speaker or "user").casefold())
    prose = _PASTED.sub("\n", said if is_labelled else text[:_READ])
    ends = [0, *(match.end() for match in _END.finditer(prose)), len(prose)]
    sentences = (prose[start:stop].strip(" \t\r\n-*•") for start, stop in zip(ends, ends[1:], strict=False))
    return [sentence for sentence in sentences if _SHORTEST <= len(sentence) <= _LONGEST and not _CODE.search(sentence)]


def parts(sentence: str) -> list[str]:
    """ "I live in Leeds and work at Acme" is two statements, of which one may outlast the other."""
    first, *rest = _SECOND_STATEMENT.split(sentence)
    if not first.startswith(("I ", "I'm ", "I’m ", "My ")) or sentence.endswith("?"):
        return [sentence]
    return [first, *(part if part.startswith(("I", "my")) else f"I {part}" for part in rest)]


def asserted(sentence: str) -> Iterator[list[str]]:
    """The clauses that say what is so, as far as they do. Words keep their case."""
    tokens = words.tokens(_QUOTED_SPEECH.sub("", sentence))
    if _SUPPOSING.search(" ".join(tokens).lower()):
        return
    clauses = list(_clauses(tokens))
    for clause in clauses[:-1] if sentence.rstrip("\"”')!").endswith("?") else clauses:
        text = " ".join(clause).lower()
        if _ASKING.match(text):
            return
        if reporting := _REPORTING.match(text):
            clause, text = clause[reporting[0].count(" ") :], text[reporting.end() :]
        if (unreal := _UNREAL.search(text)) and not _RESOLVED.search(text):
            yield from _presupposed(clause[text.count(" ", 0, unreal.start()) :])
            clause = clause[: text.count(" ", 0, unreal.start())]
        if any(words.is_content(word.lower()) for word in clause):
            yield clause


def _presupposed(unreal: Sequence[str]) -> Iterator[list[str]]:
    """To hope to beat "my best time of 25:50" is to say that it is the best time."""
    if owned := re.search(r"\b((?:my|our)(?: [a-z]+){1,4}?) of ([$€£]?\d.*)", " ".join(unreal)):
        yield f"{owned[1]} is {owned[2]}".split()


def _clauses(tokens: Sequence[str]) -> Iterator[list[str]]:
    """A clause begins where a comma or a conjunction is followed by a subject, or by a question."""
    lower = [token.lower() for token in tokens]
    clause: list[str] = []
    for position, word in enumerate(lower):
        if word in _BREAKS or word in _JOINERS or (not clause and word in _FILLERS):
            if not clause:
                continue
            if _opens_clause(lower[position + 1 : position + 8], tokens[position + 1 : position + 2], clause):
                yield clause
                clause = []
                continue
        clause.append(tokens[position])
    if clause:
        yield clause


def _opens_clause(following: Sequence[str], written: Sequence[str], before: Sequence[str]) -> bool:
    ahead = list(following)
    while ahead and (ahead[0] in _FILLERS or ahead[0] in ("now", "then", "lately", "like", "also", "honestly")):
        ahead.pop(0)
    if len(ahead) < 2:
        return False
    if ahead[0] in words.SELF:
        is_joint_subject = len(before) <= 2 and following[0] == "i" and before[-1][0].isupper() and _is_name(before)
        return not is_joint_subject
    has_verb = any(word in words.AUXILIARIES or words.is_past(word) for word in ahead[1:5])
    is_named = written[0][0].isupper() and ahead[1] in words.AUXILIARIES
    is_pronoun = ahead[0] in words.OTHERS or ahead[0] in ("it", "which", "who")
    return is_pronoun or is_named or (ahead[0] in _OPENERS and has_verb) or bool(_ASKING.match(" ".join(ahead)))


def _is_name(tokens: Sequence[str]) -> bool:
    return all(words.is_content(token.lower()) for token in tokens)
