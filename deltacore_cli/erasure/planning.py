"""Finding what an erasure would take, and what it would leave."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from deltacore_cli.core import admissions, regex
from deltacore_cli.erasure import belongings, doubts, mixed_episodes, personal, remainders
from deltacore_cli.erasure.belongings import Subject
from deltacore_cli.erasure.mentions import Search
from deltacore_cli.erasure.remainders import Left
from deltacore_cli.erasure.report import Doubtful, Episode, Sample, UncertainEpisode
from deltacore_cli.erasure.target import Target
from store_format import arrays, index, terms
from store_format.arrays import Array, spread
from store_format.journal import Note
from store_format.snapshot import Snapshot

_IDENTIFIER = regex.lazy(r"[^\W_][\w.@+-]{3,80}[^\W_]")
_LIKE_AN_ID = regex.lazy(r"@|\d.*[^\W\d]|[^\W\d].*\d|^\d{5,}$")
_DATE = regex.lazy(r"\d{4}-\d\d-\d\d|[\d.]+[a-z]{0,3}$")
_EVENTS_READ = 2000
_SHOWN = 10
_KEPT_WEIGHT = 11  # of an identifier in an event that stays, against one in an event that goes


class Plan(Struct, frozen=True):
    snapshot: Snapshot
    subject: Subject
    rows: Array
    named: Array  # those of them that name the subject
    related: Array  # the other events of their episodes
    personal: Array  # the events that stay, though they are the subject's or about them
    uncertain: Array  # those of them that may be someone else's
    doubtful_rows: Array
    notes: list[Note]
    doubtful: list[Doubtful]


def make(
    snapshot: Snapshot,
    target: Target,
    search: Search,
    left: Sequence[Note],
    *,
    whole_episodes: bool,
    mentions_only: bool,
) -> Plan:
    """`left` records what earlier erasures of the subject kept."""
    subject, reach, episodes = Subject.of(snapshot, target), search.reach(snapshot, target), snapshot.episodes()
    sight = reach if target.names else target.sight(snapshot)
    theirs = belongings.find(snapshot, subject, search)
    trail = personal.find(snapshot, subject, theirs.named, search)
    sure = np.union1d(trail.rows, remainders.rows(snapshot, left, sight, [Left.PERSONAL]))
    uncertain = np.union1d(trail.uncertain, remainders.rows(snapshot, left, sight, [Left.UNCERTAIN]))
    if target.whole_user or (target.episodes and target.scope.is_operator):
        uncertain = np.union1d(uncertain, mixed_episodes.with_one_user(snapshot, theirs.rows, sight))
    personal_rows = np.union1d(sure, uncertain)

    def same_episodes(rows: Array) -> Array:
        return np.flatnonzero(reach & arrays.among(episodes, episodes[rows]))

    rows = theirs.rows
    if whole_episodes:
        rows = np.union1d(same_episodes(rows), personal_rows[reach[personal_rows]])
        rows = np.union1d(rows, remainders.rows(snapshot, left, reach, [Left.REST]))
        rows = np.union1d(rows, belongings.withheld_from(snapshot, rows, reach))
    kept = np.ones(len(snapshot), bool)
    kept[rows] = False
    related = np.union1d(same_episodes(rows), remainders.rows(snapshot, left, reach, [Left.RELATED]))
    settled = set(np.union1d(rows, personal_rows).tolist())
    doubtful = {row: match for row, match in (theirs.doubtful | trail.doubtful).items() if row not in settled}
    if mentions_only:  # no finishing command will take the personal events, so a name in them stays
        doubtful |= {row: match for row, match in theirs.doubtful.items() if kept[row]}
    return Plan(
        snapshot=snapshot,
        subject=subject,
        rows=rows,
        named=theirs.named,
        related=related[kept[related]],
        personal=personal_rows[kept[personal_rows]],
        uncertain=np.setdiff1d(uncertain[kept[uncertain]], sure),
        doubtful_rows=np.array(sorted(doubtful), np.int64),
        notes=theirs.notes,
        doubtful=doubts.listed(snapshot, target, doubtful, theirs.doubtful_notes, trail.users),
    )


def episodes(plan: Plan) -> list[Episode]:
    """The episodes from which the erasure, or the command that finishes it, takes anything."""
    keys, touched = plan.snapshot.episodes(), np.union1d(plan.rows, plan.personal)
    matched, related, details = (Counter(keys[rows].tolist()) for rows in (plan.rows, plan.related, plan.personal))
    firsts = touched[np.unique(keys[touched], return_index=True)[1]]
    listed = [
        Episode(
            project=event.project,
            user=event.user,
            episode=event.episode,
            matched=matched[key],
            related=related[key],
            personal=details[key],
        )
        for key, event in zip(keys[firsts].tolist(), plan.snapshot.events(firsts), strict=True)
    ]
    return sorted(listed, key=lambda episode: (-episode.related, -episode.matched, episode.episode))


def uncertain_episodes(plan: Plan) -> list[UncertainEpisode]:
    snapshot, listed = plan.snapshot, []
    for _, positions in arrays.groups(snapshot.episodes(plan.uncertain)):
        rows = np.sort(plan.uncertain[positions])
        shown = snapshot.events(rows[admissions.of(snapshot).admitted[rows]][:_SHOWN])
        example = next((event.text[:200] for event in sorted(shown, key=lambda turn: turn.actor != "user")), None)
        first = snapshot.event(int(rows[0]))
        listed.append(
            UncertainEpisode(
                project=first.project, user=first.user, episode=first.episode, count=len(rows), example=example
            )
        )
    return sorted(listed, key=lambda episode: (-episode.count, episode.episode))


def samples(plan: Plan) -> list[Sample]:
    """Some of the events that are part of memory. What is held is for `review` to show."""
    admitted = admissions.of(plan.snapshot).admitted
    return [
        Sample(id=event.id, text=event.text[:200], erased=erased)
        for rows, erased in ((plan.rows, True), (np.union1d(plan.related, plan.personal), False))
        for event in plan.snapshot.events(spread(rows[admitted[rows]], _SHOWN // 2))
    ]


def aliases(plan: Plan) -> list[str]:
    """Identifiers that occur in the subject's episodes and nowhere else. Those that outlive the erasure come first."""
    snapshot, target = plan.snapshot, plan.subject.target
    if target.until is not None:
        return []
    inside = np.sort(np.append(plan.rows, plan.related))
    read = spread(inside[admissions.of(snapshot).admitted[inside]], _EVENTS_READ)
    counts: Counter[str] = Counter()
    for event, kept in zip(snapshot.events(read), arrays.among(read, plan.related), strict=True):
        for name in sorted(set(_IDENTIFIER.findall(event.passage[:20_000]))):
            if _LIKE_AN_ID.search(name) and (name.isdigit() or not _DATE.match(name)):
                counts[name] += _KEPT_WEIGHT if kept else 1
    elsewhere = target.reach(snapshot).copy()
    elsewhere[inside] = False
    suggested = []
    for name, _ in counts.most_common(50 * _SHOWN):
        if target.matcher and target.matcher.found_in(name):
            continue
        whole = index.term_keys(terms.terms(name)[-1:])
        if not elsewhere[snapshot.postings(whole)[1]].any():
            suggested.append(name)
    return suggested[: 2 * _SHOWN]
