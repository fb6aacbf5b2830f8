"""The sentences of a turn that state something."""

from collections.abc import Hashable
from functools import cached_property

from msgspec import Struct

from deltacore_cli.core import regex
from deltacore_cli.facts import claims, clauses, markers, sentences, words
from deltacore_cli.facts.changes import Change, Ended
from deltacore_cli.facts.claims import About, Claim
from deltacore_cli.facts.values import Value
from store_format.terms import terms as search_terms

_MOST_SENTENCES = 24  # of a turn
_FEWEST_TERMS = 3
# An order is no statement, unless it says how things are to stay.
_LASTING = regex.lazy(r"\b(?:from now on|going forward|instead of)\b|^(?:call me|always|never)\b")


class Statement(Struct, frozen=True, kw_only=True, dict=True):
    text: str
    claims: tuple[Claim, ...] = ()  # what it asserts; its questions, wishes and plans are left out
    terms: frozenset[str] = frozenset()  # of its claims, as are the stems
    stems: frozenset[str] = frozenset()
    context: frozenset[str] = frozenset()  # those of the sentence and the one before, which a pronoun may point to
    change: Change = Change.NONE
    adds: bool = False
    ended: tuple[Ended, ...] = ()
    is_story: bool = False
    may_change: bool = False  # or change another. "That sounds great" does neither

    @property
    def values(self) -> list[Value]:
        return [value for claim in self.claims for value in claim.values]

    @property
    def meaning(self) -> Hashable:
        """Equal for two wordings of the same."""
        wording = tuple(words.stem(word) for claim in self.claims for word in claim.words if words.is_content(word))
        stances = tuple((claim.negated, claim.past, claim.values, claim.ended) for claim in self.claims)
        return (wording, stances) if self.claims else self.text

    @cached_property
    def is_preference(self) -> bool:
        return not self.is_story and any(map(markers.is_preference, self.claims))


def of(text: str, speaker: str | None = None, *, any_language: bool = False) -> list[Statement]:
    """With `any_language`, the sentences of a turn that is not English are statements without claims."""
    written = sentences.split(text, speaker)[:_MOST_SENTENCES]
    tokens = [[token.lower() for token in words.tokens(sentence)] for sentence in written]
    if not any(map(words.may_be_english, tokens)):
        return list(filter(None, map(_foreign, written))) if any_language else []
    statements, before = list[Statement](), frozenset[str]()
    for sentence, terms in zip(written, map(words.stems, tokens), strict=True):
        if whole := _read(sentences.gist(sentence), terms | before):
            parts = [whole.text] if whole.change >= Change.CONTRASTED or whole.ended else sentences.parts(whole.text)
            statements += [whole] if len(parts) == 1 else filter(None, (_read(part, before) for part in parts))
        before = terms
    return statements


def _foreign(sentence: str) -> Statement | None:
    terms = frozenset(search_terms(sentence))
    is_statement = len(terms) >= _FEWEST_TERMS and not sentence.endswith(("?", "\N{FULLWIDTH QUESTION MARK}", "!"))
    return Statement(text=sentence, terms=terms, may_change=True) if is_statement else None


def _read(sentence: str, context: frozenset[str]) -> Statement | None:
    read = [claims.read(clause) for clause in clauses.asserted(sentence)]
    if not (made := tuple(filter(_is_stated, read))):
        return None
    terms, text = frozenset().union(*(claim.terms for claim in made)), " , ".join(claim.text for claim in read)
    return Statement(
        text=sentence,
        claims=made,
        terms=terms,
        stems=frozenset().union(*(claim.stems for claim in made)),
        context=context | terms,
        change=max(claim.change for claim in made),
        adds=markers.adds(text),
        ended=tuple(ended for claim in made for ended in claim.ended),
        is_story=any(map(markers.is_story, made)) and all(claim.past for claim in made),
        may_change=any(map(markers.has_matter, made)),
    )


def _is_stated(claim: Claim) -> bool:
    has_no_subject = claim.about is About.SPEAKER and words.SELF.isdisjoint(claim.words)
    return not has_no_subject or claim.past or bool(_LASTING.search(claim.text))
