"""Telling the number of a payment card from an id or a time that is as long."""

import re

from deltacore_cli.core import regex

# As it is printed, in groups, or in one run.
NUMBER = (
    r"(?:(?<![\w.+/-])|(?<=\\[nrt]))(?<!\d[ -])(?P<secret>[2-6]\d{3}"
    r"(?:(?P<gap>[ -])(?:\d{4}(?P=gap)\d{4}(?P=gap)\d{4}|\d{6}(?P=gap)\d{4,5})|\d{10,15}))"
    r"(?![\w]|[.-]\d| \d{4}\b)"
)
_ISSUED = regex.lazy(
    r"4\d{15}(?:\d{3})?"  # Visa
    r"|(?:5[1-5]\d\d|222[1-9]|22[3-9]\d|2[3-6]\d\d|27[01]\d|2720)\d{12}"  # Mastercard
    r"|3[47]\d{13}"  # American Express
    r"|3(?:0[0-5]|[68]\d)\d{11}"  # Diners Club
    r"|(?:6011|64[4-9]\d|6[25]\d\d|35[2-8]\d)\d{12}(?:\d{3})?"  # Discover, UnionPay, JCB
)
_CARD_WORD = regex.lazy(
    r"(?<!dis)card|visa|amex|(?<![a-z])(?:cc|pan|cv[vc]|exp(?:ir\w+)?)(?![a-z])|karte|tarjeta|cart[ea]|cartão|карт|卡|カード",
    re.IGNORECASE,
)
_OFFERED = regex.lazy(r"\b(?:use|charge|bill|try|pay with|my number is) \Z", re.IGNORECASE)
_EXPIRY = regex.lazy(r"[ ,]+(?:0[1-9]|1[0-2])/(?:20)?\d\d(?![\d/])")
_NEAR = 40  # characters
_DIGITS = bytes(ord("0" if chr(code) in "0123456789" else " " if chr(code) in " -" else "a") for code in range(256))


def may_hold(text: bytes) -> bool:
    """False only if the text has no run of digits that could be a card's number."""
    shape = text.translate(_DIGITS).decode()
    return "0000 0000" in shape or "00000000000000" in shape


def is_card(match: re.Match[str], value: str) -> bool:
    """One long id in forty is a valid number by chance, so a run of digits needs words that call it a card."""
    if not is_valid(value):
        return False
    if match["gap"]:
        return True
    before = match.string[max(match.start() - _NEAR, 0) : match.start()]
    after = match.string[match.end() : match.end() + _NEAR // 2]
    return bool(_CARD_WORD.search(f"{before} {after}") or _OFFERED.search(before) or _EXPIRY.match(after))


def is_whole_message(text: str) -> bool:
    """Whether the text is only a card's number, as the answer to a question is."""
    return len(text) <= _NEAR and is_valid(text.strip().removesuffix("."))


def is_named_card(name: str, value: str) -> bool:
    return bool(_CARD_WORD.search(name)) and is_valid(value)


def is_valid(number: str) -> bool:
    """Whether a network issues such numbers, and its check digit is right by Luhn's rule."""
    digits = number.replace(" ", "").replace("-", "")
    if not _ISSUED.fullmatch(digits):
        return False
    from_right = [int(digit) for digit in reversed(digits)]
    doubled = (sum(divmod(2 * digit, 10)) for digit in from_right[1::2])
    return (sum(from_right[::2]) + sum(doubled)) % 10 == 0
