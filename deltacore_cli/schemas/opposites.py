"""Telling whether two wordings say opposite things, which embeddings cannot: "started" is very like "stopped"."""

from collections.abc import Iterable, Set

from deltacore_cli.core import regex

# Each line is an axis, with the words of one end before the bar and of the other after it.
_AXES = """
start starts started starting resume resumed begin began launched | stop stops stopped stopping pause paused end ended
up online alive healthy running | down offline dead degraded crashed killed
open opened opening | close closed closing
on enable enabled enabling true yes | off disable disabled disabling false
succeed succeeded succeeds success successful successfully ok pass passed | fail failed fails failure error
accept accepted allow allowed approve approved granted | reject rejected deny denied refuse refused revoked blocked
add added adding create created creating insert | remove removed removing delete deleted deleting drop dropped
acquire acquired hold held | release released releasing
send sent sending | receive received receiving
read reading get load loaded download pull import | write writing wrote put post save saved upload push export
increase increased raise raised grew high higher more above | decrease decreased lower lowered fell low less below
fast faster | slow slower
login enter entered join joined attach attached in | logout leave left exit exited detach detached out
like likes love loves prefer prefers | hate hates
found present hit | missing absent miss
before early | after late
upgrade upgraded | downgrade downgraded
buy bought | sell sold
"""
_ENDS = {
    word: (axis, side)
    for axis, line in enumerate(_AXES.strip().splitlines())
    for side, words in enumerate(line.split("|"))
    for word in words.split()
}
_NEGATIONS = frozenset({"not", "no", "never", "cannot", "without", "t", "unable", "不", "没", "未"})
_PREFIXES = ("un", "dis", "de", "non", "in", "im")
_WORD = regex.lazy(r"[不没未]|[A-Z]?[a-z]+|[A-Z]+")


def words(tokens: Iterable[str]) -> frozenset[str]:
    return frozenset(word.lower() for token in tokens for word in _WORD.findall(token))


def is_polar(word: str) -> bool:
    """Whether the word has an opposite, or is a negation."""
    return word.lower() in _ENDS or word.lower() in _NEGATIONS


def opposed(these: Set[str], those: Set[str]) -> bool:
    if bool(these & _NEGATIONS) != bool(those & _NEGATIONS):
        return True
    mine, theirs = these - those, those - these
    my_ends = {_ENDS[word] for word in mine if word in _ENDS}
    their_ends = (_ENDS[word] for word in theirs if word in _ENDS)
    if any((axis, 1 - side) in my_ends for axis, side in their_ends):
        return True
    return _negates_by_prefix(mine, theirs) or _negates_by_prefix(theirs, mine)


def has_opposite(these: Set[str], among: Set[str]) -> bool:
    """Whether one of these words is a negation, or says the opposite of one of those."""
    return bool(these & _NEGATIONS) or opposed(these, among - _NEGATIONS)


def _negates_by_prefix(these: Set[str], those: Set[str]) -> bool:
    return any(prefix + word in these for word in those for prefix in _PREFIXES)
