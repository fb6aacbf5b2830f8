"""Recall on RealMem's long chats with an assistant: of the sessions that a request needs, the share in ten results.

RealMem: AvatarMemory/RealMemBench, Apache-2.0. Each file is a persona's, such as dataset/Pak_Budi_dialogues_256k.json.
Only the turns are stored. A request is asked as of the moment before its own session began.
"""

import json
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from benchmarks import harness
from deltacore_cli import DeltaCore


class Request(NamedTuple):
    text: str
    as_of: str
    sessions: set[str]


def sessions(path):
    """Each with the time that it began. The file gives only days, and its order."""
    for number, session in enumerate(json.loads(path.read_text())["dialogues"]):
        yield session, datetime.fromisoformat(session["current_time"][:10]) + timedelta(minutes=1 + number)


def events(path):
    for session, began in sessions(path):
        for number, turn in enumerate(session["dialogue_turns"]):
            yield {
                "id": f"{session['session_uuid']}.{number}",
                "episode": session["session_uuid"],
                "actor": turn["speaker"].lower(),
                "text": turn["content"],
                "ts": f"{began.isoformat()}Z",
            }


def requests(path):
    earlier = set()
    for session, began in sessions(path):
        for turn, reply in pairwise(session["dialogue_turns"]):
            if turn.get("is_query") and (needed := earlier.intersection(reply.get("memory_session_uuids") or ())):
                yield Request(turn["content"], f"{(began - timedelta(seconds=1)).isoformat()}Z", needed)
        earlier.add(session["session_uuid"])


def row(path, store, *, rerank):
    is_kept = store.exists()
    memory = DeltaCore(store, create=True)
    if not is_kept:
        memory.ingest(events(path))
    shares = []
    for text, as_of, needed in requests(path):
        found = {result.episode for result in memory.query(text, as_of=as_of, rerank=rerank).results}
        shares.append(len(needed & found) / len(needed))
    return [store.name, len(shares), mean(shares)]


def main():
    parser = harness.parser(__doc__, data=False)
    parser.add_argument("personas", type=Path, nargs="+")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the stores between runs")
    parser.add_argument("--rerank", action="store_true")
    arguments = parser.parse_args()
    with harness.scratch() as scratch:
        folder = arguments.keep or Path(scratch)
        rows = (row(path, folder / path.stem, rerank=arguments.rerank) for path in arguments.personas)
        harness.table("RealMem", ["Persona", "Requests", "Recall@10"], rows)


if __name__ == "__main__":
    main()
