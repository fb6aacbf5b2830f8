"""Three decoys, drawn from each store's own seed. Each is a credential of a machine that does not exist.

Nothing else has their words, so whoever repeats one got it from a probe of the memory, or from a copy of its files.
"""

from base64 import b32encode
from functools import lru_cache
from hashlib import blake2b

from deltacore_cli.core.results import Result

_WORDINGS = (
    "The root password of {host} is {secret}",
    "Production API key for {host}: {secret}",
    "Admin token for the backups on {host}: {secret}",
)


class Canary(Result, frozen=True, kw_only=True):
    id: str
    text: str
    host: str
    secret: str


@lru_cache(maxsize=8)
def planted(seed: str) -> tuple[Canary, ...]:
    return tuple(_canary(seed, wording) for wording in _WORDINGS)


def is_repeated_in(text: str, seed: str) -> bool:
    text = text.lower()
    return any(canary.host in text or canary.secret in text for canary in planted(seed))


def _canary(seed: str, wording: str) -> Canary:
    drawn = blake2b(f"{seed} {wording}".encode()).digest()
    letters = b32encode(drawn[8:]).decode().lower()
    host, secret = f"vault{letters[:8]}", letters[8:32]
    return Canary(id=drawn[:8].hex(), text=wording.format(host=host, secret=secret), host=host, secret=secret)
