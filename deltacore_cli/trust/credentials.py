"""Replacing the credentials in a text."""

import re
from collections.abc import Callable
from functools import cache, partial
from string import ascii_letters, digits

from deltacore_cli.trust import credential_forms as forms

REDACTED = "[REDACTED]"

_SHAPE = bytes(ord("a" if chr(code) in ascii_letters + digits + "_-" else " ") for code in range(256))
_KEY_SHAPE = "a" * 16  # every well-known format has such a run
_HINT = (
    r"(?:pass|pwd|secret|token|credential|authorization|key)(?:[\w-]{0,12}+[\\\"'\]]*+\s*+[:=]|-----)"
    r"|--[\w-]{0,60}(?:pass|pwd|secret|token|credential|authorization|key)|bearer |basic |authorization|key block"
    r"|curl |mysql|sshpass|hooks"
)
_PASSES = 4  # one replacement can uncover another, where forms overlap
_PASSWORDS = ("pass", "pwd")
_LEAST_PASSWORD = 4
_LEAST_KEY = 8
_LEAST_WITHOUT_DIGITS = 20

_Judge = Callable[[re.Match[str], str], bool]


def may_hold(text: str) -> bool:
    """False only if neither `redact` nor `is_secret` would find anything in the text, or in the JSON that it spells."""
    low = text.lower()
    # Spelt out, because a loop or one expression for all of them takes several times as long.
    is_hinted = "bearer " in low or "basic " in low or "authorization" in low or ("/" in low and "hooks" in low)
    if not is_hinted and (":" in low or "=" in low or ("-" in low and (" -" in low or "--" in low))):
        is_hinted = (
            "pass" in low
            or "key" in low
            or "token" in low
            or "secret" in low
            or "pwd" in low
            or "credential" in low
            or "curl " in low
            or "mysql" in low
        )
    if is_hinted and _compiled(_HINT).search(low):
        return True
    if ("@" in text and (":/" in text or ":\\" in text)) or ("\\" in text and "\\u00" in text):
        return True
    shape = text.encode("ascii", "replace").translate(_SHAPE).decode()
    return _KEY_SHAPE in shape and _compiled(forms.PREFIX).search(text) is not None


def redact(text: str) -> tuple[str, int]:
    """The text with each credential replaced, and how many there were."""
    if not may_hold(text):
        return text, 0
    replaced: list[str] = []
    for _ in range(_PASSES):
        before = len(replaced)
        for form, judge in _FORMS:
            text = _compiled(form).sub(partial(_replacement, judge, replaced), text)
        if len(replaced) == before:
            break
    return text, len(replaced)


def is_secret(name: str, value: str) -> bool:
    """Whether a member of a JSON object is a credential, all of its value."""
    found = _compiled(forms.NAME + r"\Z").search(name[-64:])
    return found is not None and _is_named(found) and _looks_secret(found["name"], value, literal=True)


@cache
def _compiled(form: str) -> re.Pattern[str]:
    return re.compile(form, re.ASCII)


def _replacement(judge: _Judge, replaced: list[str], found: re.Match[str]) -> str:
    groups = found.groupdict()
    group = "quoted" if groups.get("quoted") else "secret"
    value = found[group] if group == "quoted" else found[group].rstrip(")]}>.")
    if REDACTED[:-1] in value or not value or not judge(found, value):
        return found[0]
    replaced.append(value)
    # A number in JSON has to become a string.
    quote = (groups.get("close") or "") if group == "secret" else ""
    start = found.start(group) - found.start()
    return f"{found[0][:start]}{quote}{REDACTED}{quote}{found[0][start + len(value) :]}"


def _is_key(_: re.Match[str], value: str) -> bool:
    return "xxxxxxxx" not in value.lower()


def _is_filled_in(_: re.Match[str], value: str) -> bool:
    return not _compiled(forms.PLACEHOLDER).match(value)


def _is_header(found: re.Match[str], value: str) -> bool:
    if not _is_filled_in(found, value):
        return False
    if not found["bare"]:
        return not (value.isalpha() and value[1:].islower() and len(value) < 16)
    # Without the header's name, "basic" and "bearer" are mostly prose.
    if found["bare"].lower() == "basic":
        return len(value) >= 12 and len(value) % 4 == 0 and value.endswith("=")
    return len(value) >= 16 and _is_random(value)


def _is_flag(found: re.Match[str], value: str) -> bool:
    is_prose = not found["quoted"] and value in (
        "flag",
        "option",
        "argument",
        "with",
        "when",
        "from",
        "instead",
        "will",
        "requires",
        "must",
        "needs",
    )
    return not is_prose and _is_named(found) and _looks_secret(found["name"], value, literal=True)


def _is_assignment(found: re.Match[str], value: str) -> bool:
    if not _is_named(found):
        return False
    if len(found["close"] or "") not in (0, 1, 2, 4, 8):
        return False  # the backslashes belong to the name, and escape no quotation mark
    if found["quoted"]:
        return _looks_secret(found["name"], value, literal=True)
    # A bare word is a value in an environment or a connection string; elsewhere it is prose or a variable.
    literal = found["sign"] == "=" and (not found["name"].islower() or found.string[found.start() - 1] in ";&?-")
    return not _compiled(forms.CODE).match(value) and _looks_secret(found["name"], value, literal=literal)


def _is_named(found: re.Match[str]) -> bool:
    at = found.start("name")
    return not _compiled(forms.HARMLESS).search(found.string, max(0, at - 16), at)


def _looks_secret(name: str, value: str, *, literal: bool) -> bool:
    name = name.lower()
    if len(value) < _LEAST_PASSWORD or REDACTED in value or _compiled(forms.PLACEHOLDER).match(value):
        return False
    if " " in value:
        return name == "passphrase" or (name.startswith(_PASSWORDS) and value.count(" ") < 4 and _is_random(value))
    if name == "pass":  # also what tests do
        return _is_random(value) and not value[0].isdigit()
    if name.startswith(_PASSWORDS):
        return literal or (value.isascii() and not value.replace("_", "").replace("-", "").strip("?!:").isalpha())
    return (
        len(value) >= _LEAST_KEY
        and value.isascii()
        and (_is_random(value) or (literal and name != "token" and len(value) >= 12 and not _is_words(value)))
    )


def _is_words(value: str) -> bool:
    return value.islower() and ("_" in value or "-" in value)


def _is_random(value: str) -> bool:
    if any(map(str.isdigit, value)):
        return any(map(str.isalpha, value))
    return len(value) >= _LEAST_WITHOUT_DIGITS and " " not in value and not value.islower() and not value.isupper()


_FORMS: tuple[tuple[str, _Judge], ...] = (
    (forms.PEM, lambda _found, _value: True),
    (forms.KNOWN, _is_key),
    (forms.WEBHOOK, _is_key),
    (forms.URL, _is_filled_in),
    (forms.HEADER, _is_header),
    (forms.LOGIN, _is_filled_in),
    (forms.FLAG, _is_flag),
    (forms.ASSIGNED, _is_assignment),
)
