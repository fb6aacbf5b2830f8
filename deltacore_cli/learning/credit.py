"""Sharing an episode's reward among its steps, and judging it against the scope's other rewards."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from deltacore_cli.settings import Credit
from deltacore_cli.times import HOUR
from deltacore_cli.view import View, rows_by_id
from store_format import arrays
from store_format.arrays import Array
from store_format.hashing import keys, paired
from store_format.journal import Note
from store_format.snapshot import Snapshot


@dataclass(frozen=True)
class Credits:
    """For the sorted `rows` that a reward has touched."""

    rows: Array
    shares: Array  # of its episode's reward; NaN if that has none
    credits: Array
    weights: Array  # in its episode
    merits: Array  # from -1 to 1: how much better than usual things went where it took part
    times: Array  # of its latest reward
    used: dict[str, list[float]]  # by id, the verdicts on the tasks that said they used a memory

    def share(self, rows: Array) -> Array:
        return self._at(self.shares, rows, np.nan)

    def earned(self, rows: Array) -> Array:
        """The share, and the step's own reward. NaN where there is neither."""
        return self._at(self.credits, rows, np.nan)

    def weight(self, rows: Array) -> Array:
        return self._at(self.weights, rows, 0)

    def merit(self, rows: Array) -> Array:
        """NaN where there is no evidence."""
        return self._at(self.merits, rows, np.nan)

    def time(self, rows: Array) -> Array:
        return self._at(self.times, rows, 0)

    def pooled(self, id: str, members: Array) -> float:
        """The merit of a schema: the mean over its events and its uses."""
        merits = np.append(self.merit(members), self.used.get(id, []))
        return float(np.nansum(merits) / max(np.count_nonzero(~np.isnan(merits)), 1))

    def _at(self, values: Array, rows: Array, absent: float) -> Array:
        at = arrays.locate(self.rows, rows)
        return np.where(at >= 0, values[at], absent) if len(values) else np.full(len(rows), absent)


def of(view: View, settings: Credit) -> Credits:
    return view.derived(_of, settings)


def _of(view: View, settings: Credit) -> Credits:
    rows = view.rows if np.count_nonzero(view.kept) == len(view.rows) else np.flatnonzero(view.kept)
    return assign(view.snapshot, rows, view.notes("reward"), settings)


def assign(snapshot: Snapshot, rows: Array, rewards: Sequence[Note], settings: Credit) -> Credits:
    """The credits of one project's sorted rows."""
    steps, covering = _covered(snapshot, rows, rewards)
    order = np.lexsort((steps, snapshot.values("ts", steps), covering))
    steps, covering = steps[order], covering[order]
    notes = [rewards[at] for at in covering[arrays.run_starts(covering)].tolist()]
    episodes = arrays.run_numbers(covering)
    details = [note.details for note in notes]

    causal = snapshot.values("causal", steps).astype(bool)
    for number, detail in enumerate(details):
        if "causal" in detail:
            causal |= (episodes == number) & arrays.among(
                steps, rows_by_id(snapshot, notes[0].project, detail["causal"])
            )
    decays = np.array([detail.get("decay", settings.decay) for detail in details])
    weight = weights(episodes, decays, np.where(causal, settings.causal_boost, 1))
    values = np.array([note.value for note in notes], np.float64)
    verdicts, times = judged(values), np.array([note.at for note in notes], np.int64)
    heaviest = np.zeros(len(notes))
    np.maximum.at(heaviest, episodes, weight)

    own = np.flatnonzero(snapshot.test("reward", np.isfinite))
    own = own[arrays.locate(rows, own) >= 0]
    evidence = [
        (steps, verdicts[episodes] * weight / heaviest[episodes], times[episodes]),
        (own, judged(snapshot.values("reward", own)), np.zeros(len(own), np.int64)),
    ]
    used: dict[str, list[float]] = {}
    for note, detail, verdict in zip(notes, details, verdicts.tolist(), strict=True):
        for id in detail.get("memory", ()):
            used.setdefault(id, []).append(verdict)
            found = rows_by_id(snapshot, note.project, [id])
            evidence.append((found, np.full(len(found), verdict), np.full(len(found), note.at)))

    touched, merits, at = map(np.concatenate, zip(*evidence, strict=True))
    distinct = arrays.distinct(touched)
    place = np.searchsorted(distinct, touched)
    shares, latest = np.full(len(distinct), np.nan), np.zeros(len(distinct), np.int64)
    shares[place[: len(steps)]] = values[episodes] * weight
    np.maximum.at(latest, place, at)
    parts, earned, own_at = np.zeros(len(distinct)), shares.copy(), place[len(steps) : len(steps) + len(own)]
    parts[place[: len(steps)]] = weight
    earned[own_at] = np.nan_to_num(earned[own_at]) + snapshot.values("reward", own)
    return Credits(distinct, shares, earned, parts, np.bincount(place, merits) / np.bincount(place), latest, used)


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


def faded(value: Array | float, since: Array | int, now: Array | int, per_hour: float) -> Array:
    left: Array = value * np.exp(-per_hour * np.maximum(now - since, 0) / HOUR)
    return left


def utility(snapshot: Snapshot, credits: Credits, rows: Array, now: int, settings: Credit) -> Array:
    """From 0 to 1. An event starts at a half, moves with its merit, and fades from when it was stored or rewarded."""
    since = np.maximum(snapshot.values("recorded_at", rows), credits.time(rows))
    return faded(0.5 + 0.5 * np.nan_to_num(credits.merit(rows)), since, now, settings.fade_per_hour)


def _covered(snapshot: Snapshot, rows: Array, rewards: Sequence[Note]) -> tuple[Array, Array]:
    """The rows that have a reward, and the position of that: the latest of their episode whose giver saw them."""
    if not rewards:
        return rows[:0], rows[:0]
    targets, givers = keys(note.target for note in rewards), keys(note.agent for note in rewards)
    # The steps of an episode mostly lie together, so each run of them is looked up once.
    starts = np.flatnonzero(snapshot.test("episode", arrays.changes) | snapshot.test("agent", arrays.changes))
    bounds = arrays.distinct(np.searchsorted(rows, np.append(starts, len(snapshot))))
    episodes, agents = (snapshot.values(name, rows[bounds[:-1]]) for name in ("episode", "agent"))

    def latest(known: Array, wanted: Array) -> Array:
        order = np.argsort(known, kind="stable")
        last = order[arrays.run_ends(known[order])]
        found: Array = np.append(last, -1)[arrays.locate(known[last], wanted)]
        return found

    covering = latest(targets, episodes)
    private = np.flatnonzero((covering >= 0) & (agents != 0))
    by_giver = paired(targets, givers)
    episodes, agents = episodes[private], agents[private]
    covering[private] = np.maximum(latest(by_giver, episodes), latest(by_giver, paired(episodes, agents)))
    starts, stops, covering = (each[covering >= 0] for each in (bounds[:-1], bounds[1:], covering))
    return rows[arrays.spans(starts, stops)], np.repeat(covering, stops - starts)
