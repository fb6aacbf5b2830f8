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
