"""A status in Prometheus's text format. Erasure can lower any count, so every metric is a gauge."""

from collections.abc import Iterator, Mapping
from datetime import datetime

from prometheus_client import Metric, generate_latest
from prometheus_client.registry import Collector

from deltacore_cli import __version__
from deltacore_cli.inspection.monitor import Status

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

Sample = tuple[Mapping[str, str], float]  # its own labels, and its value


def render(status: Status) -> bytes:
    return generate_latest(_StatusCollector(status))


class _StatusCollector(Collector):
    def __init__(self, status: Status) -> None:
        self.status = status

    def collect(self) -> Iterator[Metric]:
        """Every sample carries the scope, so that the output for several scopes can lie in one folder."""
        for name, help, samples in _metrics(self.status):
            gauge = Metric(f"deltacore_{name}", help, "gauge")
            for labels, value in samples:
                gauge.add_sample(gauge.name, {**self.status.scope, **labels}, value)
            if samples:
                yield gauge


def _metrics(status: Status) -> Iterator[tuple[str, str, list[Sample]]]:
    about = {"version": __version__, "format": str(status.format), "model": status.model or ""}
    yield "info", "The version, the store's format and the model of its vectors.", [(about, 1)]
    for kind in ("events", "schemas"):
        tiers: list[Sample] = [({"tier": tier}, counts[kind]) for tier, counts in status.tiers.items()]
        yield kind, f"The {kind} that can be recalled, by tier.", tiers
    rules: list[Sample] = [({"state": "in_force"}, status.rules_total), ({"state": "review"}, status.rules_in_review)]
    yield "rules", "Rules, by state.", rules
    sizes: list[Sample] = [({"part": part}, size) for part, size in status.bytes.items()]
    yield "disk_bytes", "The size of the whole store, by part.", sizes
    for name, help, value in _figures(status):
        yield name, help, [] if value is None else [({}, value)]


def _figures(status: Status) -> list[tuple[str, str, float | None]]:
    """What is not known is left out, since a zero would be a reading."""
    return [
        ("episodes", "Episodes.", status.episodes_total),
        ("rewarded_episodes", "Episodes with a reward.", status.rewarded_episodes),
        ("concepts", "Concepts.", status.concepts_total),
        ("beliefs", "Entities whose state was observed.", status.beliefs_total),
        ("stale_beliefs", "Beliefs that should be observed again.", status.stale_beliefs),
        ("contradicted_beliefs", "Beliefs on which sources disagree.", status.contradicted_beliefs),
        ("quarantined_events", "Events held for review.", status.quarantined),
        ("canary_alerts", "Canaries tripped in the last week.", status.canary_alerts),
        ("unembedded_events", "Events found by keyword only.", status.unembedded),
        ("unslept_events", "Events that no sleep has learned from yet.", status.unslept_events),
        ("drift", "How unlike the earlier events the new ones are.", status.drift),
        ("segments", "Segments of the whole store.", status.segments),
        ("warnings", "Warnings that `deltacore monitor` spells out.", len(status.warnings)),
        ("recent_queries", "The latest queries, over which the latencies are taken.", status.queries),
        ("query_p50_seconds", "The median latency of recent queries.", _seconds(status.retrieval_p50_ms)),
        ("query_p95_seconds", "The 95th percentile of the same.", _seconds(status.retrieval_p95_ms)),
        ("oldest_event_timestamp_seconds", "When the oldest event happened.", _epoch(status.oldest_event)),
        ("newest_event_timestamp_seconds", "When the newest event happened.", _epoch(status.newest_event)),
        ("last_sleep_timestamp_seconds", "When the last sleep ran.", _epoch(status.last_sleep)),
        ("last_rem_timestamp_seconds", "When the last REM sleep ran.", _epoch(status.last_rem)),
        ("next_sleep_timestamp_seconds", "When the next sleep is due.", _epoch(status.next_sleep)),
        ("next_rem_timestamp_seconds", "When the next REM sleep is due.", _epoch(status.next_rem)),
    ]


def _seconds(milliseconds: float | None) -> float | None:
    return None if milliseconds is None else round(milliseconds / 1000, 6)


def _epoch(ts: str | None) -> float | None:
    return None if ts is None else datetime.fromisoformat(ts).timestamp()
