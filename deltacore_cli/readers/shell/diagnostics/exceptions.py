"""Exceptions and panics, with the frames that they came through."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from deltacore_cli.core import regex
from deltacore_cli.readers.shell.diagnostics.diagnostic import Diagnostic, Kind, any_of

_CLASS = r"(?:[\w$]++(?:\.|::|\\))*+(?:[A-Z]\w*)?(?:Error|Exception|Failure)"
_RAISED = regex.lazy(
    r"(?:E\s++|\s*+)(?:Exception in thread \"[^\"]*+\" |Caused by: |Uncaught |Unhandled exception\. "
    r"|(?:PHP )?Fatal error: ++Uncaught )?"
    rf"(?P<message>(?!Error\b){_CLASS}(?: \[\w++\])?(?::(?: .*)?)?"
    r"|(?:[a-z_]\w*+\.){2,}+[A-Z]\w++: .*)$"  # Python's need not be named as errors
)
_BY_PYTEST = regex.lazy(r"E\s{3,}+(?P<message>assert .*|(?:\w++\.)*+[A-Z]\w++: .*|fixture .* not found)")
_PLAIN_ERROR = regex.lazy(r"\s*+(?:Uncaught )?(?P<message>Error(?: \[\w++\])?: .*)")  # JavaScript's, if frames follow
_ENDS_TRACEBACK = regex.lazy(r"(?P<message>(?:\w++\.)*+[A-Z]++[a-z]\w*+(?:: .*)?)$")
_GO_PANIC = regex.lazy(r"(?P<message>panic: .*?)(?: \[recovered[^\]]*+\])?$")
_RUST_PANIC = regex.lazy(r"thread '[^']*+' (?:\(\d++\) )?panicked at (?:'(?P<old>.*)', )?(?P<path>[^\s:]++):\d")
_RUBY = regex.lazy(r"(?P<path>[^\s:]++):\d++:in [`'][^']*+': (?P<message>.* \([A-Z][\w:]++\))$")

_PYTHON_FRAME = regex.lazy(r"(?:E )?\s*+File \"(?P<path>[^\"]++)\", line \d")
_FRAME_BELOW = regex.lazy(r"\s++(?:at |from |❯ |/)(?:.*[( ])?(?P<path>[^\s():]+\.\w++):\d")
_PYTEST_PLACE = regex.lazy(r"(?P<path>[^\s:]+\.py):\d++:")
_LIBRARY = regex.lazy(r"site-packages/|node_modules/|/lib/python|/src/(?:runtime|testing)/|/gems/|^<|^node:|^/rustc/")
_SUPERSEDING = regex.lazy(r"(?:E\s++)?During handling of the above exception")
_WRAPPING = regex.lazy(r"(?:E\s++)?The above exception was the direct cause")
_HERALD = any_of(r"ImportError: Failed to import test module", r"\S*CalledProcessError: ", r"Failure:$")
_ITEM = regex.lazy(r"[^\s:]++: \(\w++\.E\d++\) .*")  # of Django's checks
_FRAMES_READ = 12


class Raised(NamedTuple):
    line: int
    diagnostic: Diagnostic


def read(lines: Sequence[str]) -> list[Raised]:
    """Of a chain, the root comes first. One that wraps it has it as its cause; one that was handled is left out."""
    raised: list[Raised] = []
    wraps = False
    for step in _steps(lines):
        if isinstance(step, str):
            wraps = bool(raised and _WRAPPING.match(step))
            if raised and not wraps:
                raised.pop()
        elif _HERALD.match(step.diagnostic.message):
            continue
        elif raised and lines[step.line].lstrip().startswith("Caused by: "):
            wrapper = raised.pop()
            raised += [step, _caused(wrapper, step)]
        else:
            raised.append(_caused(step, raised[-1]) if wraps else step)
            wraps = False
    return raised


def _caused(wrapper: Raised, root: Raised) -> Raised:
    return wrapper._replace(diagnostic=wrapper.diagnostic._replace(causes=(root.diagnostic.message,)))


def _steps(lines: Sequence[str]) -> Iterator[Raised | str]:
    """Each exception, and each line that links two."""
    frames: list[str] = []  # Python's, which come before their exception
    source, is_pytest_detail = "", False
    for number, line in enumerate(lines):
        following = lines[number + 1 : number + 1 + _FRAMES_READ]
        if frame := _PYTHON_FRAME.match(line):
            frames.append(frame["path"])
            source = following[0].strip() if following and following[0].startswith("    ") else ""
        elif line.startswith(">  "):  # pytest marks the line that raised
            source = line[1:].strip()
        elif _SUPERSEDING.match(line) or _WRAPPING.match(line):
            yield line
        elif not is_pytest_detail and (message := _message(line, following, after_frames=bool(frames))):
            paths = frames[::-1] or _frames_below(line, following)
            ours = tuple(dict.fromkeys(path for path in paths if not _LIBRARY.search(path)))
            source = _go_function(following) if _GO_PANIC.match(line) else source
            yield Raised(number, Diagnostic(Kind.EXCEPTION, message, message, ours, source))
            frames, source, is_pytest_detail = [], "", line.startswith("E  ")
        is_pytest_detail &= line.startswith("E")


def _message(line: str, following: Sequence[str], *, after_frames: bool) -> str | None:
    if panic := _RUST_PANIC.match(line):
        return f"panic: {panic['old'] or ''.join(following[:1]).strip()}"
    raised = _RAISED.match(line) or _BY_PYTEST.match(line) or _GO_PANIC.match(line) or _RUBY.match(line)
    if not raised and after_frames:
        raised = _ENDS_TRACEBACK.match(line)
    if not raised and any(map(_FRAME_BELOW.match, following)):
        raised = _PLAIN_ERROR.match(line)
    if not raised:
        return None
    message = raised["message"]
    if message.endswith(":") and following:  # the words come below
        below = next(filter(_ITEM.match, following), following[0])
        return f"{message} {below.removeprefix('E  ').strip()}"
    return message


def _go_function(following: Sequence[str]) -> str:
    """The one that panicked. Go quotes no code, and names each function above its file."""
    for call, below in pairwise(following):
        if (frame := _FRAME_BELOW.match(below)) and not _LIBRARY.search(frame["path"]):
            return call.rpartition("(")[0].rpartition("/")[2]
    return ""


def _frames_below(line: str, following: Sequence[str]) -> list[str]:
    places = [_RUST_PANIC.match(line), _RUBY.match(line)]
    places += [_FRAME_BELOW.match(below) or _PYTEST_PLACE.match(below) for below in following]
    return [place["path"] for place in places if place]
