"""Long ids by their first characters: which to show, and which id is meant."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Sequence
from os.path import commonprefix

from deltacore_cli.core import regex
from deltacore_cli.core.errors import UsageError, quote

_SHOWN_WHOLE = 16  # characters
_RANDOM = regex.lazy(r"[0-9a-f]{8}|(?=[A-Za-z]{0,9}\d)[A-Za-z0-9]{10}(?=[A-Za-z0-9]{6})")
_COUNTER = regex.lazy(r"(?<![A-Za-z0-9])[A-Za-z]*+(\d++)$")
_LISTED = 3


def shortened(ids: Iterable[str], rivals: Collection[str] = ()) -> dict[str, str]:
    """Each keeps enough of a random part to be unique, and all that tells it from its rivals and the others."""
    wanted = set(ids)
    ordered = sorted({*wanted, *rivals})
    return {id: _shortened(id, ordered) for id in wanted}


def _shortened(id: str, ordered: Sequence[str]) -> str:
    if len(id) <= _SHOWN_WHOLE or not (random := _RANDOM.search(id)):
        return id
    place = bisect_left(ordered, id)
    neighbours = (*ordered[max(place - 1, 0) : place], *ordered[place + 1 : place + 2])
    prefix = id[: max([random.end(), *(len(commonprefix([id, other])) + 1 for other in neighbours)])]  # noqa: RUF071
    return prefix if abbreviates(prefix, id) else id


def abbreviates(prefix: str, id: str) -> bool:
    """`deploy-4` is the name of another thing than `deploy-41`, and no short form of it."""
    if not prefix or not id.startswith(prefix):
        return False
    counter = _COUNTER.search(id)
    return not (counter and counter.start(1) < len(prefix) < len(id))


def meant(prefix: str, ids: Iterable[str]) -> str:
    """The only id that begins so. If none does, the prefix itself, which its reader will not find."""
    candidates = sorted({id for id in ids if abbreviates(prefix, id)})
    if len(candidates) > 1 and prefix not in candidates:
        listed = ", ".join(map(quote, candidates[:_LISTED])) + (", ..." if len(candidates) > _LISTED else "")
        raise UsageError(f"{len(candidates):,} ids begin with {quote(prefix)} ({listed}); give more of the one meant")
    return candidates[0] if candidates else prefix
