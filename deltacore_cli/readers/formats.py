"""Choosing the reader for an input."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from io import BytesIO
from itertools import chain, islice
from pathlib import Path, PurePath
from typing import BinaryIO

from deltacore_cli.core import regex
from deltacore_cli.core.errors import DeltaCoreError, UsageError, quote
from deltacore_cli.readers import folders, json_reader, limits, lines, markdown, names, table_reader
from deltacore_cli.readers.logs import entries, structured
from deltacore_cli.readers.records import (
    Inferred,
    Mark,
    Part,
    Piece,
    Record,
    RefusedError,
    TooLargeError,
    Transcribed,
)
from deltacore_cli.readers.source import CutShortError, Input, Source, check_readable
from deltacore_cli.readers.transcripts import context as transcripts
from deltacore_cli.readers.transcripts.context import Context

Reader = Callable[[Iterable[Piece], int], Iterator[Record]]

_BINARY = {"PK\x03\x04": "a zip file or workbook", "PAR1": "Parquet", "BZh": "bzip2", "\udcff7zXZ": "xz"}
_DATA_SUFFIXES = ("json", "jsonl", "ndjson", "csv", "tsv")
_PROSE_SUFFIXES = {"text": ("log", "txt"), "markdown": ("md", "markdown")}
_ROTATED = regex.lazy(r"(?:[-.]\d++)?(?:\.gz|\.zst)?$")
_JSON_OPENING = regex.lazy(r'\s*+(?:\{|\[\s*+(?:[\[{\]"#/]|$)|```json)')
_SAMPLED_RECORDS, _SAMPLED_BYTES = 100, 4 << 20  # of a file in a folder, to see whether it is for us
_OPENING_BYTES = 1 << 15
_BANNER_LINES = 20


READERS: dict[str, Reader] = {
    "jsonl": json_reader.read,
    "json": json_reader.read,
    "csv": table_reader.read,
    "tsv": partial(table_reader.read, tabs=True),
}


def check(inputs: Sequence[Input], format: str, encoding: str | None) -> None:
    """Refuse a call as a whole, so that one mistyped name stores nothing."""
    if format not in (known := ("auto", *READERS, "text", "markdown", *transcripts.FORMATS)):
        raise UsageError(f"unknown format {quote(format)}; choose {', '.join(known)}")
    try:
        "a".encode(encoding or "utf-8")
    except LookupError:
        raise UsageError(f"unknown encoding {quote(encoding)}; try utf-8, cp1252 or utf-16") from None
    for given in inputs:
        if not (folder := _folder(given)):
            check_readable(given)
        elif not any(map(_wanted_in(folder, format, encoding), folders.walk(folder))):
            raise DeltaCoreError(f"{given} is a folder with no events, logs or notes; name a file to see why")


def files(inputs: Sequence[Input], format: str, encoding: str | None, warn: Callable[[str], None]) -> Iterator[Input]:
    """The inputs, with the files of each folder in its place."""
    for given in inputs:
        if folder := _folder(given):
            yield from folders.chosen(folder, _wanted_in(folder, format, encoding), warn)
        else:
            yield given


def read(
    source: Source, name: str, format: str, encoding: str | None, limit: int, context: Context | None = None
) -> Iterator[Record]:
    lost: list[Record] = []

    def until_cut() -> Iterator[Piece]:
        """The reader sees an ordinary end, and so gives up the whole records that it holds."""
        next_line = 1
        try:
            for piece in lines.read(source, encoding, limit):
                next_line = piece.line + piece.ends
                yield piece
        except CutShortError as error:
            lost.append(Record(next_line, RefusedError(str(error))))

    pieces = until_cut()
    if first := next((piece for piece in pieces if piece.text.strip()), None):
        if kind := next((kind for magic, kind in _BINARY.items() if first.text.startswith(magic)), None):
            yield Record(1, RefusedError(f"the input is {kind}; unpack it, or save it as JSONL or CSV"))
            return
        if context and format != "text":
            limit = limits.for_file(first.text, limit, context.scope)
        context, whole = context or Context(), chain([first], pieces)
        detected = _detect(name, first.text) if format == "auto" else format
        if detected == format == "auto" and first.text.lstrip()[0].isalpha():
            opening = _opening(whole)  # a program may print a banner before its log
            whole = chain(opening, whole)
            if any(entries.is_log(piece.text) for piece in opening):
                detected = "text"
        if detected == "text":
            yield from entries.read(whole, limit, context.dating, with_events=format == "auto")
        elif detected == "markdown":
            yield from markdown.read(whole, limit, context.path)
        elif reader := READERS.get(detected):
            yield from reader(whole, limit)
        else:
            yield from _read_any_json(whole, limit, name, format, context)
    yield from lost


def _opening(pieces: Iterator[Piece]) -> list[Piece]:
    """The first few lines, or those that have come when a pipe pauses."""
    opening = []
    for piece in islice(pieces, _BANNER_LINES):
        opening.append(piece)
        if not piece.text:
            break
    return opening


def _read_any_json(pieces: Iterable[Piece], limit: int, name: str, format: str, context: Context) -> Iterator[Record]:
    """Plain events go straight on. The readers of transcripts are loaded at the first record that may be theirs."""
    items = json_reader.read_marked(pieces, limit, _is_transcript)
    others: list[Record | Part] = []
    after_events = False
    for item in items:
        if isinstance(item, Mark):
            continue
        if not (format == "auto" and isinstance(item, Record) and _is_plain(item, after_events=after_events)):
            others.append(item)
            break
        after_events = True
        yield item
    if others or not after_events:
        from deltacore_cli.readers.transcripts import reading

        yield from reading.read(chain(others, items), name, format, context, after_events=after_events)


def _is_plain(record: Record, *, after_events: bool) -> bool:
    if not isinstance(record.value, dict):
        return after_events or isinstance(record.value, Inferred)  # the former is a refusal
    if names.of_plain_event(record.value) or structured.read(record.value):
        return True
    return after_events and names.of_note(record.value)


def _is_transcript(value: object) -> bool:
    from deltacore_cli.readers.transcripts import reading

    return reading.is_transcript(value)


def _folder(given: Input) -> Path | None:
    return Path(given) if isinstance(given, str | os.PathLike) and given != "" and Path(given).is_dir() else None


def _wanted_in(folder: Path, format: str, encoding: str | None) -> Callable[[Path], bool]:
    """Beside events or transcripts, a log or a note is likely to be about them, and is not read unless asked for."""
    has_events = partial(_is_wanted, format=format, encoding=encoding)
    if format != "auto" or any(map(has_events, folders.walk(folder))):
        return has_events
    return lambda path: _is_wanted(path, "markdown", encoding) or (_suffix(path.name) == "log" and _is_readable(path))


def _is_readable(path: Path) -> bool:
    return path.is_file() and os.access(path, os.R_OK)


def _is_wanted(path: Path, format: str, encoding: str | None) -> bool:
    """Whether a file that was found in a folder, and not named, holds events or a transcript."""
    if not _is_readable(path):
        return False
    if format in _PROSE_SUFFIXES:
        return _suffix(path.name) in _PROSE_SUFFIXES[format]
    with path.open("rb") as file:
        # Prose may quote an event, so a file by another name has to begin as JSON.
        if _suffix(path.name) not in _DATA_SUFFIXES and not file.peek(2).startswith((b"{", b"[", *lines.COMPRESSIONS)):
            return False
        # A transcript's reader yields nothing before the end of a conversation, so its opening is tried alone first.
        opening = BytesIO(file.read(_OPENING_BYTES))
        file.seek(0)
        return any(_holds_events(sample, path.name, format, encoding) for sample in (opening, file))


def _holds_events(file: BinaryIO, name: str, format: str, encoding: str | None) -> bool:
    records = read(Source(file, lambda: None, None), name, format, encoding, _SAMPLED_BYTES)
    return any(
        isinstance(value, Transcribed | TooLargeError)
        or (isinstance(value, Inferred) and "context" in value.event)  # of a structured log
        or (isinstance(value, dict) and (names.of_event_or_note(value) or structured.read(value)))
        for _, value, _ in islice(records, _SAMPLED_RECORDS)
    )


def _suffix(name: str) -> str:
    return PurePath(_ROTATED.sub("", name.lower(), count=1)).suffix[1:]


def _detect(name: str, first_line: str) -> str:
    """It is `auto` still for JSON, whose records each show their own format."""
    suffix, is_json = _suffix(name), _JSON_OPENING.match(first_line)
    if not is_json and suffix in ("csv", "tsv"):
        return suffix
    if not is_json and suffix in _PROSE_SUFFIXES["markdown"]:
        return "markdown"
    if entries.is_log(first_line) or (suffix == "log" and not is_json):
        return "text"
    if first_line.lstrip().startswith(("{", "[", "//", "# ", "```")):
        return "auto"
    return "csv" if table_reader.header(first_line) or first_line.startswith("sep=") else "auto"
