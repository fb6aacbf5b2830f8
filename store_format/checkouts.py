"""Git checkouts and their worktrees, as gitrepository-layout(5) describes them."""

# `os.path` answers for a folder that may not be read, or a user that is unknown, where `Path` raises.
# ruff: noqa: PTH110, PTH111

import os
import re
from pathlib import Path

_ORIGIN = r'(?m)^\[remote "origin"\][^\[]*?^\s*url\s*=\s*(.+?)\s*$'
_ACCESS = r"^(?:[\w+]+://)?(?:[^@/]+@)?|:\d+(?=/)|(?:/?\.git)?/*$"  # the protocol, login, port and suffix


def around(folder: Path) -> Path | None:
    """The checkout or worktree that a folder lies in. A home folder's is for dotfiles, and does not count."""
    home = Path(os.path.expanduser("~"))
    return next((top for top in (folder, *folder.parents) if top != home and os.path.exists(top / ".git")), None)


def git_folder(checkout: Path) -> Path:
    """In a worktree or a submodule, `.git` is a file that names the real one."""
    entry = checkout / ".git"
    return entry if entry.is_dir() else _named_in(entry, prefix="gitdir:")


def main_of(checkout: Path) -> Path:
    """Of a worktree, the checkout that it was added to. Any other checkout is its own."""
    try:
        common = _named_in(git_folder(checkout) / "commondir")
    except (OSError, ValueError):
        return checkout
    return common.parent if common.name.startswith(".") else common  # the latter is bare, such as `shop.git`


def origin(main: str) -> str | None:
    """What a main checkout was cloned from, spelled the same for SSH and HTTPS."""
    try:
        config = Path(main, "config" if main.endswith(".git") else ".git/config").read_text(errors="replace")
    except (OSError, ValueError):
        return None
    url = re.search(_ORIGIN, config)
    return re.sub(_ACCESS, "", url[1]).replace(":", "/") if url else None


def _named_in(file: Path, prefix: str = "") -> Path:
    return (file.parent / os.fsdecode(file.read_bytes()).removeprefix(prefix).strip()).resolve()
