"""What a reader gets: passages, exchanges, episodes, one place for copies, pages, and no padding."""

import pytest

from deltacore_cli import UsageError
from deltacore_cli.core import fence
from tests.helpers import deploys, ids

FILLER = [f"Chapter {number} lists the owners of package {number}." for number in range(60)]


def turns(episode, *texts, day="2025-03-14"):
    for number, text in enumerate(texts):
        actor = ("user", "assistant")[number % 2]
        yield {
            "id": f"{episode}-t{number}",
            "episode": episode,
            "actor": actor,
            "text": text,
            "ts": f"{day}T10:0{number}",
        }


@pytest.mark.parametrize("field", ["text", "result"])
def test_the_passage_that_matched_is_shown(memory, cli, field):
    lines = [*FILLER[:40], "Before releasing, sign the tarball.", *FILLER[40:]]
    memory.ingest({"action": "open", "args": {"path": "GUIDE"}, field: "\n".join(lines)})
    question = "what must happen before a release?"
    packet = memory.query(question)
    assert packet.results[0].snippet.startswith("…Before releasing, sign the tarball.")
    for shown in (packet.to_prompt(), packet.to_prompt(100), cli("query", question).out):
        assert "sign the tarball" in shown
        assert "Chapter 1 " not in shown


def test_a_question_and_its_answer_come_together(memory):
    memory.ingest(turns("a", "Why is the importer slow?", "It opens a connection for each row."))
    memory.ingest(turns("b", "I keep bees.", "How lovely."))
    (request,) = memory.query("importer", k=1).results
    assert (request.answer.id, request.answer.text) == ("a-t1", "It opens a connection for each row.")
    assert memory.query("connection", k=1).results[0].question.text == "Why is the importer slow?"
    assert memory.query("importer").to_prompt().count("a connection") == 1
    assert memory.query("bees", k=1).results[0].answer is None


def test_an_answer_that_is_erased_or_anothers_is_not_quoted(memory):
    request, answer = turns("a", "Why is the importer slow?", "It opens a connection for each row.")
    memory.ingest([request | {"user": "ann"}, answer | {"user": "bo"}])
    assert memory.scoped(user="ann").query("importer").results[0].answer is None
    memory.ingest(turns("b", "Why is the exporter slow?", "It sorts twice."))
    memory.forget(id="b-t1")
    assert "sorts" not in memory.query("exporter").to_prompt()


def test_a_table_fits_80_columns(memory, cli, monkeypatch):
    episode, id = "5f0c2a9e-77b1-4c55-9d3e-0a1b2c3d4e5f", "9b1de2c4-1111-4c55-9d3e-0a1b2c3d4e5f"
    memory.ingest({"id": id, "episode": episode, "repo": "shop", "text": " ".join(FILLER)})
    monkeypatch.setenv("COLUMNS", "80")
    table = cli("query", "owners").out
    assert max(map(len, table.splitlines())) <= 80
    assert "in shop · episode 5f0c2a9e · id 9b1de2c4" in table
    assert ids(memory.query(episode="5f0c2a9e")) == [id]


def test_a_prefix_of_several_episodes_is_refused_also_in_a_batch(memory):
    memory.ingest({"episode": episode, "text": episode} for episode in ("import-a", "import-b"))
    refused, answered = memory.query_batch([{"episode": "import"}, {"episode": "import-a"}])
    assert isinstance(refused, UsageError)
    assert len(answered.results) == 1


def test_episodes_answer_what_was_going_on(memory):
    memory.ingest(turns("old", "Tell me what we are doing about tax rules", "The tax rules are in.", day="2025-03-01"))
    memory.ingest(turns("new", "Make the invoice importer handle refunds", "The importer handles refunds now."))
    for question in ("what was I doing yesterday?", "what did we do last session?"):
        packet = memory.query(question)
        assert (packet.answered, packet.results[0].kind, packet.results[0].id) == (True, "episode", "new")
        assert {result.episode for result in packet.results} == {"new"}
    assert ids(memory.query("tax", kind="EPISODE")) == ["old"]
    assert ids(memory.query(kind="episode")) == ["new", "old"]


@pytest.mark.parametrize("text", [None, "renew the domain"])
def test_near_copies_take_one_place(memory, text):
    wordings = ["We don't renew the domain", "We do not renew the domain.", "we don't  renew the DOMAIN!\n"]
    memory.ingest({"text": wording, "source": f"hook-{number}"} for number, wording in enumerate(wordings))
    packet = memory.query(text)
    assert ([result.count for result in packet.results], packet.count_exceeded) == ([3], False)


@pytest.mark.parametrize(
    "pair",
    [
        ("The dose is 1.5 ml", "The dose is 15 ml"),
        ("The dose is -5", "The dose is 5"),
        ("The dose is for Ann", "The dose is for Anna"),
        ("The dose is safe", "The dose is not safe"),
        ("The dose is safe.", "The dose is safe?"),
        ("Ann gave Bo the dose", "Bo gave Ann the dose"),
    ],
)
def test_statements_that_differ_are_no_copies(memory, pair):
    memory.ingest({"text": text} for text in pair)
    assert len(memory.query("dose").results) == 2


def paged(memory, text, k, pages):
    return [id for page in range(pages) for id in ids(memory.query(text, k=k, offset=k * page))]


@pytest.mark.parametrize("text", [None, "deploy lock"])
def test_pages_neither_overlap_nor_skip(memory, text):
    memory.ingest(deploys(9))
    memory.ingest({"text": f"deploy note {number % 12}{'!' * (number // 12)}"} for number in range(24))
    memory.sleep()
    whole = ids(memory.query(text, k=60))
    assert len(whole) == len(set(whole)) > 15
    assert paged(memory, text, 3, 20) == paged(memory, text, 7, 9) == whole


@pytest.mark.slow
def test_deep_pages_of_a_large_store_fit_together(memory):
    memory.ingest(
        {"text": f"job {n} " + "ran " * (n % 7) + "late " * (n % 5), "episode": f"e{n // 9}"} for n in range(5000)
    )
    assert paged(memory, "job ran late", 90, 6) == ids(memory.query("job ran late", k=540))


@pytest.fixture
def person(embedded):
    facts = [
        "My phone number is 555 0199",
        "I live in Ghent",
        "I keep two ferrets",
        "I teach chemistry",
        "I hate olives",
    ]
    embedded.ingest({"id": str(number), "text": text, "actor": "user"} for number, text in enumerate(facts))
    return embedded


def test_it_says_when_nothing_answers(person, shell):
    question = "What is my passport number?"
    packet = person.query(question)
    assert (packet.answered, packet.relevant, ids(packet)[0]) == (False, [], "0")
    assert packet.to_prompt() == fence.UNANSWERED
    assert fence.strip(packet.to_prompt()) == ""
    assert "555" in packet.to_prompt(include_weak=True)
    table = shell(person)("query", question).out
    assert "Nothing in memory answers" in table
    assert "555" not in table
    assert "555" in shell(person)("query", question, "--include-weak").out
    person.config_set("recall.min_match", 0)
    assert person.query(question).answered


def test_what_may_answer_is_shown_as_doubtful(person, shell):
    question = "Which subject is my profession about?"
    person.config_set("recall.min_match", 0.95)
    packet = person.query(question)
    assert (packet.answered, packet.relevant, packet.doubtful[0].id) == (False, [], "3")
    for shown in (packet.to_prompt(), shell(person)("query", question).out):
        assert shown.index("Nothing in memory surely answers") < shown.index("I teach chemistry")
    assert fence.strip(packet.to_prompt()) == ""
    assert packet.to_prompt(40) == fence.UNANSWERED


@pytest.mark.parametrize("question", ["Which food do I dislike?", "What pets do I have?", "Which city am I based in?"])
def test_a_question_in_other_words_is_answered(person, question):
    assert person.query(question).answered


@pytest.mark.parametrize(
    ("question", "first"),
    [
        ("Where did I use to live?", "old"),
        ("Where did I live at first?", "old"),
        ("Where did I live before Bristol?", "old"),
        ("Where did I live in June 2024?", "old"),
        ("Where do I live?", "new"),
    ],
)
def test_a_question_about_the_past_is_answered(embedded, question, first):
    embedded.ingest({"id": "old", "text": "I live in Leeds and work at Acme", "ts": "2024-03-01"})
    embedded.ingest({"id": "new", "text": "I have moved to Bristol", "ts": "2025-02-01"})
    assert embedded.query(question).relevant[0].id == first


def test_a_short_entry_of_the_day_answers(embedded):
    embedded.ingest({"id": "it", "text": "Fixed the timezone of reminder emails", "ts": "2025-03-14T10:00"})
    embedded.ingest({"text": "Fixed a typo in the footer", "ts": "2025-02-02T10:00"})
    assert [memory.id for memory in embedded.query("what did we fix on March 14?").relevant] == ["it"]


def test_what_was_later_said_on_the_matter_is_no_padding(person):
    person.ingest(
        {
            "id": "later",
            "episode": "later",
            "actor": "user",
            "text": "The landline is being cut off, so phone calls will not reach me",
        }
    )
    answer, later = person.query("What is my phone number?").relevant
    assert (answer.id, later.id, later.match < 0.4) == ("0", "later", True)


def test_an_answer_comes_without_padding(person):
    packet = person.query("What is my phone number?")
    assert packet.match > person.query("What is my passport number?").match
    assert [memory.id for memory in packet.relevant] == ["0"]
    assert len(packet.results) > 1
    assert person.query("What is my phone number?", k=1, offset=1).match == packet.match


def test_a_code_is_found_or_not(memory):
    memory.ingest({"text": f"Order ZX-{number} was shipped from the northern depot"} for number in range(4400, 4410))
    assert memory.query("ZX-4403").answered
    assert memory.query("what happened with ZX-4403?").answered
    memory.ingest({"text": "refused by 10.4.0.7:5432"})
    assert memory.query("what happened with 10.4.0.7?").answered
    assert not memory.query("what happened with ZX-9981?").answered


def test_a_lone_match_scores_more_than_nothing(embedded):
    embedded.ingest({"text": "The boiler was serviced in the autumn"})
    assert embedded.query("boiler").results[0].score > 1
