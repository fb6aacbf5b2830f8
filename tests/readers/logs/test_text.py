import json
import os
import threading
import time
from io import BytesIO

import pytest

from deltacore_cli.readers.logs import gist, headers

JAVA = """\
2015-08-25 11:00:00,000 - ERROR [Sync:1:Processor@151] - Severe unrecoverable error, exiting
java.io.IOException: No space left on device
\tat java.io.FileOutputStream.writeBytes(Native Method)
\tat org.shop.Journal.commit(Journal.java:314)
Caused by: java.lang.IllegalStateException: closed
\t... 12 more
"""
PYTHON = """\
Traceback (most recent call last):
  File "/app/cart.py", line 7, in total
    return prices[item]
KeyError: 'tea'

During handling of the above exception, another exception occurred:

Traceback (most recent call last):
  File "/app/billing.py", line 42, in charge
    client.post(total)
  File "/venv/lib/site-packages/http.py", line 9, in post
    raise Declined(total)
http.Declined: 12.50
"""
GO = """\
panic: runtime error: invalid memory address or nil pointer dereference
[signal SIGSEGV: segmentation violation code=0x1 addr=0x0 pc=0x47b1c6]

goroutine 1 [running]:
main.(*Cart).Total(0x0)
\t/app/cart.go:12 +0x26
main.main()
\t/app/main.go:5 +0x1d
exit status 2
"""
NODE = """\
TypeError: Cannot read properties of undefined (reading 'id')
    at charge (/app/billing.js:42:11)
    at Layer.handle (/app/node_modules/router/layer.js:95:5)
"""
RUST = "thread 'main' panicked at src/cart.rs:12:5:\nindex out of bounds\nnote: run with `RUST_BACKTRACE=1` to see\n"
TRACES = {
    JAVA: "java.io.IOException at org.shop.Journal.commit",
    PYTHON: "http.Declined at billing.py:charge",
    GO: "panic at main.(*Cart).Total",
    NODE: "TypeError at charge",
    RUST: "panic at src/cart.rs",
}
BEFORE, AFTER = "2015-08-25 10:59:59 INFO listening\n", "2015-08-25 11:00:09 INFO listening again\n"


def stored(memory, text=None, **options):
    if text is not None:
        assert not memory.ingest_files(BytesIO(text.encode()), **options).refusals
    return list(memory.sql("SELECT strftime(ts, '%Y-%m-%d %H:%M:%S') AS at, * FROM events ORDER BY seq"))


@pytest.fixture
def memory(make):
    return make(now="2025-06-18T12:00:00Z")


@pytest.mark.parametrize(
    ("line", "at", "level"),
    [
        ("2015-08-25T11:00:00.123456789+02:00 ERROR gone", "2015-08-25 09:00:00", "error"),
        ("2015-08-25 11:00:00,123 - shop.cart - WARNING - gone", "2015-08-25 11:00:00", "warning"),
        ("2015-08-25 11:00:00.123  INFO 77 --- [  main] o.s.Shop : ERROR is gone", "2015-08-25 11:00:00", "info"),
        ("2015-08-25 11:00:00.123 CEST [77] FATAL:  gone", "2015-08-25 09:00:00", "fatal"),
        ("2015/08/25 11:00:00 [error] 7#7: gone", "2015-08-25 11:00:00", "error"),
        ("[2015-08-25 11:00:00] production.ERROR: gone", "2015-08-25 11:00:00", "error"),
        ("[ERROR] 2015-08-25 11:00:00 gone", "2015-08-25 11:00:00", "error"),
        ("\x1b[31m2015-08-25 11:00:00 ERROR\x1b[0m gone", "2015-08-25 11:00:00", "error"),
        ('time="2015-08-25T11:00:00Z" level=error msg="gone"', "2015-08-25 11:00:00", "error"),
        ("web_1  | 2015-08-25 11:00:00 | CRITICAL | gone", "2015-08-25 11:00:00", "fatal"),
        ("[Tue Aug 25 11:00:00.123 2015] [core:error] [pid 7] gone", "2015-08-25 11:00:00", "error"),
        ("25-Aug-2015 11:00:00.123 SEVERE [main] gone", "2015-08-25 11:00:00", "error"),
        ("Aug 25, 2015 1:00:00 PM shop.Cart total\nSEVERE: gone", "2015-08-25 13:00:00", "error"),
        ("15/08/25 11:00:00 INFO shop.Cart: gone", "2015-08-25 11:00:00", "info"),
        ("150825 110000 148 WARN shop.Cart: gone", "2015-08-25 11:00:00", "warning"),
        ('10.0.0.1 - - [25/Aug/2015:11:00:00 -0700] "GET /ERROR HTTP/1.1" 200', "2015-08-25 18:00:00", None),
        ("Jun  4 11:00:00 gate sshd[7]: error: gone", "2025-06-04 11:00:00", "error"),
        ("<11>Dec 24 11:00:00 gate cron[7]: gone", "2024-12-24 11:00:00", "error"),
        ("Feb 29 11:00:00 gate cron[7]: gone", "2024-02-29 11:00:00", None),
        ("E0604 11:00:00.123456       1 cart.go:12] gone", "2025-06-04 11:00:00", "error"),
        ("11:00:00.123 [main] ERROR shop.Cart - gone", "2025-06-18 12:00:00", "error"),
        ("ERROR:root:gone", "2025-06-18 12:00:00", "error"),
        ("The review was moved to 2015-08-25 11:00 by an ERROR", "2025-06-18 12:00:00", None),
    ],
)
def test_a_line_keeps_its_time_and_level(memory, line, at, level):
    [event] = stored(memory, line, format="text")
    assert (event["at"], json.loads(event["meta"] or "{}").get("line_level")) == (at, level)
    assert event["sign"] == -(level in ("error", "fatal"))
    assert event["raw_text"] == line


def test_an_ambiguous_day_costs_a_warning_and_not_the_line(memory):
    with pytest.warns(match="time.date_order"):
        [event] = stored(memory, "01/02/2015 11:00:00 ERROR gone")
    assert event["sign"] == -1


@pytest.mark.parametrize(("trace", "signature"), TRACES.items(), ids=TRACES.values())
def test_a_trace_is_one_failure(memory, trace, signature):
    before, event, after = stored(memory, BEFORE + trace + AFTER)
    assert (before["sign"], event["sign"], after["sign"]) == (0, -1, 0)
    assert event["raw_text"] == trace.strip()
    assert event["at"].startswith("2015-08-25")
    assert gist.of_trace(event["raw_text"]) == signature


def test_traces_that_follow_one_another_stay_apart(memory):
    texts = [event["raw_text"] for event in stored(memory, PYTHON + PYTHON + NODE + NODE, format="text")]
    assert texts == [trace.strip() for trace in (PYTHON, PYTHON, NODE, NODE)]


@pytest.mark.parametrize(
    "relay",
    [
        lambda line: f"Jun  4 11:00:00 gate shop[7]: {line}",
        lambda line: json.dumps({"log": f"{line}\n", "stream": "stderr", "time": "2025-06-04T11:00:00Z"}),
        lambda line: json.dumps({"MESSAGE": line, "PRIORITY": "6", "__REALTIME_TIMESTAMP": "1749034800000000"}),
    ],
)
def test_a_trace_is_whole_although_each_line_was_relayed(memory, relay):
    lines = ["started", *PYTHON.splitlines(), "started again"]
    _, event, _ = stored(memory, "\n".join(map(relay, lines)))
    assert (event["sign"], event["at"]) == (-1, "2025-06-04 11:00:00")
    assert gist.of_trace(event["raw_text"]) == TRACES[PYTHON]


def test_a_trace_that_trickles_down_a_pipe_is_one_event_and_does_not_wait_for_the_next(memory):
    reading, writing = os.pipe()
    acked = threading.Event()

    def write():
        with os.fdopen(writing, "w", buffering=1) as pipe:
            for line in PYTHON.splitlines(keepends=True)[:4]:
                pipe.write(line)
                time.sleep(0.15)
            seen_while_open.append(acked.wait(30))

    seen_while_open = []
    (writer := threading.Thread(target=write)).start()
    with os.fdopen(reading, "rb", buffering=0) as pipe:
        memory.ingest_files(pipe, on_ack=lambda _: acked.set())
    writer.join()
    assert seen_while_open == [True]
    assert [event["raw_text"].count("\n") for event in stored(memory)] == [3]


def test_a_log_that_has_grown_adds_only_its_new_lines(memory, tmp_path):
    log = tmp_path / "app.log.1"
    log.write_text("starting\n" + BEFORE * 2 + JAVA)
    assert memory.ingest_files(log).accepted == 4
    log.write_text(log.read_text() + AFTER)
    assert memory.ingest_files(log).accepted == 1


def test_lines_that_were_stored_without_their_times_are_not_stored_again(memory, tmp_path, monkeypatch):
    log = tmp_path / "app.log"
    log.write_text(BEFORE + "ERROR: gone\n2015-08-25 11:00:00 ERROR ann@example.com is locked out\n" + AFTER)
    with monkeypatch.context() as as_format_1:
        as_format_1.setattr("deltacore_cli.readers.logs.headers.split", lambda line: headers.Line(None, None, line))
        assert memory.ingest_files(log).accepted == 4
    memory.forget("ann@example.com", mentions_only=True)
    report = memory.ingest_files(log)
    assert (report.accepted, report.blocked) == (0, 1)


def test_an_export_is_read_back_as_the_same_events(memory, make):
    stored(memory, BEFORE + JAVA)
    exported, other = list(memory.export()), make()
    assert memory.ingest(exported).duplicates == 2
    other.ingest(exported)
    assert [event["sign"] for event in stored(other)] == [0, -1]


def test_entries_are_grouped_by_what_they_say_and_teach_no_rule(memory):
    lines = [
        f"Jun  {day} 11:00:00 {host} shop[{day}]: error: lost {peer} ({name})\n" + NODE.replace("'id'", f"'{host}'")
        for day, host, peer, name in [(1, "gate", "10.0.0.1", "")] * 6 + [(2, "till", "10.0.0.2", "a.example.com")] * 6
    ]
    plain = [line.partition("\n")[0] + "\n" for line in lines]
    stored(memory, "".join(plain[:6] + lines) + NODE.replace("charge", "refund") * 3 + "".join(plain[6:]))
    memory.sleep()
    patterns = {row["pattern"]: row["support"] for row in memory.sql("FROM schemas")}
    assert patterns == {"TypeError at charge": 12, "TypeError at refund": 3, "error: lost <*>": 12}
    assert not memory.rule_list()


def test_equal_lines_count_although_threads_write_them_out_of_order(memory):
    log = "".join(f"2025-06-04 11:00:0{second} INFO worker is ready\n" for second in (1, 2, 1, 2, 1))
    assert len(stored(memory, log)) == len(stored(memory, log)) == 5


SHORT = ["Traceback (most recent call last):", '  File "/srv/a.py", line 4, in f', "    x[1]", "socket.gaierror: no"]


@pytest.mark.parametrize(
    ("lines", "known_as"),
    [
        (
            ["2025-06-04 11:00:00 ERROR x", "feign.FeignException$NotFound: 404", "\tat com.a.B.d(B.java:1)"],
            "feign.FeignException$NotFound at com.a.B.d",
        ),
        (
            [
                *("2025-06-04 11:00:00 ERROR x", "java.lang.AssertionError: ", "Expected: 1", "but: 2"),
                *("\tat java.base/java.util.Objects.check(Objects.java:1)", "\tat com.a.B.c(B.java:1)"),
            ],
            "java.lang.AssertionError at com.a.B.c",
        ),
        (
            ["2025-06-04T11:00:00.123Z\tERROR\tapp/main.go:41\tdisk is full", "main.charge", "\t/app/main.go:41"],
            "disk is full at main.charge",
        ),
        (["2025-06-04 11:00:00 ERROR x", *SHORT, "DETAIL:  Key exists.", "", "[SQL: x]"], "socket.gaierror at a.py:f"),
        ([f"web-1  | {line}" for line in ("2025-06-04 11:00:00 ERROR x", *SHORT)], "socket.gaierror at a.py:f"),
        ([f"2025-06-04T11:00:00.123456789Z stderr F {line}" for line in SHORT], "socket.gaierror at a.py:f"),
        (
            ["[11:00:00 ERR] x", "System.Exception: no", "   at Shop.Pay() in Pay.cs:line 4"],
            "System.Exception at Shop.Pay",
        ),
        (["ERROR:root:x", *SHORT], "socket.gaierror at a.py:f"),
    ],
)
def test_a_trace_in_any_layout_is_one_failure(memory, lines, known_as):
    (event,) = stored(memory, "\n".join(lines))
    assert (event["sign"], gist.of_trace(event["raw_text"])) == (-1, known_as)


def test_a_request_that_the_server_failed_is_a_failure(memory):
    request = '10.0.0.1 - - [04/Jun/2025:11:00:00 +0000] "GET /pay HTTP/1.1" {} 12 "-" "curl/8"\n'.format
    assert [event["sign"] for event in stored(memory, request(200) + request(404) + request(502))] == [0, 0, -1]


def test_a_banner_may_come_before_a_log(memory):
    assert [event["sign"] for event in stored(memory, "Starting server\n2025-06-04 11:00:00 ERROR x\n")] == [0, -1]


@pytest.mark.parametrize(
    "record",
    [
        {"time": "2025-06-04T11:00:00Z", "level": "ERROR", "msg": "denied", "action": "delete", "actor": "bob"},
        {"instant": {"epochSecond": 1749034800, "nanoOfSecond": 5}, "level": "ERROR", "message": "denied"},
        {"timestamp": {"seconds": 1749034800, "nanos": 0}, "severity": "ERROR", "message": "denied"},
        {"timestampSeconds": 1749034800, "severity": "ERROR", "message": "denied"},
        {"t": {"$date": "2025-06-04T11:00:00.000+00:00"}, "s": "E", "msg": "denied"},
    ],
)
def test_a_json_line_keeps_its_message_and_a_time_in_any_shape(memory, record):
    (event,) = stored(memory, json.dumps(record))
    assert (event["raw_text"], event["at"], event["sign"]) == ("denied", "2025-06-04 11:00:00", -1)
