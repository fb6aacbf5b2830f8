"""Questions about what was going on, and about nothing in particular. Episodes answer them."""

import numpy as np

from deltacore_cli.core import regex
from deltacore_cli.recall import questions
from deltacore_cli.recall.context import QueryContext
from store_format import terms
from store_format.arrays import Array

_LONGEST = 200  # characters
_READABLE = 10  # events
_SESSION = r"(?:session|conversation|chat|episode)s?"
_ACTIVITY = regex.lazy(
    r"\bwhat\b.*\b(?:i|we|you)\b.*\b(?:do|doing|done|work(?:ed|ing)?|up to|discuss(?:ed|ing)?|talk(?:ed|ing)?)\b"
    r"|\bwhere (?:did|have|had) (?:i|we|you) (?:leave|left|stop|stopped|get|got)\b|\bwhere (?:were we|was i)\b"
    rf"|\b(?:last|previous|latest|recent|yesterday's|today's) {_SESSION}\b|\bcatch me up\b|\brecap\b"
)
_PRESENT = regex.lazy(r"\b(?:do|should|can|could|shall|will|would) (?:i|we|you)\b(?! (?:tell|remind|recap|summar))")
# All that such a question says besides its time. Any other word is a topic, and then events answer it.
_VOCABULARY = """
    work discuss talk leave left off stop catch recap summarise summarize summary list most earlier before recent
    latest last previous past time session conversation chat episode project repo repository together morning
    afternoon evening night day week since between after until during over
"""


def is_asked_about(context: QueryContext, allowed: Array) -> bool:
    question, when = context.asked.text.lower().replace("’", "'"), context.asked.when
    if len(question) > _LONGEST or not set(questions.topic(when.subject)) <= set(terms.terms(_VOCABULARY)):
        return False
    if _PRESENT.search(question):
        return False
    if _ACTIVITY.search(question):
        return True
    # "What happened on Friday?" is answered by its events, unless they are too many to read.
    return when.is_binding and int(np.count_nonzero(allowed & context.view.columns.ts.test(when.holds))) > _READABLE
