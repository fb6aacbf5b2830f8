"""Work on a real scheduler and worker processes gives what it gives here."""

import os
import shutil
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import dask
import pytest

import deltacore_cli
from deltacore_cli import DeltaCore, DeltaCoreError, UsageError
from deltacore_cli.core import extras
from deltacore_cli.models import reuse
from deltacore_cli.recall import batch
from store_format.store import Store
from tests import loopback, scanner
from tests.helpers import PATIENCE, ROOT, contents, deploys, exchange, knowledge
from tests.loopback import eventually

pytestmark = [
    pytest.mark.slow,
    pytest.mark.xdist_group("cluster"),
    pytest.mark.filterwarnings("error:.*(done here|goes on here)"),
]

NAME = "quillfeather"
WAIT = "distributed.comm.timeouts.connect"
TOPICS = ("invoice", "parcel", "password", "refund", "warranty")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    started = loopback.Cluster(tmp_path_factory.mktemp("cluster"))
    try:
        started.start()
        yield started
    finally:
        started.close()
    assert {"127.0.0.1"} <= set(started.hosts.read_text().splitlines()) <= loopback.LOOPBACK


@pytest.fixture
def on(cluster, clock):
    """Opens a store with the cluster."""
    return lambda memory, **options: DeltaCore(memory.path, now=clock, scheduler=cluster.address, **options)


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(reuse, "_PIECE_CHARACTERS", 500)
    monkeypatch.setattr(batch, "_PIECE", 2)


def tickets(count, start=0):
    for n in range(start, start + count):
        who = NAME if n % 7 == 0 else f"customer {n}"
        yield {"id": f"t{n}", "text": f"{who} asked{' again' * (n % 4)} about the {TOPICS[n % 5]}, order {n}"}


def filled(memory, **options):
    """Four segments, each of which names the subject, with an episode that runs across them."""
    for part in range(4):
        memory.ingest([*tickets(20, 20 * part), *deploys(2, start=part)], **options)
    return memory


def stored(memory):
    """The checksum of each file of each segment."""
    return [[file.ref.sha256 for file in segment.files] for segment in Store(memory.path).snapshot().segments]


def orphans(memory):
    return [path for path in Store(memory.path).inventory()[1] if "/" in path]


def answers(memory, requests):
    return [str(each) if isinstance(each, UsageError) else each.to_dict() for each in memory.query_batch(requests)]


@contextmanager
def shared_out(cluster):
    """Two workers each do some of it. Were any of it done here, there would be a warning."""
    cluster.scale(2)
    before = cluster.client.run(loopback.tasks_done)
    yield
    assert all(done > before[worker] for worker, done in cluster.client.run(loopback.tasks_done).items())


@contextmanager
def killed_in(cluster, function, workers=2):
    """One worker gets SIGKILL when a task of its own reaches a function."""
    victim = cluster.scale(workers)[0]
    cluster.client.run(loopback.assign, function, loopback.die, workers=[victim])
    yield
    assert cluster.workers[victim].wait(PATIENCE) == -signal.SIGKILL


@contextmanager
def changed_on_a_worker(cluster, name, value, usual):
    worker = cluster.scale(1)[0]
    cluster.client.run(loopback.assign, name, value, workers=[worker])
    try:
        yield worker
    finally:
        cluster.client.run(loopback.assign, name, usual, workers=[worker])


def test_every_stage_gives_what_it_gives_here_and_no_text_stays_behind(cluster, make, on):
    here, there = make(vectors=True), on(make(vectors=True))
    requests = [
        *({"text": f"{NAME} {TOPICS[n % 5]}", "k": 1 + n % 3} for n in range(8)),
        {"k": 0},
        {"text": "lock", "episode": "deploy-1", "context": "releasing a lock"},
        {"text": "staging", "episode": "deploy-1"},
    ]
    for step in (
        lambda memory: filled(memory).monitor().events_total,
        lambda memory: memory.ingest(tickets(40, 100), defer_embedding=True).accepted and memory.sleep().to_dict(),
        lambda memory: answers(memory, requests),
        lambda memory: memory.sleep().to_dict() and memory.forget(NAME).events_erased,
    ):
        with shared_out(cluster):
            assert step(there) == step(here)
        assert stored(there) == stored(here)
    assert knowledge(there) == knowledge(here)
    assert not scanner.Texts(there.path).holding(NAME)

    eventually(lambda: all(cluster.client.run(loopback.is_idle).values()))
    sought = [text[::-1] for text in ("deltacore-", NAME)]  # the names of tasks show that the search works
    found = [
        *cluster.client.run(loopback.held, sought).values(),
        cluster.client.run_on_scheduler(loopback.held, sought),
    ]
    assert found == [[True, False]] * 3
    assert str(there.path) not in repr(cluster.client.run(loopback.open_files))
    assert NAME not in (cluster.folder / "log").read_text()


def test_the_examples_in_the_manual_run(cluster, tmp_path):
    cluster.scale(1)
    shutil.copytree(ROOT / "fixtures", tmp_path / "fixtures")
    before = sum(cluster.client.run(loopback.tasks_done).values())
    sharding = loopback.EXAMPLES[2].replace("--store all", "--store .").replace("--project shop", "--project default")
    script = loopback.EXAMPLES[1].replace("tcp://127.0.0.1:8786", cluster.address) + sharding
    run = subprocess.run(
        ["sh", "-ec", f'PATH="{Path(sys.executable).parent}:$PATH"\n{script}'],
        cwd=tmp_path,
        env=os.environ | cluster.env,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert run.returncode == 0, run.stderr
    assert "done here" not in run.stderr
    assert all(said in run.stdout for said in ("Stored", "Slept", "migration lock", "ERASURE_VERIFIED"))
    assert sum(cluster.client.run(loopback.tasks_done).values()) >= before + 4
    assert DeltaCore(tmp_path / "shop").monitor().events_total == DeltaCore(tmp_path).monitor().events_total


def test_a_live_batch_answers_line_by_line_and_passes_on_warnings(cluster, cli, memory):
    cluster.scale(1)
    filled(memory)
    next((memory.path / "hot").glob("*.index")).unlink()  # only the worker opens it
    process = cli.start("query", "--batch", "-", "--scheduler", cluster.address, env=cluster.env)
    assert exchange(process, {"text": "order 12"})["results"][0]["id"] == "t12"
    assert exchange(process, {"k": 0})["line"] == 2
    assert exchange(process, {"text": "order 13", "format": "prompt"})["prompt"]
    _, err = process.communicate(timeout=PATIENCE)
    assert process.returncode == 3
    assert [line[:26] for line in err.decode().splitlines()] == [
        "warning: an index is lost ",
        "stdin, line 2: refused: k ",
    ]


def test_answers_found_before_an_erasure_are_not_given_after_it(cluster, memory, on):
    cluster.scale(1)
    packets = on(filled(memory)).query_batch([{"text": NAME}] * 4)
    assert next(packets).results
    memory.forget(NAME)
    assert [packet.results for packet in packets] == [[]] * 3


def test_a_sleep_with_work_in_flight_gives_way_to_an_erasure(cluster, embedded, on):
    cluster.scale(1)
    embedded.ingest(tickets(140), defer_embedding=True)
    with ThreadPoolExecutor(1) as beside:
        erasures = []

        def forget(doing, done, total):
            assert doing == "Embedding"
            assert done < total
            erasures.append(beside.submit(embedded.forget, NAME))
            eventually(lambda: Store(embedded.path).snapshot().manifest.pending)

        assert "gave way" in on(embedded).sleep(on_progress=forget).reason
    assert [each.result().audit_result for each in erasures] == ["ERASURE_VERIFIED"]
    eventually(lambda: all(cluster.client.run(loopback.is_idle).values()))
    assert not scanner.Texts(embedded.path).holding(NAME)
    assert not list(embedded.path.rglob("*.vectors"))


@pytest.mark.parametrize(
    ("name", "value", "usual", "says"),
    [
        ("deltacore_cli.__version__", "0.0.1", deltacore_cli.__version__, "it has DeltaCore 0.0.1; install"),
        ("store_format.ledger.NAME", "elsewhere", "ledger", "it cannot see the store"),
    ],
)
def test_an_unfit_worker_is_an_error_at_the_start_and_a_warning_later(cluster, memory, on, name, value, usual, says):
    warnings, before = [], contents(filled(memory).path)
    cluster.scale(1)
    connected = on(memory, on_warning=warnings.append)
    connected.query_batch([])
    with changed_on_a_worker(cluster, name, value, usual) as worker:
        with pytest.raises(DeltaCoreError, match=f"worker {worker} is unfit: {says}"):
            on(memory).forget(NAME)
        assert contents(memory.path) == before
        assert connected.forget(NAME).audit_result == "ERASURE_VERIFIED"
    assert any(says in warning for warning in warnings)


def test_a_worker_that_is_killed_at_work_changes_nothing(cluster, make, on):
    here, there = (filled(make(vectors=True), defer_embedding=True) for _ in range(2))
    with killed_in(cluster, "deltacore_cli.models.onnx_models.OnnxEngine.embed"):
        assert on(there).sleep().to_dict() == here.sleep().to_dict()
    assert stored(there) == stored(here)
    with killed_in(cluster, "store_format.segment.Draft.encode"):
        assert on(there).forget(NAME).audit_result == here.forget(NAME).audit_result == "ERASURE_VERIFIED"
    assert (stored(there), knowledge(there), orphans(there)) == (stored(here), knowledge(here), [])


def test_when_the_last_worker_dies_the_work_goes_on_here(cluster, memory, on):
    warnings = []
    for worker in cluster.scale(1)[1:]:
        cluster.workers[worker].kill()
        cluster.workers[worker].wait()
    there = on(filled(memory), on_warning=warnings.append)
    with dask.config.set({WAIT: "2s"}):
        with killed_in(cluster, "store_format.segment.Draft.encode", workers=1):
            assert there.forget(NAME).audit_result == "ERASURE_VERIFIED"
        assert "has stopped answering" in warnings[0]
        with pytest.raises(DeltaCoreError, match="it has no workers"):
            there.sleep()


def test_an_unreachable_scheduler_is_one_line_and_nothing_is_stored(cluster, embedded, shell):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        env = cluster.env | {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "0.2s"}
        result = shell(embedded)("ingest", "--scheduler", address, input=[{"text": "a note"}], code=1, env=env)
    assert result.err.startswith(f"error: cannot reach a Dask scheduler at {address};")
    assert result.err.count("\n") == 1
    assert embedded.monitor().events_total == 0


def test_a_scheduler_that_is_silent_is_not_waited_for(cluster, memory, on):
    cluster.scheduler.send_signal(signal.SIGSTOP)
    try:
        with dask.config.set({WAIT: "0.3s"}), pytest.raises(DeltaCoreError, match="cannot reach"):
            on(memory).sleep()
    finally:
        cluster.scheduler.send_signal(signal.SIGCONT)


def test_a_bad_address_or_a_missing_extra_makes_no_store(cli, tmp_path, monkeypatch):
    assert "give --batch" in cli("query", "x", "--scheduler", "127.0.0.1:1", code=2).err
    for address in ("", "scheduler", "http://127.0.0.1:1"):
        with pytest.raises(UsageError, match="not a scheduler's address"):
            DeltaCore(tmp_path / "new", create=True, scheduler=address)
    monkeypatch.setitem(extras.MODULES, "cluster", ("not_installed",))
    with pytest.raises(DeltaCoreError, match=r"install .*deltacore-cli\[cluster\]"):
        DeltaCore(tmp_path / "new", create=True, scheduler="127.0.0.1:1")
    assert not (tmp_path / "new").exists()
