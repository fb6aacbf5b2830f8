"""Looks for a text or a vector in every file of a store. It shares no code with the product, on purpose."""

import json
import re
import struct
import unicodedata
from pathlib import Path

import duckdb
import numpy as np
import pyarrow.parquet as pq


def decoded(path):
    """The raw bytes, and whatever a library makes of them."""
    raw = path.read_bytes()
    texts = [raw.decode(errors="replace")]
    if raw.startswith(b"PAR1"):
        texts.append(json.dumps(pq.read_table(path).to_pylist(), default=str, ensure_ascii=False))
    elif raw[8:12] == b"DUCK":
        with duckdb.connect(str(path), read_only=True) as database:
            for (table,) in database.sql("SHOW TABLES").fetchall():
                texts.append(str(database.sql(f"SELECT COLUMNS(*)::VARCHAR FROM {table}").fetchall()))
    return unicodedata.normalize("NFKC", " ".join(texts)).casefold()


def all_files(store):
    return [path for path in Path(store).rglob("*") if path.is_file()]


class Texts:
    def __init__(self, store):
        self._texts = {str(path.relative_to(store)): decoded(path) for path in all_files(store)}

    def holding(self, text):
        """The files that hold it anywhere, even inside a word."""
        needle = unicodedata.normalize("NFKC", text).casefold()
        return sorted(name for name, content in self._texts.items() if needle in content)

    def kinds_holding(self, text):
        return {re.sub(r".*\.", "", name) for name in self.holding(text)}


def vectors(*paths):
    """The vectors in some files, as bytes."""
    found = []
    for raw in map(Path.read_bytes, paths):
        (size,) = struct.unpack("<Q", raw[:8])
        entry = json.loads(raw[8 : 8 + size])["codes"]
        start, stop = (8 + size + offset for offset in entry["data_offsets"])
        found += [row.tobytes() for row in np.frombuffer(raw[start:stop], np.int8).reshape(entry["shape"])]
    return found


def holding_bytes(store, needle):
    return [path.name for path in all_files(store) if needle in path.read_bytes()]
