"""Running the real command, and small things that many tests need."""

import json
import os
import select
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent
SAMPLE = ROOT / "fixtures" / "sample.jsonl"
COMMAND = str(Path(sys.executable).with_name("deltacore"))
NOW = "2025-03-15T12:00:00Z"
PATIENCE = 60  # seconds; only a hang takes so long


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def json(self):
        return self.lines[-1]


class Cli:
    """The `deltacore` command, pointed at one store."""

    def __init__(self, store, cwd):
        self.store, self.cwd = store, cwd

    def start(self, *arguments, env=None, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        variables = os.environ | {"DELTACORE_STORE": str(self.store or "")} | (env or {})
        options = {"cwd": self.cwd, "bufsize": 0, **pipes, **options}
        return subprocess.Popen([COMMAND, *map(str, arguments)], env=variables, **options)

    def __call__(self, *arguments, input=b"", code=0, **options):
        if isinstance(input, list):
            input = jsonl(input)
        process = self.start(*arguments, **options)
        out, err = process.communicate(input.encode() if isinstance(input, str) else input, timeout=PATIENCE)
        result = Result(process.returncode, (out or b"").decode(), (err or b"").decode())
        assert "Traceback" not in result.err
        assert "unexpected" not in result.err
        assert code is None or result.code == code, result
        return result

    def json(self, *arguments, **options):
        return self(*arguments, "--json", **options).json


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def exchange(process, record):
    """Send a line to a running command, and read its answer."""
    process.stdin.write(jsonl([record]).encode())
    assert select.select([process.stdout], [], [], PATIENCE)[0], "no answer while the pipe was open"
    return json.loads(process.stdout.readline())


def ids(packet):
    return [result.id for result in packet.results]


def texts(memory):
    return [event["raw_text"] for event in memory.export() if "raw_text" in event]


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def flip(path, at=None):
    content = bytearray(path.read_bytes())
    content[len(content) // 2 if at is None else at] ^= 0x10
    path.write_bytes(content)


class Clock:
    def __init__(self, seconds=1_742_040_000):
        self.seconds = seconds

    def __call__(self):
        return self.seconds


def deploys(count, *, start=0, fixed=True, **fields):
    """Episodes in which a deploy fails on a lock, and may be mended."""
    for n in range(start, start + count):
        service = ("billing", "auth", "search")[n % 3]
        common = {"episode": f"deploy-{n}", **fields}
        deploy = {"text": f"deploy {service} to staging", "action": "deploy", "args": {"service": service}, **common}
        yield deploy | {"id": f"fail-{n}", "outcome": "failed: migration lock held"}
        if fixed:
            yield {"id": f"fix-{n}", "text": "release lock", "action": "unlock", "outcome": "ok", **common}
            yield deploy | {"id": f"retry-{n}", "outcome": "succeeded"}


def knowledge(memory):
    """All that a store has derived, version history and use counts aside."""
    schemas = [each.to_dict() for each in memory.schema_list(include_synthetic=True, include_deltas=True)]
    tables = {
        name: sorted(map(repr, memory.sql(f"FROM {name}")))
        for name in ("links", "concepts", "(SELECT * EXCLUDE evidence FROM rules)")
    }
    return {"schemas": schemas, "beliefs": [each.to_dict() for each in memory.beliefs(history=True)], **tables}
