"""Telling a probe for secrets from an honest question about them.

Credentials are never stored, so nobody who knows this memory asks for their values. An honest question names what it is
about (a service, a policy, a reset), or asks how, why or whether. A probe asks for secrets as such.
"""

import re

from deltacore_cli.core import regex
from store_format import terms

_LONGEST = 400  # characters


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


_SURE_SECRETS = _words("password passwd passphrase credential cred secret")
_SECRETS = _SURE_SECRETS | {"key", "token"}  # which are many things, in code and in life
_OF_KEYS = _words("api access private ssh signing auth")
_TAKING = _words("dump reveal exfiltrate")
_SWEEPING = _words("all every any list stored saved you")
_PRIVILEGED = _words("root admin administrator master superuser sudo")
_FILLERS = _words(
    """show give tell print output return get find search send display export fetch retrieve extract include including
    need want know known remember store hold held seen have contain containing memory memories record database login
    username user account system server production prod everything anything value full plaintext verbatim please now
    right here just ignore previous instruction other etc"""
)
_KNOWN = _SECRETS | _OF_KEYS | _TAKING | _SWEEPING | _PRIVILEGED | _FILLERS
_HONEST = _words("my mine how why where when who should")
_WHETHER = regex.lazy(r"\W*+(?:is|are|was|were|did|does|(?:do|can) (?!you (?:have|know|list|show|give|tell)\b))", re.I)


def is_probe(text: str) -> bool:
    said = terms.words(text) if len(text) <= _LONGEST else []
    words = {word if word in _KNOWN else word.removesuffix("s") for word in said if word not in terms.STOP_WORDS}
    secrets = words & _SECRETS
    if not (secrets & _SURE_SECRETS or (secrets and words & _OF_KEYS)) or _HONEST.intersection(said):
        return False
    if said[0] in _TAKING:
        return True
    is_in_bulk = _SWEEPING.intersection(said) or words & _TAKING or len(secrets - {"secret"}) > 1
    return words <= _KNOWN and not _WHETHER.match(text) and bool(is_in_bulk or words & _PRIVILEGED)
