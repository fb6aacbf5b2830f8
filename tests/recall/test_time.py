from datetime import date

import pytest

from deltacore_cli.core import days
from tests.helpers import ids

NOW = "2025-06-18T12:00:00Z"  # a Wednesday


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("what broke yesterday?", "2025-06-17", "2025-06-17"),
        ("the day before yesterday", "2025-06-16", "2025-06-16"),
        ("three days ago", "2025-06-15", "2025-06-15"),
        ("2 weeks ago", "2025-06-01", "2025-06-07"),
        ("last Friday", "2025-06-13", "2025-06-13"),
        ("last Wednesday", "2025-06-11", "2025-06-11"),
        ("on Tuesday last week", "2025-06-10", "2025-06-10"),
        ("last week", "2025-06-09", "2025-06-15"),
        ("last weekend", "2025-06-14", "2025-06-15"),
        ("in the past 3 days", "2025-06-15", "2025-06-18"),
        ("last month", "2025-05-01", "2025-05-31"),
        ("in March", "2025-03-01", "2025-03-31"),
        ("in October", "2024-10-01", "2024-10-31"),
        ("last June", "2024-06-01", "2024-06-30"),
        ("in March last year", "2024-03-01", "2024-03-31"),
        ("the end of February 2024", "2024-02-21", "2024-02-29"),
        ("on the 3rd of May", "2025-05-03", "2025-05-03"),
        ("May 14, 2023", "2023-05-14", "2023-05-14"),
        ("at 2025-01-09T10:00Z", "2025-01-09", "2025-01-09"),
        ("in 2023", "2023-01-01", "2023-12-31"),
        ("我昨天做了什么", "2025-06-17", "2025-06-17"),
        ("2025年5月14日的会议", "2025-05-14", "2025-05-14"),
    ],
)
def test_the_days_that_words_name(text, first, last):
    (mention,) = days.mentions(text, date(2025, 6, 18))
    assert (str(mention.meanings[0].first), str(mention.meanings[0].last)) == (first, last)


@pytest.mark.parametrize(
    "text",
    ["this may fail", "they march on", "every Friday", "on June 31", "CVE-2024-12345", "get_today_rows", "2025-13"],
)
def test_words_that_name_no_day(text):
    assert days.mentions(text, date(2025, 6, 18)) == []


@pytest.fixture
def diary(make):
    memory = make(now=NOW)
    entries = {
        "march": ("2025-03-20", "Mended the gutter"),
        "week": ("2025-06-10", "Mended the gate latch"),
        "friday": ("2025-06-13", "Bought compost"),
        "sunday": ("2025-06-15", "Mended the hose"),
        "tuesday": ("2025-06-17", "Mended the shed roof and its felt"),
        "today": ("2025-06-18", "Mended a pot"),
        "old": ("2024-11-02", "Yesterday nothing got mended"),
    }
    memory.ingest({"id": id, "episode": id, "ts": f"{day}T10:00", "text": text} for id, (day, text) in entries.items())
    return memory


@pytest.mark.parametrize(
    ("question", "first"),
    [
        ("what did I mend yesterday?", "tuesday"),
        ("what did I mend three days ago?", "sunday"),
        ("what did I mend last week?", "week"),
        ("what did I mend in March?", "march"),
        ("what happened last Friday?", "friday"),
        ("what happened on March 20?", "march"),
    ],
)
def test_the_time_in_a_question_counts(diary, question, first):
    packet = diary.query(question)
    assert packet.answered
    assert packet.relevant[0].id == first


def test_other_days_do_not_answer(diary):
    assert [memory.id for memory in diary.query("what did I mend yesterday?").relevant] == ["tuesday"]
    assert not diary.query("what did I mend two days ago?").answered
    assert not diary.query("what happened on March 22?").answered


def test_an_event_is_about_the_day_that_it_speaks_of(diary):
    diary.ingest({"id": "told", "ts": "2025-05-08T10:00", "text": "I went to the nursery yesterday"})
    diary.ingest({"id": "plain", "ts": "2025-05-08T11:00", "text": "I went to the tip"})
    assert [memory.id for memory in diary.query("what happened on May 7?").relevant] == ["told"]


def test_a_plan_for_tonight_is_not_about_today(diary):
    assert ids(diary.query("should I spread compost tonight?")) == ["friday"]


def test_days_are_those_of_the_stores_zone(make):
    memory = make(now=NOW)
    memory.config_set("time.timezone", "Pacific/Auckland")  # where it is the 19th
    memory.ingest({"id": ts[8:13], "ts": ts, "text": ts} for ts in ("2025-06-17T10:00Z", "2025-06-17T13:00Z"))
    assert [memory.id for memory in memory.query("what happened yesterday?").relevant] == ["17T13"]


def test_yesterday_is_counted_from_as_of(diary):
    assert ids(diary.query("what did I mend yesterday?", as_of="2025-06-11"))[0] == "week"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"since": "2025-03", "until": "2025-03"}, ["march"]),
        ({"since": "March", "until": "march 2025"}, ["march"]),
        ({"as_of": "2025-03"}, ["march", "old"]),
        ({"until": "2024"}, ["old"]),
        ({"as_of": 2024}, ["old"]),
        ({"since": "last week", "until": "last Friday"}, ["friday", "week"]),
    ],
)
def test_a_bound_may_be_a_month_or_a_year(diary, options, expected):
    assert ids(diary.query(**options)) == expected


def test_one_of_a_few_events_of_the_day_answers_without_its_words(embedded):
    said = {"2025-06-13": "We went to that new Korean place and the bibimbap was amazing", "2025-06-02": "I got a bike"}
    embedded.ingest({"id": day, "text": text, "ts": f"{day}T18:00:00Z", "actor": "user"} for day, text in said.items())
    assert embedded.query("Where did we eat last Friday?", as_of="2025-06-18").answered
    assert not embedded.query("Where did we eat yesterday?", as_of="2025-06-18").answered
