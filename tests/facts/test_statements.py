import pytest
from hypothesis import given
from hypothesis import strategies as st

from deltacore_cli.facts import lasting, questions, statements
from deltacore_cli.facts.questions import Wanted


def texts(turn):
    return [statement.text for statement in statements.of(turn)]


def test_an_aside_in_a_long_turn_is_a_statement():
    turn = "Can you plan my week? By the way, I swim twice a week. What should I eat?"
    assert texts(turn) == ["I swim twice a week."]


def test_two_facts_in_one_sentence_are_two_statements():
    assert texts("I live in Ghent and work at Umbra") == ["I live in Ghent", "I work at Umbra"]


@pytest.mark.parametrize(
    "turn",
    [
        "Should I move to Ghent?",
        "what happens if i move to ghent",
        "I wish I lived in Ghent",
        "If I moved to Ghent, my rent would double",
        "I'm thinking about moving to Ghent",
        "Rename the function and run the tests",
        "```\nI live in Ghent\n```",
        "> I live in Ghent",
        "Translate into Dutch: I live in Ghent.",
        "Translate I live in Ghent",
        "Write a story that starts: I moved to Ghent last spring.",
        "Can you proofread this:\nI moved to Ghent. I work at Umbra.",
    ],
)
def test_what_asserts_nothing(turn):
    assert texts(turn) == []


@pytest.mark.parametrize("turn", ["My cousin wrote: I moved to Ghent.", "The card reads 'I live in Ghent'"])
def test_the_words_of_another_are_not_the_speakers(turn):
    assert not any("ghent" in statement.terms for statement in statements.of(turn))


@pytest.mark.parametrize("label", ["Update", "Edit", "Correction", "Remember this", "Good news", "As I said"])
def test_a_label_hands_nothing_over(label):
    assert any("ghent" in statement.terms for statement in statements.of(f"{label}: I have moved to Ghent"))


def test_what_a_question_takes_for_granted_is_stated():
    (statement,) = statements.of("Can you suggest a snack, since I train four times a week?")
    assert [value.amount for value in statement.values] == ["4 times a week"]


@pytest.mark.parametrize(
    ("sentence", "is_fact", "is_preference"),
    [
        ("I keep bees", True, False),
        ("My daughter is 9", True, False),
        ("I can't stand liquorice", True, True),
        ("I'm glad you asked", False, False),
        ("I like option 3", False, False),
        ("I love how you put that", False, False),
        ("I had soup yesterday", False, False),
    ],
)
def test_what_lasts(sentence, is_fact, is_preference):
    (statement,) = statements.of(sentence)
    assert (lasting.is_fact(statement), lasting.is_preference(statement)) == (is_fact, is_preference)


@pytest.mark.parametrize(
    ("question", "wanted"),
    [
        ("Where did I use to live?", Wanted.PREVIOUS),
        ("What was my previous address?", Wanted.PREVIOUS),
        ("What did I weigh at first?", Wanted.FIRST),
        ("What do I run before committing?", Wanted.CURRENT),
        ("Where does my former boss work now?", Wanted.CURRENT),
    ],
)
def test_which_time_is_asked_about(question, wanted):
    assert questions.read(question).wanted is wanted


WORDS = "I my the is not no longer used to , and 's 5 $3 one of who since a left Ann ? . - please now by how much"


@given(st.text(max_size=80) | st.lists(st.sampled_from(WORDS.split()), max_size=12).map(" ".join))
def test_any_text_can_be_read(text):
    assert all(statement.text for statement in statements.of(text, any_language=True))
    assert questions.read(text).text == text
