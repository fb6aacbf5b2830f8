"""Notes in Markdown: an event for each section, under the headings that lead to it."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from deltacore_cli.core import regex
from deltacore_cli.readers.records import Inferred, Piece, Record, RefusedError, check_text
from deltacore_cli.trust import private
from store_format.hashing import key

TAG = "markdown"

_FRONT_MATTER = regex.lazy(r"---[ \t]*\n(.*?\n)(?:---|\.\.\.)[ \t]*\n", re.DOTALL)
_PROPERTY = regex.lazy(r"^(\w++): *+[\"']?(.*?)[\"']? *$", re.MULTILINE)
_DAY = regex.lazy(r"(?<!\d)(?:19|20)\d\d-[01]\d-[0-3]\d(?!\d)")


class _Section(NamedTuple):
    line: int
    headings: tuple[str, ...]  # the outermost first
    body: str


def read(pieces: Iterable[Piece], limit: int, path: str | None) -> Iterator[Record]:
    """A section's id comes from its text, so a note that is read again adds only the sections that have changed."""
    try:
        line, text = _whole(pieces, limit)
    except RefusedError as refusal:
        yield Record(1, refusal)
        return
    front = _FRONT_MATTER.match(text)
    properties = dict(_PROPERTY.findall(front[1])) if front else {}
    title = (properties["title"],) if properties.get("title") else ()
    name = "/".join(Path(path).absolute().parts[1:][-2:]) if path else None  # many folders have a README.md
    modified = _modified(path)
    if front:
        line, text = line + front[0].count("\n"), text[front.end() :]
    for section in _sections(text):
        headings = tuple(dict.fromkeys((*title, *section.headings)))
        said = "\n".join(filter(None, (" > ".join(headings), section.body)))
        event = {"id": f"note-{key(f'{name} {said}'):016x}", "raw_text": said, "episode": name, "tags": [TAG]}
        day = _day_in(reversed(headings), modified) or properties.get("date") or _day_in([name or ""], modified)
        yield Record(line + section.line, Inferred(event, day or modified), len(said))


def _whole(pieces: Iterable[Piece], limit: int) -> tuple[int, str]:
    """The number of its first line, and its public text."""
    lines, size, first = [], 0, 0
    for piece in pieces:
        first = first or piece.line
        lines.append(piece.text)
        if (size := size + len(piece.text)) > limit:
            break
    check_text(text := "".join(lines), limit)
    return first, private.without(text) + "\n"


def _sections(text: str) -> Iterator[_Section]:
    from markdown_it import MarkdownIt

    tokens, lines = MarkdownIt().disable("inline").parse(text), text.split("\n")
    open_headings: dict[str, str] = {}  # by tag, from h1 to h6
    start = body_start = 0
    for number, token in enumerate(tokens):
        if token.type == "heading_open" and token.level == 0 and token.map:
            if body := "\n".join(lines[body_start : token.map[0]]).strip():
                yield _Section(start, tuple(open_headings.values()), body)
            open_headings = {tag: heading for tag, heading in open_headings.items() if tag < token.tag}
            open_headings[token.tag] = tokens[number + 1].content
            start, body_start = token.map
    if (body := "\n".join(lines[body_start:]).strip()) or open_headings:
        yield _Section(start, tuple(open_headings.values()), body)


def _day_in(texts: Iterable[str], modified: datetime | None) -> str | None:
    """A day that was still to come is a deadline, and not when the note was written."""
    latest = f"{(modified or datetime.now(UTC)) + timedelta(days=1):%Y-%m-%d}"
    return next((day[0] for day in map(_DAY.search, texts) if day and day[0] <= latest), None)


def _modified(path: str | None) -> datetime | None:
    return datetime.fromtimestamp(Path(path).stat().st_mtime, UTC) if path else None
