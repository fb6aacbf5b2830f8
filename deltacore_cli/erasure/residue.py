"""Looking for what an erasure should have left nothing of: in every file, decoded, and through recall.

Events and notes are read twice, by the matcher and by a cruder search of the verification's own. What only that finds
is residue. What the matcher has shown as doubtful is not, so a namesake may stay.
"""

import json
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from deltacore_cli.core import settings
from deltacore_cli.core.scope import Scope
from deltacore_cli.core.workspace import Workspace
from deltacore_cli.erasure import belongings, certificates, doubts, mentions, remainders
from deltacore_cli.erasure.belongings import Subject
from deltacore_cli.erasure.crude_search import CrudeSearch
from deltacore_cli.erasure.matching import PARTS, Doubt, Match, Matcher, Name, Place
from deltacore_cli.erasure.mentions import Field, Search
from deltacore_cli.erasure.personal import Users
from deltacore_cli.erasure.report import INCOMPLETE, VERIFIED, Findings, Residue
from deltacore_cli.erasure.target import Target
from deltacore_cli.recall import search
from deltacore_cli.recall.query import KINDS, Query
from store_format import contents, files, ledger, locks, manifest, readings, settings_file, tokens, usage
from store_format.arrays import Array
from store_format.errors import DamagedStoreError
from store_format.files import MappedFile
from store_format.hashing import key
from store_format.journal import JournalPart, Note
from store_format.owners import Owner
from store_format.segment import Segment
from store_format.snapshot import Snapshot

# These hold no text. A snapshot verifies the manifest, and `in_live_files` the ledger.
_NUMBERS_ONLY = (manifest.NAME, ledger.NAME, usage.NAME, locks.COMMIT, locks.MAINTENANCE)
# Sleep writes these whatever the events say, so in derived files they are no trace of a subject with such a name.
_OWN_WORDS = f"""entity action term word head argument shape given items state size after repeats source used blamed
said nowhere failed succeeded just last time follows failure name names number keeps changes overlap uneven or more
exit code if fails then else and in any order may be related through fix as it does lead to by way of a s r null true
false default {" ".join(map(str, range(1001)))}"""
_PROJECTS_PROBED = 20


def audit(workspace: Workspace, target: Target) -> Findings:
    with workspace.store.standstill():
        findings = look(workspace, Subject.of(workspace.store.snapshot(), target), Search())
    snapshot, residue, command = workspace.store.snapshot(), list(findings.residue), None
    left = remainders.of_subject(snapshot, target.recorded_as)
    within = target.sight(snapshot) if target.whole_user else target.reach(snapshot)
    if personal := len(remainders.rows(snapshot, left, within)):
        residue.append(Residue.of_personal_events(personal))
        command = certificates.finish_command(workspace, left)
    if snapshot.manifest.pending:
        residue.append(Residue(manifest.NAME, "an erasure is not finished; run `deltacore sleep`"))
    return replace(findings, audit_result=INCOMPLETE if residue else VERIFIED, residue=residue, finish_command=command)


def look(workspace: Workspace, subject: Subject, earlier: Search, erased: Sequence[int] = ()) -> Findings:
    """The caller has stopped maintenance. `erased` are the sequence numbers of events that should be gone."""
    snapshot, others = workspace.store.inventory()
    verification = _Verification(workspace, snapshot, subject, earlier, erased)
    residue = [*verification.in_live_files(), *(trace for path in others for trace in verification.in_other_file(path))]
    with suppress(Exception):  # the files have shown any damage, and no failure in deriving may block an erasure
        residue += verification.in_recall()
    return Findings(
        audit_result=INCOMPLETE if residue else VERIFIED,
        residue=list(dict.fromkeys(residue)),
        files_checked=len(others) + sum(1 for _ in snapshot.files()),
        scoped=subject.target.scope.given,
        doubtful=doubts.listed(snapshot, subject.target, verification.doubtful, verification.doubtful_notes, Users()),
    )


class _Traces:
    """Finds traces of some names in text that is no event or note."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names, self._matcher, self._crude = names, Matcher(names), CrudeSearch(names)
        self.needles = [*self._matcher.needles, *self._crude.needles]

    def found_in(self, text: str, place: Place = Place.TEXT) -> bool:
        match = self._matcher.find(text, place)
        return match.sure if match else self._crude.found_in(text)


class _Verification:
    """One search for residue. It gathers the doubtful matches that it meets on the way."""

    def __init__(
        self, workspace: Workspace, snapshot: Snapshot, subject: Subject, earlier: Search, erased: Sequence[int]
    ) -> None:
        self._workspace, self._snapshot, self._subject, self._target = workspace, snapshot, subject, subject.target
        self._reach = self._target.reach(snapshot)
        self._matches = subject.matches(snapshot, earlier)
        self._crude = CrudeSearch(subject.names)
        self._crude_by_alias = [(alias, CrudeSearch(alias.names)) for alias in subject.aliases]
        self._crude_by_name = CrudeSearch(self._target.names)
        self._remaining, self._residue = self._belongings(earlier, np.array(erased, np.int64))
        self.doubtful, self.doubtful_notes = dict(self._remaining.doubtful), list(self._remaining.doubtful_notes)
        names = self._target.names
        telling = [name for name in names if Name(name).is_telling and not Matcher([name]).find(_OWN_WORDS)]
        self._anywhere = _Traces(names) if names else None
        self._in_derived = _Traces(telling) if telling else None
        # What is derived from a namesake's words may look like the subject.
        alike = [row for row, match in self.doubtful.items() if match.doubt not in PARTS]
        self._with_namesakes = set(snapshot.columns.project[np.array(alike, np.int64)].tolist())
        self._with_namesakes |= {key(note.project) for note, _ in self.doubtful_notes}

    def in_live_files(self) -> Iterator[Residue]:
        snapshot, read = self._snapshot, set[str]()
        yield from self._residue
        for segment, offset in zip(snapshot.segments, snapshot.offsets, strict=False):
            yield from self._in_segment(segment, offset)
            read.update(file.ref.path for file in segment.files)
            segment.release()
        for part in snapshot.journal:
            yield from self._in_journal(part)
            read.add(part.ref.file.path)
        if kept := snapshot.stored_readings.file:
            yield from self._in_readings(kept)
            read.add(kept.ref.path)
        all_theirs = self._target.scope.is_operator and bool(self._reach.all())
        for file in snapshot.files():
            if file.ref.path not in read:
                yield from self._in_derived_file(file, all_theirs=all_theirs)
        try:
            ledger.committed(self._workspace.root, snapshot.manifest.ledger)
        except DamagedStoreError as damage:
            yield Residue.of_damage(damage)

    def in_other_file(self, path: str) -> Iterator[Residue]:
        root, traces = self._workspace.root, self._anywhere
        try:
            if path in _NUMBERS_ONLY:
                return
            if path == settings_file.NAME:
                yield from self._in_settings()
            elif path == tokens.NAME:
                yield from self._in_tokens()
            elif traces and traces.found_in(path) and path != ".gitignore":
                yield Residue(str(Path(path).with_name("*")), "a file's name holds the subject; remove it")
            elif path.endswith((".index", ".vectors")) or (not traces and path != ".gitignore"):
                yield Residue(path, "it is no part of the store, and may hold anything; remove it")
            elif traces and (root / path).stat().st_size:
                passages = contents.passages(root, files.stranger(root, path), traces.needles)
                ours = (passage for passage in passages if passage.owner is None or self._target.covers(passage.owner))
                if any(traces.found_in(passage.text) for passage in ours):
                    yield Residue(path, "it names the subject; it is no part of the store, so remove it")
        except DamagedStoreError as damage:
            yield Residue(path, f"it cannot be read ({damage.cause}); it is no part of the store, so remove it")
        except OSError as error:
            yield Residue(path, f"it cannot be read ({error.strerror})")

    def in_recall(self) -> Iterator[Residue]:
        target, snapshot = self._target, self._snapshot
        if not (traces := self._in_derived) or self._with_namesakes:
            return
        for project in belongings.projects_in(snapshot, self._reach, _PROJECTS_PROBED):
            reader = self._workspace.within(Scope(project, target.scope.agent, target.scope.user))
            for name in traces.names:
                query = Query(name, k=20, kind=KINDS, include_superseded=True, include_tainted=True)
                said = (
                    [hit.outcome, hit.result, hit.entity, hit.schema["pattern"] if hit.schema else hit.text]
                    for hit in search.consult(reader, query)[0].results
                    if target.scope.user in (None, hit.user)
                )
                if naming := sum(traces.found_in(json.dumps(fields, ensure_ascii=False)) for fields in said):
                    yield Residue("recall", f"a query for the subject returns {naming:,} memories that name it")

    def _belongings(self, earlier: Search, erased: Array) -> tuple[belongings.Belongings, list[Residue]]:
        # An id that is erased may still be another user's, so the events that were asked for are known by number.
        subject = replace(self._subject, target=replace(self._target, ids=frozenset(), episodes=frozenset()))
        try:
            remaining = belongings.find(self._snapshot, subject, earlier)
            return replace(remaining, rows=np.union1d(remaining.rows, self._snapshot.rows_of(erased))), []
        except DamagedStoreError as damage:
            nothing = np.zeros(0, np.int64)
            return belongings.Belongings(nothing, nothing, [], {}, []), [Residue.of_damage(damage)]

    def _in_segment(self, segment: Segment, offset: int) -> Iterator[Residue]:
        events, *derived = segment.files
        rows, unread = self._remaining.rows, 0
        if named := int(((rows >= offset) & (rows < offset + segment.ref.rows)).sum()):
            yield Residue(events.ref.path, f"{named:,} of its events match")
        try:
            events.content(verify=True)
            for local, event in mentions.candidates(segment, self._crude.needles) if self._subject.names else ():
                row = offset + local
                is_new = self._reach[row] and row not in self._matches
                if is_new and self._crudely(event.owner, mentions.of_event(event)):
                    self.doubtful[row] = Match(Doubt.UNREAD, self._target.names[0])
                    unread += 1
        except DamagedStoreError as damage:
            yield Residue.of_damage(damage)
        if unread:
            yield Residue(events.ref.path, f"{unread:,} of its events seem to name the subject in an unusual form")
        all_theirs = self._target.scope.is_operator and bool(self._reach[offset : offset + segment.ref.rows].all())
        for file in derived:
            yield from self._in_derived_file(file, all_theirs=all_theirs)

    def _in_journal(self, part: JournalPart) -> Iterator[Residue]:
        try:
            part.file.content(verify=True)
            sure = {note.seq for note in self._remaining.notes}
            if named := sum(note.seq in sure or self._is_unread(note) for note in part.notes):
                yield Residue(part.ref.file.path, f"{named:,} of its notes match")
        except DamagedStoreError as damage:
            yield Residue.of_damage(damage)

    def _is_unread(self, note: Note) -> bool:
        if not (self._subject.names and self._target.covers(note.owner)):
            return False
        fields = list(mentions.of_note(note))
        unread = self._crudely(note.owner, fields) and not self._subject.match(note.owner, fields)
        if unread:
            self.doubtful_notes.append((note, Match(Doubt.UNREAD, self._target.names[0])))
        return unread

    def _crudely(self, owner: Owner, fields: Iterable[Field]) -> bool:
        text = "\0".join(text for text, _ in fields)
        by_alias = (crude for alias, crude in self._crude_by_alias if alias.holds_for(owner))
        return any(crude.found_in(text) for crude in (self._crude_by_name, *by_alias))

    def _in_derived_file(self, file: MappedFile, *, all_theirs: bool) -> Iterator[Residue]:
        """Text of no known owner counts only if `all_theirs`, or the answer would tell of what is beyond the scope."""
        traces, target = self._in_derived, self._target
        needles = traces.needles if traces else []
        try:
            for passage in contents.passages(self._workspace.root, file, None if target.whole_user else needles):
                if passage.owner is None:
                    counts = all_theirs and not self._with_namesakes
                else:
                    counts = target.covers(passage.owner) and key(passage.owner.project) not in self._with_namesakes
                if counts and (target.whole_user or (traces and traces.found_in(passage.text))):
                    yield Residue(file.ref.path, "it names the subject")
                    return
        except DamagedStoreError as damage:
            yield Residue.of_damage(damage)

    def _in_readings(self, file: MappedFile) -> Iterator[Residue]:
        """They are of the events that were searched, unless they have outlived an erasure.

        Their text is not searched, as it is full of stems and cut words: "Ann…" is no trace of an Ann.
        """
        try:
            if readings.erasure_epoch(file) != self._snapshot.manifest.erasure_epoch:
                yield Residue(file.ref.path, "it is older than the last erasure; run `deltacore sleep`")
        except DamagedStoreError as damage:
            yield Residue.of_damage(damage)

    def _in_settings(self) -> Iterator[Residue]:
        """Only its comments and changed values count. The keys and defaults are ours."""
        content = settings_file.read(self._workspace.root)
        encoding = "utf-16" if content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8"
        lines = content.decode(encoding, "replace").splitlines()
        ours = settings.for_new_store(self._workspace.settings.time.timezone).decode().splitlines()
        theirs = (line if "#" in line else line.partition("=")[2] for line in lines if line not in ours)
        if self._anywhere and any(map(self._anywhere.found_in, theirs)):
            yield Residue(settings_file.NAME, "it names the subject; edit it by hand")

    def _in_tokens(self) -> Iterator[Residue]:
        try:
            for token in tokens.parse(tokens.read(self._workspace.root)):
                owner = Owner(token.project or "", token.agent, token.user)
                fields = [(token.name or "", Place.PERSON), *mentions.of_owner(owner)]
                if self._target.covers(owner) and (self._subject.is_owner(owner) or self._subject.is_in(owner, fields)):
                    yield Residue(tokens.NAME, f"a token names the subject; run `deltacore token revoke {token.id}`")
        except DamagedStoreError as damage:
            yield Residue(tokens.NAME, f"it cannot be read ({damage.cause}); remove it")
