import pytest

from deltacore_cli import DeltaCore, DeltaCoreError
from tests.helpers import deploys, ids

DEPLOY = "deploy <service> to staging"


def learned(memory, records, **options):
    memory.ingest(({"text": each} if isinstance(each, str) else each for each in records), keep_repeats=True)
    memory.sleep()
    return [each.text for each in memory.schema_list(**options)]


def find(memory, start):
    return next(each for each in memory.schema_list(include_deltas=True) if each.text.startswith(start))


def test_a_schema_reads_well(embedded):
    texts = learned(embedded, [*deploys(2), *deploys(7, start=2, fixed=False)])
    assert texts[0] == f"{DEPLOY}: failed 9 of 11 times with 'migration lock held'; succeeded after 'release lock'"
    (found,) = embedded.query("release blocked by a lock", kind="schema", action="deploy", include_deltas=True).results
    assert (len(found.provenance), found.schema["decision"]) == (11, "release lock")


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([f"job {n} read /data/{n}.csv in {n} ms" for n in range(30)], ["job <*> read <*> in <*>: seen 30 times"]),
        (["drop b_1 b_2 b_3", "drop b_7"], ["drop <*>: seen 2 times"]),
        (
            [f"Invalid user {name} from 10.0.0.1" for name in ("root", "guest", "oracle")],
            ["Invalid user <*> from 10.0.0.1: seen 3 times"],
        ),
        ([f"{verb} /v1/items took 3 ms" for verb in ("GET", "POST", "PATCH")], []),
        ([f"the cache was {state} today" for state in ("started", "stopped", "flushed")], []),
        ([f"订单{n}已发货" for n in (1, 22)] + ["订单3已取消"], ["订单<*>已发货: seen 2 times"]),
        ([{"text": "Thanks a lot!", "actor": "user"}] * 5, []),
        ([{"action": "scan", "args": {"id": id, "deep": True}} for id in "ab"], ["scan deep=True <id>: seen 2 times"]),
        ([{"action": "book", "args": {"seat": id, "date": id, "name": id}} for id in "ab"], ["book: seen 2 times"]),
        ([{"action": "get", "args": {"id": id}} for id in "ab"], []),
        ([{"text": "Now let me run the whole test suite again", "actor": "assistant"}] * 5, []),
    ],
)
def test_variable_parts_are_masked(memory, lines, expected):
    assert learned(memory, lines) == expected


def test_paraphrases_merge_and_opposites_never_do(embedded):
    embedded.config_set("sleep.merge_similarity", 0.6)
    said = [
        "the payment service was started",
        "payment service has been started",
        "the payment service was stopped",
        "payment service has been stopped",
        "the payment service was not started",
    ]
    learned(embedded, ({"id": str(at), "text": text} for at, text in enumerate(said)))
    assert [each.provenance for each in embedded.schema_list()] == [["0", "1"], ["2", "3"]]


@pytest.mark.slow
def test_nothing_is_learned_across_scopes(memory):
    for at, scope in enumerate([{"project": "p"}, {"agent": "ann"}, {"agent": "bob"}, {}]):
        memory.ingest({"text": f"job {at} done", **scope})
    assert learned(memory, []) == []
    memory.ingest(deploys(3, agent="ann"))
    memory.sleep()
    schema = find(DeltaCore(memory.path, agent="ann"), DEPLOY)
    for outsider in (DeltaCore(memory.path, agent="bob"), DeltaCore(memory.path, project="p")):
        assert outsider.schema_list(include_synthetic=True) == outsider.query("deploy").results == []
        assert outsider.monitor().schemas_total == 0
        for table in ("events", "schemas", "members", "versions", "links", "concepts"):
            assert "deploy" not in str(list(outsider.sql(f"FROM {table}")))
        for read in (outsider.show, outsider.schema_history, outsider.schema_rollback, outsider.audit_why):
            with pytest.raises(DeltaCoreError, match="here"):
                read(schema.id)


def test_schemas_never_crowd_out_events(memory):
    verbs = ["copied", "moved", "synced", "packed", "scanned", "hashed", "signed", "parsed"]
    learned(memory, [f"{verb} archive {n}" for verb in verbs for n in range(3)])
    assert len(memory.schema_list()) == 8
    assert sum(each.kind == "schema" for each in memory.query("archive seen times").results) == 3


def test_a_superseded_event_teaches_nothing(memory):
    learned(memory, [{"id": str(n), "text": f"job {n} done"} for n in range(3)])
    memory.validate("0", "superseded")
    assert learned(memory, []) == ["job <*> done: seen 2 times"]


def test_a_first_visit_needs_no_sleep(shell):
    cli = shell()
    cli("init", "--domain", "coding")
    cli(
        "ingest",
        input=[{"id": "deploy", "text": "Deployed the API to production"}, {"text": "Fixed a bug in the login form"}],
    )
    cli("reward", 1)
    first, *rest = cli.json("query", "deployment problem")["results"]
    assert first["id"] == "deploy"
    assert [
        each["utility"] for each in rest if each["text"].startswith("deploying") and each["flags"] == ["PRIOR"]
    ] == [0.3]
    assert "coding or ops" in cli("init", "--domain", "cooking", code=2).err


def test_a_written_schema_shows_at_once_and_outlives_sleeps(embedded, make):
    embedded.ingest({"text": "lunch at noon"})
    id = embedded.schema_put(pattern="the disk is full", decision="prune images").id
    assert embedded.schema_put(pattern="the disk is full", decision="rotate logs").id == id
    for _ in range(2):
        assert [each.text for each in embedded.query("no storage space left").results] == [
            "the disk is full: rotate logs"
        ]
        embedded.sleep()
    assert embedded.schema_rollback(id).text == "the disk is full: prune images"
    copy = make()
    copy.ingest(embedded.export())
    assert [each.decision for each in copy.schema_history(id)] == ["prune images", "rotate logs", "prune images"]
    embedded.validate(id, "superseded")
    assert embedded.query("disk").results == []


def test_a_rollback_holds_until_the_evidence_doubles(cli, memory):
    (first,) = learned(memory, deploys(2, fixed=False))
    learned(memory, deploys(1, start=2, fixed=False))
    id = find(memory, DEPLOY).id
    assert cli.json("schema", "rollback", id, 1)["text"] == first
    assert [each["change"] for each in cli("schema", "history", id, "--json").lines] == [
        "learned",
        "learned",
        "rollback",
    ]
    assert learned(memory, deploys(1, start=3, fixed=False)) == [first]
    assert "6 of 6" in learned(memory, deploys(2, start=4, fixed=False))[0]
    assert "no version 9" in cli("schema", "rollback", id, 9, code=1).err


def test_schemas_compose_three_deep_and_explain_themselves(cli, memory):
    learned(memory, deploys(2))
    deploy, unlock = find(memory, DEPLOY).id, find(memory, "release lock").id
    second = cli.json("schema", "compose", deploy, unlock, "--form", "conditional")
    assert second["text"] == f"if '{DEPLOY}' fails, release lock"
    third = memory.schema_compose([second["id"], deploy])
    with pytest.raises(DeltaCoreError, match="3 deep"):
        memory.schema_compose([third.id, deploy])
    memory.sleep()
    tree = cli.json("audit", "why", third.id)
    assert [event["id"] for event in tree["children"][0]["children"][1]["children"]] == ["fix-0", "fix-1"]
    assert "fix-1" in cli("audit", "why", third.id).out


def episodes(*orders):
    return [{"action": step, "episode": f"e{at}"} for at, order in enumerate(orders) for step in order.split()]


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        (episodes(*["build ship"] * 3), ["build, then ship"]),
        (episodes(*["lint test", "test lint"] * 2), ["lint and test, in any order"]),
        (
            episodes(*["edit save push", "undo save quit"] * 3),
            [
                "edit, then save",
                "edit, then save, then push",
                "save, then push",
                "save, then quit",
                "undo, then save",
                "undo, then save, then quit",
            ],
        ),
        (episodes(*["build view ship"] * 3), ["build, then ship"]),
        (episodes("a b", "a c", "a d", "b c", "c d", "d b"), []),
        (list(deploys(3)), [f"if '{DEPLOY}' fails, release lock", f"release lock, then {DEPLOY}"]),
    ],
)
def test_procedures_are_kept_where_they_predict(memory, records, expected):
    learned(memory, records)
    assert sorted(each.schema["pattern"] for each in memory.schema_list() if each.schema["parts"]) == expected


def test_schemas_that_are_recalled_together_are_composed(memory, clock):
    learned(memory, [f"{verb} archive {n}" for verb in ("packed", "signed") for n in range(2)])
    for _ in range(3):
        clock.seconds += 1
        memory.query("archive")
    assert "packed archive <*> and signed archive <*>, in any order" in learned(memory, [])[-1]


def test_a_schema_whose_remedy_oscillates_is_held_back(memory):
    records = list(deploys(8))
    for n in (1, 2, 5, 6):
        records[3 * n + 1] |= {"text": "restart the runner", "action": "restart"}
    learned(memory, records)
    schema = find(memory, DEPLOY)
    assert schema.schema["reliability"] == "conflicted"
    assert not any(schema.id in each.schema["parts"] for each in memory.schema_list())


def test_a_hypothesis_is_hidden_and_counts_only_once_events_bear_it_out(memory):
    def migration(n):
        return {"action": "migrate", "episode": f"m{n}", "outcome": "failed: migration lock held"}

    learned(memory, [*deploys(2), migration(0), migration(1)])
    assert not any("SYNTHETIC" in each.flags for each in memory.query("migrate").results)
    (dream,) = (each for each in memory.query("migrate", include_synthetic=True).results if "SYNTHETIC" in each.flags)
    assert dream.text.startswith("'release lock' may fix 'migrate'")
    assert find(memory, "migrate").schema["decision"] is None
    memory.ingest([migration(2), {"text": "release lock", "action": "unlock", "outcome": "ok", "episode": "m2"}])
    assert memory.sleep().hypotheses_confirmed == 1
    assert find(memory, "migrate").schema["decision"] == "release lock"
    assert dream.id not in ids(memory.query("migrate", include_synthetic=True))


def test_an_overconfident_schema_is_lowered(memory):
    memory.ingest({"text": f"ping {n}", "outcome": "ok" if n < 40 else "failed"} for n in range(48))
    checks = memory.sleep().checks
    assert (checks["schemas_lowered"], checks["predictions"]) == (1, 47)
    (schema,) = memory.schema_list()
    assert schema.schema["reliability"] == "degraded"
    assert schema.confidence < 0.5


def test_each_error_keeps_its_own_remedy(memory):
    records = []
    for n, (error, fix) in enumerate([("disk full", "prune")] * 3 + [("token expired", "log in")] * 2):
        output = f"Traceback (most recent call last):\n  line {n}\nOSError: {error}"
        records += [
            {"action": "sync", "exit_code": 1, "result": output, "episode": n},
            {"action": fix, "exit_code": 0, "episode": n},
            {"action": "sync", "exit_code": 0, "episode": n},
        ]
        records.append({"type": "reward", "reward": fix == "log in"})
    assert learned(memory, records)[:2] == [
        "sync: failed 5 of 10 times, 3 of them with 'OSError: disk full'; succeeded after 'prune'",
        "sync failed with 'OSError: token expired' in 2 episodes; resolved by calling log in",
    ]


def test_rewording_a_composed_schema_keeps_its_parts(memory):
    learned(memory, deploys(2))
    composed = memory.schema_compose([each.id for each in memory.schema_list()])
    assert memory.schema_put(id=composed.id, decision="be patient").schema == composed.schema | {
        "decision": "be patient"
    }


def test_schemas_of_schemas_stay_small_whatever_their_notes_claim(memory):
    plain = [{"type": "schema", "id": f"s{n}", "pattern": f"step {n}"} for n in range(2)]
    nested = [{"type": "schema", "id": f"s{n}", "parts": [f"s{n - 1}", f"s{n - 2}"], "depth": 1} for n in range(2, 45)]
    memory.ingest(plain + nested)
    memory.sleep()
    assert {each.id: each.schema["depth"] for each in memory.schema_list()} == {"s0": 1, "s1": 1, "s2": 2, "s3": 3}


def test_a_users_passing_words_are_no_concepts(memory):
    said = [*(f"{verb} the walrus" for verb in ("feed", "wash", "weigh")), "paint a fence", "mend a gate", "sweep"]
    learned(memory, [*({"text": text, "user": "ann"} for text in said), {"text": "go", "entity": "Bo", "user": "ann"}])
    assert sorted(concept["name"] for concept in memory.sql("FROM concepts")) == ["Bo", "walrus"]
