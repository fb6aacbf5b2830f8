import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deltacore_cli.episodes import errors
from store_format.events import Event
from tests.episodes.outputs import OUTPUTS

NIL_PANIC = (
    "panic: runtime error: invalid memory address or nil pointer dereference\n\n"
    "goroutine 1 [running]:\nmain.{}()\n\t/shop/main.go:12 +0x1"
)
BY_PIP = "  error: subprocess-exited-with-error\n  {}\nerror: metadata-generation-failed"
NO_GET = "  File \"{}\", line 1, in f\n    {}\nAttributeError: 'NoneType' object has no attribute 'get'"
NOT_ITERABLE = "  File \"{}\", line 1, in f\n    {}\nTypeError: 'NoneType' object is not iterable"


def same(one, other):
    ours, theirs = errors.of_output(one), errors.of_output(other)
    assert ours
    assert theirs
    return any(error.is_same(another) for error in ours for another in theirs)


@pytest.mark.parametrize("program", OUTPUTS)
def test_places_and_numbers_may_differ_and_names_may_not(program):
    printed = OUTPUTS[program].printed
    first = printed.format(name="ledger", n=12, dir="/home/pat/shop")
    again = printed.format(name="ledger", n=27, dir="/ci/work")
    assert errors.of_output(first)[0].is_same(errors.of_output(again)[0])
    assert not same(first, printed.format(name="coupon", n=12, dir="/home/pat/shop"))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("/usr/bin/python3: No module named pytest", "ModuleNotFoundError: No module named 'pytest'"),
        ("a.go:1:2: undefined: json (typecheck)", "b.go:3:4: undefined: json"),
        (
            "a.go:1:2: Error return value of `os.Remove` is not checked (errcheck)",
            "b.go:3:4: Error return value of `file.Close` is not checked (errcheck)",
        ),
        ("a.py:1:89: E501 Line too long (95 > 88)", "b.py:7:89: E501 Line too long (120 > 88)"),
        ("Error: user mia_li_3668 not found", "Error: user omar_davis_3817 not found"),
        ("Error: flight HAT030 is full on 2024-05-13", "Error: flight HAT271 is full on 2024-06-01"),
        ("Error: no account for pat@example.com", "Error: no account for sam@example.org"),
        ("CONFLICT (content): Merge conflict in a/b.go", "CONFLICT (content): Merge conflict in c.go"),
        ("cat: /home/pat/shop/a.yml: No such file or directory", "cat: /ci/work/a.yml: No such file or directory"),
        (NIL_PANIC.format("load"), "panic: runtime error: invalid memory address or nil pointer dereference"),
        ('{"data": {"why": "token was revoked"}}', "token was revoked"),
        ("\x1b[31merror\x1b[0m: disk is full", "2025-01-02T03:04:05.6Z ##[error]error: disk is full"),
        ("could not connect at 10:30:15", "could not connect at 11:45:20"),
        ("Fehler: Bestellung 4711 ist gesperrt", "Fehler: Bestellung 815 ist gesperrt"),
    ],
)
def test_the_same_error(one, other):
    assert same(one, other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("a.go:1:2: undefined: cart.Total", "a.go:1:2: undefined: tax.Total"),
        ("a.go:1:2: cannot use x as int32 value", "a.go:1:2: cannot use x as int64 value"),
        ("a.py:1:8: F401 `os` imported but unused", "a.py:1:8: F401 `sys` imported but unused"),
        ("Error: Request failed with status code 404", "Error: Request failed with status code 503"),
        ("curl: (22) The requested URL returned error: 401", "curl: (22) The requested URL returned error: 500"),
        ("Error: connect ECONNREFUSED 127.0.0.1:5432", "Error: connect ECONNREFUSED 127.0.0.1:6379"),
        ("Error: Cannot find module './cart'", "Error: Cannot find module './tax'"),
        ("cat: /etc/a.yml: No such file or directory", "cat: /etc/b.yml: No such file or directory"),
        ("NameError: name 'S3Client' is not defined", "NameError: name 'EC2Client' is not defined"),
        ("KeyError: 'address_1'", "KeyError: 'phone_1'"),
        ("FAILED a.py::test_issue_1234 - assert 1", "FAILED a.py::test_issue_5678 - assert 1"),
        ("FAILED test_a.py::test_create - assert 1", "FAILED test_b.py::test_create - assert 1"),
        (
            "--- FAIL: TestCart (0s)\n    a_test.go:1: expected a total",
            "--- FAIL: TestCart (0s)\n    a_test.go:9: failed to open the database",
        ),
        (
            '  File "a.py", line 1, in f\n    assert total\nAssertionError',
            '  File "a.py", line 1, in f\n    assert paid\nAssertionError',
        ),
        ("Error: listen EADDRINUSE: address in use :::3000", "Error: listen EADDRINUSE: address in use :::8080"),
        ("Error: Cannot find module '/app/db/index.js'", "Error: Cannot find module '/app/auth/index.js'"),
        ("dial tcp 10.0.0.12:5432: i/o timeout", "dial tcp 10.0.0.12:6379: i/o timeout"),
        ("KeyError: 'cart.json'", "KeyError: 'tax.json'"),
        (NO_GET.format("cart.py", "order.get(1)"), NO_GET.format("tax.py", "rates.get(1)")),
        ('{"type": "rate_limit", "message": "call refused"}', '{"type": "auth", "message": "call refused"}'),
        ("KeyError: 'AES128'", "KeyError: 'SHA256'"),
        (NIL_PANIC.format("load"), NIL_PANIC.format("serve")),
        (BY_PIP.format("Error: pg_config executable not found."), BY_PIP.format("Cargo is not installed")),
        (NOT_ITERABLE.format("cart.py", "for a in items:"), NOT_ITERABLE.format("tax.py", "a, b = rates")),
        ("Error: order is not delivered", "Error: order is not pending"),
        ("错误：订单未发货", "错误：余额不足"),
    ],
)
def test_another_error(one, other):
    assert not same(one, other)


@pytest.mark.parametrize(
    "output",
    [
        "",
        "Exit code 1",
        "failed",
        "Error",
        "exit status 2",
        "Command failed with exit code 1.",
        "Error: Process completed with exit code 1.",
        "[test] $ go test ./...\n[test] ERROR task failed",
        "make: *** [Makefile:3: all] Error 2",
        "npm ERR! code 1\nnpm ERR! Exit status 1",
        "Failed to fetch: what a passing test logged\nFAIL\nFAIL\tshop/cart\t1.2s",
        '{"success": false, "status": "failed"}',
    ],
)
def test_that_it_failed_is_no_error(output):
    assert errors.of_output(output) == []


def test_an_output_may_hold_several():
    output = "a.go:1:2: undefined: x1y\na.go:5:2: undefined: x1y\nb.go:1:2: declared and not used: total"
    assert [error.message for error in errors.of_output(output)] == ["undefined: x1y", "declared and not used: total"]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"action": "deploy", "raw_text": "deploy api", "outcome": "failed: lock held"}, ["failed: lock held"]),
        ({"action": "deploy", "raw_text": "deploy api", "outcome": "failed"}, []),
        ({"action": "Bash", "result": json.dumps({"stdout": "ok\nok", "stderr": "fatal: no ref"})}, ["fatal: no ref"]),
        ({"action": "refund", "result": json.dumps({"status": 429})}, ["status 429"]),
        ({"raw_text": "payment gateway timed out"}, ["payment gateway timed out"]),
        ({"raw_text": "error: only read about", "sign": 1}, []),
    ],
)
def test_an_events_error_is_in_its_result_or_outcome_or_text(fields, expected):
    assert [error.text for error in errors.of_event(Event(**{"sign": -1} | fields))] == expected


def test_prose_states_no_error_unless_it_quotes_one():
    assert not errors.stated_in("The build failed and I cannot see why.\n1) fix the error\n2) add a test")
    assert errors.stated_in("why do I get this?\nKeyError: 'total'")[0].text == "KeyError: 'total'"


LINES = [line for output in OUTPUTS.values() for line in output.printed.splitlines()]


@given(st.lists(st.sampled_from(LINES) | st.text(max_size=30), max_size=12))
def test_any_lines_give_errors_that_equal_themselves(lines):
    assert all(error.is_same(error) and "\n" not in error.text for error in errors.of_output("\n".join(lines)))


def test_an_error_of_encoding_is_known_by_where_it_was_raised():
    def raised(file, character):
        return (
            f'Traceback (most recent call last):\n  File "{file}", line 3, in send\n    write_{file[:-3]}(text)\n'
            f"UnicodeEncodeError: 'ascii' codec can't encode {character} in position 1: ordinal not in range(128)"
        )

    assert same(raised("mail.py", "characters"), raised("mail.py", r"character '\xe9'"))
    assert not same(raised("mail.py", r"character '\xe9'"), raised("shell.py", "characters"))
