import multiprocessing
import signal
from itertools import count

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deltacore_cli import DeltaCore, DeltaCoreWarning
from deltacore_cli.core.settings import DEFAULT_MODEL
from deltacore_cli.deriving import segment_features
from deltacore_cli.sleep import regression
from store_format import locks
from store_format.segment import Draft
from store_format.store import Store
from store_format.vectors import Vectors
from tests import forking
from tests.helpers import NOW, PATIENCE, contents, deploys, ids, knowledge
from tests.sleep import stepping
from tests.strategies import histories

HOUR, DAY = 3600, 86_400


@settings(max_examples=8)
@given(histories(), st.randoms(), st.booleans())
@pytest.mark.slow
def test_any_schedule_of_sleeps_gives_the_same_knowledge_as_one(make, batches, random, vectors):
    often, once = make(vectors=vectors), make(vectors=vectors)
    for memory in (often, once):
        for batch in batches:
            memory.ingest(batch)
            if memory is often and (phase := random.choice(["auto", "nrem", "rem", "all", None])):
                memory.sleep(phase=phase)
        assert not memory.sleep().rolled_back
    assert knowledge(often) == knowledge(once)


def test_a_sleep_reads_only_the_new_events(memory, monkeypatch):
    memory.ingest(deploys(20))
    memory.sleep()
    memory.ingest(deploys(1, start=20))
    read, extract = [], segment_features.extract
    monkeypatch.setattr(
        segment_features, "extract", lambda events, *rest: read.extend(events) or extract(events, *rest)
    )
    report = memory.sleep()
    assert (len(read), report.events, report.schemas_created) == (3, 3, 0)
    assert report.schemas_updated > 0


@pytest.mark.parametrize("phase", ["auto", "all"])
def test_a_second_sleep_at_the_same_time_writes_nothing(sample, phase):
    sample.sleep(phase=phase)
    before = contents(sample.path)
    assert sample.sleep(phase=phase).events == 0
    assert contents(sample.path) == before


def test_a_dry_run_tells_and_changes_nothing(cli, memory):
    memory.ingest(deploys(3))
    before = contents(memory.path)
    told = cli.json("sleep", "--dry-run")
    assert contents(memory.path) == before
    assert told["learned"] == memory.sleep().learned != []


def test_a_dry_run_outlives_a_merge_of_the_files_that_it_reads(memory):
    memory.ingest(deploys(3))
    other, numbers = DeltaCore(memory.path, now=NOW), count()

    def ingest_until_merged(doing, *_):
        while doing == "Reading events" and not other.audit_log(operation="compact"):
            other.ingest({"text": f"note {next(numbers)}"} for _ in deploys(3))  # files of one size merge

    expected = memory.sleep(dry_run=True).learned
    assert memory.sleep(dry_run=True, on_progress=ingest_until_merged).learned == expected != []
    assert other.audit_log(operation="compact")


def test_when_a_sleep_is_due(memory, clock):
    def due(seconds=0, events=()):
        clock.seconds += seconds
        memory.ingest(events)
        return memory.sleep(if_due=True).phases

    assert due() == []
    assert due(events=deploys(1)) == ["nrem", "rem"]
    assert due(2 * HOUR) == []
    assert due(events=deploys(1, start=1)) == ["nrem"]
    assert due(HOUR - 1, deploys(1, start=2)) == []
    assert memory.monitor().next_sleep == "2025-03-15T15:00:00Z"
    assert due(events=({"text": f"tick {n}"} for n in range(1000))) == ["nrem"]
    assert due(DAY) == ["nrem", "rem"]


def test_a_shift_in_the_stream_brings_rem_forward(embedded):
    embedded.ingest({"text": f"GET /items/{n} returned 200"} for n in range(60))
    embedded.sleep()
    embedded.ingest({"text": f"she baked {n} lemon cakes for the wedding"} for n in range(60))
    assert embedded.monitor().drift > 0.5
    assert embedded.sleep(if_due=True).phases == ["nrem", "rem"]


def test_cron_hears_nothing_and_a_running_sleep_stops_nobody(cli, memory):
    memory.ingest(deploys(3))
    with locks.hold(memory.path / locks.MAINTENANCE):
        assert cli.json("sleep", "--if-due")["phases"] == []
        cli("ingest", input=[{"text": "meanwhile"}])
        cli("reward", 1)
        assert cli.json("query", "meanwhile")["results"]
    both = [cli.start("sleep", "--quiet") for _ in range(2)]
    assert [(*process.communicate(timeout=PATIENCE), process.returncode) for process in both] == [(b"", b"", 0)] * 2
    assert memory.monitor().schemas_total > 0


@pytest.mark.slow
def test_a_sleep_may_be_killed_beside_a_writer(memory, make):
    reference, starts, stages = make(), count(step=5), []

    def write():
        events = list(deploys(5, start=next(starts)))
        for store in (memory, reference):
            assert store.ingest(events).accepted == len(events)

    write()
    reference.sleep(phase="all", on_progress=lambda stage, *_: stages.append(stage))
    assert "Publishing" in stages
    for fatal_stage in dict.fromkeys(stages):
        ours, theirs = multiprocessing.Pipe()
        with theirs:
            process = forking.start(stepping.sleep, memory.path, theirs)
        while ours.recv() != fatal_stage:
            write()
            ours.send("go on")
        write()
        process.kill()
        process.join()
        assert process.exitcode == -signal.SIGKILL
        assert memory.audit_check(deep=True).ok
    memory.sleep()
    reference.sleep()
    assert knowledge(memory) == knowledge(reference)


@pytest.mark.parametrize("in_part", [False, True])
def test_a_sleep_that_hurts_recall_is_rolled_back(make, monkeypatch, in_part):
    if in_part:  # as in a large store
        monkeypatch.setattr(regression, "_MOST_SEARCHED", 10)
        monkeypatch.setattr(regression, "_AROUND", 0)
    verbs = ["copied", "moved", "synced", "packed", "scanned", "hashed", "signed", "parsed"]
    verbs += [f"re{verb}" for verb in verbs]
    lines = [{"text": f"{verb} the archive of the month {n}", "episode": "e"} for verb in verbs for n in range(2)]
    twin, embedded = make(), make(vectors=True)
    twin.ingest(lines)
    twin.sleep()
    embedded.ingest({"text": "the archive of the month"})
    embedded.sleep()
    # The schemas to come are praised, and a weight far too high will put them above every event.
    praise = {"type": "reward", "reward": 1, "episode": "task", "memory": [each.id for each in twin.schema_list()]}
    embedded.ingest([*lines, {"text": "lunch", "episode": "task"}, praise], defer_embedding=True)
    embedded.config_set("recall.schema_share", 1)
    embedded.config_set("routers.utility", 100)
    report = embedded.sleep()
    assert report.rolled_back
    assert "probes found" in report.reason
    assert embedded.schema_list() == []
    assert (embedded.monitor().unembedded, "rolled back" in embedded.monitor().warnings[0]) == (0, True)
    embedded.config_set("recall.schema_share", 0.3)
    assert not embedded.sleep().rolled_back
    assert embedded.schema_list()


def test_what_has_faded_goes_cold_is_still_found_and_returns_when_used(embedded, clock):
    embedded.ingest(deploys(9))
    assert embedded.sleep().archived == 0
    assert embedded.schema_list()[0].schema["tier"] == "hot"
    clock.seconds += 365 * DAY
    assert embedded.sleep().archived == 27
    assert embedded.monitor().tiers["cold"] == {"events": 27, "schemas": len(embedded.schema_list())}
    assert embedded.query("releasing a lock", kind="event", k=1).results[0].text == "release lock"
    embedded.query("deploy", kind="schema")
    for n in range(9):
        embedded.reward(1, episode=f"deploy-{n}")
    assert embedded.sleep().restored == 27
    assert embedded.schema_list()[0].schema["uses"] == 1
    assert embedded.audit_check(deep=True).ok


def test_sleep_embeds_what_was_deferred(embedded):
    embedded.ingest({"id": "e", "text": "she cannot eat peanuts"}, defer_embedding=True)
    assert ids(embedded.query("nut allergy")) == []
    assert embedded.sleep(phase="nrem").embedded == 1
    assert ids(embedded.query("nut allergy")) == ["e"]


def test_a_changed_model_is_migrated_resumably(embedded, model_folder):
    for id, text in enumerate(["she cannot eat peanuts", "the train leaves at six"]):
        embedded.ingest({"id": id, "text": text})
    with pytest.warns(DeltaCoreWarning, match="migrates"):
        embedded.config_set("embedding.model", str(model_folder))

    def interrupt(doing, done, total):
        if (doing, done) == ("Embedding", 2):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        embedded.sleep(on_progress=interrupt)
    assert embedded.monitor().model == DEFAULT_MODEL
    assert embedded.sleep(if_due=True).embedded == 1
    assert "other-model" in embedded.monitor().model
    assert ids(embedded.query("nut allergy")) == ["0"]
    assert len(list(embedded.path.glob("warm/*.vectors"))) == 2


def test_vectors_that_have_drifted_are_mended(embedded, make):
    donor = make()
    donor.ingest({"id": f"e{n}", "text": f"she is allergic to {n} peanuts"} for n in range(3))
    events = list(Store(donor.path).snapshot().segments[0].scan())
    wrong = Vectors.quantise(np.random.default_rng(0).normal(size=(3, 384)), np.arange(3))
    with Store(embedded.path).transaction(0) as change:
        change.add_events(Draft.build(events, {DEFAULT_MODEL: wrong}))
        change.commit("ingest", {})
    embedded.sleep(phase="nrem")
    assert embedded.query("nut allergy").results == []
    report = embedded.sleep(phase="rem")
    assert (report.checks["segments_reembedded"], report.diverged) == (1, [embedded.schema_list()[0].id])
    assert len(embedded.query("nut allergy").results) == 4


def test_sleep_tells_only_of_the_readers_scope(memory):
    memory.ingest(deploys(3, project="secret"))
    assert DeltaCore(memory.path, project="other").sleep(dry_run=True).events == 0
    report = memory.sleep()
    assert (report.events, report.learned) == (9, [])


@pytest.mark.parametrize("name", ["back\\slash", "it's", "a*[b]", "md:name", "100%20"])
def test_a_store_may_have_any_name(tmp_path, name):
    memory = DeltaCore(tmp_path / name / "store", create=True)
    memory.config_set("embedding.engine", "none")
    memory.ingest(deploys(3))
    memory.sleep()
    assert memory.schema_history(memory.schema_list()[0].id)
    assert [path.name for path in tmp_path.iterdir()] == [name]
