"""Questions that no one event answers, and a profile does: "What tools have I been using lately?"."""

from deltacore_cli.recall.context import QueryContext
from deltacore_cli.recall.packet import Memory


def answer(context: QueryContext, best_score: float) -> list[Memory]:
    """Nothing, unless the question asks for a part of the profile."""
    return []
