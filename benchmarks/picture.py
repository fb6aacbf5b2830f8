"""The README's picture of a terminal, from the real command's output. Run `python -m benchmarks.picture`."""

import io
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from rich.console import Console
from rich.text import Text

from benchmarks.harness import COMMAND

ROOT = Path(__file__).parent.parent
WIDTH = 100
NOW = "2025-03-15T12:00:00Z"
LINES = (
    "deltacore ingest fixtures/sample.jsonl",
    "deltacore sleep --quiet",
    'deltacore query "why did the deploy fail?" -k 3',
    'deltacore check "deploy billing to staging" --action deploy',
)
_VERDICTS = (0, 10, 11)  # the exit codes of a check


def run(line, store):
    """What a command line prints, in colour."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("DELTACORE_", "NO_COLOR"))}
    terminal = {"FORCE_COLOR": "1", "TERM": "xterm", "COLUMNS": str(WIDTH), "PYTHONIOENCODING": "utf-8"}
    variables = inherited | terminal | {"DELTACORE_STORE": store, "DELTACORE_NOW": NOW}
    done = subprocess.run([COMMAND, *shlex.split(line)[1:]], cwd=ROOT, env=variables, capture_output=True)
    if done.returncode not in _VERDICTS:
        sys.exit(f"{line}: {done.stderr.decode().strip()}")
    return Text.from_ansi(done.stdout.decode().rstrip("\n"))


def picture():
    console = Console(record=True, width=WIDTH, file=io.StringIO())
    with tempfile.TemporaryDirectory() as store:
        for line in LINES:
            console.print(Text.assemble(("$ ", "bold green"), (line, "bold")))
            if printed := run(line, store):
                console.print(printed, end="\n" if line == LINES[-1] else "\n\n")
    svg = console.export_svg(title="deltacore", unique_id="terminal")
    # The picture must load nothing, so it does without rich's web font.
    svg = re.sub(r"@font-face \{.*?\}\s*|<!--.*?-->", "", svg, flags=re.DOTALL)
    return svg.replace("Fira Code, monospace", "Fira Code, Menlo, DejaVu Sans Mono, Consolas, monospace")


if __name__ == "__main__":
    (ROOT / "docs" / "terminal.svg").write_text(picture(), encoding="utf-8")
