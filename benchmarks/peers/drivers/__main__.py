"""`python -m drivers SYSTEM STEP ARGUMENT...` takes one step of the comparison. Files in and out are JSON."""

import json
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path


def download(open_store):
    """Use the system once, so that it fetches its model."""
    event = {"id": "1", "raw_text": "Ann: hello", "actor": "Ann", "ts": "2025-01-01", "episode": "first"}
    with tempfile.TemporaryDirectory() as folder:
        driver = open_store(folder)
        driver.add("trial", [event])
        assert driver.search("trial", "hello") == ["1"]


def ingest(open_store, store, conversations, output):
    """The clock starts once the store is open: start-up has a column of its own."""
    driver, scopes = open_store(store), json.loads(Path(conversations).read_text())
    started = time.perf_counter()
    for scope, events in scopes.items():
        driver.add(scope, events)
    Path(output).write_text(json.dumps(time.perf_counter() - started))


def import_transcripts(open_store, store, sessions, output):
    """A system that cannot read the files is given their events, at no cost."""
    driver, given = open_store(store), json.loads(Path(sessions).read_text())
    started = time.perf_counter()
    if hasattr(driver, "add_files"):
        driver.add_files("sessions", given["files"])
    else:
        driver.add("sessions", given["events"])
    Path(output).write_text(json.dumps(time.perf_counter() - started))


def ask(open_store, store, questions, output):
    """Write the ids found and the seconds taken, by scope and question."""
    driver = open_store(store)

    def answer(scope, text):
        started = time.perf_counter()
        return driver.search(scope, text), time.perf_counter() - started

    scopes = json.loads(Path(questions).read_text())
    answers = {scope: {text: answer(scope, text) for text in texts} for scope, texts in scopes.items()}
    Path(output).write_text(json.dumps(answers))


def search(open_store, store, scope, text):
    print(*open_store(store).search(scope, text))


if __name__ == "__main__":
    system, step, *arguments = sys.argv[1:]
    steps = {each.__name__: each for each in (download, ingest, import_transcripts, ask, search)}
    steps[step](import_module(f"drivers.{system}").Driver, *arguments)
