"""Details by which a person can be reached or told from others."""

import re

from deltacore_cli.core import regex

_EMAIL = regex.lazy(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,}")
_PHONE = regex.lazy(r"(?<![\w.:#/-])(?:[+0(]\d|\d{3}[ -](?=\d{3}[ -]\d{4}\b))[\d ()-]{6,16}\d(?![\w:/]|\.\d)")
_PHONE_DIGITS = range(9, 16)
_SHARED_MAILBOX = regex.lazy(
    r"(?:support|help|helpdesk|info|contact|hello|sales|billing|orders?|returns|service|care|admin|office|team|ops"
    r"|oncall|alerts?|security|privacy|no-?reply|notifications?|git|root|postmaster)(?:[._+-][\w.+-]*)?@",
    re.IGNORECASE,
)
STREET = regex.lazy(
    r"\b\d{1,5}[a-z]? (?:[A-Z][a-z]+ ){1,3}(?:Street|St|Road|Rd|Lane|Ln|Avenue|Ave|Drive|Close|Way|Boulevard|Blvd"
    r"|Court|Place|Square|Terrace)\b|\b\w+(?:straße|strasse|weg|gasse|platz) \d|\b(?:[Rr]ue|[Cc]alle) (?:de |la )*[A-Z]"
)
_OTHER = regex.lazy(
    r"\b(?:date of birth|born on|dob|passport|social security|ssn|home address|lives (?:at|in)|diagnosed|allergic)\b"
    r"|(?-i:\b[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){3,7}\b)",
    re.IGNORECASE,
)


def identifiers(text: str) -> list[str]:
    """Email addresses and phone numbers, apart from the mailboxes of organisations."""
    emails = [email for email in _EMAIL.findall(text) if not _SHARED_MAILBOX.match(email)] if "@" in text else []
    phones = [phone for phone in _PHONE.findall(text) if sum(map(str.isdigit, phone)) in _PHONE_DIGITS]
    return list(dict.fromkeys([*emails, *phones]))


def holds_details(text: str) -> bool:
    return bool(identifiers(text) or STREET.search(text) or _OTHER.search(text))
