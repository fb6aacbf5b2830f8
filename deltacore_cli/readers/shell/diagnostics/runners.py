"""The tests that failed, as their runners report them, each with what it said."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from deltacore_cli.core import regex
from deltacore_cli.readers.shell.diagnostics.diagnostic import Diagnostic, Kind, any_of
from deltacore_cli.readers.shell.diagnostics.exceptions import Raised

_GO_FAILED = regex.lazy(r"\s*+--- FAIL: (?P<name>\S++)")
_GO_SPEAKER = regex.lazy(r"\s*+(?:=== (?:RUN|NAME|CONT)\s++|--- (?:PASS|SKIP): )(?P<name>\S++)")
_GO_LOG = regex.lazy(r"\s*+(?P<path>[\w.-]+_test\.go):\d++: ?(?P<said>.*)")
_PARAMETERS = r"(?:\[.*\])?"
# Each opens the part of the output that is about one test, or sums it up in a line.
_FAILED = [
    regex.lazy(pattern)
    for pattern in (
        rf"_++ (?:ERROR at \w++ of )?(?:(?P<path>\S+\.py):)?(?P<name>(?:\w++\.)?test\w*+){_PARAMETERS} _++$",  # pytest
        r"(?:FAILED|ERROR) (?P<path>\S+\.py)::(?P<name>[\w:]++)(?:\[.*?(?:\]|$))?(?: - (?P<said>.*))?$",
        rf"(?P<path>\S+\.py)::(?P<name>[\w:]++){_PARAMETERS} (?:FAILED|ERROR)\b",
        r"(?:FAIL|ERROR): (?P<name>\w++) \((?!unittest\.loader)(?:\w++\.)*?(?P<suite>[A-Z]\w*+)[\w.]*+\)",  # unittest
        r"\s*+● (?!Console$|Test suite failed|Validation |Deprecation )(?P<name>.+)",  # Jest
        r"\s*+FAIL\s++(?P<path>\S++) > (?P<name>.+)",  # Vitest
        r"\s*+not ok \d++ (?:- )?(?P<name>.+)",  # TAP
        r"\s*+(?:\(fail\)|✖) (?P<name>.+) [\[(][\d.]++ ?m?s[\])]$",  # Bun, Node.js
        r"---- (?P<name>\S++) stdout ----",  # Cargo
        r"test (?P<name>\S++) \.\.\. FAILED",
        r"(?P<name>\S++ > .+) FAILED$",  # Gradle
        r"\[ERROR\] (?P<name>[\w.$()]++)\s++(?:-- )?Time elapsed.*<<< (?:FAILURE|ERROR)!",  # Maven
        r"rspec (?P<path>[^\s:]++):\d++ # (?P<name>.+)",
        r"(?P<name>\w++#test_\S+?)(?: \[(?P<path>[^\s:]++):\d++\])?:$",  # Minitest
        r"\[  FAILED  \] (?P<name>[\w/]++\.[\w/]++)",  # GoogleTest
        r"\s++Failed (?P<name>[\w.]++) \[",  # .NET
    )
]
# RSpec, Mocha, PHPUnit and ExUnit number their failures, but so does any list.
_NUMBERED = regex.lazy(r"\s*+\d++\) (?P<name>\S.*)")
_LISTS_FAILURES = regex.lazy(
    r"\s*+(?:Failures:$|\d++ failing$|There (?:was|were) \d++ (?:failure|error)|\d++ tests?, )"
)
_TELLING = regex.lazy(
    r"\b(?:expect|want|got\b|should|must|fail|error|err\b|incorrect|unexpected|mismatch|missing|wrong|not\b|assert)",
    re.IGNORECASE,
)
_EXPECTATION = any_of(
    r"\s*+(?:Expected|Received|expected|got|left|right|Actual)\b.*:", r"\s*+(?:Failure/Error|error): [^\s|]"
)
_MOST_CAUSES = 8


class FailedTest(NamedTuple):
    name: str
    paths: list[str]
    causes: list[str]


def read(lines: Sequence[str], raised: Sequence[Raised]) -> list[Diagnostic]:
    """An exception belongs to the test that was named last before it."""
    tests = {test.name: test for test in _go_tests(lines)}
    starts: list[int] = []
    owners: list[FailedTest] = []
    for number, name, path, said in _headings(lines):
        test = tests.setdefault(name, FailedTest(name, [], []))
        test.paths.extend(filter(None, [path]))
        if said and not test.causes and not said.endswith("..."):
            test.causes.append(said)
        starts.append(number)
        owners.append(test)
    for number, exception in raised:
        if place := bisect_right(starts, number):
            owners[place - 1].causes.append(exception.message)
            owners[place - 1].paths.extend(exception.paths)
    for test, start, end in zip(owners, starts, [*starts[1:], len(lines)], strict=False):
        if not test.causes:
            test.causes.extend(filter(None, [" ".join(filter(_EXPECTATION.match, lines[start + 1 : end][:12]))]))
    # A parent fails with its subtest.
    parents = {name.rpartition("/")[0] for name in tests}
    return [_diagnostic(test) for test in tests.values() if test.causes or test.name not in parents]


def _diagnostic(test: FailedTest) -> Diagnostic:
    causes = tuple(dict.fromkeys(" ".join(cause.split()) for cause in test.causes))[:_MOST_CAUSES]
    text = ": ".join([f"{test.name} failed", *causes[:1]])
    return Diagnostic(Kind.TEST, text, test.name, tuple(dict.fromkeys(test.paths)), causes=causes)


def _headings(lines: Sequence[str]) -> Iterator[tuple[int, str, str | None, str | None]]:
    """The number of each line that names a failed test, with that name, its file, and what it said."""
    patterns = [_GO_FAILED, *_FAILED, *([_NUMBERED] if any(map(_LISTS_FAILURES.match, lines)) else [])]
    for number, line in enumerate(lines):
        if heading := next(filter(None, (pattern.match(line) for pattern in patterns)), None):
            parts = heading.groupdict()
            name = ".".join(filter(None, (parts.get("suite"), parts["name"]))).replace("::", ".")
            if heading.re.pattern == _NUMBERED.pattern and "".join(lines[number + 1 : number + 2]).endswith(":"):
                name = _with_title(name, lines[number + 1].strip())
            yield number, name, parts.get("path"), parts.get("said")


def _with_title(suite: str, below: str) -> str:
    """Mocha gives the test's title under that of its suite."""
    return suite if below.startswith("Failure/Error") else f"{suite} {below.removesuffix(':')}"


def _go_tests(lines: Sequence[str]) -> Iterator[FailedTest]:
    """Go prints a test's log before or after its verdict, and does not mark the line that failed it."""
    logs: dict[str, FailedTest] = {}
    failed: list[str] = []
    speaker = ""
    for line in lines:
        if named := _GO_FAILED.match(line) or _GO_SPEAKER.match(line):
            speaker = named["name"]
            if named.re.pattern == _GO_FAILED.pattern:
                failed.append(speaker)
        elif logged := _GO_LOG.match(line):
            test = logs.setdefault(speaker, FailedTest(speaker, [], []))
            test.paths.append(logged["path"])
            test.causes.append(logged["said"])
    for name in dict.fromkeys(failed):
        # The line that gave its name may have been cut off.
        _, paths, said = logs.get(name) or (name == failed[0] and logs.get("")) or FailedTest(name, [], [])
        yield FailedTest(name, paths, list(filter(_TELLING.search, said)) or list(filter(None, said[-1:])))
