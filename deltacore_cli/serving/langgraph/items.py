"""Items that change, kept as events that do not.

Each value that an item has had is an event, and they are one episode. The item's value is that of the last to arrive,
of those not superseded. So a put takes effect at one commit. Superseding the earlier versions then takes them out of
recall, and keeps them from coming back if the last one is erased.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from hashlib import blake2b
from typing import Any

from langgraph.store.base import PutOp, get_text_at_path

from deltacore_cli import fence
from deltacore_cli.engine import DeltaCore
from deltacore_cli.errors import UsageError
from deltacore_cli.intake import values
from deltacore_cli.recall.packet import Memory
from deltacore_cli.serving.keeping import keep
from store_format.events import plain, words

SOURCE = "langgraph"

_INDEXED = "langgraph-indexed"
_LOOKED_UP = 100  # results; beyond so many, reading the whole namespace is quicker than a look-up for each
_MOST_ASKED = 1 << 24  # a limit may be as large as sys.maxsize, and k may not

Namespace = tuple[str, ...]


@dataclass(frozen=True)
class Version:
    id: str
    episode: str
    text: str
    namespace: Namespace
    key: str
    value: dict[str, Any]
    created_at: datetime
    updated_at: datetime

    @classmethod
    def of(cls, event: dict[str, Any]) -> "Version":
        meta = event["meta"]
        *namespace, key = meta["path"]
        times = map(datetime.fromisoformat, (meta["created_at"], event["ts"]))
        return cls(
            event["id"], event["episode"], plain(event["raw_text"]), tuple(namespace), key, meta["value"], *times
        )


class Items:
    """Those of exactly one project and agent, so that no put or delete can touch another's."""

    def __init__(self, memory: DeltaCore, agent: str | None) -> None:
        self._memory, self._agent = memory, agent

    def episode(self, namespace: Namespace, key: str) -> str:
        """It is also a tag of each version."""
        return self._name("item", *namespace, key)

    def get(self, namespace: Namespace, key: str) -> Version | None:
        return next(iter(self._current(self.episode(namespace, key))), None)

    def under(self, prefix: Namespace) -> list[Version]:
        """In the order of their creation."""
        return sorted(self._current(self._name("under", *prefix)), key=lambda version: version.created_at)

    def ranked(self, prefix: Namespace, query: str, wanted: int) -> Iterator[tuple[Version, float | None]]:
        """Best first, and last, with no score, those that were not indexed."""

        @cache
        def by_text() -> dict[str, list[Version]]:
            groups: dict[str, list[Version]] = {}
            for version in self.under(prefix):
                groups.setdefault(version.text, []).append(version)
            return groups

        shown = set()
        tags = [self._name("under", *prefix), _INDEXED]
        for rank, memory in enumerate(recalled(self._memory, query, wanted, kind="event", tag=tags, router="semantic")):
            text = plain(memory.text)
            # Recall shows equal texts once, and here each is an item of its own.
            alone = memory.count == 1 and rank < _LOOKED_UP
            for version in self._current(memory.episode or "") if alone else by_text().get(text, ()):
                if version.text == text and version.episode not in shown:
                    shown.add(version.episode)
                    yield version, memory.score
        yield from ((version, None) for version in self.under(prefix) if version.episode not in shown)

    def write(self, puts: Sequence[PutOp]) -> None:
        """No two of them may be for the same item."""
        events = [self._event(put) for put in puts if put.value is not None]
        try:
            keep(self._memory, events)
        finally:
            for put in puts:
                # Read afresh, as another process may have written too. Oldest first, so a crash bares no old value.
                versions = self._versions(self.episode(put.namespace, put.key))
                for version in versions if put.value is None else versions[:-1]:
                    self._memory.validate(version.id, "superseded")

    def _event(self, put: PutOp) -> dict[str, Any]:
        value, path, now = dict(put.value or {}), [*put.namespace, put.key], datetime.now(UTC)
        text, earlier = _indexed_text(value, put.index), self.get(put.namespace, put.key)
        episode = self.episode(put.namespace, put.key)
        prefixes = (self._name("under", *put.namespace[:depth]) for depth in range(len(put.namespace) + 1))
        return {
            "text": text or json.dumps(path, ensure_ascii=False),
            "ts": now,
            "episode": episode,
            "tags": [episode, *prefixes, *[_INDEXED] * bool(text)],
            "meta": {"path": path, "value": value, "created_at": earlier.created_at if earlier else now},
        }

    def _current(self, tag: str) -> list[Version]:
        return list({version.episode: version for version in self._versions(tag)}.values())

    def _versions(self, tag: str) -> list[Version]:
        """Any writer can use a tag, but one that is bound to another source or agent cannot pose as this one."""
        owner = (SOURCE, self._agent)
        return [
            Version.of(event) for event in self._memory.tagged(tag) if (event["source"], event.get("agent")) == owner
        ]

    def _name(self, kind: str, *path: str) -> str:
        """A hash, as tags and episodes are trimmed and screened, and a key may be any text."""
        return f"{SOURCE}-{kind}-{blake2b(json.dumps([self._agent, *path]).encode(), digest_size=12).hexdigest()}"


def recalled(memory: DeltaCore, query: str | None, wanted: int, **options: Any) -> Iterator[Memory]:
    """Every result in turn. It asks for more than are `wanted` only if the caller reads on."""
    seen: set[str] = set()
    k = min(max(wanted, 1), _MOST_ASKED)
    while True:
        results = memory.query(query, k=k, **options).results
        yield from (result for result in results if result.id not in seen)
        if len(results) < k:
            return
        seen.update(result.id for result in results)
        k *= 8


def _indexed_text(value: dict[str, Any], index: Sequence[str] | bool | None) -> str:
    try:
        encoded = values.encode(value)
    except ValueError as error:
        raise UsageError(f"the value {error}; give text, numbers, lists and dictionaries") from None
    if isinstance(index, Sequence):
        text = "\n".join(part for path in index for part in get_text_at_path(json.loads(encoded), path))
    else:
        text = "" if index is False else words(encoded) or ""
    # Intake drops an event whose text is nothing but recalled memories.
    return fence.strip(text).strip()
