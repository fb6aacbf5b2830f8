"""The tables of the comparison."""

from dataclasses import dataclass

from benchmarks import harness
from benchmarks.peers.systems import CHROMA, DELTACORE, MEMPALACE


@dataclass(frozen=True)
class Column:
    title: str
    format: str = ",.0f"
    more_is_better: bool = False

    def lead(self, ours, theirs):
        """How many times better the first figure is. Below 1, it is worse."""
        return ours / theirs if self.more_is_better else theirs / ours


COLUMNS = (
    RECALL := Column("Recall@10", ".3f", more_is_better=True),
    RATE := Column("Ingest, events a second", ",.1f", more_is_better=True),
    TRANSCRIPTS := Column("Real transcripts, events a second", ",.1f", more_is_better=True),
    NEW_PROCESS := Column("Query from a new process, s", ".2f"),
    WARM := Column("Warm query, ms", ".1f"),
    INGEST_MEMORY := Column("Peak MB in ingest"),
    QUERY_MEMORY := Column("Peak MB in a query"),
    DISK := Column("Disk, bytes an event"),
    INSTALL := Column("Install, MB"),
    MODEL := Column("Model files, MB"),
)
AIMS = ((NEW_PROCESS, MEMPALACE, 5), (RATE, CHROMA, 10))


def figures(trials, tasks, sessions):
    columns = [column for column in COLUMNS if sessions or column is not TRANSCRIPTS]

    def cells(trial):
        if trial.failure:
            return [trial.failure, *[""] * (len(columns) - 1)]
        return [format(trial.figures[column], column.format) for column in columns]

    texts = [event["raw_text"] for task in tasks for event in task.events]
    questions = sum(len(task.questions) for task in tasks)
    harness.table(
        f"LoCoMo: {len(texts):,} turns, of which {len(set(texts)):,} are distinct, and {questions:,} questions"
        + (f". Transcripts: {len(sessions['files'])} files of {len(sessions['events']):,} events" if sessions else ""),
        ["System", *(column.title for column in columns)],
        ([trial.environment.system.name, *cells(trial)] for trial in trials),
    )


def ratios(trials):
    """Against the best peer in each column, and against the peer that an aim names."""
    peers = {trial.environment.system: trial.figures for trial in trials if not trial.failure}
    ours = peers.pop(DELTACORE, None)
    if not ours or not peers:
        return

    def best(column):
        return (max if column.more_is_better else min)(peers, key=lambda peer: peers[peer][column])

    def row(column, peer, aim):
        lead = column.lead(ours[column], peers[peer][column])
        return [column.title, peer.name, f"{lead:.2f}", aim, "yes" if lead >= aim else "**no**"]

    rows = [row(column, peer, aim) for column, peer, aim in AIMS if peer in peers]
    rows += [row(column, best(column), 1) for column in COLUMNS if column in ours]
    harness.table(
        "Against the peers that the aims name, and then the best peer of each column",
        ["Measure", "Peer", "Times better", "Aim", "Met"],
        rows,
    )


def setups(trials):
    environments = [trial.environment for trial in trials if not trial.failure]
    harness.table(
        "As set up",
        ["System", "Versions", "Set-up"],
        ([each.system.name, each.versions(), each.system.setup] for each in environments),
    )
