"""From format 1 to format 2, in which every record has a user or none.

An event's user comes from its `meta`, and a note's from the events that it is about. A damaged file is left as it is,
for `audit check --repair`.
"""

import json
import re
import tomllib
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace

from store_format import arrays, database, files, index, journal, manifest, settings_file, sql, tables, usage, users
from store_format.errors import DamagedStoreError
from store_format.events import COLUMNS, REPO_FIELDS, Event
from store_format.files import MappedFile
from store_format.hashing import key, keys
from store_format.journal import Note
from store_format.knowledge import TABLES
from store_format.manifest import Document, JournalRef, KnowledgeRef, Manifest, SegmentRef
from store_format.segment import read_arrays, write_index

NEW_COLUMNS = ("user", *REPO_FIELDS, "place_key")  # of events, in their order


def upgrade(root: Path, document: Document) -> Document:
    _drop_defaults(root)
    old, known_users = manifest.parse(_renamed(document)), Users()
    segments = tuple(_segment(root, ref, known_users) for ref in old.segments)
    parts = tuple(_journal_part(root, ref, known_users) for ref in old.journal)
    knowledge = _knowledge(root, old, old.slept.number + 1, mixed=known_users.projects)
    last_use = _usage(root, old.slept.last_use)  # last, since it alone is rewritten in place
    # With no key of its inputs, the last sleep is due again.
    slept = replace(old.slept, number=old.slept.number + 1, inputs=0, last_use=last_use)
    upgraded = replace(old, segments=segments, journal=parts, knowledge=knowledge, slept=slept)
    return dict(msgspec.to_builtins(upgraded))


def _renamed(document: Document) -> Document:
    if knowledge := document["knowledge"]:
        return document | {"knowledge": knowledge | {"knowledge_index": knowledge["shelf"]}}
    return document


def _usage(root: Path, last_use: int) -> int:
    """Take the pool and its cost out of each line, and return the new mark of the last one that a sleep has folded."""
    uses, mark = usage.read(root), 0
    (root / usage.NAME).unlink(missing_ok=True)
    for old in (use for use in uses if len(use.seqs) >= 2):
        pool, cost, *seqs = old.seqs
        usage.record(root, use := old._replace(seqs=seqs))
        if key(f"{repr(use).removesuffix(')')}, pool={pool}, cost={cost})") == last_use:
            mark = usage.mark(use)
    return mark


def _drop_defaults(root: Path) -> None:
    """Leave in the settings only what their owner chose or commented on. To format 1 the file means the same."""
    defaults = tomllib.loads(Path(__file__).with_name("format_1_settings.toml").read_text(encoding="utf-8"))
    try:
        text = settings_file.decode(settings_file.read(root))
        given = tomllib.loads(text)
    except ValueError:
        return  # whatever reads it next says what is wrong
    sections = (_without_defaults(section, defaults) for section in re.split(r"(?m)^(?=\[)", text))
    if tomllib.loads(shorter := "".join(sections)) != given:
        settings_file.write(root, shorter.encode())


def _without_defaults(section: str, defaults: Mapping[str, Mapping[str, object]]) -> str:
    """Only lines as format 1 wrote them are dropped: any other was typed on purpose."""
    heading, *lines = section.splitlines(keepends=True) or [""]
    values = defaults.get(heading.strip().strip("[]"), {})
    written = {f"{name} = {json.dumps(value)}" for name, value in values.items()}
    kept = "".join(line for line in lines if line.strip() not in written)
    return heading + kept if kept.strip() or not written else ""


class Users:
    """Those of the events that have been read, by which notes get theirs."""

    def __init__(self) -> None:
        self.projects: set[str] = set()  # that have any user
        self._by_id: dict[tuple[str, str], str] = {}
        self._by_episode: defaultdict[tuple[str, str], set[str | None]] = defaultdict(set)

    def of_events(self, table: tables.Table) -> tables.Table:
        """A table of events, with the new columns."""
        named = list(map(_user_in, table["source"].to_pylist(), table["meta"].to_pylist()))
        projects, ids, episodes = (table[name].to_pylist() for name in ("project", "id", "episode"))
        for project, id, episode, user in zip(projects, ids, episodes, named, strict=True):
            self._by_episode[project, episode].add(user)
            if user:
                self.projects.add(project)
                self._by_id[project, id] = user
        # A user's event leaves the stream that it shared, so that no later event joins its episode.
        streams = [None if user else known for user, known in zip(named, table["stream_key"].to_pylist(), strict=True)]
        table = tables.with_column(table, "stream_key", streams)
        for name in NEW_COLUMNS:
            values = named if name == "user" else [None] * len(table)
            table = tables.with_new_column(table, Event._fields.index(name), name, COLUMNS[name], values)
        return table

    def of_notes(self, table: tables.Table) -> tables.Table:
        """A table of notes, with the column `user`."""
        named = list(map(self._of_note, tables.to_rows(table, Note)))
        return tables.with_new_column(table, Note._fields.index("user"), "user", "string", named)

    def _of_note(self, note: Note) -> str | None:
        if note.kind in ("validate", "review", "vote"):
            return self._by_id.get((note.project, note.target))
        if note.kind == "reward" and len(members := self._by_episode.get((note.project, note.target), set())) == 1:
            return next(iter(members))
        return users.named_in(note.fields().get("meta", {}))


def _user_in(source: str, meta: str | None) -> str | None:
    fields = json.loads(meta) if meta and "user" in meta.lower() else {}
    user = None if users.is_opaque(source, fields) else users.named_in(fields)
    # A user that could not be named to a reader is still nobody else's.
    return user if user is None or user.isprintable() else user.encode("unicode_escape").decode()


def _segment(root: Path, ref: SegmentRef, known_users: Users) -> SegmentRef:
    try:
        table = known_users.of_events(_table(root, ref.events))
    except DamagedStoreError:
        return _with_unknown_users(root, ref)
    events = files.write_new(root, ref.tier, ".parquet", tables.encode(table, ref.tier))
    ref = replace(ref, events=events, weight=table.nbytes)
    rows = tables.to_rows(table, Event)
    if table["user"].null_count == len(table) and not index.has_stems(rows):
        with suppress(DamagedStoreError):
            read_arrays(MappedFile(root, ref.index), verify=True)
            return ref
    return replace(ref, index=write_index(root, index.build(rows)))


def _with_unknown_users(root: Path, ref: SegmentRef) -> SegmentRef:
    """The index of a damaged segment still says what it held."""
    try:
        stored = read_arrays(MappedFile(root, ref.index), verify=True)
    except DamagedStoreError:
        return ref
    unknown = np.repeat(keys(["\0unknown"]), ref.rows)
    return replace(ref, index=write_index(root, index.Index(stored | {"user": unknown})))


def _journal_part(root: Path, ref: JournalRef, known_users: Users) -> JournalRef:
    try:
        return journal.write(root, tables.to_rows(known_users.of_notes(_table(root, ref.file)), Note))
    except DamagedStoreError:
        return ref


def _table(root: Path, ref: files.FileRef) -> tables.Table:
    file = MappedFile(root, ref)
    file.content(verify=True)
    return tables.Reader(file).whole()


def _knowledge(root: Path, old: Manifest, number: int, *, mixed: set[str]) -> KnowledgeRef | None:
    """What was learned in a project with users mixes them, so it is given up until the next sleep."""
    if old.knowledge is None:
        return None
    try:
        content = database.read(root, MappedFile(root, old.knowledge.database), list(TABLES))
        stored = read_arrays(MappedFile(root, old.knowledge.knowledge_index), verify=True)
    except (DamagedStoreError, FileNotFoundError):
        return None
    for name in TABLES:
        kept = sql.where_in(content[name], "project", list({*content[name]["project"].to_pylist()} - mixed))
        for column, kind in list(TABLES[name].items())[len(kept.columns) :]:
            absent = 0 if column == "repo_key" else None
            kept = tables.with_new_column(kept, len(kept.columns), column, kind, [absent] * len(kept))
        content[name] = kept
    for prefix in ("", "concept_", "rule_", "model_"):
        projects = stored[f"{prefix}project"]
        stored[f"{prefix}project"] = np.where(arrays.among(projects, keys(mixed)), 0, projects)
        stored[f"{prefix}user"] = np.zeros_like(projects)
    stored["model_repo_key"] = np.zeros_like(stored["model_project"])
    stored["input_owners"] = stored["input_keys"] = keys([])  # so the next sleep derives every owner
    return KnowledgeRef(
        0 if mixed else old.knowledge.through_seq,
        database.write(root, number, content),
        files.write_new(root, "hot", ".knowledge", arrays.encode(stored)),
    )
