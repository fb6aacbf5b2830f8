"""What a question is about."""

from functools import cache

from store_format import terms

# Words of asking. An answer has no need of them.
_ASKING = """
    happen go went gone going up done got get thing things anything something everything else tell told say said
    mention remind remember recall know knew show give please us all ever again kind type sort many much often
    just really exactly current currently now still these days recently lately one use used like also into
"""


def topic(text: str) -> list[str]:
    """Its terms, but for those of asking."""
    return [term for term in dict.fromkeys(terms.terms(text[:2000])) if term not in _asking()]


@cache
def _asking() -> frozenset[str]:
    return frozenset(terms.terms(_ASKING))
