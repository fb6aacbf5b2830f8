import fcntl
import json
import os
import shutil
import stat
import sys

import duckdb
import pyarrow.parquet as pq
import pytest

from deltacore_cli import DeltaCore, StoreError
from store_format import manifest, migrations, usage
from tests.helpers import contents


def test_segments_are_plain_parquet_without_statistics(sample):
    path = next(sample.path.glob("warm/*.parquet"))
    query = "select count(*), max(seq) from read_parquet(?) where raw_text like '%deploy%'"
    assert duckdb.execute(query, [str(path)]).fetchone() == (8, 16)
    group = pq.read_metadata(path).row_group(0)
    assert not any(group.column(at).is_stats_set for at in range(group.num_columns))


def test_a_store_is_private_and_can_be_moved(sample, tmp_path):
    assert all(stat.S_IMODE(path.stat().st_mode) & 0o077 == 0 for path in [sample.path, *sample.path.rglob("*")])
    assert not any(str(tmp_path).encode() in content for content in contents(sample.path).values())
    before = sample.query("deploy")
    assert DeltaCore(shutil.move(sample.path, tmp_path / "moved"), now="2025-03-15T12:00").query("deploy") == before


def test_a_query_changes_nothing_but_usage_and_works_without_it(sample):
    (sample.path / "usage").mkdir()  # unwritable even for root
    before = contents(sample.path)
    assert sample.query("deploy").results
    assert contents(sample.path) == before


def test_usage_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(usage, "MAX_BYTES", 2000)
    for n in range(1000):
        usage.record(tmp_path, usage.Use(n, 5, [1, 2]))
    assert (tmp_path / "usage").stat().st_size <= 2000
    assert usage.read(tmp_path)[-1] == usage.Use(999, 5, [1, 2])


def set_format(root, version):
    document = manifest.unseal(manifest.read(root))
    (root / manifest.NAME).write_bytes(manifest.seal(document | {"format": version}))


def test_a_newer_format_is_refused_untouched(sample):
    set_format(sample.path, manifest.FORMAT_VERSION + 1)
    before = contents(sample.path)
    with pytest.raises(StoreError, match="upgrade deltacore-cli"):
        DeltaCore(sample.path).ingest({"text": "x"})
    assert contents(sample.path) == before


def test_an_older_format_is_migrated_step_by_step_and_a_failed_step_changes_nothing(sample, monkeypatch):
    exported, current, steps = list(sample.export()), manifest.FORMAT_VERSION, []
    set_format(sample.path, current - 2)
    before = contents(sample.path)

    def step(_, document):
        steps.append(document["format"])
        if len(steps) == 2:
            raise StoreError("interrupted")
        return document

    for version in (current - 2, current - 1):
        monkeypatch.setitem(migrations.MIGRATIONS, version, step)
    with pytest.raises(StoreError, match="interrupted"):
        DeltaCore(sample.path).export()
    assert contents(sample.path).items() >= before.items()
    assert list(DeltaCore(sample.path).export()) == exported
    assert steps == [current - 2, current - 1] * 2
    assert json.loads((sample.path / manifest.NAME).read_text())["format"] == current
    assert sample.audit_log()[-1].operation == "migrate"


def test_on_macos_every_durable_write_goes_through_the_drives_cache(memory, monkeypatch):
    plain, full = [], []
    memory.ingest({"text": "the first makes folders too"})
    monkeypatch.setattr(os, "fsync", plain.append)
    memory.ingest({"text": "one"})
    expected = len(plain)
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda _, command: full.append(command))
    memory.ingest({"text": "two"})
    assert (len(plain), full) == (expected, [51] * expected)
    assert expected


def test_long_events_lie_in_smaller_row_groups_and_are_read_as_any(memory):
    events = ({"id": f"long-{number}", "text": f"part {number} " + "word " * 1000} for number in range(200))
    memory.ingest(events, defer_embedding=True)
    (path,) = memory.path.glob("warm/*.parquet")
    assert pq.read_metadata(path).num_row_groups > 2
    assert all(memory.show(f"long-{number}")["raw_text"].startswith(f"part {number} ") for number in range(0, 200, 11))
    assert memory.query("part 199").results[0].id == "long-199"
