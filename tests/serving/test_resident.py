"""The resident, with real processes: it changes no answer, and whatever befalls it loses or doubles nothing."""

import os
import shutil
import signal
import stat
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from deltacore_cli.serving.resident import address, control
from tests.helpers import NOW, PATIENCE, ROOT, deploys, jsonl, texts

pytestmark = pytest.mark.slow

ON = {"DELTACORE_RESIDENT": "1"}


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


def is_alive(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False


def workers(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def call(number):
    request = {"hook_event_name": "PostToolUse", "session_id": "s", "tool_name": "Bash", "tool_response": "ok"}
    return [request | {"tool_input": {"command": f"make {number}"}, "tool_use_id": f"toolu_{number:024}"}]


class Resident:
    def __init__(self, cli, memory):
        self.cli, self.store, self.started = cli, memory.path, []

    def start(self, *options, env=ON):
        self.started.append(self.cli.json("resident", "start", *options, env=env)["pid"])
        return self.started[-1]

    def status(self):
        return control.status(self.store)

    def run(self, *arguments, env=None, **options):
        """A command that the resident is seen to take."""
        taken = eventually(lambda: (status := self.status()).ready and status).commands
        result = self.cli(*arguments, env=ON | (env or {}), **options)
        assert self.status().commands == taken + 1
        return result


@pytest.fixture
def resident(cli, memory):
    if not Path("/proc/self/stat").exists():
        pytest.skip("looks at processes through /proc")
    resident = Resident(cli, memory)
    yield resident
    control.stop(memory.path)
    for pid in filter(is_alive, resident.started):
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def test_answers_are_the_same_with_and_without(resident, cli, memory, tmp_path):
    memory.config_set("embedding.engine", "auto")
    memory.ingest(deploys(4))
    memory.rule_add("deny", "Never force-push", keyword="--force")
    (tmp_path / "questions.jsonl").write_text(jsonl([{"text": "lock"}]))
    resident.start()
    for arguments, env in [
        (["query", "why did the release fail?", "--json"], {}),
        (["query", "déploiement billing"], {"COLUMNS": "60", "PYTHONIOENCODING": "ascii"}),
        (["query", "--batch", "questions.jsonl"], {}),
        (["query", "lock", "--json"], {"DELTACORE_PROJECT": "other"}),
        (["check", "git push --force"], {}),
        (["show", "nothing"], {}),
        (["query", "--nonsense"], {}),
    ]:
        options = {"env": env | {"DELTACORE_NOW": NOW}, "code": None}
        assert resident.run(*arguments, **options) == cli(*arguments, **options)


def test_the_hook_starts_it_and_it_leaves_when_idle_or_stopped(resident, cli):
    cli("hook", input=call(1), fresh=True)
    assert not Path(address.of(resident.store)).exists()
    cli("hook", input=call(2), env=ON)
    resident.started.append(first := eventually(lambda: resident.status().pid))
    resident.run("hook", input=call(3))
    (worker,) = workers(first)
    resident.run("hook", input=call(4))
    assert workers(first) == [worker]
    assert cli.json("resident", "stop")["stopped"]
    eventually(lambda: not is_alive(first) and not is_alive(worker))
    assert not cli.json("resident", "status")["running"]
    second = resident.start("--idle-minutes", 0.02)
    eventually(lambda: not is_alive(second))


def test_it_sees_other_writers_at_once_and_keeps_nothing_that_is_erased(resident, memory):
    pid = resident.start()
    assert not resident.run("query", "parcel", "--json").json["results"]
    memory.ingest({"text": "a parcel for Zephyrine Quill"})
    assert "Zephyrine" in resident.run("query", "parcel").out
    (worker,) = workers(pid)
    assert memory.forget("Zephyrine Quill").audit_result == "ERASURE_VERIFIED"
    eventually(lambda: worker not in workers(pid))
    assert "Zephyrine" not in resident.run("query", "parcel").out
    for process in (pid, *workers(pid)):
        assert "(deleted)" not in Path(f"/proc/{process}/maps").read_text()


def test_an_erasure_can_run_in_it(resident, memory):
    resident.start()
    resident.run("ingest", input=[{"text": "a parcel for Zephyrine Quill"}, {"text": "milk", "episode": "shop"}])
    report = resident.run("forget", "Zephyrine Quill", "--yes", "--json").json
    assert (report["audit_result"], texts(memory)) == ("ERASURE_VERIFIED", ["milk"])


def test_only_its_owner_can_reach_it(resident, monkeypatch, tmp_path):
    resident.start()
    folder = Path(address.of(resident.store)).parent.lstat()
    assert (stat.S_IMODE(folder.st_mode), folder.st_uid) == (0o700, os.geteuid())
    monkeypatch.setattr(address, "FOLDER", str(tmp_path))
    tmp_path.chmod(0o755)
    assert not address.is_private()


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP])
def test_killed_or_hung_amid_calls_it_loses_and_doubles_nothing(resident, cli, memory, blow):
    pid = resident.start()

    def send(number):
        if number == 5:
            os.killpg(pid, blow)
        cli("ingest", "--keep-repeats", input=[{"text": f"step {number}"}], env=ON)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(send, range(10)))
    assert sorted(texts(memory)) == [f"step {number}" for number in range(10)]
    assert resident.start() != pid


def test_a_hung_worker_is_not_given_the_command_afterwards(resident, cli, memory):
    (worker,) = workers(resident.start())
    os.kill(worker, signal.SIGSTOP)
    cli("ingest", "--keep-repeats", input=[{"text": "once"}], env=ON)
    eventually(lambda: not is_alive(worker))
    assert texts(memory) == ["once"]


def test_a_long_command_holds_up_no_other_and_ends_with_its_client(resident, cli, memory):
    pid = resident.start()
    (worker,) = workers(pid)
    for ending, code in ((signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)):
        before = eventually(lambda: (status := resident.status()).ready and status).commands
        with cli.start("ingest", env=ON) as stream:
            stream.stdin.write(jsonl([{"text": f"before {ending.name}"}]).encode())
            eventually(lambda ending=ending: f"before {ending.name}" in texts(memory))
            assert resident.status().commands == before + 1
            assert ending.name in cli("query", "before", env=ON).out
            stream.send_signal(ending)
            assert stream.wait(PATIENCE) == code
            stream.stdout.read()  # which ends only when no worker holds the pipe
    eventually(lambda: not is_alive(worker))


def test_it_gives_way_to_a_newer_version(resident, cli, tmp_path):
    installed = tmp_path / "installed"
    for package in ("deltacore_cli", "store_format"):
        shutil.copytree(ROOT / package, installed / package)
    copy = ON | {"PYTHONPATH": str(installed)}
    older = resident.start()
    cli("query", "anything", env=copy)
    eventually(lambda: not is_alive(older))

    newer = resident.start(env=copy)
    resident.run("query", "anything", env=copy)
    cli("query", "anything", env=ON)
    assert resident.status().pid == newer
    source = installed / "deltacore_cli" / "commands" / "query.py"
    source.write_text(f"{source.read_text()}\nprint('upgraded')\n")
    assert "upgraded" in cli("query", "anything", env=copy).out
    eventually(lambda: not is_alive(newer))
