import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deltacore_cli import NotFoundError
from tests.helpers import ids

HOUR = 3600


@pytest.fixture
def seen(clock):
    def observation(state, hours_ago=0, **fields):
        return {
            "text": f"api is {state}",
            "entity": "api",
            "state": state,
            "ts": clock.seconds - HOUR * hours_ago,
            **fields,
        }

    return observation


@given(st.floats(0.05, 0.99), st.integers(0, 500))
def test_a_belief_fades_by_its_formula(make, seen, confidence, hours):
    memory = make()
    memory.ingest(seen("up", hours, confidence=confidence))
    belief, expected = (
        memory.belief("api"),
        confidence * memory.query().results[0].trust_score * math.exp(-0.01 * hours),
    )
    assert belief.confidence == pytest.approx(expected, abs=1e-5)
    assert belief.stale == (belief.confidence < 0.5)


@pytest.mark.slow
@given(
    st.lists(
        st.tuples(st.sampled_from(["up", "down", "slow"]), st.sampled_from("abc"), st.floats(0, 1)),
        min_size=2,
        max_size=8,
    ),
    st.randoms(),
)
def test_the_order_of_arrival_plays_no_part(make, seen, said, random):
    events = [
        seen(state, number, source=source, confidence=sure, id=str(number))
        for number, (state, source, sure) in enumerate(said)
    ]
    in_order, shuffled = make(), make()
    in_order.ingest(reversed(events))
    for event in random.sample(events, len(events)):
        shuffled.ingest(event)
    assert in_order.belief("api", history=True) == shuffled.belief("api", history=True)
    assert sum(in_order.belief("api").distribution.values()) <= 1


def test_the_new_state_is_current_and_the_old_is_history(memory, seen, clock):
    memory.ingest([seen("down", 1, id="new"), seen("up", 5, id="old", source="other")])
    belief = memory.belief("API", history=True)
    assert (belief.state, belief.flags) == ("down", [])
    assert [(step["state"], step["recorded_at"] > step["observed_at"]) for step in belief.history] == [
        ("up", True),
        ("down", True),
    ]
    assert memory.belief("api", as_of=clock.seconds - 2 * HOUR).state == "up"
    with pytest.raises(NotFoundError):
        memory.belief("api", as_of="1d")
    new, old = memory.query("api").results
    assert (new.id, new.flags, old.flags) == ("new", [], ["STALE"])
    assert "observe it again" in old.advice
    assert ids(memory.query("api", exclude_stale=True)) == ["new"]


def test_only_the_same_attribute_of_the_same_entity_is_superseded(memory, seen):
    memory.ingest([seen({"cpu": 1, "disk": "ok"}, 2), seen("up", 2, entity="db"), seen({"cpu": 9})])
    assert [belief.state for belief in memory.beliefs()] == [{"cpu": 9, "disk": "ok"}, "up"]


def test_sources_that_disagree_at_one_time_contradict_each_other(memory, seen):
    memory.ingest([seen("up", source="ping"), seen("down", source="pager")])
    assert "CONTRADICTED" in memory.belief("api").flags
    assert all("CONTRADICTED" in result.flags for result in memory.query("api").results)
    assert memory.monitor().contradicted_beliefs == 1


def test_agreement_adds_up_and_a_doubtful_word_overturns_nothing(memory, seen):
    memory.ingest([seen("up", 1, confidence=0.7, source=name) for name in "ab"])
    assert memory.belief("api").confidence > 0.85
    memory.ingest(seen("down", confidence=0.1, source="a"))
    assert memory.belief("api").state == "up"


def test_age_alone_flags_no_ordinary_event(memory, seen):
    memory.ingest([{"text": "api docs moved", "ts": "2001-01-01"}, seen("up", 1000)])
    assert {hit.text: hit.flags for hit in memory.query("api").results} == {
        "api docs moved": [],
        "api is up": ["STALE"],
    }
    assert memory.monitor().stale_beliefs == 1


def test_aliases_join_observations(cli, memory, seen):
    memory.ingest([seen("up", 2), seen("down", 1, entity="gateway")])
    belief = cli.json("belief", "api", "--alias", "gateway")
    assert (belief["state"], belief["aliases"]) == ("down", ["gateway"])
    assert memory.belief("gateway").entity == "api"
    assert len(memory.query(entity="api").results) == 2


@pytest.mark.parametrize(
    ("event", "expected"),
    [
        (
            {"action": "get_ticket", "result": {"owner_id": "u1", "ticket_id": "T-1", "state": "open"}},
            {"T-1": {"owner_id": "u1", "state": "open"}},
        ),
        (
            {"action": "ls", "result": json.dumps({"pods": [{"id": 7, "phase": "Running"}]})},
            {"pod:7": {"phase": "Running"}},
        ),
        (
            {"action": "who", "args": {"userId": "u1"}, "result": {"name": {"first": "Ann"}}},
            {"u1": {"name.first": "Ann"}},
        ),
        ({"action": "probe", "entity": "api", "result": {"up": True}}, {"api": {"up": True}}),
        ({"action": "probe", "entity": "api", "result": {"up": True}, "exit_code": 1}, {}),
        ({"action": "cat", "result": '{"id": "\\ud800", "x": NaN}'}, {}),
        ({"action": "sum", "result": {"total": 3}}, {}),
    ],
)
def test_states_come_from_results_that_name_their_entity(memory, event, expected):
    assert memory.ingest(event).accepted == 1
    assert {belief.entity: belief.state for belief in memory.beliefs()} == expected


def test_beliefs_are_recalled_on_request(memory, seen):
    memory.ingest([seen("up", 2), seen("down", 1, id="last")])
    (belief,) = memory.query("api", kind="belief").results
    assert (belief.text, belief.provenance) == ("api: down", ["last"])
    assert sorted(hit.kind for hit in memory.query("api", include_beliefs=True).results) == [
        "belief",
        "event",
        "event",
    ]
    assert memory.show(belief.id)["state"] == "down"


def test_what_is_dated_ahead_waits_for_its_time(memory, seen, clock):
    memory.ingest([seen("expired", -1000), seen("valid")])
    assert memory.belief("api").state == "valid"
    clock.seconds += 1000 * HOUR
    assert memory.belief("api").state == "expired"


def test_entities_and_states_match_in_any_case(memory, seen):
    memory.ingest([seen("UP", source="a"), seen("up", source="b"), {"text": "no state", "entity": "API"}])
    assert memory.belief("Api").flags == []
    assert len(memory.query(entity="Api").results) == 3


def test_a_named_entity_comes_before_any_id_in_its_result(memory):
    memory.ingest({"action": "ps", "entity": "cache", "result": {"job_id": "j1", "up": True}})
    assert [belief.entity for belief in memory.beliefs()] == ["cache"]


def test_an_attribute_is_one_in_any_spelling(memory, seen):
    states = [{"Home City": "Ghent", "limit_1_2": 1}, {"home_city": "Turku", "limit_12": 2}, {"homeCity": "Split"}]
    memory.ingest(seen(state, hours_ago=3 - n) for n, state in enumerate(states))
    assert memory.belief("api").state == {"homeCity": "Split", "limit_1_2": 1, "limit_12": 2}
