"""Briefings, fixes, episodes, instructions and facts are derived, so what is gone or hidden leaves no mark on them."""

import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests import scanner
from tests.helpers import knowledge
from tests.strategies import START, scenes, sessions

pytestmark = pytest.mark.slow

ERRORS = ("ModuleNotFoundError: No module named 'ledger'", "src/cart.py:3:8: F401 `os` imported but unused")
COMMANDS = ("git push --force", "pip install requests", "rm -rf build", "pytest -q")
QUESTIONS = ("where do I live?", "what did we do last session?", "how should I install packages?", "invoices import")


def everything():
    """Every scene, often enough that all there is to learn is learned."""
    batches = []
    for number, (person, source) in enumerate([("bob", "desk")] * 2 + [("alice", "lab")] * 4):
        steps = [step for scene in scenes(person).values() for step in scene]
        common = {"episode": f"session-{number}", "repo": "shop", "source": source}
        batches.append([s | common | {"id": f"e{n}", "ts": START + 120 * n} for n, s in enumerate(steps, 100 * number)])
    return batches


def at_once(memory):
    """All that is computed on reading."""
    return {
        "brief": memory.brief().to_dict(),
        "reminders": [memory.remind(prompt).to_dict() for prompt in (*ERRORS, *QUESTIONS)],
        "fixes": [memory.fix(error).to_dict() for error in ERRORS],
        "episodes": [episode.to_dict() for episode in memory.episode_list()],
        "profiles": [profile.to_dict() for profile in memory.profiles()],
    }


def answers(memory):
    return at_once(memory) | {
        "rules": [rule.to_dict() for rule in memory.rule_list()],
        "checks": [memory.check(action="Bash", args={"command": line}, episode="new").to_dict() for line in COMMANDS],
        "queries": [memory.query(question).to_dict() for question in QUESTIONS],
    }


def test_the_scenes_teach_all_that_the_laws_compare(memory):
    for batch in everything():
        memory.ingest(batch)
    memory.sleep()
    given = answers(memory)
    for part in ("instructions", "commands", "episodes"):
        assert "alice" in json.dumps(given["brief"][part]), part
    assert "e501" in given["brief"]["errors"][0]["evidence"]  # which is hers
    for part in ("fixes", "episodes", "profiles", "rules", "checks", "queries"):
        assert "alice" in json.dumps(given[part]), part
    assert "alice" in json.dumps(knowledge(memory)["schemas"])


@settings(max_examples=4)
@given(sessions(), st.booleans())
@example(everything(), True)
def test_what_is_erased_was_never_known(make, batches, sleeps):
    knew, never = make(), make()
    for batch in batches:
        knew.ingest(batch)
        never.ingest(event for event in batch if "alice" not in json.dumps(event))
        if sleeps:
            knew.sleep()
    assert knew.forget("alice", mentions_only=True).audit_result in ("ERASURE_VERIFIED", "NO_MATCH")
    assert not scanner.Texts(knew.path).kinds_holding("alice")
    assert at_once(knew) == at_once(never)
    for memory in (knew, never):
        memory.sleep()
    assert knowledge(knew) == knowledge(never)
    assert answers(knew) == answers(never)


@settings(max_examples=4)
@given(sessions())
@example(everything())
def test_what_is_withdrawn_was_never_known(make, batches):
    knew, never = make(), make()
    knew.ingest({"text": "hello", "source": "lab", "episode": "first"})
    for batch in batches:
        knew.ingest(batch)
        never.ingest(event for event in batch if event["source"] != "lab")
    knew.sleep()
    knew.source_withdraw("lab")
    assert at_once(knew) == at_once(never)
    withdrawn = {event["id"] for batch in batches for event in batch if event["source"] == "lab"}
    kept = json.dumps([event for batch in batches for event in batch if event["id"] not in withdrawn])
    if "alice" not in kept:
        assert "alice" not in json.dumps([answers(knew), [schema.to_dict() for schema in knew.schema_list()]])
    for memory in (knew, never):
        memory.sleep()
    assert answers(knew) == answers(never)


@settings(max_examples=3)
@given(sessions(), sessions())
@example(everything()[:2], everything()[2:])
def test_another_user_changes_nothing(make, mine, theirs):
    shared, alone = make(), make()
    shared.scoped(user="them").ingest(event for batch in theirs for event in batch)
    for memory in (shared, alone):
        memory.scoped(user="me").ingest(event for batch in mine for event in batch)
        memory.sleep()
    assert answers(shared.scoped(user="me")) == answers(alone.scoped(user="me"))
