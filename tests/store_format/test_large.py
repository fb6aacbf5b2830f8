"""The shortcuts that only a large store takes give what the plain way gives."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from store_format import arrays, files
from store_format.columns import Column, Finder
from store_format.events import Event
from store_format.files import RecordFile
from store_format.segment import Draft
from store_format.store import Store
from store_format.vectors import Vectors
from tests.helpers import NOW


def column_of(parts):
    return Column(lambda: parts, arrays.bounds(parts).tolist())


@pytest.mark.parametrize("step", [1, 3, 100])
def test_a_finder_gives_the_same_by_a_scan_and_by_its_order(step):
    keys = np.repeat(np.random.default_rng(0).integers(0, 50, 2000).astype(np.uint64), 3)
    rows = np.arange(0, len(keys), step)
    finder = Finder(column_of(np.split(keys, [1000, 1001])), rows)
    for first in range(52):
        wanted = np.array([first, 7, 7], np.uint64)
        assert finder.rows_with(wanted).tolist() == rows[np.isin(keys[rows], wanted)].tolist()


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(1, 4), st.booleans()), min_size=1, max_size=4))
def test_a_column_reads_the_same_however_its_segments_store_it(segments):
    parts = [
        arrays.repeated(np.array([value], np.uint64), size) if is_uniform else np.arange(size, dtype=np.uint64)
        for value, size, is_uniform in segments
    ]
    plain = np.concatenate(parts)
    rows = np.arange(len(plain))[::-2]
    assert column_of(parts)[rows].tolist() == plain[rows].tolist()
    assert column_of(parts).whole.tolist() == plain.tolist()
    assert column_of(parts).holds(1).tolist() == (plain == 1).tolist()
    assert column_of(parts).passes(lambda keys: keys > 0, rows).tolist() == (plain[rows] > 0).tolist()


@pytest.mark.parametrize("count", [0, 3, 5, 9000])
def test_among_agrees_with_numpy_on_many_keys(count):
    keys = np.random.default_rng(0).integers(0, 1 << 63, 30_000).astype(np.uint64)
    values, wanted = keys[:20_000], keys[20_000 - count // 2 :][:count]
    assert np.array_equal(arrays.among(values, wanted), np.isin(values, wanted))


def test_vectors_that_are_read_one_by_one_are_those_that_are_mapped(memory, monkeypatch):
    count = 3000
    vectors = Vectors.quantise(np.random.default_rng(0).standard_normal((count, 384)), np.arange(count))
    with Store(memory.path).transaction(NOW) as change:
        change.add_events(Draft.build([Event(id=str(n)) for n in range(count)], {"model": vectors}))
        change.commit("ingest", {})
    snapshot, read, records = Store(memory.path).snapshot(), [], RecordFile.records
    assert snapshot.manifest.segments[0].vectors[0].file.size > files.ALWAYS_VERIFIED_BYTES
    monkeypatch.setattr(RecordFile, "records", lambda *given: read.append(records(*given)) or read[-1])
    for rows in (np.array([2999, 0, 17]), np.arange(count)):
        assert np.array_equal(snapshot.vectors("model", rows).codes, vectors.codes[rows])
    assert [content is None for content in read] == [False, True]
