"""`remind`: what is told at a prompt, and when nothing is."""

import pytest

from deltacore_cli import DeltaCore
from deltacore_cli.core import fence
from deltacore_cli.inspection.briefing import blocks, wording
from deltacore_cli.inspection.briefing.digests import digest
from tests.helpers import NOW
from tests.inspection.working import exchange, mended, ran

WEBHOOKS = (
    "Perfect! All tests pass.\n\n## Summary\n\n"
    + "The admin pages were tidied and their headings aligned with the style sheet.\n" * 12
    + "Webhook retries now back off exponentially, and give up after six attempts. The limit is `MAX_ATTEMPTS`.\n"
)
HISTORY = {
    "webhooks": exchange(
        "How should failed webhook deliveries be retried?",
        WEBHOOKS,
        {"actor": "assistant", "text": "Let me check how webhook retries work."},
        ran("cat webhooks.py", "def rename_parser_module(): ..."),
    ),
    "invoices": exchange("can you add a test?", "Added a test for invoice numbering.", ran("pytest")),
    "packages": exchange("Always install packages with uv, not pip.", "Understood."),
    "build": exchange("the build is broken", "It builds.", *mended("make", "error: libfoo.h: not found", "make deps")),
    "dinner": exchange(
        "I'm allergic to shellfish. Can you book a table for Friday?", "Booked for eight.", ran("./book friday")
    ),
    "unanswered": [{"actor": "user", "text": "Which region hosts the staging cluster?"}],
}


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    made = DeltaCore(tmp_path_factory.mktemp("history") / "store", create=True, now=NOW)
    for episode, events in HISTORY.items():
        made.ingest(events, episode=episode)
    made.ingest({"text": "The office door code changes every quarter"})
    return made


def test_an_old_request_comes_with_the_passage_of_its_answer_that_bears_on_the_prompt(history):
    reminders = history.remind("how many attempts do webhook retries get?")
    (memory,) = reminders.memories
    assert memory.text == "How should failed webhook deliveries be retried?"
    assert "give up after six attempts" in memory.answer.text
    block = reminders.to_prompt()
    assert (len(block) < 1200, "Perfect" in block, "Let me" in block, fence.strip(block)) == (True, False, False, "")


@pytest.mark.parametrize(
    "prompt",
    [
        "yes",
        "ok, continue",
        "commit this",
        "can you add a test?",
        "write a haiku on autumn",
        "rename the parser module",
        "where is the staging cluster hosted?",
        "",
    ],
)
def test_steering_chores_files_that_were_read_and_unanswered_questions_bring_nothing(history, prompt):
    assert (bool(reminders := history.remind(prompt)), reminders.to_prompt()) == (False, "")


def test_an_instruction_that_applies_is_told_as_one_and_only_once(history):
    reminders = history.remind("install the requests package")
    assert ([rule.text for rule in reminders.instructions], reminders.memories) == (
        ["Always install packages with uv, not pip."],
        [],
    )
    assert reminders.to_prompt().startswith(blocks.ORDERS)
    assert not history.remind("install the requests package", told=reminders.ids)


def test_an_error_in_a_prompt_brings_its_fix_and_another_error_does_not(history):
    assert "make deps" in history.remind("now I get:\nerror: libfoo.h: not found\nwhy?").to_prompt()
    assert history.remind("now I get:\nerror: disk quota exceeded\nwhy?").fix is None


@pytest.mark.parametrize(
    ("prompt", "told"),
    [("which foods am I allergic to?", "shellfish"), ("how do I get into the office?", "door code")],
)
def test_a_note_and_a_fact_said_in_passing_come_back(history, prompt, told):
    assert told in history.remind(prompt).to_prompt()


def test_what_the_conversation_has_said_is_not_told_to_it_until_it_is_compacted(history):
    prompt = "how many attempts do webhook retries get?"
    assert not history.remind(prompt, episode="webhooks")
    assert history.remind(prompt, episode="webhooks", since=NOW)


def test_a_follow_up_is_left_to_its_conversation(embedded):
    embedded.ingest(HISTORY["webhooks"], episode="before")
    prompt = "make the webhook retries back off more slowly"
    assert embedded.remind(prompt, episode="today")
    embedded.ingest(exchange("why do webhook retries back off?", "To spare the receiver.", ran("ls")), episode="today")
    assert not embedded.remind(prompt, episode="today")


def test_an_answer_without_a_vector_is_found_by_its_words(memory):
    memory.ingest(HISTORY["webhooks"])
    assert "six attempts" in memory.remind("how many attempts do webhook retries get?").to_prompt()
    assert not memory.remind("add a webhook for the shipping carrier's tracking numbers")


def test_so_is_one_whose_request_has_a_vector_and_another_subject(embedded):
    request, call, answer = exchange("Why did the deploy fail?", "Search shards are rebuilt on Mondays.", ran("ls"))
    embedded.ingest(request, episode="before")
    afterword = {"actor": "assistant", "text": "That is where things stand."}
    embedded.ingest([call, answer, afterword], episode="before", defer_embedding=True)
    assert "Mondays" in embedded.remind("When are the search shards rebuilt?").to_prompt()


def test_an_instruction_that_was_replaced_or_retired_is_not_told_as_a_record_either(memory, clock):
    for text in ("Always use yarn.", "From now on use pnpm instead of yarn."):
        clock.seconds += 60
        memory.ingest({"actor": "user", "text": text})
    reminders = memory.remind("do we use yarn?")
    assert ([rule.text for rule in reminders.instructions], reminders.memories) == (
        ["From now on use pnpm instead of yarn."],
        [],
    )
    memory.rule_retire(reminders.instructions[0].id)
    assert "pnpm" not in memory.remind("do we use yarn?").to_prompt()


def test_the_current_fact_is_told_with_the_one_that_it_replaced(embedded):
    for ts, text in (("2025-01-10", "I work at Ferrex"), ("2025-03-02", "I left Ferrex and joined Lumo last week")):
        embedded.ingest({"actor": "user", "text": text, "ts": ts}, episode=ts)
    (memory,) = embedded.remind("where do I work?").memories
    assert ("Lumo" in memory.text, [said.text for said in memory.history]) == (True, ["I work at Ferrex"])


def test_work_on_the_same_branch_needs_less_likeness_but_the_trunk_is_no_sign(embedded):
    for branch in ("retries", "main"):
        memory = embedded.scoped(project=branch)
        memory.ingest(event | {"repo": "shop", "branch": branch} for event in HISTORY["webhooks"])
        prompt = "log a warning with the endpoint and payload size whenever retries of a webhook delivery stop for good"
        assert (bool(memory.remind(prompt)), bool(memory.remind(prompt, branch=branch))) == (False, branch != "main")


def test_a_question_about_the_last_session_gets_its_summary(memory):
    memory.ingest(HISTORY["invoices"], episode="before")
    assert "invoice numbering" in memory.remind("what did we do last session?", episode="today").to_prompt()


def test_one_users_words_never_reach_another_and_erasure_reaches_them(memory):
    memory.ingest(HISTORY["webhooks"][0] | {"user": "una"}, episode="e")
    memory.ingest(HISTORY["webhooks"][-1] | {"user": "una"}, episode="e")
    prompt = "how many attempts do webhook retries get?"
    assert [bool(memory.scoped(user=user).remind(prompt)) for user in ("una", "vic")] == [True, False]
    memory.forget("MAX_ATTEMPTS", mentions_only=True)
    assert not memory.scoped(user="una").remind(prompt)


@pytest.mark.parametrize("room", [30, 150, 600])
@pytest.mark.parametrize("text", [WEBHOOKS, "word" * 500, "一句话。" * 300, "Done.", "**", "---\n" * 9])
def test_a_digest_keeps_to_its_room(text, room):
    assert len(digest(text, room)) <= room + 1


@pytest.mark.parametrize(
    ("text", "asks"),
    [
        ("where is the limit set?", True),
        ("can you tell me where the limit is set?", True),
        ("remind me what the limit is", True),
        ("¿dónde está el límite?", True),
        ("can you raise the limit?", False),
        ("the limit is six, ok?", False),
    ],
)
def test_a_question_is_told_from_a_polite_order(text, asks):
    assert wording.asks_to_know(text) is asks


def test_how_to_run_the_tests_is_answered_with_the_usual_command(memory):
    for episode in "abc":
        memory.ingest(exchange("run the tests", "All tests pass.", ran("make test", "ok")), episode=episode)
    memory.sleep()
    (told,) = memory.remind("How do I run the tests?").memories
    assert "`make test`" in told.text


def test_amid_a_conversation_only_a_question_that_stands_alone_brings_an_old_answer(embedded):
    embedded.ingest(HISTORY["webhooks"], episode="before")
    embedded.ingest(HISTORY["invoices"], episode="today")
    assert embedded.remind("how many attempts do webhook retries get?", episode="today")
    assert not embedded.remind("how many attempts do these webhook retries get?", episode="today")


def test_a_ticket_brings_its_earlier_work_without_the_yes_that_began_it(memory):
    memory.ingest(exchange("yes", "The plan for SHOP-53 is posted, in ten tasks.", ran("ls")), episode="before")
    (told,) = memory.remind("break shop-53 up into smaller pull requests").memories
    assert (told.text, told.answer) == ("The plan for SHOP-53 is posted, in ten tasks.", None)
    assert not memory.remind("break shop-54 up into smaller pull requests")


def test_a_fragment_of_a_chat_is_not_told(embedded):
    embedded.ingest([{"actor": "Tess", "text": "only in winter"}, {"actor": "Nik", "text": "Nik."}])
    assert not embedded.remind("How does Nik commute in winter?")


def test_the_number_of_a_line_is_no_ticket(memory):
    memory.ingest(
        exchange("compare the two parsers", "They differ in types.go:102, where tokens are counted.", ran("ls"))
    )
    assert not memory.remind("let us review pull request #102")
