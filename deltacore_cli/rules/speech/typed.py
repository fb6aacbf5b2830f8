"""The sentences that a user typed, without what they pasted or quoted. In doubt, text counts as pasted."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from deltacore_cli.core import regex

_LONGEST_TURN = 20_000  # characters that are read
_LONGEST_SENTENCE = 400
_WRAPPED = 60  # characters, from which a line may have been broken by an editor
_HIDDEN = "\ue000"  # stands for a character within quotes

_FENCED = regex.lazy(r"(```|~~~).*?(?:\1|\Z)|\"\"\".*?(?:\"\"\"|\Z)", re.DOTALL)
_QUOTED = regex.lazy(r"""`[^`\n]++`|"[^"]++"|“[^“”]++”|(?<![^\s(])'[^'\n]++'(?!\w)""")
_SLASH_COMMAND = regex.lazy(r"\A(?:/[\w:-]++|#(?=[^\n]*+\Z)) ++")  # a lone line after `#` is a note, and no heading
_BULLET = regex.lazy(r"\s*+(?:[-*•]|\d{1,2}[.)]) ++")
_SENTENCE_END = regex.lazy(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<![\s.])[.!?]++(?=\s|$)")

# A template, a brief for one task, or a document. It has no end that can be told.
_DOCUMENT = regex.lazy(
    r"\s*+(?:#{1,6} |---++$|===++$|<!--|</?[A-Za-z][\w-]*+(?:>| \w++=)|\*\*[^*]++\*\*:?$"
    r"|(?:From|To|Subject|Fwd?|Re|ARGUMENTS): |Dear |(?:Hi|Hello|Hey) (?!Claude|Codex|Gemini|there)[\w ]{1,20}+,$"
    r"|(?:You are|You're|Act as) (?:an?|the|my) |Your (?:task|job|goal|role) is|Base directory for"
    r"|(?:Assistant|AI|System|Human|User): )"
)
_INTRODUCTION = regex.lazy(
    r"\b(?:feedback|review(?:er)?|comments?|plan|logs?|output|error|warning|e-?mail|message|docs?|document(?:ation)?"
    r"|readme|guide|spec|issue|ticket|text|article|page|prompt|policy|notes|following|below|says?|said|reads|wrote"
    r"|summari[sz]e|translate|proofread|rewrite|paste[sd]?|look at|check|here(?:'s| is| are)|this|got|md|txt)\b"
    r"[^:]{0,100}+:(?=\s|$)"
    r"|\b(?:summari[sz]e|translate|proofread|review|what do you think (?:of|about)) (?:this|these|the following)\b.*$",
    re.IGNORECASE,
)
_TEXT = (
    r"(?:readme|docs?|documentation|wiki|guide|manual|review(?:er)?|feedback|comments?|e-?mail|message|slack|thread"
    r"|post|article|page|issue|ticket|notice|logs?|output|[\w-]++\.(?:md|txt|rst))\b"
)
_NAMES_A_TEXT = regex.lazy(rf"\b{_TEXT}", re.IGNORECASE)
# With no colon: "I found this in the wiki.", "my colleague wrote".
_REPORT = regex.lazy(
    r"\b(?:(?:found|saw|got|received|copied|left|printed|from|according to) (?:(?:this|it) (?:in|on) )?"
    rf"(?:(?:the|an?|this|our|their|my) )?(?:\w++ )?{_TEXT}|pasted?|pasting|forward(?:ed|ing)"
    r"|(?<!\bi )(?<!\byou )(?<!\bwe )(?:says|said|wrote|writes|replied|commented)|the following)\b",
    re.IGNORECASE,
)
# The text that these speak of may stand before them as well as after.
_DISCUSSION = regex.lazy(
    r"\b(?:what (?:do you (?:think|make) (?:of|about)|does th\w++ (?:\w++ )?mean|(?:is|'s) th\w++ about)"
    r"|what's that about|do you agree|thoughts(?:\?| on )"
    r"|(?:that|this|these|above)(?:'s| is| was| are| comes?) (?:all )?(?:from|what (?!i |you |we )\w++ (?:\w++ )?sa))"
    r"|^\^",
    re.IGNORECASE | re.MULTILINE,
)
_ORDER = regex.lazy(r"\b(?:always|never|don'?t|do not|avoid|prefer|keep|from now on)\b", re.IGNORECASE)
_RESUMPTION = regex.lazy(r"\W*+(?:also|and|oh|btw|by the way|ps|one more thing|from now on)\b", re.IGNORECASE)
# One such line may be the user's. Several are the titles of a document, or the speakers of a chat.
_LABEL = regex.lazy(
    r"(?!Thank|Note|Important|Rule|Remember|Also|Never|Always|No |Do|Use )[A-Z][a-z]++(?:(?: [A-Za-z]++)?$|: \S)"
)
_ABOUT_RULES = regex.lazy(
    r"\b(?:remember|keep in mind|from now on|going forward|future|(?:my|our|ground|house|some|new|few|a) rules?"
    r"|change of plan|my preferences|how (?:i|we) work)\b",
    re.IGNORECASE,
)
_TOPIC = regex.lazy(r"(?:for|in|on|when|about) [\w ]{1,30}:", re.IGNORECASE)
_PRINTED = regex.lazy(
    r"\s*+(?:[$❯⏺⎿│├└|+@{}\[]|//|/\*|\d{4}-\d\d-\d\d|\d\d:\d\d:\d\d|Traceback |File \"|npm (?:warn|err|WARN|ERR)"
    r"|(?:ERROR|WARN|WARNING|INFO|DEBUG|FATAL|FAIL|[Ee]rror|[Ww]arning|hint|fatal|remote|panic)[:\]]"
    r"|(?:ERROR|WARN|WARNING|INFO|DEBUG|FATAL|FAIL) |\w++(?:Error|Exception):|[\w./-]++:\d)"
    r"|.{0,24}\b\d\d?:\d\d(?::\d\d| ?[AP]M\W*+$)"
    r"|(?: {4}|\t)\s*+[^-*•\d\s]"
)


class Sentence(NamedTuple):
    text: str
    masked: str  # of the same length, in lower case and with what it quotes hidden: where cues are looked for

    def part(self, start: int, stop: int | None = None) -> "Sentence":
        return Sentence(self.text[start:stop], self.masked[start:stop])

    def stripped(self, characters: str = " ") -> "Sentence":
        return self.part(len(self.masked) - len(self.masked.lstrip(characters)), len(self.masked.rstrip(characters)))


def sentences(turn: str) -> list[Sentence]:
    text = _FENCED.sub("\n", _SLASH_COMMAND.sub("", turn[:_LONGEST_TURN].strip())).replace("\r", "")
    masked = _QUOTED.sub(lambda quoted: f"`{_HIDDEN * (len(quoted[0]) - 2)}`", text.replace("’", "'"))
    if _DISCUSSION.search(masked):
        return []
    return [
        Sentence(sentence.text, sentence.masked.replace("İ", "I").lower())  # its small form is two characters
        for line in _unwrapped(_typed_lines(_lines(Sentence(text, masked))))
        for sentence in _split(line)
        if 0 < len(sentence.text) <= _LONGEST_SENTENCE
    ]


def _lines(turn: Sentence) -> list[Sentence]:
    return [turn.part(*line.span()) for line in re.finditer(r"^.*$", turn.masked, re.MULTILINE)]


def _typed_lines(lines: list[Sentence]) -> Iterator[Sentence]:
    """Those before anything pasted. After a program's output, a last line that stands apart is the user's again."""
    labels = [line for line in lines if _LABEL.match(line.masked)]
    is_after_mention = False
    for number, line in enumerate(lines):
        if not line.text.strip():
            yield line
            continue
        if _DOCUMENT.match(line.masked) or (len(labels) > 1 and line is labels[0]):
            return
        if is_after_mention and not _RESUMPTION.match(line.masked):
            return
        if _PRINTED.match(line.masked):
            last = lines[-1]
            if number < len(lines) - 2 and not lines[-2].text.strip() and not _PRINTED.match(last.masked):
                yield from _typed_lines([last])
            return
        if line.masked.lstrip().startswith(">"):
            continue
        if introduction := _introduction(line.masked):
            yield line.part(0, introduction.end())
            return
        is_after_mention = _mentions_a_text(line) and not _is_afterthought(lines[number + 1 :], line)
        yield line


def _mentions_a_text(line: Sentence) -> bool:
    """As "can you look at our README?" does, and so may the next line be that text. An order about one does not."""
    is_own = _BULLET.match(line.masked) or _ORDER.search(line.masked) or _announces_rules(line.masked)
    return bool(_NAMES_A_TEXT.search(line.masked)) and not is_own


def _is_afterthought(rest: list[Sentence], line: Sentence) -> bool:
    """Whether all that follows is one sentence, and the line is too finished or too long to be a lead-in."""
    if not rest or any(more.text for more in rest[:-1]) or _SENTENCE_END.search(rest[-1].masked.rstrip(" .!")):
        return False
    return line.text.endswith((".", "!")) or len(line.text) > _WRAPPED


def _announces_rules(lead: str) -> bool:
    """As "some rules for the docs:" does, but not "their docs have some rules:"."""
    rules = _ABOUT_RULES.search(lead)
    return bool(_TOPIC.match(lead) or (rules and not _NAMES_A_TEXT.search(lead[: rules.start()])))


def _introduction(line: str) -> re.Match[str] | None:
    """The words by which a line hands over to someone else's, such as "I got this review:"."""
    for report in _REPORT.finditer(line):
        if not _ORDER.search(_last_sentence(line[: report.start()])):  # "never copy from the docs" reports nothing
            return report
    match = _INTRODUCTION.search(line)
    lead = _last_sentence(line[: match.end()]) if match else ""
    return None if _announces_rules(lead) else match


def _last_sentence(text: str) -> str:
    return _SENTENCE_END.split(text[-_LONGEST_SENTENCE:])[-1].strip()


def _unwrapped(lines: Iterator[Sentence]) -> list[Sentence]:
    joined: list[Sentence] = []
    for line in lines:
        previous = joined[-1] if joined else Sentence("", "")
        if len(previous.text) >= _WRAPPED and previous.text[-1].isalpha() and line.text[:1].islower():
            joined[-1] = Sentence(f"{previous.text} {line.text}", f"{previous.masked} {line.masked}")
        else:
            joined.append(line.part(bullet.end()) if (bullet := _BULLET.match(line.masked)) else line)
    return joined


def _split(line: Sentence) -> Iterator[Sentence]:
    start = 0
    for end in _SENTENCE_END.finditer(line.masked):
        yield line.part(start, end.end()).stripped()
        start = end.end()
    yield line.part(start).stripped()
