import pytest

from deltacore_cli import DeltaCore, UsageError
from tests.helpers import ids

HOME = "Where do I live?"


def tell(memory, *said, start=1, **fields):
    """Each a month after the one before, with the ids a, b, c and so on."""
    memory.ingest(
        {"id": chr(96 + month), "text": text, "ts": f"2024-{month:02}-10T10:00:00Z", "episode": month, "actor": "user"}
        | fields
        for month, text in enumerate(said, start)
    )


def updates(memory, question=None, **options):
    results = memory.query(question, **options).results
    assert all(("OUTDATED" in result.flags) == bool(result.updated_by) for result in results)
    return {result.id: result.updated_by for result in results if result.updated_by}


def reader(memory, **scope):
    return DeltaCore(memory.path, **scope)


UPDATES = [
    ("I live in Ghent", "I have moved to Turku", HOME),
    ("I work at Umbra", "I left Umbra and joined Helix", "Where do I work?"),
    ("I love espresso", "I no longer drink espresso", "Do I love espresso?"),
    ("My editor is Kate", "My editor is Helix", "What is my editor?"),
    ("I weigh 71 kg", "I weigh 66 kg", "How much do I weigh?"),
    ("Our recital is on May 4", "We pushed the recital to July 9", "When is our recital?"),
    ("I can't skate", "I can skate now", "Can I skate?"),
    ("My tutor is Ines", "Ines retired", "Who is my tutor?"),
    ("I prefer dark mode", "I prefer light mode", "Which mode do I prefer?"),
    ("My favourite soup is borscht", "Ramen is my favourite soup", "What is my favourite soup?"),
    ("My favourite tree is oak", "Honestly birch is my favourite tree these days", "What is my favourite tree?"),
]
OTHERS = [
    ("I'm allergic to kiwi", "I'm also allergic to latex", "What am I allergic to?"),
    ("I speak Czech", "I speak Welsh", "What do I speak?"),
    ("I rent in Ghent", "My cousin has moved to Turku", "Where do I rent?"),
    ("I teach at Umbra", "Should I leave Umbra?", "Where do I teach?"),
    ("I drive a Panda", "I wish I drove a Jaguar", "What do I drive?"),
    ("I smoke", "I tried to quit smoking", "Do I smoke?"),
    ("My work email is a@b.example", "My home email is c@d.example", "What is my work email?"),
    ("I spent $9 on lunch", "I spent $14 on lunch", "How much did I spend on lunch?"),
    ("I run a coffee shop", "I no longer drink coffee", "Do I run a shop?"),
    ("I love folk music", "I used to love disco music", "What music do I love?"),
    ("I love travel books", "I'm not into her books anymore", "Which books do I love?"),
    ("I bank with Nord", "I haven't switched from Nord", "Who do I bank with?"),
    ("My phone number is 555-0142", "I moved to York", "Where did I live in June 2025?"),
    ("I'm vegetarian.", "I'm down to 79 kg.", "Am I vegetarian?"),
    ("My uncle works at Umbra", "My other uncle works at Helix", "Where does my uncle work?"),
    ("My brother lives in Ghent", "My younger brother lives in Turku", "Where does my brother live?"),
    ("My train out is at 7am", "My train back is at 6pm", "When is my train?"),
    ("I drive a Panda", "I'm driving a Jaguar this week", "What do I drive?"),
    ("I reside in Ghent", "I have temporarily moved to Turku", "Where do I reside?"),
]


@pytest.mark.parametrize("vectors", [True, False])
def test_the_current_fact_comes_first_and_nothing_else_is_retired(make, vectors):
    memory, pairs = make(vectors=vectors), [*UPDATES, *OTHERS]
    memory.ingest(
        {"id": id, "user": f"u{number}", "text": text, "ts": f"2024-0{month}-10"}
        for number, pair in enumerate(pairs)
        for month, id, text in zip((1, 2), "ab", pair, strict=False)
    )
    for number, pair in enumerate(pairs):
        user = reader(memory, user=f"u{number}")
        assert updates(user, pair[2]) == ({"a": "b"} if pair in UPDATES else {}), pair
        assert pair in OTHERS or ids(user.query(pair[2], kind="event"))[:2] == ["b", "a"], pair


def test_an_update_that_shares_no_word_is_brought_in_with_its_history(memory):
    tell(memory, "I live in Ghent", "I have moved to Turku")
    packet = memory.query(HOME, k=1)
    (current,) = packet.results
    assert (current.id, [said.text for said in current.history]) == ("b", ["I live in Ghent"])
    assert current.score == pytest.approx(sum(current.factors.values()))
    assert "I have moved to Turku | earlier (2024-01-10): I live in Ghent" in packet.to_prompt()


def test_a_total_in_an_aside_is_replaced(embedded):
    tell(
        embedded,
        "Which glaze suits stoneware? By the way, I've thrown 12 bowls so far. I live in Ghent.",
        "I need a bigger kiln, any advice? I've thrown 40 bowls so far, and the shelves are full.",
    )
    question = "How many bowls have I thrown?"
    assert (ids(embedded.query(question)), updates(embedded, question)) == (["b", "a"], {"a": "b"})
    assert updates(embedded, HOME) == {}
    assert embedded.query(question).results[0].score == reader(embedded).query(question).results[0].score


def test_a_turn_is_outdated_only_for_the_fact_that_changed(embedded):
    tell(embedded, "I live in Ghent and work at Umbra", "I have moved to Turku")
    assert (updates(embedded, HOME), updates(embedded, "Where do I work?")) == ({"a": "b"}, {})


def test_a_doubtful_pair_is_linked_and_not_retired(embedded):
    tell(embedded, "I'm a junior analyst at Umbra", "I'm a senior analyst at Umbra")
    results = {result.id: result for result in embedded.query("What is my role at Umbra?").results}
    assert (results["a"].later, results["a"].flags, "b" in results) == (["b"], [], True)


BANKS = (
    "I bank with Lloyds and their app keeps crashing, is that normal?",
    "Our office is in Ghent, any lunch spots?",
    "All my payments have gone across to Revolut, and the old bank account was no loss. Is their card any good abroad?",
)


def test_a_change_told_in_passing_comes_first_and_retires_nothing(embedded):
    tell(embedded, *BANKS, "My knee hurts when I walk to the river. Which stretches help?")
    question = "What bank do I use?"
    first, second, *_ = results = embedded.query(question).results
    assert (first.id, second.id, second.later) == ("c", "a", ["c"])
    assert not updates(embedded, question)
    pages = [embedded.query(question, k=1, offset=offset).results[0].id for offset in range(len(results))]
    assert pages == [result.id for result in results]
    assert embedded.query("What bank did I use at first?").results[0].id == "a"
    embedded.validate("a", "validated")
    assert embedded.query(question).results[0].id == "a"


@pytest.mark.parametrize(
    "later",
    [
        "My sister banks with Revolut and loves their app. Is it safe?",
        "I wish I banked with Revolut. Is their app better?",
        "I also have a savings account at Revolut. Is their app safe?",
    ],
)
def test_what_is_no_change_stays_behind(embedded, later):
    tell(embedded, BANKS[0], later)
    assert not any("update" in result.factors for result in embedded.query("What bank do I use?").results)


@pytest.mark.parametrize(
    ("fact", "remark", "question"),
    [
        ("I'm a nurse.", "I moved to a standing desk.", "What is my job?"),
        ("I'm diabetic.", "I'm down to 79 kg.", "Am I diabetic?"),
        ("I work at Deloitte.", "I moved to Bristol.", "Where do I work?"),
        ("I live in Toronto.", "Translate into French: I live in Paris.", HOME),
    ],
)
def test_an_unrelated_remark_stays_behind_the_answer(embedded, fact, remark, question):
    tell(embedded, fact, remark)
    assert (ids(embedded.query(question))[0], updates(embedded, question)) == ("a", {})


def test_a_prompt_has_what_may_update_the_answer_and_no_other_update(embedded):
    said = ("My manager is Priya.", "my standup is at 9:30", "I use Vim.", "standup moved to 10", "I use Zed now.")
    tell(embedded, *said, "I report to Tom now.")
    assert {result.id for result in embedded.query("Who is my manager?").results if not result.weak} == {"a", "f"}


def test_a_profile_lists_later_news_of_a_fact(embedded):
    tell(
        embedded,
        "I work at Deloitte.",
        "We're with Comcast for internet.",
        "I just started at Monzo.",
        "Ditched Comcast and got Verizon fiber installed this morning, where should the router go?",
        "I had soup yesterday.",
    )
    facts = {fact.evidence[-1]: fact for fact in embedded.profile("user").facts}
    assert facts.keys() >= {"c", "d"}
    assert "e" not in facts


def test_a_state_is_not_what_happened_on_an_empty_day(embedded):
    tell(embedded, "I live in Leeds", "I moved to Bristol", "I moved to York", "Fixed the bike chain")
    thursday = reader(embedded, now="2024-04-11T12:00:00Z")
    assert not thursday.query("What did I do on Tuesday?").answered
    assert thursday.query("What did I do on Wednesday?").answered


def test_a_statement_before_a_request_is_a_fact(memory):
    tell(memory, "I live in Ghent, any lunch spots?", "I live in Oslo, right?", "I have moved to Turku")
    assert updates(memory, HOME) == {"a": "c"}


def test_another_language_is_linked_and_not_retired(embedded):
    tell(embedded, "Ich wohne in Köln", "Ich wohne jetzt in Bonn")
    earlier = next(result for result in embedded.query("Wo wohne ich?").results if result.id == "a")
    assert (earlier.later, earlier.updated_by) == (["b"], None)


def test_a_chain_and_its_past(memory):
    tell(memory, "I live in Ghent", "I have moved to Turku", "I have moved to Split")
    assert (ids(memory.query(HOME)), updates(memory, HOME)) == (["c", "b", "a"], {"a": "b", "b": "c"})
    for question, first in {
        "Where did I use to live?": "b",
        "Where did I live at first?": "a",
        "Where did I live before Turku?": "a",
        "Where did I live in February 2024?": "b",
    }.items():
        assert ids(memory.query(question))[0] == first, question
    assert updates(memory, HOME, as_of="2024-01-20") == {}


def test_the_last_of_many_values_is_current(embedded):
    embedded.ingest(
        {"id": str(day), "text": f"I weigh {140 - day} kg", "ts": 86_400 * (19_000 + day)} for day in range(60)
    )
    assert ids(embedded.query("How much do I weigh?"))[0] == "59"
    assert [fact.text for fact in embedded.profile("user").facts] == ["I weigh 81 kg"]


def test_a_return_to_an_earlier_state(memory):
    tell(memory, "I love espresso", "I no longer drink espresso", "I love espresso")
    results = memory.query("Do I love espresso?", kind="event").results
    assert [(result.id, result.updated_by) for result in results] == [("c", None), ("b", "c")]
    assert [(liking.text, liking.evidence) for liking in memory.profile("user").preferences] == [
        ("I love espresso", ["c"])
    ]


def test_the_order_is_that_of_time_and_not_of_arrival(memory):
    tell(memory, "I live in Turku", start=2)
    tell(memory, "I live in Ghent")
    assert updates(memory, HOME) == updates(memory) == {"a": "b"}


def test_a_filter_keeps_the_update_out_but_not_the_flag(memory):
    tell(memory, "I live in Ghent", "I live in Turku")
    assert (ids(memory.query(HOME, episode="1")), updates(memory, HOME, episode="1")) == (["a"], {"a": "b"})


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({}, {"actor": "Noor"}),
        ({}, {"actor": "assistant"}),
        ({"user": "ann"}, {"user": "bob"}),
        ({}, {"user": "bob"}),
        ({"repo": "shop"}, {"repo": "blog"}),
        ({}, {"action": "fetch"}),
    ],
)
def test_only_the_same_speaker_updates(memory, first, second):
    tell(memory, "I live in Ghent", **first)
    tell(memory, "I live in Turku", start=2, **second)
    assert updates(memory, HOME) == {}


def test_chat_needs_no_actor_and_a_log_is_no_chat(memory):
    tell(
        memory,
        "I live in Ghent",
        "I live in Turku",
        "10:00:01 The pool size is 4",
        "10:00:09 The pool size is 8",
        "Free slots are 4",
        "Free slots are 2",
        actor=None,
    )
    assert updates(memory) == {"a": "b"}


def test_validating_undoes_a_link_but_not_a_later_one(memory):
    tell(memory, "I live in Ghent", "I live in Turku")
    memory.validate("a", "validated")
    assert (updates(memory, HOME), ids(memory.query(HOME))[0]) == ({}, "a")
    tell(memory, "I have moved to Split", start=3)
    assert updates(memory, HOME) == {"a": "c", "b": "c"}


def test_a_disputed_statement_replaces_nothing(memory):
    tell(memory, "I live in Ghent", "I live in Turku")
    memory.validate("b", "disputed")
    assert updates(memory, HOME) == {}


def test_a_link_can_be_declared_turned_round_and_undone(memory):
    tell(memory, "Gate code: 1234", "Ring the bell")
    memory.validate("a", "outdated", by="b")
    assert (ids(memory.query("gate code")), updates(memory, "gate code")) == (["b", "a"], {"a": "b"})
    memory.validate("b", "outdated", by="a")
    assert updates(memory) == {"b": "a"}
    memory.validate("a", "validated")
    memory.validate("b", "validated")
    assert updates(memory) == {}
    with pytest.raises(UsageError, match="--by"):
        memory.validate("a", "outdated")


def test_an_erased_update_leaves_no_trace(memory):
    tell(memory, "I live in Ghent", "I have moved to Turku")
    assert updates(memory, HOME) == {"a": "b"}
    memory.forget("Turku")
    assert updates(memory, HOME) == {}
    assert [fact.text for fact in memory.profile("user").facts] == ["I live in Ghent"]
