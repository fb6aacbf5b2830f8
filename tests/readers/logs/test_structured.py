import json
from io import BytesIO

import pytest

AT, SECONDS, SAID = "2025-03-01T10:00:00Z", 1740823200, "db connection refused"
OTHERS = {"user_id": "u-17", "source": {"file": "db.go"}, "id": 7, "items": [1], "region": "fra1"}
LINES = {
    "slog": {"time": AT, "level": "ERROR+2", "msg": SAID, "action": "connect"},
    "zap": {"ts": SECONDS + 0.0, "level": "error", "msg": SAID},
    "pino": {"time": SECONDS * 1000, "level": 50, "msg": SAID},
    "structlog": {"timestamp": AT, "level": "critical", "event": SAID},
    "python": {"asctime": "2025-03-01 10:00:00,000", "levelname": "ERROR", "message": SAID},
    "ecs": {"@timestamp": AT, "log": {"level": "error"}, "message": SAID},
    "serilog": {"@t": AT, "@l": "Error", "@mt": "{Name} connection refused", "Name": "db"},
    "journald": {"__REALTIME_TIMESTAMP": f"{SECONDS}000000", "PRIORITY": "3", "MESSAGE": list(SAID.encode())},
    "docker": {"time": AT, "stream": "stdout", "log": json.dumps({"level": "error", "msg": SAID}) + "\n"},
    "google": {"timestamp": AT, "severity": "ERROR", "logName": "app", "jsonPayload": {"message": SAID}},
}


def read(memory, text):
    report = memory.ingest_files(BytesIO(text.encode()))
    assert not report.refusals
    return [line for line in memory.export() if "id" in line]


@pytest.mark.parametrize("line", LINES.values(), ids=LINES)
def test_a_line_gives_its_message_time_and_level_and_the_rest_is_searchable(memory, line):
    [event] = read(memory, json.dumps(line | OTHERS))
    assert (event["raw_text"], event["ts"], event["source"]) == (SAID, AT, "local")
    assert "user" not in event
    assert [result.id for result in memory.query("fra1", outcome="failure").results] == [event["id"]]


def test_an_array_of_lines_and_lines_from_python_are_read_alike(memory, make):
    other = make()
    other.ingest([LINES["google"]])
    assert read(memory, json.dumps([LINES["google"]], indent=2)) == list(other.export())


def test_a_wrapper_keeps_its_lines_in_its_scope(memory):
    read(memory, json.dumps({"user": "ann", "records": [LINES["zap"]]}))
    assert not memory.scoped(user="bob").query(SAID).results
    assert memory.scoped(user="ann").query(SAID).results


def test_equal_lines_all_count_and_what_is_printed_between_them_is_kept(memory):
    line = json.dumps(LINES["zap"])
    assert [event["raw_text"] for event in read(memory, f"{line}\n{line}\nKilled\n")] == [SAID, SAID, "Killed"]


def test_a_line_of_nothing_but_fields_is_kept(memory):
    [event] = read(memory, json.dumps({"level": "error", "time": AT, "error": "no route"}))
    assert event["raw_text"] == "error=no route"


def test_a_message_with_no_level_is_its_users_own(memory):
    [event] = read(memory, json.dumps({"message": "I live in Paris", "user_id": "ann", "priority": 1}))
    assert (event["raw_text"], event["user"]) == ("I live in Paris", "ann")


@pytest.mark.parametrize("name", ["@timestamp", "created_at", "createdAt", "date"])
def test_an_event_is_dated_by_another_name_for_its_time(memory, name):
    [event] = read(memory, json.dumps({"id": "e1", "text": "disk filled", name: AT}))
    assert event["ts"] == AT


@pytest.mark.parametrize(
    ("fields", "cause"), [({"finished": AT}, "not by 'finished'"), ({"date": "01/02/2025"}, "day-first")]
)
def test_a_time_that_is_not_used_is_named(memory, fields, cause):
    with pytest.warns(match=cause):
        assert len(read(memory, json.dumps({"text": "disk filled", "response_time": 2015} | fields))) == 1
