"""Sharing an episode's reward among its steps, and judging it against the scope's other rewards."""

from collections.abc import Sequence
from itertools import compress, product
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from deltacore_cli.core import references
from deltacore_cli.core.fading import faded
from deltacore_cli.core.settings import Credit
from deltacore_cli.core.view import View
from store_format import arrays
from store_format.arrays import Array
from store_format.details import Reward
from store_format.hashing import keys, paired
from store_format.journal import Note, owner_fields
from store_format.owner_keys import OwnerKeys
from store_format.snapshot import Snapshot

_FEW = 8  # rows are picked from a column, and not found by a scan of it, if the store has this many times more


class Credits(Struct, frozen=True):
    """For the sorted `rows` that a reward has touched."""

    rows: Array
    shares: Array  # of its episode's reward; NaN if that has none
    credits: Array
    weights: Array  # in its episode
    merits: Array  # from -1 to 1: how much better than usual things went where it took part
    times: Array  # of its latest reward
    used: dict[str, list[float]]  # by id, the verdicts on the tasks that said they used a memory

    def share(self, rows: Array) -> Array:
        return self._of_rows(self.shares, rows, np.nan)

    def earned(self, rows: Array) -> Array:
        """The share, and the step's own reward. NaN where there is neither."""
        return self._of_rows(self.credits, rows, np.nan)

    def weight(self, rows: Array) -> Array:
        return self._of_rows(self.weights, rows, 0)

    def merit(self, rows: Array) -> Array:
        """NaN where there is no evidence."""
        return self._of_rows(self.merits, rows, np.nan)

    def time(self, rows: Array) -> Array:
        return self._of_rows(self.times, rows, 0)

    def pooled(self, id: str, of_events: Array) -> float:
        """The merit of a schema: the mean over its events' merits and its uses."""
        merits = np.append(of_events, self.used[id]) if id in self.used else of_events
        merits = merits[~np.isnan(merits)]
        return float(merits.sum() / max(len(merits), 1))

    def _of_rows(self, values: Array, rows: Array, absent: float) -> Array:
        positions = arrays.locate(self.rows, rows)
        return np.where(positions >= 0, values[positions], absent) if len(values) else np.full(len(rows), absent)


def of(view: View, settings: Credit) -> Credits:
    return view.derived(_of, settings)


def _of(view: View, settings: Credit) -> Credits:
    rows = view.rows if np.count_nonzero(view.kept) == len(view.rows) else np.flatnonzero(view.kept)
    return assign(view.snapshot, rows, view.notes("reward"), settings)


class _Evidence(NamedTuple):
    """Verdicts on rows, each with the time at which it was given."""

    rows: Array
    merits: Array
    times: Array


def assign(snapshot: Snapshot, rows: Array, rewards: Sequence[Note], settings: Credit) -> Credits:
    """The credits of some sorted rows."""
    steps, covering = _covered(snapshot, rows, rewards)
    order = _by_episode_and_time(covering, snapshot.columns.ts[steps])
    steps, covering = steps[order], covering[order]
    # From here on, an episode is known by the position of its reward among these.
    notes = [rewards[position] for position in covering[arrays.run_starts(covering)].tolist()]
    episodes = arrays.run_numbers(covering)
    said = {detail: note.says(Reward) for detail, note in {note.detail: note for note in notes}.items()}
    details = [said[note.detail] for note in notes]
    values = np.array([note.value for note in notes], np.float64)
    verdicts, times = judged(values), np.array([note.at for note in notes], np.int64)

    namers, necessary = _named(snapshot, notes, [detail.causal for detail in details])
    causal = snapshot.columns.causal[steps].astype(bool)
    if len(necessary):
        causal |= arrays.among(episodes * len(snapshot) + steps, namers * len(snapshot) + necessary)
    decays = np.array([settings.decay if detail.decay is None else detail.decay for detail in details])
    weight = weights(episodes, decays, np.where(causal, settings.causal_boost, 1))
    heaviest = np.zeros(len(notes))
    np.maximum.at(heaviest, episodes, weight)

    self_rewarded = rows[snapshot.columns.reward.passes(np.isfinite, rows)]
    own_rewards = snapshot.columns.reward[self_rewarded]
    users_of_memory, memories = _named(snapshot, notes, [detail.memory for detail in details])
    evidence = _joined(
        _Evidence(steps, verdicts[episodes] * weight / heaviest[episodes], times[episodes]),
        _Evidence(self_rewarded, judged(own_rewards), np.zeros(len(self_rewarded), np.int64)),
        _Evidence(memories, verdicts[users_of_memory], times[users_of_memory]),
    )
    used: dict[str, list[float]] = {}
    for detail, verdict in zip(details, verdicts.tolist(), strict=True):
        for id in detail.memory:
            used.setdefault(id, []).append(verdict)

    touched, places = arrays.numbering(evidence.rows)
    step_places, own_places, _ = np.split(places, [len(steps), len(steps) + len(self_rewarded)])
    shares, step_weights = np.full(len(touched), np.nan), np.zeros(len(touched))
    shares[step_places], step_weights[step_places] = values[episodes] * weight, weight
    earned = shares.copy()
    earned[own_places] = np.nan_to_num(earned[own_places]) + own_rewards
    latest = np.zeros(len(touched), np.int64)
    np.maximum.at(latest, places, evidence.times)
    merits = np.bincount(places, evidence.merits) / np.bincount(places)
    return Credits(touched, shares=shares, credits=earned, weights=step_weights, merits=merits, times=latest, used=used)


def _by_episode_and_time(episodes: Array, times: Array) -> Array:
    """A stable order. Most steps arrive in order of time, which spares a sort."""
    order = np.argsort(episodes, kind="stable")
    goes_back = (np.diff(times[order]) < 0) & (np.diff(episodes[order]) == 0)
    return np.lexsort((times, episodes)) if goes_back.any() else order


def _joined(*parts: _Evidence) -> _Evidence:
    return _Evidence(*map(np.concatenate, zip(*parts, strict=True)))


def _named(snapshot: Snapshot, notes: Sequence[Note], ids: Sequence[Sequence[str]]) -> tuple[Array, Array]:
    """For each event among the notes' `ids`: the position of the note, and its row."""
    namers = [position for position, named in enumerate(ids) for _ in named]
    resolved = references.resolve(
        snapshot, [(note.owner, id) for note, named in zip(notes, ids, strict=True) for id in named]
    )
    return np.array(namers, np.int64)[resolved.references], resolved.rows


def weights(episodes: Array, decays: Array, boosts: Array) -> Array:
    """Step t of T weighs `exp(-decay * (T - t))` times its boost, scaled so that each episode sums to one."""
    from_end = arrays.run_ends(episodes)[episodes] - np.arange(len(episodes))
    raw = np.exp(-decays[episodes] * from_end) * boosts
    scaled: Array = raw / np.bincount(episodes, raw)[episodes]
    return scaled


def judged(rewards: Array) -> Array:
    """Rewards against their mean, from -1 to 1. While all are equal, their sign counts, and less as it grows usual."""
    if not len(rewards) or rewards.min() == rewards.max():
        alike: Array = np.tanh(np.sign(rewards) / (len(rewards) + 1) ** 0.25)
        return alike
    verdicts: Array = np.tanh((rewards - rewards.mean()) / max(rewards.std(), 1e-300))
    return verdicts


def utility(snapshot: Snapshot, credits: Credits, rows: Array, now: int, settings: Credit) -> Array:
    """From 0 to 1. An event starts at a half, moves with its merit, and fades from when it was stored or rewarded."""
    since = np.maximum(snapshot.columns.recorded_at[rows], credits.time(rows))
    return faded(0.5 + 0.5 * np.nan_to_num(credits.merit(rows)), since, now, settings.fade_per_hour)


def _covered(snapshot: Snapshot, rows: Array, rewards: Sequence[Note]) -> tuple[Array, Array]:
    """The rows that have a reward, and the position of that: the latest of their episode whose giver saw them."""
    if not rewards:
        return rows[:0], rows[:0]
    # The steps of an episode mostly lie together, so each run of them is looked up once.
    bounds = np.append(_run_starts(snapshot, rows), len(rows))
    firsts = rows[bounds[:-1]]
    covering = _latest_rewards(snapshot.columns.episode[firsts], snapshot.owners(firsts), rewards)
    rewarded = covering >= 0
    starts, stops = bounds[:-1][rewarded], bounds[1:][rewarded]
    return rows[arrays.spans(starts, stops)], np.repeat(covering[rewarded], stops - starts)


def _run_starts(snapshot: Snapshot, rows: Array) -> Array:
    """The positions in `rows` at which the episode or the owner changes."""
    if len(rows) < len(snapshot) // _FEW:
        columns = (snapshot.columns.episode, *snapshot.owner_columns)
        return arrays.run_starts(*(column[rows] for column in columns))
    changes = snapshot.columns.episode.test(arrays.changes)
    for column in snapshot.owner_columns:
        if not column.is_uniform:
            changes |= column.test(arrays.changes)
    starts = arrays.distinct(np.searchsorted(rows, np.flatnonzero(changes)))
    within: Array = starts[starts < len(rows)]
    return within


def _latest_rewards(episodes: Array, owners: OwnerKeys, rewards: Sequence[Note]) -> Array:
    """For each episode of an owner, the position of the last reward whose giver sees that owner, or -1."""
    givers = OwnerKeys.of(map(owner_fields, rewards))
    targets, episodes = keys(note.target for note in rewards) + givers.project, episodes + owners.project
    of_agent, of_user = owners.agent != 0, owners.user != 0
    latest = np.full(len(episodes), -1)
    # Who gave a reward matters only in the parts in which the events are private.
    for by_agent, by_user in product((False, True), repeat=2):
        if len(alike := np.flatnonzero((of_agent == by_agent) & (of_user == by_user))):
            anyone = np.zeros(len(rewards), np.uint64)
            given = paired(targets, paired(givers.agent if by_agent else anyone, givers.user if by_user else anyone))
            if by_user:
                given[(givers.agent != 0) & (givers.user == 0)] = 0  # an agent that acts for no user sees no user's
            agents, users, nobody = owners.agent[alike], owners.user[alike], np.zeros(len(alike), np.uint64)
            sharers = ((nobody, nobody), (nobody, users), (agents, users))
            for agent, user in compress(sharers, (True, by_user, by_agent)):
                wanted = paired(episodes[alike], paired(agent, user))
                latest[alike] = np.maximum(latest[alike], _last_position(given, wanted))
    return latest


def _last_position(known: Array, wanted: Array) -> Array:
    """For each wanted key, its last position among the known, or -1."""
    order = np.argsort(known, kind="stable")
    last = order[arrays.run_ends(known[order])]
    positions, is_known = np.full(len(wanted), -1), arrays.among(wanted, known)
    positions[is_known] = last[np.searchsorted(known[last], wanted[is_known])]
    return positions
