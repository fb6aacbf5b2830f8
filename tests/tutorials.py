"""Running the tutorials' commands in one shell. `python -m tests.tutorials` writes today's output into the pages."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

from tests.helpers import COMMAND, PATIENCE, ROOT

PAGES = sorted((ROOT / "docs" / "tutorials").glob("*.md"))

_BLOCK = re.compile(r"(?<=```console\n).*?(?=```)", re.DOTALL)
# A command, with its here-document or its indented lines, and then what it prints.
_STEP = re.compile(r"^\$ (.*<<'EOF'\n(?:.*\n)*?EOF\n|for .*\n(?:  .*\n)+|.*\n)((?:(?!\$ ).*\n)*)", re.MULTILINE)
_VARYING = re.compile(r"\b[0-9a-f]{8,}\b|-?\d+\.\d+|20(?!2[45]-)\d\d-\d\d-\d\d(?:[ T][\d:]+)?|─+")
_NEXT = "\x1e"


def steps(text):
    """Each command, and the output that the page gives for it."""
    return [step.groups() for block in _BLOCK.findall(text) for step in _STEP.finditer(block)]


def run(text, home):
    """What each command prints, and the exit code of the page's `sh` blocks, which come last."""
    script = "".join(f"{command}printf '{_NEXT}'\n" for command, _ in steps(text))
    script += "set -e\n" + "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL))
    caches = {
        "HF_HOME": os.environ.get("HF_HOME", f"{Path.home()}/.cache/huggingface"),
        "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME", f"{Path.home()}/.cache"),
    }
    hosts = ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "DELTACORE_STORE")
    for folder in ("home", "tmp"):
        (home / folder).mkdir()
    env = {name: value for name, value in os.environ.items() if name not in hosts} | caches
    env |= {"HOME": str(home / "home"), "TMPDIR": str(home / "tmp"), "COLUMNS": "80", "TZ": "UTC"}
    env["PATH"] = os.pathsep.join([str(Path(COMMAND).parent), env["PATH"]])
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run(["bash", "-c", script], env=env, cwd=home, text=True, timeout=5 * PATIENCE, **pipes)
    printed = re.sub(re.escape(str(home)) + r"/tmp/tmp\.\w+", "/tmp/demo", done.stdout)
    return [re.sub(r" +\n", "\n", output) for output in printed.split(_NEXT)[:-1]], done.returncode


def comparable(output):
    """Its words, without ids, scores and today's date."""
    return _VARYING.sub("#", output).split()


def rewrite(page):
    text = page.read_text()
    with tempfile.TemporaryDirectory() as home:
        outputs = iter(run(text, Path(home))[0])
    page.write_text(_BLOCK.sub(lambda block: _STEP.sub(lambda step: f"$ {step[1]}{next(outputs)}", block[0]), text))


if __name__ == "__main__":
    for tutorial in PAGES:
        rewrite(tutorial)
