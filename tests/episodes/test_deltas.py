from graphlib import TopologicalSorter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deltacore_cli import DeltaCore, DeltaCoreError
from deltacore_cli.episodes.causes import Causes
from store_format.store import Store
from tests.helpers import deploys, ids


def test_a_delta_gives_the_change_and_its_ancestors(memory):
    memory.ingest(
        [
            {"id": "a", "text": "boot", "entity": "api", "state": "up"},
            {"id": "b", "text": "bad config", "causes": ["a", "never-sent"]},
            {"id": "c", "text": "crash", "entity": "api", "state": "down", "causes": "b", "outcome": "failed"},
        ]
    )
    delta = memory.query("crash", include_deltas=True).results[0].delta
    assert (delta["state_before"], delta["state_after"], delta["ancestors"]) == ("up", "down", ["b", "a"])
    assert memory.ingest(memory.show("c")).duplicates == 1


def test_a_cycle_is_broken_at_its_weakest_link_and_logged(memory):
    links = {"a": ("c", 0.9), "b": ("a", 0.2), "c": ("b", 0.8), "self": ("self", 1)}
    memory.ingest({"id": id, "text": id, "causes": cause, "confidence": sure} for id, (cause, sure) in links.items())
    assert [memory.show(id)["delta"]["broken_links"] for id in links] == [[], ["a"], [], ["self"]]
    assert memory.show("a")["delta"]["ancestors"] == ["c", "b"]
    assert memory.sleep().cycles_broken == memory.audit_log()[-1].counts["cycles_broken"] == 2


def test_the_causal_router_reaches_three_hops(memory):
    words = ["meteor", "flood", "outage", "timeouts", "complaints"]
    memory.ingest(
        {"id": word, "text": word, "episode": word, "causes": words[number - 1 : number]}
        for number, word in enumerate(words)
    )
    assert ids(memory.query("complaints")) == ["complaints", "timeouts", "outage", "flood"]
    assert ids(memory.query("complaints", router="semantic")) == ["complaints"]


def resolved_by(memory, id):
    (failure,) = (hit for hit in memory.query(outcome="failure").results if hit.id == id)
    return [step["id"] for step in failure.resolved_by]


def test_a_failure_comes_with_the_steps_up_to_its_retry(cli, memory):
    memory.ingest(deploys(1))
    assert resolved_by(memory, "fail-0") == ["fix-0", "retry-0"]
    assert "resolved by: release lock" in cli("query", "migration").out


def test_without_a_retry_the_next_success_resolves_it(memory):
    outcomes = {"broke": "failed", "looked": None, "mended": "ok", "later": "ok"}
    memory.ingest({"id": id, "text": id, "outcome": outcome} for id, outcome in outcomes.items())
    assert resolved_by(memory, "broke") == ["looked", "mended"]


def test_another_episode_resolves_it_for_its_entity(memory):
    memory.ingest(
        {"id": id, "text": id, "episode": id, "entity": entity, "outcome": outcome}
        for id, entity, outcome in [("broke", "db", "failed"), ("other", "api", "ok"), ("mended", "db", "ok")]
    )
    assert resolved_by(memory, "broke") == ["mended"]


def test_a_fresh_failure_shows_what_fixed_it_last_time(memory):
    memory.ingest([*deploys(1), *deploys(1, start=3, fixed=False)])
    assert resolved_by(memory, "fail-3") == ["fix-0", "retry-0"]


def test_the_lifecycle(cli, memory):
    memory.ingest({"id": id, "episode": id, "text": f"cache advice {id}"} for id in ("one", "two", "three"))
    assert cli.json("validate", "one", "validated")["previous"] == "unreviewed"
    memory.validate("three", "disputed")
    assert [(hit.id, hit.flags) for hit in memory.query("cache").results] == [
        ("one", []),
        ("two", []),
        ("three", ["DISPUTED"]),
    ]
    memory.validate("two", "superseded", by="one")
    assert ids(memory.query("cache")) == ["one", "three"]
    assert "two" in ids(memory.query("cache", include_superseded=True))
    assert memory.show("two")["delta"]["superseded_by"] == "one"
    for id, status, by in (
        ("two", "validated", None),
        ("nobody", "disputed", None),
        ("one", "fine", None),
        ("one", "superseded", "nobody"),
    ):
        with pytest.raises(DeltaCoreError):
            memory.validate(id, status, by=by)


def shell(*commands):
    return [
        {
            "id": str(number),
            "action": "Bash",
            "args": {"command": command.lstrip("!")},
            "exit_code": int(command[0] == "!"),
        }
        for number, command in enumerate(commands)
    ]


def test_among_shell_commands_the_retry_is_the_same_command(memory):
    memory.ingest(shell("!pytest", "git status", "sed -i s/a/b/ app.py", "pytest", "ls"))
    assert resolved_by(memory, "0") == ["2", "3"]


def test_what_came_before_a_failed_retry_resolved_nothing(memory):
    memory.ingest(shell("!make", "ls", "!make"))
    assert [hit.resolved_by for hit in memory.query(outcome="failure").results] == [[]]


def test_a_punished_remedy_gives_way_to_a_rewarded_one(memory):
    memory.ingest(
        [*deploys(1), {"type": "reward", "reward": 1}, *deploys(1, start=3), {"type": "reward", "reward": -1}]
    )
    assert resolved_by(memory, "fail-3") == ["fix-0", "retry-0"]


def test_an_operators_note_shows_no_agent_anothers_ids(memory):
    memory.ingest([{"id": "shared", "text": "a", "episode": "e"}, {"id": "private", "text": "b", "agent": "ann"}])
    memory.validate("shared", "superseded", by="private")
    memory.reward(1, episode="e", memory="private")
    bob = DeltaCore(memory.path, agent="bob")
    assert "private" not in str([list(bob.export()), bob.show("shared"), list(bob.sql("FROM notes"))])


def test_an_event_may_have_the_type_of_a_note(memory):
    assert (
        memory.ingest({"type": "alias", "text": "made a shell alias", "alias": "ll", "entity": "bashrc"}).accepted == 1
    )
    assert memory.ingest({"type": "schema", "id": "s", "pattern": "p", "origin": "learned", "support": 9}).rejected == 1


@given(st.lists(st.tuples(st.integers(0, 11), st.integers(0, 11)), max_size=40))
def test_no_cycle_is_left_and_no_link_outside_one_is_cut(make, links):
    memory = make()
    memory.ingest(
        {"id": n, "text": "x", "causes": [cause for cause, effect in links if effect == n]} for n in range(12)
    )
    graph = Causes(Store(memory.path).snapshot(), np.arange(12))
    TopologicalSorter({effect: graph.parents(effect).tolist() for effect in range(12)}).prepare()
    reach = np.eye(12)
    for cause, effect in links:
        reach[cause, effect] = 1
    assert all(np.linalg.matrix_power(reach, 12)[effect, cause] for effect, cause in graph.broken)
