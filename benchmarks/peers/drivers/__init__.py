"""A driver for each system. They run in that system's environment, so they import nothing of the benchmarks.

Each module has a class `Driver(folder)`, which opens or creates a store there, with two methods:

    add(scope, events)      store one conversation, embedded and indexed by the time that it returns
    search(scope, text)     the ids of that conversation's ten best events
"""

MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def details(event):
    """What a peer keeps beside the text, so that every system stores the same fields."""
    return {name: event[name] for name in ("actor", "ts", "episode")}
