"""Questions that episodes answer: "what was I doing yesterday?", "what did we do last session?"."""

import re

import numpy as np

from deltacore_cli.core.times import MINUTE
from deltacore_cli.episodes import exchanges, summaries
from deltacore_cli.episodes.exchanges import Exchanges
from deltacore_cli.episodes.summaries import Episode
from deltacore_cli.recall.context import QueryContext
from deltacore_cli.recall.packet import Memory
from store_format import terms
from store_format.arrays import Array

_LONGEST = 200  # characters
_RECENT = 3  # episodes
_SESSION = r"(?:session|conversation|chat|episode)s?"
_ACTIVITY = re.compile(
    r"\bwhat\b.*\b(?:i|we|you)\b.*\b(?:do|doing|done|work(?:ed|ing)?|up to|discuss(?:ed|ing)?|talk(?:ed|ing)?)\b"
    r"|\bwhere (?:did|have|had) (?:i|we|you) (?:leave|left|stop|stopped|get|got)\b|\bwhere (?:were we|was i)\b"
    rf"|\b(?:last|previous|latest|recent|yesterday's|today's) {_SESSION}\b|\bcatch me up\b|\brecap\b"
)
_ONLY_THE_LAST = re.compile(r"\b(?:last|previous|latest) (?:time|session|conversation|chat|episode)\b")
_PRESENT = re.compile(r"\b(?:do|should|can|could|shall|will|would) (?:i|we|you)\b(?! (?:tell|remind|recap|summar))")
# All that such a question says. Any other word is a topic, and then events answer it.
_VOCABULARY = frozenset(
    terms.terms(
        "done work up discuss talk leave left off stop get got catch recap summarise summarize summary remind tell "
        "show list give happen again please just us all most earlier before recent recently lately latest last "
        "previous past time session conversation chat episode project repo repository together today yesterday "
        "morning afternoon evening night day week weekend month year ago few couple one two three four five six seven "
        "eight nine ten monday tuesday wednesday thursday friday saturday sunday january february march april may "
        "june july august september october november december jan feb mar apr jun jul aug sep oct nov dec"
    )
)


def asks_for_episodes(text: str) -> bool:
    question = text.lower().replace("’", "'")
    if len(question) > _LONGEST or not _ACTIVITY.search(question) or _PRESENT.search(question):
        return False
    return all(term in _VOCABULARY or term[0].isdecimal() for term in terms.terms(question))


def rank(context: QueryContext, allowed: Array) -> list[Memory]:
    """Newest first, and without scores. Of an episode that runs over a named period, only that part is told."""
    view, k = context.view, context.query.k
    if periods := context.asked.periods:
        times, inside = view.columns.ts.whole, np.zeros_like(allowed)
        for start, stop in periods:
            inside |= (times >= start) & (times < stop)
        # A lone event tells of itself better than its summary would.
        chosen = [rows for rows in summaries.newest(view, allowed & inside, k) if len(rows) > 1]
    else:
        count = 1 if _ONLY_THE_LAST.search(context.asked.text.lower()) else min(k, _RECENT)
        latest = summaries.newest(view, allowed, count + 1)
        chosen = (latest[1:] if len(latest) > 1 and _is_asking(context, latest[0]) else latest)[:count]
    return [_memory(summaries.summarise(view, rows), float(view.columns.trust[rows].min())) for rows in chosen]


def _is_asking(context: QueryContext, rows: Array) -> bool:
    """Whether the question comes from this episode itself: its last request is fresh, and not answered yet."""
    idle = context.now - context.view.columns.ts.item(rows[-1])
    _, requests, answers = Exchanges.of(context.view, rows)
    is_open = requests[-1] != exchanges.NONE and answers[-1] == exchanges.NONE
    return bool(is_open and idle < context.settings.ingest.episode_idle_minutes * MINUTE)


def _memory(episode: Episode, trust: float) -> Memory:
    return Memory(
        id=episode.id,
        kind="episode",
        text=episode.summary,
        ts=episode.ended,
        trust_score=trust,
        provenance=episode.evidence,
        episode=episode.id,
        user=episode.user,
        repo=episode.repo,
        branch=episode.branch,
    )
