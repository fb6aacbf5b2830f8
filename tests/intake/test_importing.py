"""An import of transcripts: keywords first, then vectors, and whatever stops it, the same command goes on."""

import signal
import time
from threading import Event

import pytest

from store_format.store import Store
from tests.helpers import PATIENCE, jsonl
from tests.readers.transcripts import claude_call, claude_says, story

ANIMALS = ("puppy", "parrot", "goldfish")
EVENTS = 3 * len(ANIMALS)


@pytest.fixture
def history(tmp_path):
    """Large enough to be an import, by lines that hold no step."""
    folder = tmp_path / "history"
    folder.mkdir()
    for day, animal in enumerate(ANIMALS, 1):
        steps = [
            claude_says(f"My {animal} is unwell"),
            *claude_call(f"toolu_{animal:0>24}", "Bash", {"command": f"./book --for {animal}"}, "booked"),
            claude_says(f"The vet will see the {animal} at noon", "assistant"),
        ]
        lines = [
            step
            | {"sessionId": animal, "uuid": f"{animal:0>32}{second}", "timestamp": f"2024-03-0{day}T10:00:0{second}Z"}
            for second, step in enumerate(steps)
        ]
        filler = {"type": "file-history-snapshot", "snapshot": "x" * 150_000}
        (folder / f"{day}.jsonl").write_text(jsonl([*lines, filler]))
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_it_is_found_by_keyword_at_once_and_goes_on_after_a_signal(embedded, shell, history, number):
    command, store = shell(embedded), Store(embedded.path)
    with store.maintenance(), command.start("ingest", history) as process:  # the lock keeps it between the stages
        try:
            deadline = time.monotonic() + PATIENCE
            while len(store.snapshot()) < EVENTS and time.monotonic() < deadline:
                time.sleep(0.02)
            assert "goldfish" in embedded.query("goldfish").results[0].text
            assert (process.poll(), embedded.monitor().unembedded) == (None, EVENTS)
            process.send_signal(number)
            _, err = process.communicate(timeout=PATIENCE)
        finally:
            process.kill()
    if number == signal.SIGINT:
        assert (process.returncode, b"the same command goes on" in err) == (130, True)
    again = command.json("ingest", history)
    assert (again["accepted"], again["unembedded"], embedded.monitor().unembedded) == (0, 0, 0)
    assert "puppy" in embedded.query("sick dog").results[0].text


@pytest.mark.parametrize("stage", ["Storing", "Embedding"])
def test_stopped_in_either_stage_it_ends_as_if_it_never_had_been(make, history, stage):
    stopped, whole, stop = make(vectors=True), make(), Event()

    def stop_at_the_stage(doing, done, _):
        if doing.startswith(stage) and done:
            stop.set()

    first = stopped.ingest_files(history, stop=stop, on_progress=stop_at_the_stage)
    assert first.unembedded == stopped.monitor().unembedded > 0
    assert first.accepted + stopped.ingest_files(history).accepted == whole.ingest_files(history).accepted == EVENTS
    assert story(stopped.export()) == story(whole.export())
    assert stopped.monitor().unembedded == 0


def test_progress_runs_to_the_end_of_each_stage_and_what_was_said_comes_first(embedded, history):
    told, embedded_calls = {}, []

    def on_progress(doing, done, total):
        told.setdefault(doing.split()[0], []).append(done / total)
        snapshot = Store(embedded.path).snapshot()
        if snapshot.embedded().any():
            embedded_calls.append(snapshot.columns.action.whole[snapshot.embedded()].any())

    embedded.ingest_files(history, on_progress=on_progress)
    assert list(told) == ["Storing", "Embedding"]
    assert all(shares == sorted(shares) and shares[-1] == 1 for shares in told.values())
    assert not embedded_calls[0]
