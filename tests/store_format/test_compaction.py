import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deltacore_cli import DeltaCore
from store_format import compaction, index
from store_format.files import FileRef
from store_format.manifest import JournalRef
from store_format.segment import MAX_ROWS, Segment
from store_format.store import Store
from tests.helpers import NOW, ROOT, contents, texts


def assert_merges_as_if_built(path):
    segments = Store(path).snapshot().segments
    events = [event for segment in segments for event in segment.scan()]
    merged, built = Segment(path, compaction.merge(path, segments)), index.build(events).stored
    assert list(merged.scan()) == events
    assert merged.index.stored.keys() == built.keys()
    for name, array in merged.index.stored.items():
        np.testing.assert_array_equal(array, built[name], name, strict=True)


def test_a_merged_index_is_the_one_that_its_events_would_get(sample):
    sample.config_set("embedding.engine", "none")
    for n in range(5):
        own = {"id": f"own-{n}", "text": "deploy again", "tags": ["a", f"t{n}"], "causes": [f"own-{n - 1}"]}
        sample.ingest([own, {"text": "deploy", "entity": f"API-{n % 2}", "state": f"state {n % 3}"}])
    DeltaCore(sample.path, user="ann").ingest({"text": "the"})
    assert_merges_as_if_built(sample.path)


@pytest.mark.slow
def test_segments_of_format_1_merge_with_new_ones(tmp_path):
    memory = DeltaCore(shutil.copytree(ROOT / "fixtures/store-format-1/store", tmp_path / "store"), now=NOW)
    memory.ingest({"text": "a new event", "tags": ["new"]}, defer_embedding=True)
    assert_merges_as_if_built(memory.path)


@pytest.mark.slow
def test_single_writes_merge_without_cron(memory):
    for n in range(100):
        memory.ingest([{"text": f"event {n}"}, {"type": "reward", "reward": n}])
    assert len(contents(memory.path)) < 50
    assert texts(memory) == [f"event {n}" for n in range(100)]
    assert [line["reward"] for line in memory.export() if "type" in line] == list(range(100))


@pytest.mark.slow
@given(st.lists(st.sampled_from([1, 1, 1, 7, 140, 900, 3000, 8192]), min_size=1, max_size=8))
def test_one_merge_for_each_commit_bounds_both_the_files_and_the_rewriting(pattern):
    refs, rewritten, sizes = [], 0, pattern * (400 // len(pattern))
    for size in sizes:
        refs.append(JournalRef(size, 0, FileRef("", 0, "")))
        if run := compaction.next_run(refs, max(len(refs) - 60, 0)):
            refs[run] = [JournalRef(sum(ref.rows for ref in refs[run]), 0, FileRef("", 0, ""))]
            rewritten += refs[run.start].rows
    assert len(refs) <= 35 + 1.5 * sum(sizes) / MAX_ROWS
    assert rewritten <= 6 * sum(sizes)
