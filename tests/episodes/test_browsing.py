"""Episodes as people browse them, and memories by the beginnings of their ids."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deltacore_cli import NotFoundError, UsageError
from deltacore_cli.core import abbreviations
from deltacore_cli.episodes import exchanges
from tests.helpers import deploys

SESSION = "7c1e4b52-90aa-4d0e-8f3b-2b6f1d0c9e77"
REPO = "/home/pat/shop"


def session(name=SESSION, day="2025-03-14", **fields):
    edit = {"file_path": f"{REPO}/src/refunds.py", "old_string": "amount", "new_string": "abs(amount)"}
    test = {"action": "Bash", "args": {"command": "pytest -q"}}
    steps = [
        {"actor": "user", "text": "hi"},
        {"actor": "assistant", "text": "Hello. What shall we do?"},
        {"actor": "user", "text": "Refunds of a negative amount crash the till. Please find out why."},
        {"actor": "assistant", "text": "Let me run the tests first."},
        test | {"outcome": "failed", "result": "collected 3 items\nValueError: amount must be positive"},
        {"action": "Read", "args": {"file_path": f"{REPO}/README.md"}, "outcome": "ok", "result": "line\n" * 50},
        {"action": "Edit", "args": edit, "outcome": "ok"},
        {"action": "Edit", "args": edit | {"file_path": f"{REPO}/till.py"}, "outcome": "failed", "result": "no"},
        test | {"outcome": "ok", "result": "3 passed"},
        {"actor": "assistant", "text": "## Done\n**Refunds** now take the absolute amount.\n```py\nabs(amount)\n```"},
        {"actor": "user", "text": "thanks"},
        {"actor": "assistant", "text": "Any time."},
    ]
    common = {"episode": name, "repo": REPO, **fields}
    return [step | common | {"id": f"{name}-{n:x}x", "ts": f"{day}T09:{n:02}:00Z"} for n, step in enumerate(steps)]


def test_an_episode_is_told_in_its_own_words(memory):
    memory.ingest(session())
    memory.reward(0.5, episode=SESSION[:8])
    (episode,) = memory.episode_list()
    assert episode.title == "Refunds of a negative amount crash the till. Please find out why."
    assert episode.answer == "Done Refunds now take the absolute amount."
    assert episode.files == ["src/refunds.py"]
    assert "ValueError: amount must be positive" in episode.errors
    assert (episode.id, episode.repo, episode.events, episode.failures, episode.reward) == (SESSION, "shop", 12, 2, 0.5)
    assert (episode.started, episode.ended) == ("2025-03-14T09:00:00Z", "2025-03-14T09:11:00Z")
    assert [memory.show(id)["actor"] for id in episode.evidence] == ["user", "assistant"]


def test_a_pipeline_without_people_has_a_title_and_an_ending(memory):
    memory.ingest(deploys(1))
    (episode,) = memory.episode_list()
    assert episode.title == "deploy billing to staging: failed: migration lock held"
    assert episode.answer == "deploy billing to staging: succeeded"


def test_the_list_is_newest_first_and_filters_choose_whole_episodes(memory):
    late = {"episode": "old", "actor": "user", "text": "one more thing", "ts": "2025-03-13T10:00:00Z"}
    memory.ingest([*session("new"), *session("old", "2025-03-01"), *session("blog", "2025-03-05", repo="blog"), late])

    def listed(**filters):
        return [(episode.id, episode.events) for episode in memory.episode_list(**filters)]

    assert listed() == [("new", 12), ("old", 13), ("blog", 12)]
    assert listed(k=1) == [("new", 12)]
    assert listed(until="2025-03-02") == [("old", 13)]
    assert listed(since="2025-03-04", until="2025-03-06") == listed(repo="blog") == [("blog", 12)]
    assert listed(repo="elsewhere") == []
    with pytest.raises(UsageError, match="swap"):
        listed(since="today", until="2025-01-01")


def test_two_users_episodes_of_one_name_stay_apart(memory):
    for user, wish in (("ann", "book a table for two on Friday"), ("bo", "cancel the gym membership today please")):
        memory.ingest({"user": user, "episode": "chat", "actor": "user", "text": wish})
    memory.ingest({"user": "bo", "episode": "chat", "actor": "assistant", "text": "It is cancelled."})
    assert {(episode.user, episode.answer) for episode in memory.episode_list()} == {
        ("ann", None),
        ("bo", "It is cancelled."),
    }
    assert [event["user"] for event in memory.scoped(user="ann").episode_show("chat")] == ["ann"]
    assert memory.scoped(agent="bot").episode_list() == []
    with pytest.raises(UsageError, match="--user"):
        memory.episode_show("chat")


def test_events_are_in_order_of_time_whatever_their_arrival(memory):
    events = session()
    memory.ingest(sorted(events, key=lambda event: "actor" in event))
    ids = [event["id"] for event in events]
    assert [event["id"] for event in memory.episode_show("7c1e")] == ids
    assert [event["id"] for event in memory.show(ids[4], around=2)] == ids[2:7]
    assert [event["id"] for event in memory.show(ids[0], around=1)] == ids[:2]


def answers(memory):
    view = memory._workspace.view()
    rows = exchanges.around(view, view.rows).opening
    texts = [event.text for event in view.snapshot.events(view.rows)]
    return {texts[row]: texts[answer] if answer >= 0 else None for row, _, answer in np.transpose(rows).tolist()}


def test_a_request_is_answered_by_the_last_word_and_not_if_the_work_was_cut_short(memory):
    memory.ingest(session()[:10] + session("cut", actor="assistant")[3:4])
    memory.ingest(
        [
            {"episode": "stopped", "actor": "user", "text": "clean up"},
            {"episode": "stopped", "actor": "assistant", "text": "Let me look."},
            {"episode": "stopped", "action": "Bash", "args": {"command": "ls"}},
            {"episode": "friends", "actor": "Ann", "text": "Where is the key?"},
            {"episode": "friends", "actor": "Bo", "text": "Under the mat."},
        ]
    )
    closed = answers(memory)
    assert closed["hi"] == "Hello. What shall we do?"
    assert closed[session()[2]["text"]] == session()[9]["text"]
    assert (closed["clean up"], closed["Where is the key?"], closed["Under the mat."]) == (None, "Under the mat.", None)


def test_the_commands_fit_80_columns_and_fold_long_results(cli, memory):
    memory.ingest(session())
    narrow = {"env": {"COLUMNS": "80"}}
    listed, shown = cli("episode", "list", **narrow).out, cli("episode", "show", "7c1e4b52", **narrow).out
    assert "7c1e4b52 " in listed
    assert "Refunds of a negative amount" in listed
    assert max(map(len, (listed + shown).splitlines())) <= 80
    assert "$ pytest -q" in shown
    assert "48 more lines" in shown
    assert "more lines" not in cli("episode", "show", SESSION, "--full").out
    assert len(cli("episode", "show", SESSION, "--json").lines) == 12
    keys = {"id", "title", "started", "ended", "events", "failures", "files", "reward", "repo"}
    assert keys <= cli.json("episode", "list").keys()
    assert "ValueError" in cli("show", f"{SESSION}-3", "--around", 1).out
    assert "episode list" in cli("episode", "show", "nope", code=1).err


def test_a_prefix_will_do_unless_it_is_ambiguous(memory):
    memory.ingest(deploys(3))
    memory.ingest([{"id": "a81f03c7d2e94b6f8c15", "text": "one"}, {"id": "a81f77b0c1d24e3f9a60", "text": "two"}])
    memory.sleep()
    schema, rule = memory.schema_list()[0], memory.rule_add("deny", "Never force-push", keyword="--force")
    for id in ("a81f03c7d2e94b6f8c15", schema.id, rule.id):
        assert memory.show(id[:7])["id"] == id
    memory.validate("a81f7", "disputed")
    assert memory.show("a81f77b0c1d24e3f9a60")["delta"]["status"] == "disputed"
    assert memory.rule_retire(rule.id[:6]).status == "retired"
    with pytest.raises(UsageError, match="2 ids begin with"):
        memory.show("a81f")


def test_a_smaller_number_is_no_prefix(memory):
    memory.ingest(deploys(1, start=41))
    with pytest.raises(NotFoundError):
        memory.show("fail-4")
    with pytest.raises(NotFoundError):
        memory.reward(1, episode="deploy-4")


def test_a_prefix_tells_nothing_of_what_the_reader_cannot_see(memory):
    memory.ingest({"id": "note-ann-diary", "episode": "talk-of-ann", "user": "ann", "text": "a secret"})
    memory.ingest({"id": "note-bo-list", "episode": "talk-of-bo", "user": "bo", "text": "milk"})
    bo = memory.scoped(user="bo")
    assert (bo.show("note")["id"], bo.episode("talk").id) == ("note-bo-list", "talk-of-bo")
    with pytest.raises(NotFoundError) as refusal:
        bo.show("note-a")
    assert "diary" not in str(refusal.value)


def test_a_short_id_is_told_from_those_of_its_conversation(memory):
    memory.ingest([*session(), {"id": "toolu_01NvQ7hViyH91qzjtKUVqE7x", "text": "a call"}])
    short = memory.short_ids([f"{SESSION}-3x", "toolu_01NvQ7hViyH91qzjtKUVqE7x"])
    assert short["toolu_01NvQ7hViyH91qzjtKUVqE7x"] == "toolu_01NvQ7hViy"
    assert all(memory.show(prefix)["id"] == id for id, prefix in short.items())


@given(st.sets(st.from_regex(r"(x-)?(0123abcd|0123abce)[0-9a]{0,12}(-[0-9]{1,2})?", fullmatch=True), max_size=8))
def test_every_short_form_means_its_id(ids):
    assert all(abbreviations.meant(short, ids) == id for id, short in abbreviations.shortened(ids).items())
