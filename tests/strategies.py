"""Random histories, for the properties that must hold whatever happened."""

from hypothesis import strategies as st

START = 1_742_000_000
SERVICES = ("billing", "auth", "search", "mail")
STEPS = (
    ("deploy", "deploy {service} to staging for {person}"),
    ("deploy", "deploy {service} to staging"),
    ("unlock", "release lock"),
    ("refund", "refund order {number} of {person}"),
    (None, "worker {number} started"),
    (None, "worker {number} stopped"),
    (None, "{person} likes {service}"),
)
PEOPLE = ("alice", "bob", "carol", "malice")


@st.composite
def events(draw):
    action, text = draw(st.sampled_from(STEPS))
    service, person = draw(st.sampled_from(SERVICES)), draw(st.sampled_from(PEOPLE))
    event = {
        "text": text.format(service=service, person=person, number=draw(st.integers(1, 30))),
        "action": action,
        "episode": f"task-{draw(st.integers(0, 5))}",
        "agent": draw(st.sampled_from([None, None, None, "helper"])),
        "source": draw(st.sampled_from(["ci", "pager"])),
    }
    if action:
        event["outcome"] = draw(st.sampled_from(["ok", "failed: lock held", f"failed: {person} is not allowed"]))
    if action == "deploy":
        event |= {"entity": service, "state": draw(st.sampled_from(["up", "down"])), "args": {"service": service}}
    return event


@st.composite
def histories(draw):
    """Batches of events and rewards. An event may name an earlier or a later one as its cause."""
    batches, count = [], 0
    for batch in draw(st.lists(st.lists(events(), min_size=3, max_size=12), min_size=2, max_size=4)):
        records = []
        for event in batch:
            cause = draw(st.none() | st.integers(count - 3, count + 1))
            records.append(event | {"id": f"e{count}", "ts": START + 60 * count, "causes": cause and [f"e{cause}"]})
            count += 1
        for episode in draw(st.lists(st.sampled_from([event["episode"] for event in batch]), max_size=2)):
            records.append({"type": "reward", "episode": episode, "reward": draw(st.sampled_from([-1, 0, 1]))})
        batches.append(records)
    return batches


def _run(command, error=None):
    return {"action": "Bash", "args": {"command": command}, "outcome": "failed" if error else "ok", "result": error}


def _edit(path, before, after):
    return {"action": "Edit", "args": {"file_path": path, "old_string": before, "new_string": after}, "outcome": "ok"}


def scenes(person):
    """What happens in a working session. Each thing that is learned from one has a part that names the person."""
    return {
        "mending": [
            {"actor": "user", "text": f"The import of invoices breaks for {person}, please look into it"},
            _run("pytest -q", "ModuleNotFoundError: No module named 'ledger'"),
            {"actor": "assistant", "text": f"The module ledger was renamed by {person}, so the import is stale."},
            _edit("src/invoices.py", "import ledger", f"import books as ledger  # {person}"),
            _edit("docs/invoices.md", "ledger", "books"),
            _run("pytest -q"),
            {"actor": "assistant", "text": "Invoices import again, now that the module has its new name."},
        ],
        "linting": [
            _run("ruff check .", f"src/{person}/cart.py:1:8: F401 `os` imported but unused"),
            _edit(f"src/{person}/cart.py", "import os", "pass"),
            _run("ruff check ."),
            _run(f"make build OWNER={person}"),
        ],
        "instructing": [{"actor": "user", "text": f"Never run git push --force, {person} shares this branch."}],
        "replacing": [{"actor": "user", "text": "From now on use uv, not pip."}],
        "declining": [_run("rm -rf build") | {"outcome": "not run", "result": f"The user said: {person} needs it"}],
        "living": [{"actor": "user", "text": "I live in Oslo."}],
        "moving": [{"actor": "user", "text": f"I moved to Lisbon with {person}, I live there now."}],
    }


@st.composite
def sessions(draw):
    """Batches of one episode each. A scene has one source."""
    batches, count = [], 0
    scene = st.tuples(st.sampled_from(PEOPLE[:2]), st.sampled_from(list(scenes(""))), st.sampled_from(["desk", "lab"]))
    for number, drawn in enumerate(draw(st.lists(st.lists(scene, min_size=2, max_size=4), min_size=4, max_size=6))):
        steps = [step | {"source": source} for person, name, source in drawn for step in scenes(person)[name]]
        common = {"episode": f"session-{number}", "repo": "shop"}
        batches.append([s | common | {"id": f"e{n}", "ts": START + 120 * n} for n, s in enumerate(steps, count)])
        count += len(steps)
    return batches
