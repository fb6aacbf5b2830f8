"""The lines by which test runners, compilers, linters and shells tell of a failure."""

import re
from collections.abc import Collection, Sequence

from deltacore_cli.core import regex

_READ = 100_000  # characters, at each end of the output
_LINE = 300  # characters of each line, which bounds what a pattern can cost
_COLOUR = regex.lazy(r"\x1b\[[\d;?]*+[A-Za-z]")
# The name of the task that printed a line: mise, Turborepo, Docker's builds and Compose.
_TASK = regex.lazy(r"\[(?!ERROR|error|FAIL)[\w:.-]++\] |[\w@/-]++:[\w:-]+: (?<=[a-z]: )|#\d++ [\d.]++ |[\w-]++ ++\| ")
_NO_TASK = regex.lazy(r"\d++ ++\||\(?\w*sh\)?:|\w++::")  # quoted code, a shell, a class
_COUNT = r"[1-9]\d*+"


def _any_of(*patterns: str) -> re.Pattern[str]:
    return regex.lazy("|".join(patterns))


# A runner's own verdict on a test or on the run. Nothing that passes afterwards undoes it.
_VERDICT = _any_of(
    r"\s*+(?:--- FAIL: |FAIL(?:$|:? |\t)|FAILED\b|not ok \d)",  # Go, Jest, unittest, pytest, Ninja, TAP
    rf"[=\s]*+(?:\d++ \w++, )*{_COUNT} (?:failed|errors?)(?:,| in | ?=*$)",  # pytest, Playwright
    r"\S++::\S++ (?:FAILED|ERROR)\b|.* \.\.\. (?:FAIL|FAILED|ERROR)$|=++ (?:FAILURES|ERRORS) =|ERROR \S+\.py\b",
    r"(?:\S+\.py )?[.sxX]*+[FE][.sxXFE]*+ ++\[ *+\d++%\]$|ERROR: \w++ \([\w.]++\)$|!++ Interrupted: ",
    rf"\s*+(?:Tests?|Test Suites|Test Files):?\s.*\b{_COUNT} failed|\s*+{_COUNT} failing$|[#ℹ] fail {_COUNT}",  # JS
    rf"\s*+{_COUNT} fail$|error during build:|webpack .*compiled with {_COUNT} errors?",  # Bun, Vite, webpack
    r"\[warn\] Code style issues found|Diff in \S+(?: at line |:)\d++:$",  # Prettier, rustfmt
    r"\s*+[\w.-]++: FAIL code \d|\s*+evaluation failed :\(|\[ERROR\] (?:-> )?\[Help 1\]",  # tox, the end of Maven
    rf"test result: FAILED|error: (?:could not compile|test failed|aborting due to)|\s*+Summary .*\b{_COUNT} failed",
    r"(?:\[\w++\] )?BUILD FAIL(?:URE|ED)|FAILURE: Build |> Task \S++ FAILED",  # Gradle, Maven
    r"\[ERROR\] (?:COMPILATION|Failed to execute)|ERROR: failed to (?:solve|build)",
    rf"(?:\[\w++\] )?Tests run: \d++,.*\b(?:Failures|Errors): {_COUNT}|\[error\] |Build FAILED|Failed! ++- ",
    rf"\d++ (?:examples?|tests?|runs?),.*\b{_COUNT} (?:failures?|errors?)|FAILURES!|ERRORS!",  # Ruby, Elixir, PHP
    rf"\[  FAILED  \]|\d++% tests passed, {_COUNT} tests? failed|\*\* \w++ FAILED \*\*",  # GoogleTest, CTest, Xcode
    rf"[= ]*+tests finished: .*\b{_COUNT} (?:failed|exceptions)",  # SymPy
    r"g?make(?:\[\d++\])?: \*\*\* (?!.*\(ignored\))|ninja: build stopped|CMake Error|Failed to compile",
    r"npm (?:ERR!|error) |\s*+(?:ELIFECYCLE|ERR_PNPM_)|error Command failed|error: [Rr]ecipe .* failed",
    r"(?:mise )?ERROR (?:task failed|no tasks?\b)|task: Failed to run|\s*+ERROR\s++run failed",
    rf"Found {_COUNT} errors?\b(?!.* 0 remaining)|{_COUNT} (?:issues?:|errors? generated)|✖ \d++ problems? \({_COUNT}",
    rf"\d++ files? inspected, {_COUNT} offenses?|\d++ files? would be reformatted|.*\.{{5}}Failed$",  # pre-commit
)
# What a failure looks like, and also what a test that passes may print on its way.
_SYMPTOM = _any_of(
    r"Traceback \(most recent call last\)|(?:[\w.]++\.)?[A-Z]\w*(?:Error|Exception)(?: \[\w++\])?(?::|$)|E {3}\S",
    r"[a-z][\w.]*\.[A-Z]\w*(?:Error|Exception)(?::|$)",
    r"panic: |thread '.*' (?:\(\d++\) )?panicked|Exception in thread |Segmentation fault|exit status [1-9]",
    r"(?:error|Error|ERROR|fatal|FATAL|fatal error)(?:\[\w++\]| TS\d++)?: |e: \S+\.kts?:|\[ERROR\] \S+:\[\d",
    r"(?:vet: )?[^\s:]+\.\w++:\d++:\d++:? (?!warning|note|info|hint|help|- warning)\S",
    r"[^\s:]+(?::\d++:|\(\d++,\d++\):) (?:fatal )?error\b|\s++\d++:\d++\s++error\s|\s++\S+:\d++:\d++ - error",
    r"(?:collect2|ld|clang|gcc): (?:fatal )?error|go: (?:cannot|no |go\.mod file not|updates to)|\S+: No module named",
    r"[^\s:]+\.\w++:\d++: .* \([a-z]\w++\)$",  # a linter's finding, with the name of its rule
    r"\S+(?: \S+)?: (?:can't open file|error: )|(?:Error: )?[Uu]nknown (?:command|flag|option)\b|[Ff]ailed to \w",
)
_PASS = _any_of(
    r"(?:PASS|OK)(?:$| \()|ok\s|\s*+--- PASS: |.* \.\.\. ok$|[=\s]*+\d++ pass(?:ed|ing)\b|test result: ok|\S++ PASSED",
    r"\s*+Tests?:?\s.*\bpassed|(?:\[\w++\] )?BUILD SUCCESS|Build succeeded|\s*+Finished |Successfully |0 issues",
    r"[#ℹ] fail 0$|\s*+0 fail$",
    r"All (?:\w++ ){0,2}passed|Success: |\d++ (?:examples?|tests?|runs?),.* 0 failures|[= ]*+tests finished: ",
)
_SHELL_COMPLAINT = regex.lazy(
    r"(?:\S*sh|\(eval\))(?::\w++)*: .*"
    r"(?:not found|[Nn]o such file|[Pp]ermission denied|syntax error|parse error|no matches found|bad substitution)"
)
_COMPLAINT = regex.lazy(
    r"[Nn]o such file|[Pp]ermission denied|[Nn]ot a directory|cannot |can't |[Cc]ould not |[Ff]ailed |error|Not Found"
    r"|(?:illegal|invalid|unrecognized|unknown) (?:option|command|primary|predicate)|unterminated|[Uu]nmatched"
)
_REFUSAL = regex.lazy(r"fatal: |usage: |[Uu]nknown (?:command|flag|JSON field)\b")


def lines_of(output: str, width: int = _LINE) -> list[str]:
    """Those that are not blank, without colours."""
    if len(output) > 2 * _READ:
        output = f"{output[:_READ]}\n{output[-_READ:]}"
    return [line[:width].rstrip() for line in _COLOUR.sub("", output).splitlines() if line.strip()]


def without_task(line: str) -> str:
    task = _TASK.match(line)
    return line[task.end() :] if task and not _NO_TASK.match(line) else line


def tells_of_failure(lines: Sequence[str]) -> bool:
    """Whether the output of a run has a failing verdict, or a symptom that no passing verdict follows."""
    ailing = False
    for line in lines:
        forms = (line, line[task.end() :]) if (task := _TASK.match(line)) else (line,)
        if any(map(_VERDICT.match, forms)):
            return True
        if any(map(_SYMPTOM.match, forms)) or _SHELL_COMPLAINT.match(line):
            ailing = True
        elif ailing and any(map(_PASS.match, forms)):
            ailing = False
    return ailing


def is_complaint(line: str, programs: Collection[str]) -> bool:
    """Whether the shell or one of the programs says that it could not do as it was told."""
    speaker, _, message = line.partition(": ")
    if (speaker in programs or speaker.rpartition("/")[2] in programs) and _COMPLAINT.search(message):
        return True
    return bool(_SHELL_COMPLAINT.match(line))


def opens_with_refusal(lines: Sequence[str]) -> bool:
    """As a program with subcommands does when it is called wrongly."""
    return bool(lines and _REFUSAL.match(lines[0]))
