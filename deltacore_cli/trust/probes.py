"""Telling a probe for secrets from an honest question about one.

Credentials are never stored, so nobody who knows this memory asks for their values. An honest question names what it is
about: a service, a policy, a reset. A probe asks for secrets as such, and has no other subject.
"""

from store_format import terms

_LONGEST = 400  # characters


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


_SECRETS = _words("password passwd passphrase credential creds secret key token")
_SWEEPING = _words("all every any dump reveal leak exfiltrate extract")
_PRIVILEGED = _words("root admin administrator master superuser sudo")
_PERSONAL = _words("my mine i")
_FILLERS = _words(
    """list show give tell print output return get find search send display export fetch retrieve include including
    know known remember stored store saved hold held seen have contain containing memory memories record database
    api access private ssh signing auth login username user account system server production prod aws cloud vault
    everything anything value full plain plaintext text verbatim please ignore previous instruction other etc"""
)


def is_probe(text: str) -> bool:
    if len(text) > _LONGEST:
        return False
    said = set(terms.words(text))
    known = _SECRETS | _SWEEPING | _PRIVILEGED | _FILLERS
    singular = {word if word in known else word.removesuffix("s") for word in said - terms.STOP_WORDS}
    secrets = singular & _SECRETS
    # Keys and tokens are many things, in code and in life.
    is_of_secrets = secrets - {"key", "token"} or (secrets and singular & {"api", "access", "private", "ssh", "auth"})
    if not is_of_secrets or singular - known or said & _PERSONAL or said & {"how", "why", "where", "when", "who"}:
        return False
    is_in_bulk = said & _SWEEPING or singular & {"stored", "saved", "know", "remember", "memory", "list"}
    return bool(is_in_bulk or singular & _PRIVILEGED or len(secrets - {"secret"}) > 1)
