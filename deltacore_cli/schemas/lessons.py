"""Schemas whose unit is an error, a command or some files, and not the template of one kind of event."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from deltacore_cli.episodes.owner_events import OwnerEvents
from deltacore_cli.schemas import worth
from deltacore_cli.schemas.catalogue import schema_id
from deltacore_cli.schemas.features import Features
from deltacore_cli.schemas.worth import Tells
from store_format.knowledge import Knowledge, Link, Schema

FORMS = ("error", "command", "files")


class Lesson(NamedTuple):
    """The fields without a remark are those of its schema."""

    form: str
    subject: tuple[str, ...]  # what it is about, which gives it its id
    pattern: str
    decision: str | None
    text: str
    tells: Tells
    rows: Sequence[int]  # every event that it counts or quotes, so that erasure and taint reach it
    episodes: int
    support: int
    confidence: float
    action: str | None = None
    error: str | None = None
    failures: int = 0
    parts: Sequence["Lesson"] = ()


def knowledge(lessons: Iterable[Lesson], owned: OwnerEvents, features: Features) -> Knowledge:
    learned = Knowledge()
    for lesson in lessons:
        schema = _schema(lesson, owned)
        if schema.key not in learned.members:
            rows = np.unique(lesson.rows)
            learned.schemas.append(schema)
            learned.members[schema.key] = owned.snapshot.columns.seq[rows]
            learned.sources[schema.key] = set(features.templates[rows].tolist())
            learned.links += [
                Link(part, schema.id, **owned.owner._asdict(), relation="part of", support=schema.support)
                for part in schema.parts
            ]
    return learned


def _schema(lesson: Lesson, owned: OwnerEvents) -> Schema:
    events = owned.snapshot.at(np.array(lesson.rows))
    return Schema(
        id=_id(lesson, owned),
        **owned.owner._asdict(),
        repo=owned.repo,
        form=lesson.form,
        pattern=lesson.pattern,
        decision=lesson.decision,
        text=lesson.text,
        action=lesson.action,
        error=lesson.error,
        error_count=lesson.failures if lesson.error else 0,
        support=lesson.support,
        failures=lesson.failures,
        confidence=round(lesson.confidence, 6),
        reliability="stale" if owned.is_stale(int(events.ts.max())) else "nominal",
        depth=2 if lesson.parts else 1,
        parts=[_id(part, owned) for part in lesson.parts],
        first_ts=int(events.ts.min()),
        last_ts=int(events.ts.max()),
        touched_at=int(events.recorded_at.max()),
        worth=worth.measure(lesson.tells, lesson.episodes),
    )


def _id(lesson: Lesson, owned: OwnerEvents) -> str:
    return schema_id(lesson.form, *owned.owner.named, *lesson.subject, *owned.id_suffix)
