"""Where a store's resident listens: in a folder that only this user can enter."""

# Importing `pathlib` would take a tenth of a hook's time.
# ruff: noqa: PTH108, PTH116

import os
import stat

# Not the store, whose path may be too long for a socket. Nor $TMPDIR, which a host and a terminal may not share.
FOLDER = f"/tmp/deltacore-{os.geteuid()}"
SUFFIX = ".socket"


def is_enabled() -> bool:
    return os.environ.get("DELTACORE_RESIDENT", "").lower() not in ("0", "off", "false", "no")


def of(store: str | os.PathLike[str]) -> str:
    """The same under any of the store's names. Raises OSError if there is no such folder."""
    status = os.stat(store)
    return f"{FOLDER}/{status.st_dev:x}-{status.st_ino:x}{SUFFIX}"


def is_private() -> bool:
    """Another user may have made the folder first."""
    try:
        status = os.lstat(FOLDER)
    except OSError:
        return False
    return stat.S_ISDIR(status.st_mode) and status.st_uid == os.geteuid() and not status.st_mode & 0o077


def withdraw(path: str) -> None:
    """A resident whose socket is gone leaves."""
    try:  # noqa: SIM105
        os.unlink(path)
    except FileNotFoundError:
        pass
