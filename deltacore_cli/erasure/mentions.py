"""Where events and notes name a subject. Ids and defaults that DeltaCore made up itself name nobody."""

import json
from collections.abc import Iterator, Sequence

from deltacore_cli.core import documents, regex, seals
from deltacore_cli.erasure.matching import Match, Matcher, Place, best
from deltacore_cli.erasure.report import Residue
from deltacore_cli.erasure.target import Target
from store_format import tables
from store_format.arrays import Array
from store_format.errors import DamagedStoreError
from store_format.events import JSON_FIELDS, REPO_FIELDS, Event
from store_format.journal import Note
from store_format.owners import Owner
from store_format.segment import Segment
from store_format.snapshot import Snapshot

Field = tuple[str, Place]

_GENERATED = regex.lazy(r"(?:system-|withheld-)?[0-9a-f]{16}|(?:(?:ep|chat|s|r)-)?[0-9a-f]{12}(?:-[\d.]+-[0-9a-f]+)?")
_TEXTS = ("raw_text", "action", "outcome", "tool_schema_version", *JSON_FIELDS, *REPO_FIELDS)
_OURS = ("status", "origin", "form", "sources", "rule", "seqs")  # in notes, and not the caller's
_NUMBERED = ("requester", "unlearn", "sums", "outliers")  # kinds of note whose target is a number of ours
_NAMES = ("alias", "who", "keywords")


def of_owner(owner: Owner) -> Iterator[Field]:
    project = None if owner.project == Event._field_defaults["project"] else owner.project
    return ((name, Place.OWNER) for name in (project, owner.agent, owner.user) if name)


def of_event(event: Event) -> Iterator[Field]:
    """All that the caller said in an event."""
    yield from of_owner(event.owner)
    source = None if event.source == Event._field_defaults["source"] else event.source
    yield from ((name, Place.PERSON) for name in (event.actor, event.entity, source, *(event.subjects or ())) if name)
    ids = (id for id in (event.id, event.episode, *(event.causes or ())) if not _GENERATED.fullmatch(id))
    texts = (*(getattr(event, name) for name in _TEXTS), *(event.tags or ()), *ids)
    yield from ((text, Place.TEXT) for text in texts if text)


def of_target(note: Note) -> Iterator[Field]:
    if note.kind not in _NUMBERED and not _GENERATED.fullmatch(note.target) and not seals.is_sealed(note.target):
        yield note.target, Place.PERSON if note.kind in ("alias", "withdrawal", "outcome") else Place.TEXT


def of_details(note: Note) -> Iterator[Field]:
    for name, value in note.fields().items():
        if name in _OURS:
            continue
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, dict):
                yield json.dumps(item, ensure_ascii=False), Place.TEXT
            elif isinstance(item, str) and not (_GENERATED.fullmatch(item) or seals.is_sealed(item)):
                yield item, Place.PERSON if name in _NAMES else Place.TEXT


def of_note(note: Note) -> Iterator[Field]:
    if note.kind not in (documents.TOMBSTONES, "remainder"):  # which hold only numbers and hashes
        yield from (*of_owner(note.owner), *of_target(note), *of_details(note))


def candidates(segment: Segment, needles: Sequence[str]) -> Iterator[tuple[int, Event]]:
    """The events that may hold one of some patterns, with their rows in the segment."""
    table = segment.table()
    rows = tables.rows_holding(table, needles)
    return zip(rows.tolist(), tables.to_rows(table.take(rows), Event), strict=True)


class Search:
    """Searches the snapshots of one store. A file never changes, so it is read once for each matcher."""

    def __init__(self) -> None:
        self.unreadable: dict[str, Residue] = {}
        self._verified: set[str] = set()
        self._by_file: dict[tuple[str, tuple[tuple[str, bool], ...]], dict[int, Match]] = {}

    def reach(self, snapshot: Snapshot, target: Target) -> Array:
        """The target's reach, without the segments that are damaged. Those stop nothing else from being erased."""
        mask = target.reach(snapshot)
        for segment, offset in zip(snapshot.segments, snapshot.offsets, strict=False):
            path = segment.ref.events.path
            if path not in self._verified:
                self._verified.add(path)
                try:
                    segment.files[0].content(verify=True)
                except DamagedStoreError as damage:
                    self.unreadable[path] = Residue.of_damage(damage)
                segment.release()
            if path in self.unreadable:
                mask[offset : offset + segment.ref.rows] = False
        return mask

    def matches(self, snapshot: Snapshot, matcher: Matcher) -> dict[int, Match]:
        """The matches by row, in any scope."""
        matches: dict[int, Match] = {}
        for segment, offset in zip(snapshot.segments, snapshot.offsets, strict=False):
            known = (segment.ref.events.path, tuple((name.text, name.is_owner) for name in matcher.names))
            if known not in self._by_file:
                self._by_file[known] = self._in_segment(segment, matcher)
            matches |= {offset + row: match for row, match in self._by_file[known].items()}
        return matches

    def _in_segment(self, segment: Segment, matcher: Matcher) -> dict[int, Match]:
        matches = {}
        try:
            for row, event in candidates(segment, matcher.needles):
                fields = list(of_event(event))
                if not matcher.may_be_in("\0".join(text for text, _ in fields)):
                    continue
                if match := best(matcher.find(text, place) for text, place in fields):
                    matches[row] = match
        except DamagedStoreError as damage:
            self.unreadable[damage.file] = Residue.of_damage(damage)
        segment.release()
        return matches
