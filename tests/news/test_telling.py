from datetime import UTC, datetime, timedelta
from io import BytesIO

import pytest

NOW = datetime(2025, 6, 18, 12, tzinfo=UTC)
CRASH = 'ERROR request failed\nTraceback (most recent call last):\n  File "/app/pay.py", line 4, in charge\nKeyError: 1'


@pytest.fixture
def memory(make):
    """Three days of routine, in which a timeout comes every six hours."""
    made = make(now=NOW)
    users = ["ann", "bob", "eve", "joe"]
    log(made, *((hour, f"INFO session opened for {users[hour % 4]} on port {hour}") for hour in range(72, 0, -1)))
    log(made, *((hour, f"ERROR upstream timed out after {hour} ms") for hour in range(72, 0, -6)))
    return made


def log(memory, *lines, source="app"):
    """Each line comes with its age in hours."""
    text = "".join(f"{NOW - timedelta(hours=age):%Y-%m-%d %H:%M:%S} {line}\n" for age, line in lines)
    memory.ingest_files(BytesIO(text.encode()), source=source)


def told(items):
    return [(item.kind, item.pattern, item.count) for item in items]


def test_routine_is_no_news_whatever_its_names_and_numbers(memory):
    log(memory, (1, "INFO session opened for zoe on port 9"))
    assert memory.news() == []


@pytest.mark.parametrize("slept", [False, True])
def test_a_first_crash_comes_before_other_new_lines(memory, slept):
    log(memory, (30, "INFO cache was warmed"), (3, "INFO feature flags reloaded"), (2, CRASH), (1, CRASH))
    if slept:
        memory.sleep()
    news = memory.news()
    assert told(news) == [("new", "KeyError at pay.py:charge", 2), ("new", "feature flags reloaded", 1)]
    assert memory.show(news[0].id)["raw_text"] == news[0].example
    assert len(memory.news(since="2d")) == 3


def test_a_burst_of_a_known_line_is_a_surge_unless_it_comes_every_day(memory):
    log(memory, *((2 + number / 600, "ERROR upstream timed out after 9 ms") for number in range(12)))
    nightly = [(age + number / 600, f"INFO backed up table {number}") for age in (50, 26, 2) for number in range(40)]
    log(memory, *nightly)
    assert told(memory.news()) == [("surge", "upstream timed out after <*>", 16)]


def test_an_old_log_that_has_just_arrived_gives_its_last_day_and_its_rare_lines(memory):
    routine = [(hour, f"INFO backup {hour} done") for hour in range(900, 500, -10)]
    log(memory, *routine[:20], (705, "INFO mirror is degraded"), *routine[20:], source="nas")
    log(memory, *[(500, "ERROR fan stopped")] * 4, source="nas")
    assert told(memory.news()) == [("new", "fan stopped", 4), ("new", "mirror is degraded", 1)]


def test_the_first_failure_of_a_call_is_news_and_talk_is_not(memory):
    memory.ingest([{"action": "deploy", "outcome": "failed: lock held"}, {"actor": "user", "text": "Any news?"}])
    assert told(memory.news()) == [("new", "deploy: lock held", 1)]


def test_it_tells_nothing_of_another_scope_or_of_what_was_erased(memory):
    log(memory.scoped(agent="night"), (1, "ERROR vault is sealed"))
    log(memory, (1, "ERROR mail to ann@example.com bounced"))
    assert len(memory.news()) == 2
    memory.forget("ann@example.com", mentions_only=True)
    assert memory.scoped(agent="day").news() == []


def test_each_sleep_leads_with_what_is_new_since_the_last(memory, shell):
    memory.sleep()
    log(memory, (1, CRASH))
    cli = shell(memory)
    assert "KeyError at pay.py:charge" in cli("monitor", "--now", NOW.isoformat()).out.splitlines()[0]
    assert "KeyError at pay.py:charge" in cli("news", "--now", NOW.isoformat()).out
    assert cli("sleep", "--now", NOW.isoformat()).out.startswith("New failure: KeyError at pay.py:charge (once")
    log(memory, (0.5, CRASH))
    assert memory.sleep().news == []


def test_notes_make_no_headlines(make):
    memory = make()
    memory.ingest([{"text": "The boiler is serviced in May"}, {"text": "Invoices go out monthly"}])
    assert (memory.headlines(), len(memory.news())) == ([], 2)


def test_a_sleep_tells_every_new_failure(memory):
    memory.sleep()
    troubles = [
        "disk is full",
        "queue overflowed",
        "lost the lease",
        "replica lags far behind now",
        "bad checksum in log",
    ]
    troubles += ["out of file handles, giving up again", "deadlock"]
    log(memory, *((0, f"ERROR {trouble}") for trouble in troubles))
    assert sorted(item.pattern for item in memory.sleep().news) == sorted(troubles)


def test_stacks_of_one_function_are_told_apart_by_their_messages(memory):
    messages = ["charge 17 failed", "charge 18 failed", "disk is full"]
    log(memory, *((1, f"ERROR {message}\nmain.charge\n\t/app/main.go:41") for message in messages))
    assert sorted(told(memory.news())) == [
        ("new", "charge <*> failed at main.charge", 2),
        ("new", "disk is full at main.charge", 1),
    ]
