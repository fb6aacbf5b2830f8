"""Choosing the reader for an input."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import PurePath

from deltacore_cli.errors import UsageError, quote
from deltacore_cli.intake import json_reader, table_reader
from deltacore_cli.intake.records import Piece, Record, RefusedError, check_text, pieces
from deltacore_cli.intake.source import CutShortError, Input, Source, check_readable, open_text

Reader = Callable[[Iterable[Piece], int], Iterator[Record]]

_BINARY = {"PK\x03\x04": "a zip file or workbook", "PAR1": "Parquet", "BZh": "bzip2", "\udcff7zXZ": "xz"}


def _read_text(lines: Iterable[Piece], limit: int) -> Iterator[Record]:
    for piece in lines:
        if piece.starts and (text := piece.text.strip()):
            try:
                check_text(piece.text, limit)
                yield Record(piece.line, {"raw_text": text}, len(text))
            except RefusedError as refusal:
                yield Record(piece.line, refusal)


READERS: dict[str, Reader] = {
    "jsonl": json_reader.read,
    "json": json_reader.read,
    "csv": table_reader.read,
    "tsv": partial(table_reader.read, tabs=True),
    "text": _read_text,
}


def check(inputs: Sequence[Input], format: str, encoding: str | None) -> None:
    """Refuse a call as a whole, so that one mistyped name stores nothing."""
    for given in inputs:
        check_readable(given)
    if format != "auto" and format not in READERS:
        raise UsageError(f"unknown format {quote(format)}; choose auto, {', '.join(READERS)}")
    try:
        "a".encode(encoding or "utf-8")
    except LookupError:
        raise UsageError(f"unknown encoding {quote(encoding)}; try utf-8, cp1252 or utf-16") from None


def read(source: Source, name: str, format: str, encoding: str | None, limit: int) -> Iterator[Record]:
    lost: list[Record] = []

    def until_cut() -> Iterator[Piece]:
        """The reader sees an ordinary end, and so gives up the whole records that it holds."""
        piece = Piece(1, "", False, False)
        try:
            for piece in pieces(open_text(source, encoding), limit):
                yield piece
        except CutShortError as error:
            lost.append(Record(piece.line + piece.ends, RefusedError(str(error))))

    lines = until_cut()
    if first := next((piece for piece in lines if piece.text.strip()), None):
        if kind := next((kind for magic, kind in _BINARY.items() if first.text.startswith(magic)), None):
            yield Record(1, RefusedError(f"the input is {kind}; unpack it, or save it as JSONL or CSV"))
            return
        reader = READERS[_detect(name, first.text) if format == "auto" else format]
        yield from reader(chain([first], lines), limit)
    yield from lost


def _detect(name: str, first_line: str) -> str:
    if first_line.lstrip().startswith(("{", "[")):
        return "jsonl"
    suffix = PurePath(name.lower().removesuffix(".gz")).suffix[1:]
    if suffix in ("csv", "tsv"):
        return suffix
    if first_line.lstrip().startswith(("//", "# ", "```")):
        return "jsonl"
    return "csv" if table_reader.header(first_line) or first_line.startswith("sep=") else "jsonl"
