"""What holds for turns of a conversation: events with an actor and no action."""

import re
from itertools import compress

import numpy as np

from deltacore_cli.core import regex
from deltacore_cli.core.view import View
from deltacore_cli.recall import questions
from store_format import arrays, terms
from store_format.arrays import Array
from store_format.hashing import keys

# In an assistant's chat, "I" is the user and "you" the assistant, unless they are only part of asking.
_ASKING = regex.lazy(r"\b(?:can|could|would|will|do) you\b|\b(?:tell|remind|give|show|help) me\b")
_ROLES = {
    r"\b(?:i|my|me|the user)\b": ("user", "human"),
    r"\b(?:you|your|the assistant)\b": ("assistant", "ai", "model"),
}
_COMMON_NOUNS = {"user", "human", "assistant", "ai", "model", "system", "tool", "agent"}
_ONESELF = regex.lazy(r"(?i)(?<!\S)(?:i|im|my)[ '’]")
_SAMPLE, _READ = 4096, 48  # events
_LONGEST = 2000  # characters


def are_turns(view: View, rows: Array) -> Array:
    mask: Array = (view.columns.actor[rows] != 0) & (view.columns.action[rows] == 0)
    return mask


def by_named_actor(view: View, rows: Array, text: str) -> Array:
    """For each row, whether the text names its actor, by name or by role."""
    return arrays.among(view.columns.actor[rows], _named_keys(text))


def by_another_than_named(view: View, rows: Array, text: str) -> Array:
    """For each row, whether it is a turn of someone else than the speaker that the text names."""
    if not arrays.among(view.derived(_usual_lengths)[0], _named_keys(text)).any():
        return np.zeros(len(rows), bool)
    mask: Array = are_turns(view, rows) & ~by_named_actor(view, rows, text)
    return mask


def named_speakers(view: View, text: str) -> list[str]:
    """The actors that the text calls by their names."""
    names = sorted(_phrases(terms.words(text[:_LONGEST])))
    return list(compress(names, arrays.among(keys(names), view.derived(_usual_lengths)[0])))


def in_the_first_person(view: View, text: str) -> str:
    """The text as the speakers that it names would put it, for an embedder.

    People say "I" of themselves. With their name, a question is like any turn that is labelled with it or greets them.
    """
    names = [name for name in named_speakers(view, text) if view.derived(_says_i, name)]
    if not names:
        return text
    named = "|".join(r"\W+".join(map(re.escape, name.split())) for name in sorted(names, key=len, reverse=True))
    spoken = re.sub(rf"(?i)\b(?:{named})(['’]s)?\b", lambda name: "my" if name[1] else "I", text)
    return spoken if questions.topic(spoken) else text


def _says_i(view: View, name: str) -> bool:
    """A service may be an actor too, and its name is then the very subject."""
    sample = arrays.spread(view.rows, _SAMPLE)
    rows = sample[view.columns.actor[sample] == keys([name])[0]]
    # One at a time, as each may lie in another file, and the first mostly tells.
    said = (view.snapshot.partial_events(row, ("raw_text",)) for row in arrays.spread(rows, _READ)[::-1, None])
    return any(_ONESELF.search((event.raw_text or "")[:_LONGEST]) for (event,) in said)


def _named_keys(text: str) -> Array:
    words = terms.words(text[:_LONGEST])
    said = _ASKING.sub("", " ".join(words))
    roles = {role for pattern, roles in _ROLES.items() if re.search(pattern, said) for role in roles}
    return keys(_phrases(words) | roles)


def _phrases(words: list[str]) -> set[str]:
    """Those that could be a name."""
    phrases = {" ".join(words[start : start + size]) for size in (1, 2, 3) for start in range(len(words))}
    return phrases - _COMMON_NOUNS - terms.STOP_WORDS


def substance(view: View, rows: Array) -> Array:
    """How much longer than its actor's usual each turn is, as a logarithm. "Thanks!" is seldom the answer.

    Against one length for all, an assistant's essays would always beat the user's few words.
    """
    actors, usual = view.derived(_usual_lengths)
    places = arrays.locate(actors, view.columns.actor[rows])
    ratios = (view.columns.length[rows] + 1) / (usual[places] + 1)
    return np.where((places >= 0) & are_turns(view, rows), np.log(ratios.clip(0.3, 1.5)), 0)


def crowding(view: View, rows: Array, scores: Array) -> Array:
    """For each turn, the logarithm of its place among those of its episode. Equal scores share a place.

    An answer often lies in several conversations, and the sixth turn of one adds less than the first of another.
    """
    said = np.flatnonzero(are_turns(view, rows))
    episodes, rounded = view.snapshot.episodes(rows[said]), scores[said].round(9)
    order = np.lexsort((-rounded, episodes))
    episodes, rounded = episodes[order], rounded[order]
    positions = np.arange(len(said))
    opens_episode = np.append(True, episodes[1:] != episodes[:-1])[: len(said)]
    opens_place = opens_episode | (np.diff(rounded, prepend=0) != 0)
    better = np.maximum.accumulate(positions * opens_place) - np.maximum.accumulate(positions * opens_episode)
    places = np.zeros(len(rows))
    places[said[order]] = np.log1p(better)
    return places


def _usual_lengths(view: View) -> tuple[Array, Array]:
    """The sorted actors of a sample, and the mean length of each one's events."""
    sample = arrays.spread(view.rows, _SAMPLE)
    sampled = view.columns.actor[sample]
    groups = arrays.numbered(sampled)
    return arrays.distinct(sampled), np.bincount(groups, view.columns.length[sample]) / np.bincount(groups)
