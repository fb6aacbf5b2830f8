"""What each event is like: its role, template, error and concepts. Those of segments merge without a trace."""

import json
from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from deltacore_cli.schemas import roles, templates
from deltacore_cli.schemas.opposites import is_polar
from deltacore_cli.schemas.templates import Template, Token
from store_format import arrays, index, terms
from store_format.arrays import Array, Texts
from store_format.events import Event
from store_format.hashing import key

CONCEPTS_PER_EVENT = 8


class _Columns(NamedTuple):
    """The features of one segment."""

    # For each event:
    template: Array  # the key of its template, or 0 if nothing is learned from it
    error: Array  # likewise, of its error
    role: Array
    concepts: Array  # a line of positions in `concept_terms`, filled out with -1
    # For each template, of an event or of an error:
    table_keys: Array
    table_lengths: Array
    table_bytes: Array
    table_bounds: Array
    # For each concept:
    concept_terms: Array
    concept_bytes: Array
    concept_bounds: Array

    @property
    def table(self) -> Texts:
        return Texts(self.table_bytes, self.table_bounds)

    @property
    def concept_names(self) -> Texts:
        return Texts(self.concept_bytes, self.concept_bounds)


class _Entry(NamedTuple):
    """A template, as the table holds it."""

    key: int
    length: int
    encoded: str


class _Concept(NamedTuple):
    term: str
    kind: str
    name: str


def template_key(event: Event, template: Template) -> int:
    turn = bool(event.actor and not event.action and not event.sign)
    wording = " ".join(token.masked for token in template)
    return key("\0".join(map(str, (*event.owner.named, event.action, turn, wording))))


def extract(events: Sequence[Event], teaching: Array) -> dict[str, Array]:
    table: dict[int, Template] = {}
    numbers: dict[_Concept, int] = {}
    template_keys, error_keys = np.zeros((2, len(events)), np.uint64)
    event_roles = np.zeros(len(events), np.uint8)
    concepts = np.full((len(events), CONCEPTS_PER_EVENT), -1, np.int32)
    term = _term_finder()

    def enter(event: Event, template: Template) -> int:
        table_key = template_key(event, template)
        before = table.setdefault(table_key, template)
        if before != template:
            table[table_key] = list(map(templates.common, before, template))
        return table_key

    for row in np.flatnonzero(teaching).tolist():
        event = events[row]
        template = templates.of_event(event)
        template_keys[row] = enter(event, template)
        event_roles[row] = role = roles.of_event(event)
        if event.sign < 0 and role == roles.Role.PLAIN and (error := templates.of_error(event)):
            error_keys[row] = enter(event._replace(action="\0error"), error)
        named = _concepts(event, template, term)
        concepts[row, : len(named)] = [numbers.setdefault(concept, len(numbers)) for concept in named]
    entries = [_Entry(table_key, len(template), _encoded(template)) for table_key, template in table.items()]
    concept_terms = index.term_keys(concept.term for concept in numbers)
    names = [f"{concept.kind} {concept.name}" for concept in numbers]
    return _stored((template_keys, error_keys, event_roles, concepts), entries, concept_terms, names)


def teaching_in(stored: Mapping[str, Array]) -> Array:
    """For each event of a segment, whether its features were extracted."""
    mask: Array = arrays.record(_Columns, stored).template != 0
    return mask


def remainder(stored: Mapping[str, Array], kept: Array, events: Sequence[Event]) -> dict[str, Array]:
    """What `extract` gives for the `events` that an erasure has `kept` of a segment, without reading most again."""
    old = arrays.record(_Columns, stored)
    touched = arrays.distinct(np.append(np.delete(old.template, kept), np.delete(old.error, kept)))
    touched, template_keys, error_keys = touched[touched != 0], old.template[kept], old.error[kept]
    # A template shows what its events have in common, so those of the erased events are made again from the rest.
    alike = np.flatnonzero(arrays.among(template_keys, touched) | arrays.among(error_keys, touched))
    redone = arrays.record(_Columns, extract([events[row] for row in alike.tolist()], np.ones(len(alike), bool)))
    entries = _entries(old, ~arrays.among(old.table_keys, touched))
    entries += _entries(redone, arrays.among(redone.table_keys, touched))
    concepts = old.concepts[kept]
    used = arrays.distinct(concepts[concepts >= 0])
    renumbered = arrays.locate(used, concepts).astype(np.int32)
    names = list(map(old.concept_names.text, used.tolist()))
    return _stored((template_keys, error_keys, old.role[kept], renumbered), entries, old.concept_terms[used], names)


class Features:
    """Those of a whole snapshot, by row."""

    def __init__(self, stored: Sequence[Mapping[str, Array]]) -> None:
        parts = [arrays.record(_Columns, part) for part in stored]
        self.templates = np.concatenate([part.template for part in parts])
        self.errors = np.concatenate([part.error for part in parts])
        self.roles = np.concatenate([part.role for part in parts])
        keys = np.concatenate([part.table_keys for part in parts])
        self._order = np.argsort(keys, kind="stable")
        self._keys = keys[self._order]
        self._lengths = np.concatenate([part.table_lengths for part in parts])[self._order]
        self._table = _JoinedTexts([part.table for part in parts])
        self._widespread: dict[int, Template] = {}  # those of several segments, once they are read
        self._names = _JoinedTexts([part.concept_names for part in parts])
        self.concept_terms = np.concatenate([part.concept_terms for part in parts])
        # For each row, its concepts as positions in `concept_terms`, or -1.
        starts = zip(parts, self._names.offsets, strict=False)
        self.concepts = np.concatenate(
            [np.where(part.concepts < 0, -1, part.concepts + start) for part, start in starts]
        )

    def lengths(self, keys: Array) -> Array:
        lengths: Array = self._lengths[np.searchsorted(self._keys, keys)]
        return lengths

    def template(self, wanted: int) -> Template:
        """What the segments' templates with this key have in common."""
        if wanted in self._widespread:
            return self._widespread[wanted]
        start, stop = (self._keys.searchsorted(np.uint64(wanted), side) for side in ("left", "right"))
        versions = list(map(_decoded, set(map(self._table.text, self._order[start:stop].tolist()))))
        template = versions[0] if len(versions) == 1 else templates.merged(versions)
        if stop - start > 1:
            self._widespread[wanted] = template
        return template

    def concept(self, position: int) -> tuple[str, str]:
        """Its kind and name."""
        kind, _, name = self._names.text(position).partition(" ")
        return kind, name


class _JoinedTexts:
    """Those of several segments, read as one list."""

    def __init__(self, parts: Sequence[Texts]) -> None:
        self._parts = parts
        self.offsets = [0, *accumulate(len(part.bounds) - 1 for part in parts)]

    def text(self, position: int) -> str:
        number = bisect_right(self.offsets, position) - 1
        return self._parts[number].text(position - self.offsets[number])


def _stored(
    of_events: tuple[Array, Array, Array, Array], table: Sequence[_Entry], concept_terms: Array, names: Sequence[str]
) -> dict[str, Array]:
    keys = np.array([entry.key for entry in table], np.uint64)
    lengths = np.array([entry.length for entry in table], np.uint8)
    encoded = Texts.of(entry.encoded for entry in table)
    return arrays.named(_Columns(*of_events, keys, lengths, *encoded, concept_terms, *Texts.of(names)))


def _entries(part: _Columns, wanted: Array) -> list[_Entry]:
    return [
        _Entry(part.table_keys[position], part.table_lengths[position], part.table.text(position))
        for position in np.flatnonzero(wanted).tolist()
    ]


def _encoded(template: Template) -> str:
    brief = [token.masked if token.masked == token.named == token.constant else token for token in template]
    return json.dumps(brief, ensure_ascii=False, separators=(",", ":"))


def _decoded(text: str) -> Template:
    return [Token(forms, forms, forms) if isinstance(forms, str) else Token(*forms) for forms in json.loads(text)]


def _term_finder() -> Callable[[str], str | None]:
    analyse = terms.analyser()

    @cache
    def term(name: str) -> str | None:
        """The most telling search term of a name."""
        return max((stem for word in name.split() for stem in analyse(word)), key=len, default=None)

    return term


def _concepts(event: Event, template: Template, term: Callable[[str], str | None]) -> list[_Concept]:
    """The entity, the action, and the longest words, as those are the rarest."""
    words = {word for token in template if token.constant and (word := _key_word(token.constant))}
    ranked = sorted(sorted(words), key=len, reverse=True)[:CONCEPTS_PER_EVENT]
    by_term: dict[str, _Concept] = {}
    for kind, name in (("entity", event.entity), ("action", event.action), *(("term", word) for word in ranked)):
        if name and (name_term := term(name[:100])):
            by_term.setdefault(name_term, _Concept(name_term, kind, name[:100]))
    return list(by_term.values())[:CONCEPTS_PER_EVENT]


@lru_cache(maxsize=1 << 16)
def _key_word(token: str) -> str | None:
    word = token.strip("\"'`()[],.:;!?").lower()
    plain = 3 <= len(word) <= 30 and word[0].isalpha() and word.replace("-", "").replace("_", "").isalnum()
    return word if plain and word not in terms.STOP_WORDS and not is_polar(word) else None
