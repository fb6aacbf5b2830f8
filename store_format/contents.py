"""Every text that a file of the store holds, decoded. Searching the raw bytes would miss what is compressed."""

import gzip
import json
import zlib
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from store_format import arrays, database, readings, tables
from store_format.errors import DamagedStoreError
from store_format.events import Event
from store_format.files import MappedFile
from store_format.journal import Note
from store_format.knowledge import TABLES, Rule, Schema
from store_format.owners import Owner
from store_format.usage import Tally

# Sentences that sleep has worded hold nothing that the other columns do not, besides its own words and counts.
_OWN_WORDS = ("text", "form", "origin", "reliability", "kind", "relation", "type", "status", "target")
# The last two are of format 1, and may lie among the files that a repair has set aside.
_ARRAYS = (".index", ".features", ".knowledge", ".vectors", ".tombstones", ".traits", ".shelf")


class Passage(NamedTuple):
    text: str
    owner: Owner | None = None  # if it is known whose it is
    seq: int | None = None


def passages(root: Path, file: MappedFile, needles: list[str] | None) -> Iterator[Passage]:
    """Raises DamagedStoreError if the file cannot be read. Rows that cannot hold any of `needles` may be left out."""
    content, path = file.content(verify=True), file.ref.path
    try:
        if content[:4] == b"PAR1":
            table = tables.Reader(file).whole()
            if not set(table.column_names) <= {*Event._fields, *Note._fields, *Tally._fields}:
                raise ValueError  # another program's, whose columns may be of any type
            yield from _rows(table, needles)
        elif content[8:12] == b"DUCK":
            for table in database.read(root, file, list(TABLES)).values():
                yield from _rows(
                    table.drop_columns([name for name in _OWN_WORDS if name in table.column_names]), needles
                )
        elif path.endswith(_ARRAYS):
            yield from _array_texts(arrays.decode(content), needles)
        elif path.endswith(readings.SUFFIX):
            yield from (Passage("\0".join(_strings([value]))) for value in readings.values(file))
        else:
            raw = gzip.decompress(content) if content[:2] == b"\x1f\x8b" else bytes(content)
            text = raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8")
            if "\0" in text:
                raise ValueError
            yield Passage(text)
    except (ValueError, KeyError, EOFError, OSError, zlib.error) as error:
        raise DamagedStoreError(path, "it does not decode") from error


def _rows(table: tables.Table, needles: list[str] | None) -> Iterator[Passage]:
    wanted = tables.text_columns(table) + (["seq"] if "seq" in table.column_names else [])
    for record in table.take(tables.rows_holding(table, needles)).select(wanted).to_pylist():
        owner = Owner(record["project"], record.get("agent"), record.get("user")) if "project" in record else None
        yield from (Passage(text, owner, record.get("seq")) for text in _strings(record.values()) if text)


def _array_texts(stored: dict[str, arrays.Array], needles: list[str] | None) -> Iterator[Passage]:
    for name in (name.removesuffix("_bounds") for name in stored if name.endswith("_bounds")):
        content, bounds = stored[f"{name}_bytes"].tobytes(), stored[f"{name}_bounds"].tolist()
        texts = [content[start:stop].decode() for start, stop in pairwise(bounds)]
        if name == "schema":
            yield from (_of_knowledge(Schema(*json.loads(text))) for text in texts)
        elif name == "rule":
            yield from (_of_knowledge(Rule(*json.loads(text))) for text in texts)
        elif name == "table":
            likely = tables.rows_holding(tables.from_rows([(text,) for text in texts], {"text": "string"}), needles)
            yield Passage("\0".join(_template_words(texts[row]) for row in likely))
        else:
            yield Passage("\0".join(texts))


def _of_knowledge(record: Schema | Rule) -> Passage:
    taken_from_events = (value for field, value in record._asdict().items() if field not in _OWN_WORDS)
    return Passage("\0".join(_strings(taken_from_events)), record.owner)


def _template_words(encoded: str) -> str:
    """Each token of a template is a word, or its masked, named and constant forms."""
    tokens = ([token] * 3 if isinstance(token, str) else token for token in json.loads(encoded))
    return " ".join(constant or named for _, named, constant in tokens)


def _strings(values: Iterable[object]) -> Iterator[str]:
    """Those among some values, and in those that are lists or objects."""
    for value in values:
        if isinstance(value, list | dict):
            yield from _strings(value.values() if isinstance(value, dict) else value)
        elif isinstance(value, str):
            yield value
