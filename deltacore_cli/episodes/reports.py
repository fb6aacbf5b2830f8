"""The text of a result. A service's answer is often an object, or JSON in a string."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from deltacore_cli.core import regex

# How the status and the code of an answer follow its message.
CODES = regex.lazy(r"(?: \((?:status|code) [^()\s]++\))++$")

_DEEPEST = 4
_USUAL = ("stderr", "stdout", "output", "error", "errors", "message", "detail", "reason", "content", "text")
_TELLS_WHY = regex.lazy(
    r"(?:err(?:ors?)?|messages?|msg|details?|reason|exception|fault|failure|error_?(?:description|text|summary))$",
    re.IGNORECASE,
)
_ONLY_FAILED = regex.lazy(r" (?:error|fail|failed|failure)$", re.IGNORECASE)
_CODE = regex.lazy(r"(?:http_?)?(?P<status>status)(?:_?code)?|(?:err(?:or)?_?)?code|errno|error_?type", re.IGNORECASE)


def printed(result: object) -> Iterable[str]:
    if isinstance(result, str) and result.lstrip().startswith(("{", "[{")):
        with suppress(ValueError, RecursionError):
            report = json.loads(result)
            return list(_reported(report)) or list(sentences(report)) or [result]
    return [result] if isinstance(result, str) else _reported(result)


def sentences(report: object, depth: int = _DEEPEST) -> Iterator[str]:
    """Its values of several words, under whatever keys."""
    if isinstance(report, str) and " " in report.strip():
        yield report
    elif isinstance(report, (list, dict)) and depth:
        for part in report.values() if isinstance(report, dict) else report:
            yield from sentences(part, depth - 1)


def _reported(report: object, depth: int = _DEEPEST) -> Iterator[str]:
    if isinstance(report, str):
        yield report
    elif isinstance(report, list) and depth:
        for part in report:
            yield from _reported(part, depth - 1)
    elif isinstance(report, dict) and depth:
        names = dict.fromkeys([*_USUAL, *filter(_TELLS_WHY.search, report)])
        parts = [report.get(name) for name in names]
        envelopes = [part for part in report.values() if isinstance(part, dict)]
        said = _texts(parts, depth - 1) or _texts(envelopes, depth - 1)
        codes = list(_codes(report))
        if any("\n" in text for text in said) or not report.keys().isdisjoint(("stdout", "stderr")):
            yield from said
        elif said or codes:
            said = said or list(sentences(report, 1))
            suffix = "".join(f" ({code})" for code in codes if not _ONLY_FAILED.search(code))
            yield ": ".join(said) + suffix if said else ": ".join(codes)


def _texts(parts: list[object] | list[dict[str, object]], depth: int) -> list[str]:
    return list(dict.fromkeys(text for part in parts for text in _reported(part, depth) if text))


def _codes(report: dict[str, object]) -> Iterator[str]:
    for name, code in sorted(report.items(), reverse=True):
        key = _CODE.fullmatch(name)
        is_code = key or (name == "type" and "message" in report)
        if is_code and isinstance(code, (int, str)) and len(str(code).split()) == 1:
            yield f"{'status' if key and key['status'] else 'code'} {code}"
