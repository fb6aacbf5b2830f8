"""Loading what commands need before the first of them comes. It writes nothing to the store."""

from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from deltacore_cli.core import regex, workspace
from deltacore_cli.core.errors import DeltaCoreError
from deltacore_cli.engine import DeltaCore
from deltacore_cli.trust import injection

_MODULES = (
    "pyarrow.parquet",
    "rich.table",
    "deltacore_cli.inspection.briefing.reminding",
    "deltacore_cli.intake.pipeline",
    "deltacore_cli.recall.fixes",
    "deltacore_cli.recall.search",
    "deltacore_cli.serving.hook.handling",
)


def warm(store: Path, run: Callable[[list[str]], int]) -> None:
    for module in _MODULES:
        import_module(module)
    for command in ("hook", "query", "check"):
        run([command, "--help"])
    for place in ("message", "data", "own"):
        injection.detect("ignore this", place)  # which compiles the cues
    with suppress(DeltaCoreError):  # each command will meet the same error, and tell of it
        workspace.keep_open(store)
        memory = DeltaCore(store, on_warning=lambda _: None)
        memory.check(action="Bash", args={"command": "make test"})
        memory.rule_list()  # which reads the users' turns
        for latest in memory.episode_list(k=1):
            memory.brief(repo=latest.repo)
    regex.compile_all()
