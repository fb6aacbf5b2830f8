from datetime import UTC, datetime

import pytest

from deltacore_cli import DeltaCore, UsageError
from deltacore_cli.intake.outcomes import sign
from deltacore_cli.times import Calendar, iso


@pytest.mark.parametrize(
    "spelling",
    [
        "2025-03-14T15:09:00Z",
        "2025-03-14 15:09",
        "2025-03-14T17:09:00+02:00",
        "2025/03/14 15:09:00",
        "20250314150900",
        1741964940,
        1741964940.0,
        "1741964940",
        1741964940000,
        1741964940000000000,
        "Fri, 14 Mar 2025 15:09:00 GMT",
        "Fri Mar 14 2025 16:09:00 GMT+0100 (Central European Standard Time)",
        "14/Mar/2025:15:09:00 +0000",
        "March 14, 2025 11:09 AM EDT",
        "3:09 pm on 14 March, 2025",
        "3/14/2025 3:09 PM",
        "14/03/2025 15:09",
        "14.03.2025 15:09",
        "2025年3月14日 15:09",
        datetime(2025, 3, 14, 15, 9, tzinfo=UTC),
    ],
)
def test_usual_spellings_of_a_time(spelling):
    assert iso(Calendar().parse(spelling)) == "2025-03-14T15:09:00Z"


@pytest.mark.parametrize(
    ("spelling", "cause"),
    [
        ("01/02/2025", "day-first or month-first"),
        ("March 14", "lacks a year"),
        ("15:09", "lacks a year"),
        ("2025-03-14 15:09 IST", "ambiguous zone"),
        ("45730", "spreadsheet"),
        ("2025-02-30", "not a time"),
        ("2025-13-02", "not a time"),
        ("soon", "not a time"),
        (True, "not a time"),
        (1e30, "out of the range"),
    ],
)
def test_an_unclear_time_is_refused_with_the_cause(spelling, cause):
    with pytest.raises(ValueError, match=cause):
        Calendar().parse(spelling)


def test_settings_say_what_a_time_leaves_open(memory):
    memory.config_set("time.timezone", "Asia/Tokyo")
    memory.config_set("time.date_order", "day-first")
    memory.ingest({"id": "a", "text": "x", "ts": "01/02/2025 09:00"})
    assert memory.show("a")["ts"] == "2025-02-01T00:00:00Z"


FAILED = [
    "failed", "not resolved", "didn't work", "3 passed, 1 failed", "Error: not found", "timed out", "unsuccessful",
    "ValueError", "HTTP 503", "exit code 2", "fixed it, but the deploy failed", "could not be resolved", "失败",
    "permission denied", "completed with errors",
]  # fmt: skip
SUCCEEDED = [
    "success", "OK", "0 errors", "no errors or failures", "12 passed, 0 failed", "errors: 0", "error resolved",
    "fixed the timeout", "failed twice, then passed", "succeeded after a timeout", "200", "copied 500 rows, done",
]  # fmt: skip


@pytest.mark.parametrize(
    ("outcome", "expected"),
    [*((text, -1) for text in FAILED), *((text, 1) for text in SUCCEEDED), ("pending", 0), ("took 404 ms", 0)],
)
def test_the_sign_of_an_outcome(outcome, expected):
    assert sign(outcome, None) == expected


def test_exit_codes():
    assert [sign(None, 0), sign(None, 137), sign("ok", 1), sign("not resolved", 0)] == [1, -1, -1, -1]


def test_aliases_and_unknown_fields(memory):
    memory.ingest({"ID": 7, "Content": "also", "rawText": "said", "Session": "s", "speaker": "Ann", "Mood": "calm"})
    shown = memory.show("7")
    assert (shown["raw_text"], shown["episode"], shown["actor"]) == ("said", "s", "Ann")
    assert shown["meta"] == {"Content": "also", "Mood": "calm"}


def test_defaults_fill_only_what_is_absent(memory):
    memory.ingest([{"id": "a", "text": "x"}, {"id": "b", "text": "y", "actor": "own"}], actor="given", source="ci")
    assert [(memory.show(id)["actor"], memory.show(id)["source"]) for id in "ab"] == [("given", "ci"), ("own", "ci")]


def test_the_api_refuses_what_json_cannot_hold(memory):
    loop = {"text": "x"}
    loop["self"] = loop
    report = memory.ingest([{"text": "x", "args": {"a": object()}}, loop, "text", {1: 2}, {"text": "kept"}])
    assert (report.accepted, report.rejected) == (1, 4)
    with pytest.raises(UsageError, match="ingest_files"):
        memory.ingest("events.jsonl")


def test_what_a_failing_generator_yielded_is_stored(memory):
    def events():
        yield {"text": "before the failure"}
        raise KeyError

    with pytest.raises(KeyError):
        memory.ingest(events())
    assert DeltaCore(memory.path).monitor().events_total == 1
