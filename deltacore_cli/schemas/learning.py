"""All the schemas that some events teach, but for procedures of plain ones and hypotheses."""

from collections import Counter

import numpy as np

from deltacore_cli.episodes.habits import Habits
from deltacore_cli.schemas import known_errors, lessons, practices
from deltacore_cli.schemas.features import Features
from deltacore_cli.schemas.lessons import Lesson
from deltacore_cli.schemas.patterns import Patterns
from deltacore_cli.schemas.roles import Role
from store_format.knowledge import Knowledge


def knowledge(patterns: Patterns, features: Features, *, composed: bool) -> Knowledge:
    owned = patterns.owned
    worked = owned.rows[(patterns.roles == Role.COMMAND) | (patterns.roles == Role.ROUTINE)]
    taught = _errors(patterns)
    if len(worked):
        taught += practices.lessons(Habits(owned.snapshot, worked), composed=composed)
    learned = patterns.knowledge()
    learned.extend(lessons.knowledge(taught, owned, features))
    return learned


def _errors(patterns: Patterns) -> list[Lesson]:
    """A plain schema names its usual error. Each error is told once, by the schema that knows its remedy."""
    owned = patterns.owned
    failed = (owned.columns.sign < 0) & (owned.columns.action != 0) & (patterns.roles != Role.ROUTINE)
    named_by = np.full(len(owned.rows), -1)
    for group, failures in patterns.usual_failures.items():
        named_by[failures] = group
        failed[failures] &= group not in patterns.remedies
    if np.count_nonzero(failed) < 2:
        return []
    told = []
    for lesson in known_errors.lessons(patterns.failures, owned.rows[failed]):
        namers = named_by[np.searchsorted(owned.rows, lesson.rows[: lesson.failures])]
        if lesson.decision or (namers < 0).any():
            told.append(lesson)
            for group, taken_over in Counter(namers[namers >= 0].tolist()).items():
                if 2 * taken_over > len(patterns.usual_failures[group]):
                    patterns.schemas[group] = patterns.schemas[group]._replace(worth=0.0)
    return told
