"""Gathering templates into groups: those that differ only in a name, then those that are worded alike."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import combinations

import numpy as np

from deltacore_cli.core import regex
from deltacore_cli.episodes.owner_events import OwnerEvents
from deltacore_cli.readers.logs.structured import is_logged
from deltacore_cli.schemas import opposites, templates
from deltacore_cli.schemas.features import Features
from deltacore_cli.schemas.roles import Role
from deltacore_cli.schemas.templates import SLOT, Template
from store_format import arrays
from store_format.arrays import Array

_VARIANTS = 3  # different words in one place that show it to be a slot
_MANY_VARIANTS = 5  # as many as it takes in the first place, where the verb stands, or beside a single word
_MAX_VARIED_LENGTH = 32
_MAX_COMPARED = 4096  # groups of one action that are compared by meaning
_KEYWORD = regex.lazy(r"\W*(?:[A-Z]{3,}|[A-Za-z]+(?:ed|ing))\W*$")

Shape = tuple[str, ...]


class Groups:
    """Each event's group. A group is numbered by its earliest template, which also gives a schema its id."""

    def __init__(self, owned: OwnerEvents, features: Features) -> None:
        self._owned, self._features = owned, features
        event_templates = features.templates[owned.rows]
        keys, first, inverse = np.unique(event_templates, return_index=True, return_inverse=True)
        by_age = np.argsort(first)
        self.keys, self._first = keys[by_age], first[by_age]
        self._template_of = np.argsort(by_age)[inverse]
        self._forms = np.arange(len(keys))  # for each template, the earliest that differs from it only in names
        is_plain = features.roles[owned.rows[self._first]] == Role.PLAIN
        self._open = np.flatnonzero(is_plain & ~owned.turns[self._first])  # turns are grouped only when they repeat
        self._merge_variants()
        self._leaders = self._forms.copy()
        self._merge_paraphrases()
        self.labels = self._leaders[self._template_of]

    def sources(self, group: int) -> set[int]:
        return set(self.keys[self._by_leader[group]].tolist())

    def template(self, group: int) -> Template:
        """Of its most common form."""
        members = self._by_leader[group]
        forms = self._forms[members]
        usual = arrays.distinct(forms)[np.bincount(arrays.numbered(forms), self._support[members]).argmax()]
        return templates.merged(map(self._template, members[forms == usual]))

    def _template(self, number: int) -> Template:
        return self._features.template(int(self.keys[number]))

    @cached_property
    def _support(self) -> Array:
        return np.bincount(self._template_of)

    @cached_property
    def _by_leader(self) -> dict[int, Array]:
        return dict(arrays.groups(self._leaders))

    def _merge_variants(self) -> None:
        actions, lengths = self._owned.columns.action[self._first], self._features.lengths(self.keys)
        short = self._open[lengths[self._open] <= _MAX_VARIED_LENGTH]
        for _, comparable in arrays.groups(actions[short] + lengths[short]):
            if len(comparable) > 1:
                numbers = short[comparable].tolist()
                shapes = [tuple(token.masked for token in self._template(number)) for number in numbers]
                for members in variants(shapes, acted=bool(actions[numbers[0]])):
                    self._forms[[numbers[member] for member in members]] = numbers[min(members)]

    def _merge_paraphrases(self) -> None:
        owned, support = self._owned, np.bincount(self._forms[self._template_of], minlength=len(self.keys))
        forms = self._open[self._forms[self._open] == self._open]
        for _, positions in arrays.groups(owned.columns.action[self._first[forms]]):
            of_action = forms[positions]
            by_support = of_action[np.argsort(support[of_action], kind="stable")]
            chosen = np.sort(by_support[-_MAX_COMPARED:])
            stored = owned.snapshot.vectors(owned.snapshot.manifest.model, owned.rows[self._first[chosen]])
            if stored is not None and len(chosen) > 1:
                first_chunks = arrays.run_starts(stored.rows)
                self._join(chosen[stored.rows[first_chunks]], stored.codes[first_chunks], stored.scales[first_chunks])
        self._leaders = self._leaders[self._forms]

    def _join(self, forms: Array, codes: Array, scales: Array) -> None:
        """Each form joins the nearest earlier leader that is near enough, or leads a group of its own."""
        # Products of int8 codes are exact in float32, so no threshold depends on how the sum is ordered.
        matrix = codes.astype(np.float32)
        near = np.tril(matrix @ matrix.T, -1) * scales * scales[:, None]
        leading = np.ones(len(forms), bool)
        joined: dict[int, list[int]] = {}
        for later in np.flatnonzero(near.max(axis=1) >= self._owned.settings.sleep.merge_similarity).tolist():
            likeness = np.where(leading[:later], near[later, :later], -1)
            for leader in np.argsort(-likeness, kind="stable")[:3].tolist():
                members = joined.setdefault(leader, [leader])
                if likeness[leader] >= self._owned.settings.sleep.merge_similarity and all(
                    self._compatible(forms[later], forms[other]) for other in members[:20]
                ):
                    members.append(later)
                    leading[later], self._leaders[forms[later]] = False, forms[leader]
                    break

    def _compatible(self, one: int, other: int) -> bool:
        these, those = ([token.masked for token in self._template(form)] for form in (one, other))
        # A program prints a statement in one way only, so two of its lines that differ in words are two statements.
        printed = any(SLOT in token for token in (*these, *those)) or min(self._support[[one, other]]) > 1
        first = self._first[[one, other]]
        judged = self._owned.columns.action[first].any() or any(map(self._has_verdict, first.tolist()))
        return (judged or not printed) and not opposites.opposed(opposites.words(these), opposites.words(those))

    def _has_verdict(self, position: int) -> bool:
        """Whether someone has said how the event went. A log's level is printed with the rest of its line."""
        owned = self._owned
        return bool(owned.columns.sign[position]) and not is_logged(owned.snapshot.event(int(owned.rows[position])))


def variants(shapes: Sequence[Shape], *, acted: bool) -> Iterable[list[int]]:
    """The positions of shapes of one length that differ only where names stand."""
    length = len(shapes[0])
    seen = [Counter(column) for column in zip(*shapes, strict=True)]
    groups: dict[Shape, list[int]] = {}
    for position, shape in enumerate(shapes):
        if sum(seen[place][token] == 1 for place, token in enumerate(shape)) <= (length + 1) // 2:
            groups[shape] = [position]

    def generalise(candidates: Iterable[tuple[Shape, Shape]]) -> None:
        alike = defaultdict(list)
        for general, shape in candidates:
            alike[general].append(shape)
        for general, members in alike.items():
            if len(members) > 1 and len(members := _interchangeable(general, members, acted)) > 1:
                merged = [position for shape in members for position in groups.pop(shape, ())]
                groups.setdefault(general, []).extend(merged)

    def generalise_by_place() -> None:
        for place in reversed(range(length)):
            if len(seen[place]) > 1:
                generalise([((*shape[:place], SLOT, *shape[place + 1 :]), shape) for shape in groups])

    # One place at a time; then all the rare words of a shape at once; then what that has brought together.
    generalise_by_place()
    generalise([(_without_rare(shape, seen), shape) for shape in groups])
    generalise_by_place()
    return (members for members in groups.values() if len(members) > 1)


def _without_rare(shape: Shape, seen: Sequence[Counter[str]]) -> Shape:
    return tuple(token if seen[place][token] >= _VARIANTS else SLOT for place, token in enumerate(shape))


def _interchangeable(general: Shape, members: list[Shape], acted: bool) -> list[Shape]:
    """Those members for which `general` may stand."""
    places = [place for place in range(len(general)) if len({shape[place] for shape in members}) > 1]
    constants = sum(not templates.is_slot(token) for token in general)
    if constants < len(places) or not constants:
        return []

    def varying_words(shape: Shape) -> frozenset[str]:
        return opposites.words(shape[place] for place in places)

    neutral = [shape for shape in members if not any(map(opposites.is_polar, varying_words(shape)))]
    # Among the many things that one action was done to, "login" is one more, unless "logout" is there too.
    if acted and len(neutral) >= _VARIANTS and all(0 < place < len(general) - 1 for place in places):
        all_words = frozenset().union(*map(varying_words, members))
        members = [shape for shape in members if not opposites.has_opposite(varying_words(shape), all_words)]
    else:
        members = neutral
    is_bare = constants == 1 and not acted
    if all(_are_names({shape[place] for shape in members}, exposed=is_bare or place == 0) for place in places):
        return members
    return []


def _are_names(tokens: set[str], *, exposed: bool) -> bool:
    """Whether the tokens in one place are names. In an `exposed` place, a word is likelier to be the point."""
    words = tokens - {SLOT}
    needed = 1 if SLOT in tokens else _VARIANTS
    if exposed:
        needed = _MANY_VARIANTS
    keywords = sum(SLOT not in word and bool(_KEYWORD.match(word)) for word in words)
    pairs = combinations([opposites.words([word]) for word in sorted(words)[:20]], 2)
    return len(words) >= needed and 2 * keywords <= len(words) and not any(opposites.opposed(*pair) for pair in pairs)
