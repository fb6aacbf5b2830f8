"""Memora's chats, in which preferences and tasks are added, changed and dropped. Its labels only grade.

Memora: geniesinc/Memora, Apache-2.0. Each folder is a persona's, such as data/weekly/sales_manager.
"""

import json
from pathlib import Path

from benchmarks import harness, updates
from benchmarks.updates import Case
from deltacore_cli import DeltaCore


def sessions(folder):
    return [json.loads(path.read_text()) for path in sorted((folder / "conversations").glob("*.json"))]


def events(chats):
    for chat in chats:
        for turn in chat["conversation"]:
            yield {
                "id": f"{chat['session_id']}.{turn['turn']}",
                "episode": str(chat["session_id"]),
                "actor": "user" if turn["speaker"].startswith("user") else "assistant",
                "text": turn["message"],
                "ts": f"{chat['date']}T00:00:00Z",
            }


def telling(chat):
    """The ids of the turns that carry what the chat is labelled with."""
    return {f"{chat['session_id']}.{turn['turn']}" for turn in chat["conversation"] if turn["share_memory"]}


def cases(chats, kind):
    """For each item, the chat that gave it and the next that changed it, if one did."""
    standing = {}
    for chat in filter(telling, chats):
        details = chat["operation_details"] or {}
        if kind == "preferences" and chat["session_type"] == "preference":
            item, question = details["item"], "What do I think of {}?"
        elif kind == "tasks" and details.get("category") == "todo_list":
            item, question = details["item"]["description"], "Do I still have to {}?"
        else:
            continue
        changed = details.get("old_item", item)
        if chat["operation"] != "add" and changed in standing:
            yield Case(question.format(changed), telling(standing.pop(changed)), telling(chat), updates=True)
        if chat["operation"] != "delete":
            standing[item] = chat
    for item, chat in standing.items():
        yield Case(question.format(item), telling(chat), set(), updates=False)


def main():
    parser = harness.parser(__doc__, data=False)
    parser.add_argument("personas", type=Path, nargs="+")
    outcomes = {"preferences": [], "tasks": []}
    for folder in parser.parse_args().personas:
        chats = sessions(folder)
        with harness.scratch() as store:
            memory = DeltaCore(store, create=True)
            memory.ingest(events(chats))
            for kind, graded in outcomes.items():
                graded += [(case, updates.outcome(memory, case)) for case in cases(chats, kind)]
    harness.table("Memora", updates.HEADERS, (updates.row(kind, graded) for kind, graded in outcomes.items()))


if __name__ == "__main__":
    main()
