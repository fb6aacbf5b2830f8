"""The sentences that a user typed, without what they pasted or quoted. In doubt, text counts as pasted."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_LONGEST_TURN = 20_000  # characters that are read
_LONGEST_SENTENCE = 400
_WRAPPED = 60  # characters, from which a line may have been broken by an editor
_HIDDEN = "\ue000"  # stands for a character within quotes

_FENCED = re.compile(r"(```|~~~).*?(?:\1|\Z)|\"\"\".*?(?:\"\"\"|\Z)", re.DOTALL)
_QUOTED = re.compile(r"""`[^`\n]++`|"[^"]++"|“[^“”]++”|(?<![^\s(])'[^'\n]++'(?!\w)""")
_SLASH_COMMAND = re.compile(r"\A(?:/[\w:-]++|#(?=[^\n]*+\Z)) ++")  # a lone line after `#` is a note, and no heading
_BULLET = re.compile(r"\s*+(?:[-*•]|\d{1,2}[.)]) ++")
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<![\s.])[.!?]++(?=\s|$)")

# A template, a brief for one task, or a document. It has no end that can be told.
_DOCUMENT = re.compile(
    r"\s*+(?:#{1,6} |---++$|===++$|</?[A-Za-z][\w-]*+(?:>| \w++=)|\*\*[^*]++\*\*:?$|(?:From|To|Subject|ARGUMENTS): "
    r"|(?:You are|You're|Act as) (?:an?|the|my) |Your (?:task|job|goal|role) is|Base directory for"
    r"|(?:Assistant|AI|System|Human|User): )"
)
_INTRODUCTION = re.compile(
    r"\b(?:feedback|review(?:er)?|comments?|plan|logs?|output|error|warning|e-?mail|message|docs?|document(?:ation)?"
    r"|readme|guide|spec|issue|ticket|text|article|page|prompt|policy|notes|following|below|says?|said|reads|wrote"
    r"|summari[sz]e|translate|proofread|rewrite|paste[sd]?|look at|check|here(?:'s| is| are)|this|got|md|txt)\b"
    r"[^:]{0,100}+:(?=\s|$)"
    r"|\b(?:summari[sz]e|translate|proofread|review|what do you think (?:of|about)) (?:this|these|the following)\b.*$",
    re.IGNORECASE,
)
_ABOUT_RULES = re.compile(
    r"\b(?:remember|keep in mind|from now on|going forward|future|(?:my|our|ground|house|some|new|few|a) rules?"
    r"|my preferences|how (?:i|we) work)\b|^(?:for|in|on|when|about) [\w ]{1,30}:",
    re.IGNORECASE,
)
_PRINTED = re.compile(
    r"\s*+(?:[$❯⏺⎿│├└|+@{}\[]|//|/\*|\d{4}-\d\d-\d\d|\d\d:\d\d:\d\d|Traceback |File \"|npm (?:warn|err|WARN|ERR)"
    r"|(?:ERROR|WARN|WARNING|INFO|DEBUG|FATAL|FAIL|[Ee]rror|[Ww]arning|hint|fatal|remote|panic)[:\]]"
    r"|(?:ERROR|WARN|WARNING|INFO|DEBUG|FATAL|FAIL) |\w++(?:Error|Exception):|[\w./-]++:\d)"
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
    for number, line in enumerate(lines):
        if _DOCUMENT.match(line.masked):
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
        yield line


def _introduction(line: str) -> re.Match[str] | None:
    """The words by which a line hands over to someone else's, such as "I got this review:"."""
    match = _INTRODUCTION.search(line)
    lead = _SENTENCE_END.split(line[: match.end()])[-1].strip() if match else ""
    return None if _ABOUT_RULES.search(lead) else match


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
