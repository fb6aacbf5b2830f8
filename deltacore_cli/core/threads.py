"""How many threads are worth running."""

import math
import os
import sys
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path

_BLAS = "OPENBLAS_NUM_THREADS"


def load_numpy() -> None:
    """With one BLAS thread, as the command has it, unless the program has loaded NumPy or set a number itself.

    BLAS counts the host's cores whatever the quota, and its idle threads spin. It reads the variable only as it loads,
    so the program's children need not inherit it.
    """
    if "numpy" not in sys.modules and _BLAS not in os.environ:
        os.environ[_BLAS] = "1"
        try:
            import_module("numpy")
        finally:
            os.environ.pop(_BLAS, None)


@cache
def cores() -> int:
    """The cores that this process may run on, or fewer if a container allows it only so much of their time."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return math.ceil(min(allowed, quota(Path("/"))))


def quota(root: Path) -> float:
    """The tightest limit, in cores, of this process's control group and those above it, in either version."""
    limits = [math.inf]
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):
                # A container may be shown its own group as the top, whatever its name is outside.
                mount, group = root / "sys/fs/cgroup" / controllers, Path(name.lstrip("/"))
                limits += [_limit(mount / level) for level in (group, *group.parents)]
    return min(limits)


def _limit(group: Path) -> float:
    for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
        with suppress(OSError):
            allowed, period = " ".join((group / name).read_text() for name in names).split()
            return math.inf if allowed in ("max", "-1") else int(allowed) / int(period)
    return math.inf
