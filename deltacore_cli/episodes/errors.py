"""A failure is known by its errors: the lines that name its cause."""

import json
from typing import NamedTuple

from deltacore_cli.core import display, regex
from deltacore_cli.episodes import particulars, reports, signatures
from deltacore_cli.readers import tools
from deltacore_cli.readers.shell.diagnostics import reading
from deltacore_cli.readers.shell.diagnostics.diagnostic import Diagnostic, Kind
from store_format.events import Event

# What has to be decoded of an event, to know its errors and to quote it in a remedy.
FIELDS = (
    *("id", "project", "user", "raw_text", "action", "args", "outcome", "repo", "repo_path"),
    *("ts", "result", "episode", "entity", "actor", "source", "trust", "sign"),
)

_MOST_ERRORS = 30  # of one output
# Any test or any line of code may fail in these words, so they are an error only with the test or the line.
_VAGUE = regex.lazy(
    r"assert\b|Assertion\w*+|Failed: |\w++$|panic: (?:assertion|runtime error|index out|called Option)|Error: expect\("
    r"|NullPointerException$|IndexError: \w++ index out of range|ComparisonFailure"
)
_CLAUSE = regex.lazy(r"(?:[:;.,]| -) | [\[(]")
_WORD = regex.lazy(r"[^\W\d_]++")


class Error(NamedTuple):
    text: str  # as it was printed, on one line
    signature: str
    causes: frozenset[str]  # the signatures of what lies behind it, if the output shows that
    diagnostic: Diagnostic

    def is_same(self, other: "Error") -> bool:
        """A test that fails for another reason is another error. One that gives no reason may be either."""
        if self.signature != other.signature:
            return False
        return not (
            particulars.disagree(self.causes, other.causes) or particulars.differ(self.diagnostic, other.diagnostic)
        )

    def contradicts(self, line: "Error") -> bool:
        """Whether a line that has its words gives another status or folder."""
        return self.signature == line.signature and not self.is_same(line)

    def is_quoted_by(self, line: str) -> bool:
        """Whether a line is the better part of it, or of one of its causes, as a person would paste it."""
        if particulars.needs_a_place(self.diagnostic):
            return False
        quoted = signatures.of_message(line).casefold()
        length = len(_WORD.findall(quoted))
        if length < 2 or (length == 2 and signatures.without_labels(line).casefold() not in self.text.casefold()):
            return False
        wholes = {self.signature, signatures.of_message(self.diagnostic.message), *self.causes}
        return any(
            2 * length >= len(_WORD.findall(whole)) and _clauses(quoted) in _clauses(whole.casefold())
            for whole in wholes
        )

    @property
    def message(self) -> str:
        """Its text, without the file and line at which it happened this time."""
        return display.brief(self.diagnostic.message) if self.diagnostic.kind == Kind.FINDING else self.text

    @property
    def files(self) -> frozenset[str]:
        """The names, without folders, of those that it points at."""
        return particulars.files(self.diagnostic)

    @property
    def is_typo(self) -> bool:
        """Whether the code could not be parsed. What mends that in one file says nothing of another."""
        return particulars.is_typo(self.diagnostic)


def of_event(event: Event) -> list[Error]:
    """The first is the likeliest cause. There are none if it did not fail, or does not say why."""
    if event.sign >= 0:
        return []
    result = json.loads(event.result) if event.result else None
    errors = of_output("\n".join(reports.printed(result))) or of_output(event.outcome or "")
    if not errors and event.raw_text:
        # The text of a call says what was tried. That of a log line, or of a note, says what went wrong.
        errors = stated_in(event.raw_text) if event.action else of_output(event.raw_text)
    if not errors and isinstance(result, dict) and result.keys().isdisjoint(("stdout", "stderr")):
        errors = of_output("\n".join(reports.sentences(result)))
    path = tools.path_of(event)
    return [error._replace(diagnostic=particulars.about(error.diagnostic, path)) for error in errors]


def of_output(output: str) -> list[Error]:
    """Those of something that is known to have failed."""
    return _errors(reading.read("\n".join(reports.printed(output))))


def stated_in(text: str) -> list[Error]:
    """Those that any text holds in a known form, as when a person pastes one into a request."""
    return _errors(reading.stated(text))


def _errors(diagnostics: list[Diagnostic]) -> list[Error]:
    has_tests = any(diagnostic.kind == Kind.TEST for diagnostic in diagnostics)
    errors: dict[tuple[str, frozenset[str]], Error] = {}
    for diagnostic in diagnostics:
        is_vague = diagnostic.kind == Kind.EXCEPTION and _VAGUE.match(signatures.of_message(diagnostic.message))
        if is_vague and has_tests:
            continue
        error = _error(_placed(diagnostic) if is_vague else diagnostic)
        if error.signature not in error.causes:  # it would only repeat the exception that it wraps
            errors.setdefault((error.signature, error.causes), error)
        if len(errors) == _MOST_ERRORS:
            break
    return [error for error in errors.values() if _WORD.search(error.signature)]


def _placed(diagnostic: Diagnostic) -> Diagnostic:
    """An exception that says little is told from its like by the line that raised it, or else by its file."""
    if diagnostic.source and ": " not in diagnostic.message:
        message = f"{diagnostic.message}: {diagnostic.source}"
        return diagnostic._replace(text=message, message=message)
    place = diagnostic.source or particulars.file_name("".join(diagnostic.paths[:1])).partition(".")[0]
    return diagnostic._replace(causes=(place,)) if place else diagnostic


def _error(diagnostic: Diagnostic) -> Error:
    if codes := reports.CODES.search(diagnostic.message):  # as a cause, so that the message alone still finds it
        error = _error(diagnostic._replace(message=diagnostic.message[: codes.start()]))
        return error._replace(causes=frozenset({codes[0].strip()}))
    if diagnostic.kind == Kind.TEST:
        signature = diagnostic.message
    elif diagnostic.rule:
        signature = signatures.of_lint(diagnostic.rule, diagnostic.message)
    else:
        signature = signatures.of_message(diagnostic.message)
    causes = frozenset(signatures.of_message(cause.removeprefix("AssertionError: ")) for cause in diagnostic.causes)
    return Error(display.brief(diagnostic.text), signature, causes, diagnostic)


def _clauses(text: str) -> str:
    return f"\0{_CLAUSE.sub(chr(0), text)}\0"
