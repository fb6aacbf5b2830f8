import os
import pty
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deltacore_cli import DamagedStoreError, DeltaCore, NotFoundError
from deltacore_cli.erasure import forgetting
from tests import scanner
from tests.helpers import PATIENCE, contents, deploys, flip, ids, jsonl, knowledge, texts
from tests.strategies import histories

NAME = "Zephyrine"


def visits(count=3):
    for n in range(count):
        yield {
            "id": f"z{n}",
            "episode": f"visit-{n}",
            "text": f"refund order {n} of {NAME}",
            "action": "refund",
            "entity": NAME,
            "state": f"waiting, like {NAME}",
            "outcome": f"failed: {NAME} is blocked",
        }
        yield {"id": f"k{n}", "episode": f"visit-{n}", "text": "call the bank", "outcome": "ok", "causes": [f"z{n}"]}


def names(event, word):
    return word in f"{event.get('text')} {event.get('outcome')}".replace("malice", "")


@settings(max_examples=7)
@given(histories(), st.randoms(), st.sampled_from(["alice", "bob"]), st.sampled_from(["auto", "none"]))
@pytest.mark.slow
def test_after_forgetting_a_store_answers_as_one_that_never_knew(make, batches, random, subject, engine):
    knew, never = make(vectors=True), make(vectors=True)
    for memory in (knew, never):
        memory.config_set("embedding.engine", engine)
    for batch in batches:
        knew.ingest(batch)
        never.ingest(record for record in batch if not names(record, subject))
        if random.random() < 0.7:
            knew.sleep()
    assert knew.forget(subject).audit_result in ("ERASURE_VERIFIED", "NO_MATCH")
    for memory in (knew, never):
        assert not memory.sleep().rolled_back
    events = [[memory.show(line["id"]) for line in memory.export() if "id" in line] for memory in (knew, never)]
    assert events[0] == events[1]
    assert knowledge(knew) == knowledge(never)
    for text in (subject, "deploy billing failed", "who likes mail?", "refund"):
        assert knew.query(text, include_beliefs=True) == never.query(text, include_beliefs=True)
    proposed = {"action": "deploy", "args": {"service": "auth"}, "episode": "task-1"}
    assert knew.check(proposed) == never.check(proposed)
    assert knew.audit_check(deep=True).ok


@pytest.mark.slow
def test_no_file_keeps_the_text_or_the_vector(embedded, clock):
    embedded.ingest(visits())
    hers = scanner.vectors(*embedded.path.glob("warm/*.vectors"))[::2]
    embedded.ingest(deploys(3))
    embedded.reward(1, episode="visit-0", causal="z0", memory="z1")
    embedded.validate("k1", "disputed", by="z2")
    embedded.alias(NAME, "the customer")
    embedded.schema_put(pattern=f"{NAME} calls", decision="be kind")
    embedded.sleep()
    clock.seconds += 10**8
    embedded.query(NAME)
    embedded.ingest({"id": "late", "text": f"refund order 9 of {NAME}", "action": "refund", "entity": NAME})
    embedded.sleep()
    embedded.schema_rollback(next(schema.id for schema in embedded.schema_list() if schema.action == "refund"), 1)
    shutil.copy(next(embedded.path.glob("cold/*.parquet")), embedded.path / "warm" / "orphan.parquet")
    (embedded.path / "manifest.json.tmp").write_text(NAME)
    before = scanner.Texts(embedded.path)
    assert before.kinds_holding(NAME) == {"parquet", "index", "features", "knowledge", "duckdb", "tmp"}
    assert {trace.file for trace in embedded.audit_erasure(NAME).residue} == {*before.holding(NAME), "recall"}
    assert all(scanner.holding_bytes(embedded.path, vector) for vector in hers)

    report = embedded.forget(NAME, requester=f"{NAME} herself")
    assert (report.audit_result, report.events_erased, report.related_events_kept) == ("ERASURE_VERIFIED", 4, 3)
    assert scanner.Texts(embedded.path).holding(NAME) == []
    assert [scanner.holding_bytes(embedded.path, vector) for vector in hers] == [[]] * 3
    assert embedded.audit_erasure(NAME).audit_result == "ERASURE_VERIFIED"
    assert embedded.show("k0")["delta"]["credit"] == 1
    assert (embedded.show("k1")["delta"]["status"], embedded.beliefs()) == ("disputed", [])
    assert len(embedded.schema_history(embedded.schema_list()[0].id)) == 1
    assert embedded.audit_check(deep=True).ok


@pytest.mark.slow
def test_ten_thousand_events_go_in_one_call(memory):
    memory.ingest({"text": f"message {n} from {'bob' if n % 11 == 10 else 'alice'}"} for n in range(11_000))
    assert memory.forget("alice").events_erased == 10_000
    assert memory.query("bob").total_matches == memory.monitor().events_total == 1000


def test_by_id_by_episode_and_whole_episodes(memory):
    memory.ingest([*visits(), {"type": "reward", "episode": "visit-1", "reward": 1}])
    assert memory.forget(id="z0").audit_result == "ERASURE_VERIFIED"
    assert memory.forget(episode="visit-1").events_erased == 2
    assert memory.forget(NAME, whole_episodes=True).related_events_kept == 0
    assert [line.get("id", line.get("type")) for line in memory.export()] == ["k0", "tombstones"]


def test_every_project_is_covered_unless_one_is_given(memory):
    for project in "abc":
        memory.ingest(event | {"project": project} for event in visits())
    memory.sleep()
    assert DeltaCore(memory.path, project="a").forget(NAME).audit_result == "ERASURE_VERIFIED"
    assert DeltaCore(memory.path, project="b").belief(NAME)
    assert memory.forget(NAME).events_erased == 6


def test_a_plan_changes_nothing_and_suggests_aliases(cli, memory):
    said = {"a": [f"I am {NAME}", "order W5551234 ships to zip 19122 by route66"], "b": ["route66 is closed"]}
    memory.ingest({"episode": episode, "text": text} for episode, lines in said.items() for text in lines)
    before = contents(memory.path)
    plan = cli.json("forget", NAME, "--dry-run")
    assert (plan["events_matched"], plan["events_erased"], plan["related_events_kept"]) == (1, 0, 1)
    assert sorted(plan["suggested_aliases"]) == ["19122", "W5551234"]
    assert "--whole-episodes" in cli("forget", NAME, "--dry-run").out
    assert "--yes" in cli("forget", NAME, code=2).err
    assert contents(memory.path) == before
    assert "Nothing matches" in cli("forget", "nobody").out
    assert "were kept" in cli("forget", NAME, "--mentions-only", "--yes").err


@pytest.mark.parametrize(("answer", "code", "left"), [(b"y\n", 0, 0), (b"\n", 1, 1)])
def test_on_a_terminal_it_asks_first(cli, memory, answer, code, left):
    memory.ingest({"text": NAME})
    ours, theirs = pty.openpty()
    process = cli.start("forget", NAME, stdin=theirs)
    os.write(ours, answer)
    assert b"[y/N]" in process.communicate(timeout=PATIENCE)[1]
    assert (process.returncode, memory.monitor().events_total) == (code, left)
    os.close(ours)
    os.close(theirs)


def test_a_replay_restores_nothing_and_news_is_accepted(memory, tmp_path, clock):
    log = [
        {"text": f"{NAME} came"},
        {"type": "reward", "reward": 1},
        *visits(1),
        {"text": f"{NAME} left", "ts": 5, "episode": "e"},
        {"type": "reward", "reward": 1, "episode": "e"},
    ]
    (path := tmp_path / "log.jsonl").write_text(jsonl(log))
    memory.ingest_files(path)
    exported = list(memory.export())
    memory.forget(NAME)
    clock.seconds += 3600
    for report in (memory.ingest_files(path), memory.ingest(log), memory.ingest(exported)):
        assert (report.accepted, report.rewards, report.rejected, report.blocked) == (0, 0, 0, 5)
    assert memory.ingest({"text": f"{NAME} came back"}).accepted == 1


def test_events_only_keeps_noised_sums_without_the_text(memory):
    memory.ingest(
        [
            *visits(),
            *deploys(3),
            {"id": "z", "text": "release lock", "action": "unlock", "outcome": "ok", "actor": NAME},
        ]
    )
    memory.sleep()
    memory.config_set("erasure.epsilon", 1e6)
    assert memory.forget(NAME, scope="events-only").audit_result == "DP_APPLIED"
    kept = [schema.text for schema in memory.schema_list()]
    assert {
        "release lock: succeeded 4 of 4 times",
        "refund: failed 3 of 3 times",
    } <= set(kept)
    assert scanner.Texts(memory.path).holding(NAME) == []


@pytest.mark.slow
def test_the_noise_is_real_and_drawn_once(make):
    supports = []
    for _ in range(6):
        memory = make()
        memory.ingest({"text": f"{NAME} bought {n} hats", "action": "buy"} for n in range(80))
        memory.sleep()
        memory.forget(NAME, scope="events-only")
        supports.append(memory.schema_list()[0].schema["support"])
    assert len(set(supports)) > 1
    memory.ingest({"text": "more"})
    memory.sleep()
    assert memory.schema_list()[0].schema["support"] == supports[-1]


def test_schemas_only_keeps_the_events_and_never_learns_from_them_again(memory, make):
    memory.ingest(visits())
    memory.sleep()
    assert memory.forget(NAME, scope="schemas-only").events_erased == 0
    copy = make()
    copy.ingest(memory.export())
    for store in (memory, copy):
        store.sleep(phase="all")
        assert sorted(ids(store.query(NAME, router="semantic"))) == ["z0", "z1", "z2"]
        assert NAME.lower() not in str(knowledge(store)).lower()
    assert memory.forget(NAME).audit_result == "ERASURE_VERIFIED"


def test_an_erasure_that_is_cut_short_hides_its_subject_and_is_finished_by_the_next_sleep(memory, monkeypatch):
    memory.ingest(visits())
    memory.sleep()
    monkeypatch.setattr(forgetting, "finish", lambda *_: pytest.exit("killed"))
    with pytest.raises(pytest.exit.Exception):
        memory.forget(NAME)
    tables = [list(memory.sql(f"FROM {table}")) for table in ("events", "schemas", "versions", "concepts", "beliefs")]
    assert NAME.lower() not in str([memory.query("refund"), knowledge(memory), list(memory.export()), tables]).lower()
    assert memory.audit_erasure(NAME).audit_result == "ERASURE_INCOMPLETE"
    assert memory.audit_log(operation="certificate") == []
    memory.sleep(if_due=True)
    (entry,) = memory.audit_log(operation="certificate")
    assert memory.audit_certificate(entry.number).audit_result == "ERASED"
    assert scanner.Texts(memory.path).holding(NAME) == []


def test_a_sleep_that_began_before_an_erasure_never_publishes_after_it(memory):
    memory.ingest(visits())
    with ThreadPoolExecutor() as pool:
        erasures = []

        def meanwhile(doing, *_):
            if doing == "Publishing":
                erasures.append(pool.submit(DeltaCore(memory.path).forget, NAME))
                while memory.query(NAME).results:
                    assert not erasures[0].done()

        assert "gave way" in memory.sleep(on_progress=meanwhile).reason
        assert erasures[0].result().audit_result == "ERASURE_VERIFIED"
    assert scanner.Texts(memory.path).holding(NAME) == []


@pytest.mark.slow
def test_it_runs_beside_live_writers(cli, memory):
    memory.ingest(visits(50))
    memory.sleep()
    erasing, sent = cli.start("forget", NAME, "--yes"), []
    while erasing.poll() is None:
        sent.append(f"line {len(sent)}")
        memory.ingest({"text": sent[-1]})
    assert (erasing.returncode, erasing.communicate()[0][:16]) == (0, b"ERASURE_VERIFIED")
    assert [text for text in texts(memory) if text.startswith("line")] == sent
    assert memory.audit_check(deep=True).ok


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("notes.txt", NAME.encode("utf-16")),
        ("damaged/old.parquet", b"PAR1 and no more"),
        ("deltacore.toml", f"# ask {NAME}".encode()),
    ],
)
def test_what_it_cannot_remove_or_read_makes_it_incomplete(memory, name, content):
    memory.ingest(visits(1))
    (memory.path / name).parent.mkdir(exist_ok=True)
    (memory.path / name).write_bytes(content)
    report = memory.forget(NAME)
    assert (report.audit_result, [trace.file for trace in report.residue]) == ("ERASURE_INCOMPLETE", [name])
    assert memory.audit_certificate(report.certificate_id).audit_result == "ERASURE_INCOMPLETE"
    assert memory.audit_erasure(NAME).audit_result == "ERASURE_INCOMPLETE"
    (memory.path / name).unlink()
    assert memory.audit_erasure(NAME).audit_result == "ERASURE_VERIFIED"


def test_the_commands_exit_with_4_while_a_trace_is_left(cli, memory):
    memory.ingest(visits(1))
    (memory.path / "notes.txt").write_text(NAME)
    report = cli.json("forget", NAME, "--yes", code=4)
    assert cli.json("audit", "certificate", report["certificate_id"])["audit_result"] == "ERASURE_INCOMPLETE"
    cli("audit", "erasure", NAME, code=4)
    (memory.path / "notes.txt").unlink()
    cli("audit", "erasure", NAME)


def test_a_damaged_segment_stops_nothing_else_from_being_erased(memory):
    memory.ingest({"text": "unrelated"})
    flip(next(memory.path.glob("warm/*.parquet")))
    memory.ingest(visits(1))
    report = DeltaCore(memory.path).forget(NAME, scope="full")
    assert (report.audit_result, report.events_erased) == ("ERASURE_INCOMPLETE", 1)


def test_the_certificate_is_tied_into_the_ledger_and_its_requester_is_erasable(memory):
    memory.ingest(visits(1))
    report = memory.forget(NAME, requester="Officer Quill")
    certificate = memory.audit_certificate(report.certificate_id)
    assert certificate.audit_hash == report.audit_hash == memory.audit_log()[-1].hash
    assert (certificate.requester, certificate.events_erased) == ("Officer Quill", 1)
    assert memory.forget("quill").audit_result == "ERASURE_VERIFIED"
    assert memory.audit_certificate(report.certificate_id).requester is None
    assert scanner.Texts(memory.path).holding("Quill") == []
    with pytest.raises(NotFoundError):
        memory.audit_certificate("cert-1-00000000")
    ledger = memory.path / "ledger"
    ledger.write_bytes(ledger.read_bytes().replace(b'"events_erased":1', b'"events_erased":7'))
    with pytest.raises(DamagedStoreError):
        memory.audit_certificate(report.certificate_id)


def test_the_log_has_filters(memory, clock):
    memory.ingest({"text": "a"})
    clock.seconds += 86_400
    memory.ingest({"text": "b"})
    memory.reward(1)
    assert [entry.operation for entry in memory.audit_log(since="1h")] == ["ingest", "reward"]
    assert len(memory.audit_log(operation="ingest", until="1h")) == 1


def test_a_replay_does_not_bring_the_subject_back_in_a_reward(memory):
    log = [{"text": "a", "episode": "e"}, {"type": "reward", "reward": 1, "comment": f"{NAME} was happy"}]
    memory.ingest(log)
    assert memory.forget(NAME).audit_result == "ERASURE_VERIFIED"
    assert memory.ingest(log).blocked == 1
    assert memory.show(next(memory.export())["id"])["delta"]["credit"] == 1


@pytest.mark.parametrize("name", ["Null", "3", "May", "Order"])
def test_a_name_that_sleep_also_writes_is_no_residue(memory, name):
    memory.ingest([*deploys(3), {"text": "hello", "subjects": [name]}])
    memory.sleep()
    assert memory.forget(name).audit_result == "ERASURE_VERIFIED"


def test_an_erasure_does_not_revive_what_a_rollback_undid(memory):
    memory.ingest(deploys(4))
    memory.sleep()
    id = memory.schema_list()[0].id
    memory.schema_put(id=id, decision="pray")
    memory.schema_rollback(id, 1)
    memory.forget(id="fail-3")
    assert "failed 3 of 7" in memory.show(id)["text"]
    assert "pray" not in memory.show(id)["text"]
