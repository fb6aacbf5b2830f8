"""From an output to its diagnostics. A failed run prints much that looks like an error; the surest kind wins."""

import re

from deltacore_cli.core import regex
from deltacore_cli.readers.shell import output
from deltacore_cli.readers.shell.diagnostics import complaints, exceptions, findings, runners
from deltacore_cli.readers.shell.diagnostics.diagnostic import Diagnostic

_WIDTH = 600  # characters of each line
_HARNESS = regex.lazy(
    r"^<warning>\n(?:.*+\n){1,8}?</warning>|</?(?:output(?:_head|_tail)?|elided_chars)>|<returncode>-?\d++</returncode>"
    r"|^(?:Chunk ID|Wall time|Original token count|Total output lines|Process Group PGID): .*+|^Output:(?: |$)",
    re.MULTILINE,
)
_STAMP = regex.lazy(r"(?:[^\t]++\t[^\t]++\t)?\d{4}-\d\d-\d\dT[\d:.]++Z (?:##\[error\])?")  # of a CI's log
_RUN_FAILED = regex.lazy(r"FAIL\t|FAILED \(|=++ .*\b\d++ failed|.*\btests finished: |\d++ issues:|Tests:.* failed")


def stated(printed: str) -> list[Diagnostic]:
    """Those in a known form, which no ordinary prose has."""
    return _stated(_lines(printed))


def read(printed: str) -> list[Diagnostic]:
    """Of something that is known to have failed, so that a line in no known form may be its error."""
    lines = _lines(printed)
    if diagnostics := _stated(lines) or list(findings.read(lines, warnings=True)):
        return diagnostics
    return [] if _lost_its_reasons(lines) else complaints.likeliest(lines)


def _stated(lines: list[str]) -> list[Diagnostic]:
    raised = exceptions.read(lines)
    tests = runners.read(lines, raised)
    diagnostics = [*findings.read(lines), *(exception.diagnostic for exception in raised), *tests]
    if diagnostics or _lost_its_reasons(lines):
        return diagnostics
    return list(complaints.labelled(lines))


def _lost_its_reasons(lines: list[str]) -> bool:
    """Whether a runner's verdict is there, as after `| tail`. What passing tests logged is then no guide."""
    return any(_RUN_FAILED.match(line) and not line.endswith("[setup failed]") for line in lines)


def _lines(printed: str) -> list[str]:
    lines = output.lines_of(_HARNESS.sub("", printed), _WIDTH)
    return [output.without_task(line[stamp.end() :] if (stamp := _STAMP.match(line)) else line) for line in lines]
