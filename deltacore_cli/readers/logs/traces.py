"""Stack traces of Python, the JVM, .NET, Node, Go, Ruby, PHP and Rust: which lines are one, and what it is known by."""

from collections.abc import Sequence

from deltacore_cli.core import regex

_EXCEPTION = r"(?:[\w$]++(?:\.|::|\\))*+(?:[A-Z]\w*)?(?:Error|Exception|Throwable)(?:\$\w++)*+\b"
_PYTHON = regex.lazy(r"(?:\s*+\+ Exception Group )?Traceback \(most recent call last\):")
_GO = regex.lazy(r"(?:panic|fatal error): |goroutine \d++ \[")
_RUST = regex.lazy(r"thread '[^']*+' (?:\(\d++\) )?panicked at (?P<place>\S+?):\d")
_RUBY = regex.lazy(r"(?P<frame>[^\s:]++:\d++:in [`'][^']*+'): .* \((?P<name>[A-Z][\w:]++)\)$")
_THROWN = regex.lazy(
    rf"(?:Exception in thread \"[^\"]*+\" |Uncaught |Unhandled exception\. |PHP Fatal error: ++Uncaught )?"
    rf"(?P<name>{_EXCEPTION})(?: \[\w++\])?(?::|$)"
)
_FRAME = regex.lazy(
    r"\s++(?:at|from) (?:async )?(?P<called>[^\s(]++(?= ?\(|$))"
    r"|\s++File \"(?P<file>[^\"]++)\", line \d++(?:, in (?P<function>\S++))?"
    r"|\t(?P<go>\S+\.\w++):\d++"
    r"|#\d++ (?P<php>[^\s(]++)"
)
_LINK = regex.lazy(
    r"Caused by: |During handling of the above exception|The above exception was the direct cause|\[CIRCULAR REF"
    r"|Stack trace:|stack backtrace:|note: run with `RUST_BACKTRACE|\[signal |created by |exit status \d|}$|Node\.js v"
)
_GO_CALL = regex.lazy(r"[\w./*()\[\]-]++(?:\(.*\))?$|[\w./*()\[\]-]+\(.*\)$")
_NAMED = regex.lazy(rf"(?P<name>{_EXCEPTION}|panic\b)")
_LAST_OF_PYTHON = regex.lazy(r"(?P<name>(?:\w++\.)++\w++|[A-Z]\w*+)(?::|$)")
_LIBRARY = regex.lazy(
    r"site-packages/|dist-packages/|/lib/python|/src/runtime/|node_modules/|\bnode:|^<"
    r"|^at (?:javax?|jakarta|jdk|sun|kotlinx?|scala|feign|okhttp3|io\.netty|System|Microsoft"
    r"|org\.(?:apache|springframework|hibernate|postgresql)|com\.(?:google|fasterxml|mysql))\."
)
_NUMBERS = regex.lazy(r":\d++")
_REACH = 1000  # characters of a line
_ANNOUNCED = 200


def opens(message: str) -> bool:
    """Whether a trace may begin with it."""
    return any(pattern.match(message, 0, _REACH) for pattern in (_PYTHON, _GO, _RUST, _RUBY, _THROWN))


def is_frame(message: str) -> bool:
    return bool(_FRAME.match(message, 0, _REACH))


class Trace:
    """Follows one from line to line."""

    def __init__(self, opening: str) -> None:
        self._is_go = False
        self.awaits_end = self._awaits_opening = False  # Python names its exception last, and Rust its message
        self._note(opening)

    def takes(self, message: str) -> bool:
        """Whether the line belongs to it. If it does, the trace goes on from there."""
        if not message.strip():
            return True
        if message[0].isspace() or _LINK.match(message) or is_frame(message):
            self._awaits_opening |= message.startswith(("During handling", "The above"))
        elif self.awaits_end and not _PYTHON.match(message):
            self.awaits_end = False
        elif (self._awaits_opening and _PYTHON.match(message)) or message.startswith("goroutine "):
            self._note(message)
        elif not (self._is_go and "." in message and _GO_CALL.match(message, 0, _REACH)):
            return False
        return True

    def _note(self, opening: str) -> None:
        self._is_go |= bool(_GO.match(opening))
        self.awaits_end = bool(_PYTHON.match(opening) or _RUST.match(opening))
        self._awaits_opening = False


def signature(lines: Sequence[str]) -> str | None:
    """The exception and the top frame, which is the nearest in the program's own code. None if there is no trace."""
    if ruby := next(filter(None, map(_RUBY.match, lines[:2])), None):
        return f"{ruby['name']} at {_NUMBERS.sub('', ruby['frame'])}"
    if rust := next(filter(None, map(_RUST.match, lines[:2])), None):
        return f"panic at {rust['place']}"
    frames = [(number, frame) for number, line in enumerate(lines) if (frame := _FRAME.match(line, 0, _REACH))]
    if not frames:
        return None
    if frames[-1][1]["file"]:
        frames.reverse()
        named = (_LAST_OF_PYTHON.match(line) for line in lines[frames[0][0] :])
    else:
        named = (_NAMED.search(line, 0, _REACH) for line in reversed(lines[: frames[0][0]]))
    name = next((match["name"] for match in named if match), None) or _announcement(lines)
    number, top = next((found for found in frames if not _LIBRARY.search(lines[found[0]].strip(' \t"'))), frames[0])
    if top["file"]:
        return f"{name} at {top['file'].rpartition('/')[2]}:{top['function'] or ''}".rstrip(":")
    if top["go"]:  # whose function is named on the line above
        return f"{name} at {lines[number - 1].strip().rpartition('(')[0] or lines[number - 1].strip()}"
    return f"{name} at {_NUMBERS.sub('', top['called'] or top['php'])}"


def _announcement(lines: Sequence[str]) -> str:
    """A logger may add the stack to any error, with no exception. Then the message tells one from another."""
    return "a trace" if is_frame(lines[0]) or _PYTHON.match(lines[0]) else lines[0][:_ANNOUNCED].strip()
