"""Small tasks, one for each mechanism of recall. They are synthetic: model-written and model-labelled.

Each fills a store that already holds other events, and yields questions as (text, options, the id that answers).
"""

import random

DAY = 86_400
START = 1_735_689_600  # 2025-01-01

# A problem, and two remedies for it.
REMEDIES = [
    ("database connections time out", "raised the pool size", "restarted the proxy"),
    ("the build runs out of memory", "turned off source maps", "moved to a larger runner"),
    ("login emails land in spam", "added a DKIM record", "switched the sending domain"),
    ("the nightly backup is too slow", "made it incremental", "compressed with zstd"),
    ("flaky browser tests", "waited for the network to go idle", "pinned the driver version"),
    ("the disk fills up with logs", "rotated them daily", "shipped them to object storage"),
    ("certificate renewal fails", "opened port 80", "used a DNS challenge"),
    ("search results are stale", "reindexed on every write", "shortened the cache lifetime"),
    ("the queue backs up at noon", "added two workers", "batched the small jobs"),
    ("pods are evicted at random", "set resource requests", "tainted the spot nodes"),
    ("merge conflicts in the lock file", "regenerated it in CI", "rebased before updating"),
    ("the mobile app starts slowly", "loaded fonts lazily", "dropped the analytics library"),
    ("webhooks arrive twice", "stored an idempotency key", "acknowledged before processing"),
    ("the dashboard shows wrong totals", "rounded only at the end", "excluded refunded orders"),
    ("uploads break over 100 MB", "sent them in chunks", "lifted the gateway limit"),
    ("the scraper gets blocked", "slowed it down", "used the official feed"),
    ("git clone takes minutes", "made it shallow", "moved binaries out of the repository"),
    ("sessions expire too early", "synchronised the clocks", "refreshed tokens in the background"),
    ("thumbnails come out rotated", "applied the EXIF orientation", "upgraded the image library"),
    ("the cron job runs twice", "took a file lock", "removed it from the second host"),
]

# A question, a statement with a gap, and two ways to fill the gap.
FACTS = [
    ("when is the stand-up?", "the stand-up is at {}", "nine", "half past ten"),
    ("who is on call?", "{} is on call", "Priya", "Tomasz"),
    ("which region do we deploy to?", "we deploy to the {} region", "Frankfurt", "Dublin"),
    ("what editor does the user like?", "the user likes {} as an editor", "Helix", "Emacs"),
    ("where is the office?", "the office is in {}", "Lisbon", "Porto"),
    ("what is the default branch?", "the default branch is {}", "trunk", "develop"),
    ("which day do we release?", "we release every {}", "Tuesday", "Thursday"),
    ("who owns the invoices module?", "{} owns the invoices module", "Mei", "Oskar"),
    ("what database do reports use?", "reports use the {} database", "Postgres", "ClickHouse"),
    ("how long is the trial?", "the trial lasts {} days", "fourteen", "thirty"),
]

# A question with two senses, and for each a context and a statement.
SENSES = [
    (
        "what about the bank?",
        ("hiking by the river", "the bank was muddy after the flood"),
        ("money and loans", "the bank raised its mortgage rate"),
    ),
    (
        "notes on python",
        ("reptiles at the zoo", "the python shed its skin"),
        ("writing software", "python rejected the indented block"),
    ),
    (
        "the driver problem",
        ("taxis and traffic", "the driver took a wrong turn"),
        ("printers and kernels", "the driver crashed on boot"),
    ),
    (
        "what happened to the table?",
        ("kitchen furniture", "the table lost a wooden leg"),
        ("SQL databases", "the table lost its primary key"),
    ),
    (
        "anything on the virus?",
        ("flu season and doctors", "the virus gave her a fever"),
        ("computer security", "the virus encrypted her files"),
    ),
    (
        "news of the cell",
        ("biology lab", "the cell divided under the microscope"),
        ("spreadsheets", "the cell held a broken formula"),
    ),
    (
        "the pitch",
        ("football match", "the pitch was too wet to play on"),
        ("startup investors", "the pitch won us seed funding"),
    ),
    (
        "state of the branch",
        ("trees in the garden", "the branch snapped in the storm"),
        ("version control", "the branch has merge conflicts"),
    ),
    (
        "about the mouse",
        ("pests in the pantry", "the mouse ate the cheese"),
        ("computer hardware", "the mouse needs a new USB cable"),
    ),
    (
        "the port",
        ("ships and cargo", "the port closed for a dock strike"),
        ("firewalls and sockets", "the port was closed to TCP traffic"),
    ),
]

SERVICES = [
    "checkout",
    "catalog",
    "ledgerd",
    "mailer",
    "gateway",
    "uploader",
    "notifier",
    "scheduler",
    "profiles",
    "pricing",
]
BACKENDS = ["osprey", "basalt", "juniper", "marlin", "quartz", "tundra", "vesper", "walrus", "zircon", "heron"]


def remedies(memory, rng, winner=None):
    """Two like remedies, of which one's episodes were rewarded."""
    for number, (problem, *fixes) in enumerate(REMEDIES):
        better = rng.randrange(2) if winner is None else winner
        for side, fix in enumerate(fixes):
            episode = f"remedy-{number}-{side}"
            memory.ingest(
                {"id": episode, "episode": episode, "text": f"{problem}: {fix}", "outcome": "done", "ts": START}
            )
            memory.reward(float(side == better), episode=episode)
        yield f"what to do when {problem}?", {"k": 1, "kind": "event"}, f"remedy-{number}-{better}"


def updates(memory, rng):
    """A fact that was later stated otherwise."""
    for number, (question, statement, *fillers) in enumerate(FACTS):
        for age, filler in enumerate(rng.sample(fillers, 2)):
            memory.ingest(
                {"id": f"fact-{number}-{age}", "text": statement.format(filler), "ts": START + 40 * DAY * age}
            )
        yield question, {"k": 1, "kind": "event"}, f"fact-{number}-1"


def states(memory, rng):
    """An entity whose state has changed."""
    for service in SERVICES:
        for age, state in enumerate(rng.sample(["healthy", "overloaded", "in maintenance", "unreachable"], 3)):
            event = {"text": f"{service} is {state}", "entity": service, "state": state, "ts": START + 3600 * age}
            memory.ingest(event | {"id": f"{service}-{age}", "episode": f"{service}-{age}"})
        yield f"how is {service} doing?", {"k": 1, "kind": "event"}, f"{service}-2"


def chains(memory, rng):
    """A root cause, three links of `causes` away from the symptom that is asked about."""
    fixes = rng.sample([fix for _, *both in REMEDIES for fix in both], 30)
    for number, (problem, *_) in enumerate(REMEDIES[:10]):
        for hop, text in enumerate([*fixes[3 * number : 3 * number + 3], problem]):
            id, causes = f"chain-{number}-{hop}", [f"chain-{number}-{hop - 1}"] if hop else None
            memory.ingest({"id": id, "episode": id, "text": text, "causes": causes})
        yield f"why: {problem}?", {"k": 10}, f"chain-{number}-0"


def dependencies(memory, rng):
    """An incident on a backend, which only other events tie to the service that is asked about."""
    for service, backend in zip(SERVICES, rng.sample(BACKENDS, 10), strict=True):
        ties = (f"{service} keeps its data in {backend}", f"{service} retries calls to {backend}")
        memory.ingest({"text": text, "entity": service, "episode": text} for text in ties)
        memory.ingest({"id": service, "episode": backend, "entity": backend, "text": f"{backend} lost a replica"})
        yield f"what could affect {service}?", {"k": 10}, service


def senses(memory, rng):
    """A word with two senses, and a context that picks one."""
    for number, (question, *both) in enumerate(SENSES):
        for side, (context, text) in enumerate(both):
            memory.ingest({"id": f"sense-{number}-{side}", "episode": text, "text": text})
            yield question, {"k": 1, "context": context}, f"sense-{number}-{side}"


def fragments(memory, rng):
    """Two words of something that keeps happening. The answer is its schema, known by its latest event."""
    for number, (problem, fix, _) in enumerate(REMEDIES):
        text = f"{problem}, so {fix}"
        memory.ingest(
            {"id": f"habit-{number}-{n}", "episode": f"habit-{number}", "text": f"{text} (run {n})"} for n in range(12)
        )
        for _ in range(3):
            yield " ".join(rng.sample(text.split(), 2)), {"k": 1, "kind": "schema"}, f"habit-{number}-11"


def prepare(scenario, memory, seed, **options):
    return list(scenario(memory, random.Random(seed), **options))


def answered(memory, questions, **overrides):
    return [
        any(
            id in (result.id, *result.provenance[-1:] * (result.kind == "schema"))
            for result in memory.query(text, **options | overrides).results
        )
        for text, options, id in questions
    ]
