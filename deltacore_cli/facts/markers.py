"""The wording by which a claim adds to others, keeps a running total, tells a story or states a liking."""

from deltacore_cli.core import regex
from deltacore_cli.facts import words
from deltacore_cli.facts.changes import Change
from deltacore_cli.facts.claims import About, Claim
from deltacore_cli.facts.values import Kind

_ADDED = regex.lazy(
    r"\b(?:also|as well|in addition|additionally|another|on top of|besides|on the side)\b|\btoo(?: ,|$)"
)
_RUNNING = regex.lazy(
    r"\b(?:so far|to date|total|already|up to|down to|reached|hit|makes|brings|best|record|"
    r"(?:high|low|long|fast|heavi|bigg)est|(?:last|past) \w+ (?:week|month|year)s)\b"
)
_ONE_OCCASION = regex.lazy(
    r"\b(?:have just|have an? (?:\w+ ){1,3}at \d\S*|"
    r"today|tonight|tomorrow|this (?:morning|afternoon|evening|weekend)|next \w+)\b"
)
_FOR_A_WHILE = regex.lazy(
    r"\b(?:this (?:week|weekend|month)|for (?:the|this|a|the next(?: \w+){0,2}) (?:day|week|weekend|month|summer)s?)\b"
)
_PROVISIONAL = regex.lazy(
    r"\b(?:temporar(?:y|ily)|for the time being|on (?:holiday|vacation)(?= in| ,|$)|"
    r"while (?:my|our|the) \w+ (?:is|are))\b"
)
_STORY = regex.lazy(
    r"\b(?:when (?:i|we) (?:was|were)|as a (?:kid|child|teen\w*|student)|back (?:in (?:\d|the day)|then)|years ago|"
    r"growing up|in my (?:teens|\w+ties|youth)|my (?:first|old|former|previous|last) \w+ was)"
)
_LIKING = words.stems(("prefer", "love", "enjoy", "adore")) | {"like"}
_DISLIKING = words.stems(("hate", "dislike", "detest", "avoid", "loathe"))
_FOND = regex.lazy(
    r"\b(?:favou?rite|preferred|fan of|fond of|keen on|drawn to|obsessed with|am (?:\w+ )?into|would rather)\b"
)
_AVERSE = regex.lazy(r"\b(?:not stand|allergic)\b")
_HABIT = regex.lazy(r"^(?:i|we) (?:always|never) |^(?:always|never) use\b|^call me\b")
# "I love how you put that" and "I like option 3" point into the conversation.
_COURTESY = regex.lazy(
    r"(?:it|that|this|those|these|them|how|what|your|you|where|when|both|to see|(?:all )?the (?:\w+ )?"
    r"(?:idea|suggestion|sound|way|one|former|latter|option|approach)s?|(?:option|approach|variant|plan|number) \w)\b"
)
# Verbs and adjectives of the moment's thought and feeling.
_PASSING = words.stems(
    """think see mean understand agree guess feel wonder appreciate thank hear notice ask say tell believe remember
    forget try look expect find check assume suppose bet realize realise get seem imagine hope wait talk promise
    apologize suggest mind care doubt wish glad sorry sure curious excited happy interested confused ready good fine
    grateful thankful proud worried stuck tired great okay ok right wrong afraid thrilled lucky done free busy
    question point idea""".split()  # noqa: SIM905
)

# Stems by which an index finds the turns that may state a preference.
PREFERENCE_TERMS = frozenset(
    (*_LIKING, *_DISLIKING, "favourit", "favorit", "fan", "fond", "keen", "drawn", "obsess", "rather", "stand")
) | {"allerg", "alway", "never", "call"}


def adds(text: str) -> bool:
    return bool(_ADDED.search(text))


def is_running(claim: Claim) -> bool:
    """Whether its numbers are a state or a total, which a later one replaces. Those of occasions add up."""
    if claim.change >= Change.CONTRASTED or _RUNNING.search(claim.text):
        return True
    if any(value.kind is Kind.CODE for value in claim.values) and "new" in claim.words:
        return True
    return not claim.past and not _ONE_OCCASION.search(claim.text)


def is_temporary(claim: Claim) -> bool:
    """Whether it holds only for a while. "I moved this week" tells when a change came, and not how long it lasts."""
    is_unchanged = claim.change < Change.CONTRASTED and not (claim.past or claim.perfect)
    return bool(_PROVISIONAL.search(claim.text) or (is_unchanged and _FOR_A_WHILE.search(claim.text)))


def has_matter(claim: Claim) -> bool:
    """Whether it says more than what its speaker thinks or feels in passing."""
    if claim.values or claim.change or claim.ended:
        return True
    if claim.about in (About.POINTED, About.OTHER) or not claim.terms:
        return False
    return bool(claim.names) or not (is_passing(claim) or is_courtesy(claim))


def is_courtesy(claim: Claim) -> bool:
    return bool(_COURTESY.match(" ".join(claim.predicate)))


def is_passing(claim: Claim) -> bool:
    opening = words.stems([word for word in claim.predicate if word not in words.ADVERBS][:3])
    return claim.verb in _PASSING or (claim.verb in ("be", "have") and not _PASSING.isdisjoint(opening))


def is_story(claim: Claim) -> bool:
    return bool(_STORY.search(claim.text))


def liking(claim: Claim) -> int:
    """1 for a liking, -1 for an aversion, and 0 for what is neither."""
    if claim.about not in (About.SPEAKER, About.OWNED) or claim.is_of_someone_close:
        return 0
    if _AVERSE.search(claim.text):
        return 1 if claim.negated and "allergic" in claim.words else -1
    sign = 1 if claim.verb in _LIKING or _FOND.search(claim.text) else -1 if claim.verb in _DISLIKING else 0
    return -sign if claim.negated else sign


def is_preference(claim: Claim) -> bool:
    if claim.past or not claim.complement or is_courtesy(claim):
        return False
    return bool(liking(claim) or _HABIT.match(claim.text))
