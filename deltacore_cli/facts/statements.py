"""The sentences of a turn that state something."""

import re

from msgspec import Struct

from deltacore_cli.facts import claims, markers, sentences, words
from deltacore_cli.facts.claims import About, Claim
from deltacore_cli.facts.markers import Change, Ended
from deltacore_cli.facts.values import Value

_MOST_SENTENCES = 24  # of a turn
# An order is no statement, unless it says how things are to stay.
_LASTING = re.compile(r"\b(?:from now on|going forward|instead of)\b|^(?:call me|always|never)\b")


class Statement(Struct, frozen=True, kw_only=True):
    text: str
    claims: tuple[Claim, ...] = ()  # what it asserts; its questions, wishes and plans are left out
    terms: frozenset[str] = frozenset()  # the stems of its claims
    context: frozenset[str] = frozenset()  # those of the sentence and the one before, which a pronoun may point to
    change: Change = Change.NONE
    adds: bool = False
    ended: tuple[Ended, ...] = ()
    is_story: bool = False

    @property
    def values(self) -> list[Value]:
        return [value for claim in self.claims for value in claim.values]

    @property
    def names(self) -> frozenset[str]:
        return frozenset().union(*(claim.names for claim in self.claims))

    @property
    def is_personal(self) -> bool:
        return any(claim.about in (About.SPEAKER, About.OWNED) for claim in self.claims)

    @property
    def is_preference(self) -> bool:
        return not self.is_story and any(map(markers.is_preference, self.claims))


def of(text: str, speaker: str | None = None) -> list[Statement]:
    statements, before = [], frozenset[str]()
    for sentence in sentences.split(text, speaker)[:_MOST_SENTENCES]:
        terms = words.stems(token.lower() for token in words.tokens(sentence))
        if whole := _read(sentence, terms | before):
            parts = [sentence] if whole.change or whole.ended else sentences.parts(sentence)
            statements += [whole] if len(parts) == 1 else filter(None, (_read(part, before) for part in parts))
        before = terms
    return statements


def _read(sentence: str, context: frozenset[str]) -> Statement | None:
    made = tuple(filter(_is_stated, map(claims.read, sentences.asserted(sentence))))
    if not made:
        return None
    text = " , ".join(claim.text for claim in made)
    terms = frozenset().union(*(claim.terms for claim in made))
    ended = tuple(thing for claim in made for thing in markers.ended(claim))
    affirmed = " , ".join(claim.text for claim in made if not claim.negated or ended)
    return Statement(
        text=sentence,
        claims=made,
        terms=terms,
        context=context | terms,
        change=markers.change(affirmed),
        adds=markers.adds(text),
        ended=ended,
        is_story=markers.is_story(text) and markers.change(text) is not Change.HINTED and " now" not in text,
    )


def _is_stated(claim: Claim) -> bool:
    has_no_subject = claim.about is About.SPEAKER and words.SELF.isdisjoint(claim.text.split())
    return not has_no_subject or claim.past or bool(_LASTING.search(claim.text))
