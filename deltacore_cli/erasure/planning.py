"""Finding what an erasure would take, and what it would leave."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from deltacore_cli import standing
from deltacore_cli.erasure.report import Episode, Residue
from deltacore_cli.erasure.target import Target
from store_format import arrays, index, terms
from store_format.arrays import Array, spread
from store_format.errors import DamagedStoreError
from store_format.hashing import paired
from store_format.journal import Note
from store_format.snapshot import Snapshot

_IDENTIFIER = re.compile(r"[^\W_][\w.@+-]{3,80}[^\W_]")
_TELLING = re.compile(r"@|\d.*[^\W\d]|[^\W\d].*\d|^\d{5,}$")
_DATE = re.compile(r"\d{4}-\d\d-\d\d|[\d.]+[a-z]{0,3}$")
_EVENTS_READ = 2000
_SHOWN = 10


@dataclass(frozen=True)
class Plan:
    snapshot: Snapshot
    rows: Array
    related: Array  # the other events of their episodes
    notes: list[Note]
    unreadable: list[Residue]


def plan(snapshot: Snapshot, target: Target, *, whole_episodes: bool, earlier: Plan | None = None) -> Plan:
    """With an `earlier` plan, only what has arrived since is read."""
    since = earlier.snapshot.manifest.next_seq if earlier else 0
    named, unreadable = np.zeros(len(snapshot), bool), list(earlier.unreadable) if earlier else []
    if earlier:
        named[snapshot.rows_of(earlier.snapshot.values("seq", earlier.rows))] = True
    for segment, offset in zip(snapshot.segments, snapshot.offsets, strict=False):
        try:
            if segment.ref.last_seq >= since:
                named[offset + target.rows_in(segment)] = True
        except DamagedStoreError as damage:
            unreadable.append(Residue(damage.file, f"it cannot be read ({damage.cause}); run `deltacore audit check`"))
        segment.release()
    reach, episodes = target.reach(snapshot), _episode_keys(snapshot)
    named &= reach
    beside = reach & ~named & arrays.among(episodes, episodes[named])
    notes = [note for part in snapshot.journal for note in part.notes if target.names_note(note)]
    if whole_episodes:
        return Plan(snapshot, np.flatnonzero(named | beside), np.zeros(0, np.int64), notes, unreadable)
    return Plan(snapshot, np.flatnonzero(named), np.flatnonzero(beside), notes, unreadable)


def episodes(found: Plan) -> list[Episode]:
    keys = _episode_keys(found.snapshot)
    groups = dict(arrays.groups(keys[found.rows]))
    related = Counter(keys[found.related].tolist())
    firsts = np.array([found.rows[at[0]] for at in groups.values()], np.int64)
    listed = [
        Episode(project=event.project, episode=event.episode, matched=len(at), related=related[key])
        for (key, at), event in zip(groups.items(), found.snapshot.events(firsts), strict=True)
    ]
    return sorted(listed, key=lambda each: (-each.related, -each.matched, each.episode))


def samples(found: Plan) -> list[dict[str, Any]]:
    """Of events that are part of memory. What is held is for `review` to show."""
    admitted = standing.of(found.snapshot).admitted
    return [
        {"id": event.id, "text": event.text[:200], "erased": rows is found.rows}
        for rows in (found.rows, found.related)
        for event in found.snapshot.events(spread(rows[admitted[rows]], _SHOWN // 2))
    ]


def aliases(found: Plan, target: Target) -> list[str]:
    """Identifiers that occur in the subject's episodes and nowhere else. Those that outlive the erasure come first."""
    snapshot, inside = found.snapshot, np.sort(np.append(found.rows, found.related))
    read = spread(inside, _EVENTS_READ)
    counts: Counter[str] = Counter()
    for event, kept in zip(snapshot.events(read), arrays.among(read, found.related), strict=True):
        for name in sorted(set(_IDENTIFIER.findall(event.passage[:20_000]))):
            if _TELLING.search(name) and (name.isdigit() or not _DATE.match(name)):
                counts[name] += 1 + 10 * int(kept)
    elsewhere = target.reach(snapshot).copy()
    elsewhere[inside] = False
    suggested = []
    for name, _ in counts.most_common(50 * _SHOWN):
        whole = index.term_keys(terms.terms(name)[-1:])
        if not (target.matcher and target.matcher.found_in(name)) and not elsewhere[snapshot.postings(whole)[1]].any():
            suggested.append(name)
    return suggested[: 2 * _SHOWN]


def _episode_keys(snapshot: Snapshot) -> Array:
    return paired(snapshot.column("episode"), snapshot.column("project"))
