"""For each owner, a key of all that its knowledge is derived from. Only those whose key has changed are derived again.

A key is a sum of scrambled numbers, one for each event, note and tally, so it depends on no order or segment.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from msgspec import Struct

from deltacore_cli.core.settings import Settings
from deltacore_cli.deriving import segment_features
from deltacore_cli.deriving.owners import rewarded_episodes
from deltacore_cli.rules.cases import LEAST_USERS
from store_format import arrays, details
from store_format.arrays import Array
from store_format.hashing import key, keys, paired
from store_format.journal import Note
from store_format.knowledge_index import KnowledgeIndex
from store_format.owner_keys import OwnerKeys
from store_format.snapshot import Snapshot
from store_format.usage import Tally

_OWNED_KINDS = ("schema", "sums")  # notes that give an owner knowledge, even if it has no event


class Inputs(Struct, frozen=True):
    owners: Array  # their keys, sorted
    keys: Array
    parts: OwnerKeys
    composes: Array  # whether each has a schema that is made of others, which may be shared ones

    def changed_since(self, knowledge_index: KnowledgeIndex | None) -> Array:
        """The owners to derive: those whose inputs have changed, and those whose schemas they build on."""
        if knowledge_index is None:
            return self.owners
        known = paired(knowledge_index.inputs.keys, knowledge_index.inputs.owners)
        changed = ~arrays.among(paired(self.keys, self.owners), known)
        needed = [wider[changed & self.composes] for wider in _wider(self.parts)]
        owners: Array = self.owners[changed | arrays.among(self.owners, np.concatenate(needed))]
        return owners

    def of(self, owners: Array) -> dict[int, int]:
        return dict(zip(owners.tolist(), self.keys[np.searchsorted(self.owners, owners)].tolist(), strict=True))


def find(snapshot: Snapshot, rows: Array, tallies: Sequence[Tally], settings: Settings, *, rem: bool) -> Inputs:
    """`rows` are those that may be learned from."""
    written = snapshot.notes_with("kind", *_OWNED_KINDS)
    of_rows, of_notes = snapshot.owners(rows), OwnerKeys.of(note.owner for note in written)
    parts = arrays.concatenated([of_rows.take(arrays.run_starts(*of_rows)), of_notes])
    # The shared owner of each user's agent holds what is learned across users.
    parts = arrays.concatenated([parts, parts.without_user()])
    owners, first = np.unique(parts.combined(), return_index=True)
    parts = parts.take(first)

    direct = _sums(of_rows.combined(), _of_events(snapshot, rows, tallies), owners)
    direct += _sums(of_notes.combined(), _note_keys(written), owners)
    # A rule or a verdict on a schema bears on the owners that share it, too.
    verdicts = (note for note in snapshot.notes_with("kind", "validate") if note.target.startswith("s-"))
    guiding = [*snapshot.notes_with("kind", "rule"), *verdicts]
    givers, guidance = OwnerKeys.of(note.owner for note in guiding).combined(), _note_keys(guiding)
    for sharer in (owners, *_wider(parts)):
        direct += _sums(givers, guidance, sharer)

    composing = (note.owner for note in written if note.kind == "schema" and note.says(details.SchemaChange).parts)
    composes = arrays.among(owners, OwnerKeys.of(composing).combined())
    total = direct + _of_users(parts, direct, owners)
    for wider in _wider(parts):
        total[composes] += _scrambled(_sums(owners, direct, wider[composes]))
    depends = (segment_features.VERSION, rem, snapshot.manifest.model, settings.sleep, settings.rules, settings.credit)
    return Inputs(owners, total + np.uint64(key(repr(depends))), parts, composes)


def _of_events(snapshot: Snapshot, rows: Array, tallies: Sequence[Tally]) -> Array:
    """For each row: itself, whether it has a vector, the rewards of its episode, and the uses of its schema."""
    seqs = snapshot.columns.seq[rows].astype(np.uint64)
    embedded = snapshot.embedded()[rows].astype(np.uint64)
    rewards = snapshot.notes_with("kind", "reward")
    targets = rewarded_episodes(rewards)
    episodes = paired(snapshot.columns.episode[rows], snapshot.columns.project[rows])
    of_schemas = [tally for tally in tallies if tally.seq < 0]
    used = np.array([-tally.seq for tally in of_schemas], np.uint64)
    return _scrambled(
        _scrambled(2 * seqs + embedded)
        + _sums(targets, _note_keys(rewards), episodes)
        + _sums(used, keys(map(repr, of_schemas)), seqs)
    )


def _of_users(parts: OwnerKeys, direct: Array, owners: Array) -> Array:
    """For each shared owner whose rules are learned across its users, the inputs of those."""
    personal = parts.user != 0
    shared = parts.without_user().combined()[personal]
    count = _sums(shared, np.ones(len(shared), np.uint64), owners)
    return np.where(count >= LEAST_USERS, _sums(shared, _scrambled(direct[personal]), owners), np.uint64(0))


def _wider(parts: OwnerKeys) -> list[Array]:
    """The keys of the owners that each shares from."""
    nobody = np.zeros_like(parts.user)
    wider = (parts._replace(agent=nobody), parts._replace(user=nobody), parts._replace(agent=nobody, user=nobody))
    return [owners.combined() for owners in wider]


def _note_keys(notes: Iterable[Note]) -> Array:
    """An erasure may change a note's detail, and leave its sequence number."""
    return keys(f"{note.seq} {note.target} {note.detail}" for note in notes)


def _sums(labels: Array, values: Array, wanted: Array) -> Array:
    """For each wanted label, the sum of the values that have it."""
    starts = arrays.run_starts(labels)  # equal labels mostly lie together
    distinct, groups = np.unique(labels[starts], return_inverse=True)
    totals = np.zeros(len(distinct) + 1, np.uint64)  # the last is for a label that none has
    np.add.at(totals, groups, np.add.reduceat(values, starts))
    bounds = np.append(arrays.run_starts(wanted), len(wanted))
    return np.repeat(totals[arrays.locate(distinct, wanted[bounds[:-1]])], np.diff(bounds))


def _scrambled(numbers: Array) -> Array:
    """The finishing step of SplitMix64, after which no two sums are likely to agree by chance."""
    numbers = (numbers ^ (numbers >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    numbers = (numbers ^ (numbers >> 27)) * np.uint64(0x94D049BB133111EB)
    scrambled: Array = numbers ^ (numbers >> 31)
    return scrambled
