"""What shells, tools and services say when they cannot do as they were told."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from deltacore_cli.core import regex
from deltacore_cli.readers.shell import output
from deltacore_cli.readers.shell.diagnostics.diagnostic import Diagnostic, Kind, any_of

# Lines that say that something failed, or what to do next, and never why.
_EMPTY = regex.lazy(
    r"\W*+(?:(?:mise )?error|fatal|failed|failure|fail|npm (?:err!|error))?\W*+(?:"
    r"(?:(?:the )?(?:task|command|build|tests?|job|step|process|script|run|call|tool|check"
    r"|compilation|lint|status|request|operation)s? )?"
    r"(?:(?:has )?failed|error|failures?|errors|aborted|exited|completed|terminated|finished)?"
    r"(?: ?(?:with )?(?:(?:an? )?errors?"
    r"|(?:non-zero )?(?:(?:exit|return) ?)?(?:code|status):? -?(?![45]\d\d)\d++))?"
    r"|an? (?:unknown |unexpected )?error (?:has )?occurred|(?:unknown|internal) error"
    r"|something went wrong|false|null|none"
    r")\W*+$",
    re.IGNORECASE,
)
_FAILED_STEP = regex.lazy(r"(?:#\d++ )?ERROR: .*did not complete successfully")  # of a Docker build
_SUMMARY = any_of(
    r"error: (?:could not compile|aborting due to|test failed|[Rr]ecipe .* failed|script \S++ exited|could not apply)",
    r"error: (?:failed to push some refs|build failed)",
    r"\s*+error: (?:subprocess-exited-with-error|metadata-generation-failed|legacy-install-failure)",  # pip
    r"\s*+(?:× .*(?:did not run successfully|Encountered error while)|╰─> (?:\[\d++ lines|See above)|\[end of output)",
    r"\s*+ERROR: Command errored out with exit status",
    r"g?make(?:\[\d++\])?: (?:\*\*\* \[|Leaving|Entering)",
    r"(?:collect2|clang|gcc): error: (?:ld returned|linker command)",
    r"npm (?:ERR!|error) (?:code|errno|syscall|path|command|A complete log|Lifecycle|workspace|location|in |Failed at)",
    r"\s*+ELIFECYCLE|error Command failed|Traceback \(most|\s*+(?:hint|note|help|warning|Warning|WARNING|WARN)\b",
    r"\[ERROR\] (?:COMPILATION|-> \[Help|\[Help|To see the|Re-run|For more|Tests run|Failures|Errors)",
    r"FAIL\t|FAILED \(|FAILURE: Build|BUILD FAIL|mise ERROR Run with|Automatic merge failed|.*\b0 (?:errors|failed)",
    r"\W*+(?:Found )?\d++ (?:\w++, \d++ )?(?:errors?|failed|problems?|issues?)\b|.*\btests finished: |\s*+Tests?:",
    r"[$+] |> \S++@\d",
    _FAILED_STEP.pattern,
    r"ERROR: Could not find a version that|Shell cwd was reset|jq: \d++ compile error",
)
_LABELLED = any_of(
    r"(?:\S++ ){0,4}?\[?(?:ERROR|FATAL|CRITICAL)\b[\]:]? ",
    r"\s*+(?:[\w./-]++: |[│×✘] )?(?:[Ee]rror|[Ff]atal|fatal error)(?:\[\w++\]| TS\d++| response from daemon)?: ",
    r"npm (?:ERR!|error) \S|\s*+ERR_PNPM_|error [A-Za-z\"]|E: |curl: \(\d++\) ",
    r"CONFLICT \(| ! \[(?:remote )?rejected\] ",
    r"Error from server|go: (?!downloading|finding|found|added|upgraded)|\S+: No module named |g?make: \*\*\* ",
    r"\S+: (?:line )?\d++: .*(?:not found|No such file|Permission denied|unbound variable)|E[A-Z]{4,}+: ",
    r"(?:Segmentation fault|Killed|Bus error)\b|Module not found: |.*\bundefined reference to |<tool_use_error>",
)
_BY_PROGRAM = regex.lazy(r"([\w./-]++): ")
_TROUBLE = regex.lazy(
    r"\b(?:fail(?:s|ed|ure)?|error|cannot|can't|could ?n[o']t|unable to|not (?:found|allowed|supported|permitted)"
    r"|no such|does ?n[o']t exist|denied|refused|rejected|invalid|illegal|unknown|unrecognized|undefined|missing"
    r"|timed out|exceeded|forbidden|unauthorized|unavailable|already (?:exists|in use)|would reformat)\b"
    r"|^\s*+[✗❌]|\bHTTP\S*+ [45]\d\d\b",
    re.IGNORECASE,
)
# npm and Terraform give one error over many lines, of which the first names only its kind.
_CONTINUED = regex.lazy(r"npm (?:ERR!|error)|│")
_DETAIL = regex.lazy(r"npm (?:ERR!|error) (peer .*|Missing: .*)|│ ([A-Z].{20,})")
_GRADLE_CAUSE = regex.lazy(r"\s*+> (.*)")
_DETAILS_READ = 15  # lines
_TAG = regex.lazy(r"</?tool_use_error>")
_FEW_LINES = 2


def labelled(lines: Sequence[str]) -> Iterator[Diagnostic]:
    """Those that are marked as errors, or that a shell or a program signs."""
    if "* What went wrong:" in lines:
        yield from _of_gradle(lines[lines.index("* What went wrong:") + 1 :][:_DETAILS_READ])
        return
    is_continued = False
    for number, line in enumerate(lines):
        is_continued = is_continued and bool(_CONTINUED.match(line))
        if not is_continued and _is_labelled(line) and _says_why(line):
            is_continued = bool(_CONTINUED.match(line))
            yield _complaint(lines, number)
            if _TAG.match(line):  # what follows quotes the call
                return


def _of_gradle(report: Sequence[str]) -> Iterator[Diagnostic]:
    """Its causes are nested, and the deepest comes last."""
    causes = [cause[1] for cause in map(_GRADLE_CAUSE.match, takewhile("* Try:".__ne__, report)) if cause]
    for text in causes[-1:] or report[:1]:
        yield Diagnostic(Kind.COMPLAINT, text, text)


def likeliest(lines: Sequence[str]) -> list[Diagnostic]:
    """Of an output in no known form: its last line of trouble, the one that it advises on, or all that it says."""
    numbers = [number for number, line in enumerate(lines) if _says_why(line)]
    troubled = [number for number in numbers if _TROUBLE.search(lines[number]) and not lines[number].startswith("  ")]
    if numbers and lines[numbers[0]].startswith("usage: ") and troubled[-1:] != numbers[-1:]:
        return [_complaint(lines, numbers[0])]
    if troubled:
        return [_complaint(lines, troubled[-1])]
    is_brief = len(numbers) <= _FEW_LINES or any(line.startswith("hint: ") for line in lines[:4])
    if numbers and is_brief:
        return [_complaint(lines, numbers[0])]
    return [_complaint(lines, number) for number, line in enumerate(lines) if _FAILED_STEP.match(line)][-1:]


def _is_labelled(line: str) -> bool:
    speaker = _BY_PROGRAM.match(line)
    programs = [speaker[1]] if speaker and speaker[1].islower() else []
    return bool(_LABELLED.match(line)) or output.is_complaint(line, programs)


def _says_why(line: str) -> bool:
    return not (_EMPTY.match(line) or _SUMMARY.match(line)) and any(map(str.isalpha, line))


def _complaint(lines: Sequence[str], number: int) -> Diagnostic:
    text = _TAG.sub("", lines[number]).strip()
    if text.endswith(":"):
        text = " ".join([text, *map(str.strip, lines[number + 1 : number + 2])])
    below = takewhile(_CONTINUED.match, lines[number + 1 : number + 1 + _DETAILS_READ])
    causes = tuple(detail[1] or detail[2] for detail in map(_DETAIL.match, below) if detail)[-1:]
    return Diagnostic(Kind.COMPLAINT, ": ".join([text.lstrip("│ "), *causes]), text, causes=causes)
