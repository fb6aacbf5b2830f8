"""A place in JSON text that arrives in pieces. The standard parser reads each value, and so finds where it ends."""

import json
import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from deltacore_cli.core import regex
from deltacore_cli.readers import media, strict_json
from deltacore_cli.readers.lines import Lines
from deltacore_cli.readers.records import HOLD_TICKS, Piece, RefusedError, too_large

_BETWEEN = regex.lazy(r"(?:[\s,]++|(?:`{3,}|~{3,})\w*+|(?://|#).*+)++")  # Markdown's code fences and comments too
_QUOTE_OR_BRACKET = regex.lazy(r'\\.|["{}\[\]]')
_NESTING = {"{": 1, "[": 1, "}": -1, "]": -1}
_LEAST_TAKEN = 256  # characters; enough for most pretty-printed events
_LONGEST_TOKEN = len(r"\ud83d\ude00")  # other than a string; the parser stumbles at the start of one that is cut
_DEEPEST = 1000  # the parser takes no more


class Parsed(NamedTuple):
    value: Any
    text: str
    doubt: RefusedError | None = None  # why `strict_json` refuses it


class Cursor:
    def __init__(self, pieces: Iterable[Piece], limit: int) -> None:
        self.limit = limit
        self.indent = 0  # of the last line that began between values
        self.depth = 0  # how many brackets have been stepped into
        self._lines = Lines(pieces)
        self._piece, self._position = Piece(1, "", False, True), 0
        self._stumbled_on = 0  # the line at which the last value that was refused gave out
        # Lines before these were read once, or twice, as parts of broken values. A third time is not tried.
        self._read_once = self._read_twice = 0

    @property
    def line(self) -> int:
        return self._piece.line

    @property
    def text(self) -> str:
        """Of the line, or of as much of it as is held."""
        return self._piece.text

    def peek(self) -> str | None:
        """The next character that is no space, comma or comment. It is empty at a tick, and None at the end."""
        while True:
            if between := self.match(_BETWEEN):
                self._position = between.end()
            if self._position < len(self._piece.text):
                return self._piece.text[self._position]
            if not self._next_piece():
                return None
            if not self._piece.text:
                return ""
            if self._piece.starts:
                self.indent = _indent(self._piece.text)

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return pattern.match(self._piece.text, self._position)

    def step(self) -> None:
        """Pass over a bracket or a colon."""
        self.depth += _NESTING.get(self._piece.text[self._position], 0)
        self._position += 1

    def value(self) -> Parsed:
        """Read the value that begins here. If RefusedError is raised, the cursor has not moved."""
        try:
            parsed = _parse(self._piece.text, self._position)
        except (ValueError, RecursionError):
            parsed = self._continued()
        if len(parsed.text.encode(errors="replace")) > self.limit:
            raise too_large(self.limit)
        self._position += len(parsed.text)
        while (beyond := self._position - len(self._piece.text)) > 0:
            self._piece, self._position = next(self._lines), beyond
        return parsed

    def drop_media(self) -> bool:
        """Cut media from the rest of this line and those under it, as far as a value may reach. False if none."""
        rest = self._piece.text[self._position :]
        kept = [self._piece._replace(text=media.extended("", rest))]
        size, full_size = len(kept[0].text), len(rest)
        for piece in self._lines:
            if size > self.limit or not piece.text or (piece.starts and _indent(piece.text) <= self.indent):
                self._lines.put_back([piece])
                break
            before = piece._replace(text="") if piece.starts else kept.pop()
            kept.append(before._replace(text=media.extended(before.text, piece.text), ends=piece.ends))
            size += len(kept[-1].text) - len(before.text)
            full_size += len(piece.text)
        self._piece, self._position = kept[0], 0
        self._lines.put_back(kept[1:])
        return size < full_size

    def skip_to_depth(self, depth: int) -> bool:
        """Pass over the rest of a value that is too large to parse. False if it does not end on this line."""
        in_string = False
        while depth < self.depth < depth + _DEEPEST:
            if token := _QUOTE_OR_BRACKET.search(self._piece.text, self._position):
                self._position = token.end()
                if token[0] == '"':
                    in_string = not in_string
                elif not in_string:
                    self.depth += _NESTING.get(token[0], 0)
            else:
                backslashes = len(self._piece.text) - len(self._piece.text.rstrip("\\"))
                if self._piece.ends or not self._next_piece():
                    return False
                self._position = backslashes % 2  # the last of them escapes the first character here
        return self.depth == depth

    def skip_lines(self, belongs: Callable[[str], bool]) -> int:
        """Pass over the rest of the line, and the lines after it while they belong. Returns the last of them."""
        last_line, self._position = self.line, len(self._piece.text)
        self._read_twice = max(self._read_twice, min(self._read_once, self._stumbled_on))
        self._read_once = max(self._read_once, self._stumbled_on)
        for piece in self._lines:
            is_blank = piece.text.isspace()
            if not piece.text or (piece.starts and not is_blank and not belongs(piece.text)):
                self._lines.put_back([piece])
                break
            if not is_blank:
                last_line = piece.line
        return last_line

    def _next_piece(self) -> bool:
        if piece := next(self._lines, None):
            self._piece, self._position = piece, 0
        return piece is not None

    def _continued(self) -> Parsed:
        """A value that is broken, or goes on in later pieces. The text doubles at each try, so the time is linear."""
        text = self._piece.text[self._position :]
        taken: list[Piece] = []
        try:
            while True:
                try:
                    return _parse(text, 0)
                except (ValueError, RecursionError) as error:
                    more = self._take(len(text), taken[-1] if taken else self._piece) if _is_unfinished(error) else []
                    if not more:
                        raise self._broken(error, text) from None
                taken += more
                text += "".join(piece.text for piece in more)[: self.limit + 1 - len(text)]
        finally:
            self._lines.put_back(taken)

    def _take(self, held: int, last: Piece) -> list[Piece]:
        """As much again as is `held`, or what a live pipe has. Nothing, if no more is to be waited for."""
        if held > self.limit or (last.ends and last.line < self._read_twice):
            return []
        wanted = min(max(held, _LEAST_TAKEN), self.limit + 1 - held)
        holds_up_a_record = last.text.startswith("{") and last.text.endswith("}\n")
        taken: list[Piece] = []
        ticks = 0
        for piece in self._lines:
            if piece.text:
                taken.append(piece)
                wanted -= len(piece.text)
            else:
                ticks += 1
            if wanted <= 0 or (taken and not piece.text) or (holds_up_a_record and ticks >= HOLD_TICKS):
                break
        return taken

    def _broken(self, error: Exception, text: str) -> RefusedError:
        stumbled_at = error.pos if isinstance(error, json.JSONDecodeError) else len(text) - 1
        line = self.line + text.count("\n", 0, stumbled_at)
        self._stumbled_on = line
        if _is_unfinished(error) and len(text) > self.limit:
            return too_large(self.limit)
        if isinstance(error, json.JSONDecodeError):
            place = f"column {error.colno}" if line == self.line else f"line {line}, column {error.colno}"
            return RefusedError(f"it is not valid JSON: {error.msg.removesuffix(' at')} at {place}")
        if isinstance(error, RecursionError):
            return RefusedError("it is nested too deeply")
        return RefusedError("it holds a number with too many digits")


def _parse(text: str, start: int) -> Parsed:
    try:
        value, end = strict_json.DECODER.raw_decode(text, start)
    except RefusedError as doubt:
        value, end = json.JSONDecoder(strict=False).raw_decode(text, start)
        return Parsed(value, text[start:end], doubt.with_traceback(None))
    return Parsed(value, text[start:end])


def _is_unfinished(error: Exception) -> bool:
    """Whether more text could mend it. In JSONL a string never goes on in the next line."""
    if not isinstance(error, json.JSONDecodeError):
        return False
    is_cut = not error.doc.endswith("\n")
    if error.msg.startswith("Unterminated string"):
        return is_cut or error.lineno > 1
    return len(error.doc) - error.pos <= (_LONGEST_TOKEN if is_cut else 0)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
