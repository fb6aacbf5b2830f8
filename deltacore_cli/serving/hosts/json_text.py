"""Editing JSON as text, so that all around an edit stays as its owner wrote it: order, layout and comments."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from deltacore_cli.core import regex

Keys = Sequence[str | int]  # the way from the top of a document to a value

_STRING_OR_COMMENT = regex.lazy(r'("(?:[^"\\\n]|\\.)*+")|//[^\r\n]*|/\*.*?\*/', re.DOTALL)
_SEPARATORS = regex.lazy(r"[\s,:]*")
_FIRST_INDENT = regex.lazy(r'\s*\{\s*\n([ \t]+)"')
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    """Of an object or an array, by its offsets in the text."""

    key: str | int
    start: int
    value_start: int
    end: int


class _Layout(NamedTuple):
    newline: str
    indent: str

    def line_start(self, depth: int) -> str:
        return self.newline + self.indent * depth

    def written(self, value: object, depth: int) -> str:
        return json.dumps(value, indent=self.indent, ensure_ascii=False).replace("\n", self.line_start(depth))


def without_comments(text: str) -> str:
    """Each comment gives way to as many blanks, so offsets and line numbers hold."""
    return _STRING_OR_COMMENT.sub(lambda token: token[1] or re.sub(r"[^\r\n]", " ", token[0]), text)


def put(text: str, keys: Keys, value: object) -> str:
    """Replace a value or add it, with any objects on the way to it. An index past the end appends."""
    bare = without_comments(text)
    container = _top(bare)
    for depth, key in enumerate(keys):
        member = _members_by_key(bare, container).get(key)
        if member is None:
            return _append(text, bare, container, key, nested(keys[depth + 1 :], value), depth + 1)
        container = member
    return text[: container.value_start] + _layout(text, bare).written(value, len(keys)) + text[container.end :]


def delete(text: str, keys: Keys) -> str:
    """Take out a value that is there, with its key and one comma."""
    bare = without_comments(text)
    container = member = _top(bare)
    for key in keys:
        container = member
        member = _members_by_key(bare, container)[key]
    before, after = text[: member.start].rstrip(), text[member.end :]
    if bare[member.end :].lstrip().startswith(","):
        comma = bare.index(",", member.end) - member.end
        after = after[:comma] + after[comma + 1 :]
    elif bare[: member.start].rstrip().endswith(","):
        comma = bare.rindex(",", 0, member.start)
        before = before[:comma] + before[comma + 1 :]
    elif len(before) == container.value_start + 1 and after.lstrip().startswith(("}", "]")):
        after = after.lstrip()
    ends_in_line_comment = without_comments(f"{before}x").endswith(" ")
    if ends_in_line_comment and not after.startswith(("\r", "\n")):
        before += _newline(text)
    return before + after


def has_comment(text: str, keys: Keys) -> bool:
    bare = without_comments(text)
    member = _top(bare)
    for key in keys:
        member = _members_by_key(bare, member)[key]
    return text[member.start : member.end] != bare[member.start : member.end]


def _top(bare: str) -> _Member:
    start = len(bare) - len(bare.lstrip())
    return _Member("", start, start, len(bare.rstrip()))


def _members_by_key(bare: str, container: _Member) -> dict[str | int, _Member]:
    """Of a key that is repeated, the last counts."""
    return {member.key: member for member in _members(bare, container)}


def _members(bare: str, container: _Member) -> Iterator[_Member]:
    is_object = bare[container.value_start] == "{"
    end, index = container.value_start + 1, 0
    while (start := _next_token(bare, end)) < container.end - 1:
        key, key_end = _DECODER.raw_decode(bare, start) if is_object else (index, start)
        value_start = _next_token(bare, key_end)
        end = _DECODER.raw_decode(bare, value_start)[1]
        yield _Member(key, start, value_start, end)
        index += 1


def _next_token(bare: str, offset: int) -> int:
    separators = _SEPARATORS.match(bare, offset)
    return separators.end() if separators else offset


def nested(keys: Keys, value: Any) -> Any:
    for key in reversed(keys):
        value = {key: value} if isinstance(key, str) else [value]
    return value


def _append(text: str, bare: str, container: _Member, key: str | int, value: object, depth: int) -> str:
    """The comma goes right after the last value, and the new member after any comment on that."""
    closing = container.end - 1
    last_value_end, last_comment_end = len(bare[:closing].rstrip()), len(text[:closing].rstrip())
    is_empty = last_value_end == container.value_start + 1
    label = f"{json.dumps(key)}: " if isinstance(key, str) else ""
    layout = _layout(text, bare)
    member = layout.line_start(depth) + label + layout.written(value, depth)
    rest = text[last_comment_end:]
    if is_empty and last_comment_end == closing:
        rest = layout.line_start(depth - 1) + rest
    return text[:last_value_end] + ("" if is_empty else ",") + text[last_value_end:last_comment_end] + member + rest


def _layout(text: str, bare: str) -> _Layout:
    """Only the first key is sure to be one level deep, so only its line tells the indent."""
    first = _FIRST_INDENT.match(bare)
    indent = text[first.start(1) : first.end(1)] if first else ""
    return _Layout(_newline(text), indent if indent.isspace() else "  ")


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
