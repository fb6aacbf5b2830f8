"""The code repository that a working directory belongs to. It reads git's files, since starting git takes too long."""

# `os.path` answers for a folder that may not be read, or a user that is unknown, where `Path` raises.
# ruff: noqa: PTH100, PTH111, PTH112

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, NamedTuple

from deltacore_cli.core import regex
from store_format import checkouts

if TYPE_CHECKING:
    from store_format.arrays import Array
    from store_format.columns import Column, EventColumns
    from store_format.snapshot import Snapshot

_WINDOWS_PATH = regex.lazy(r"[A-Za-z]:[\\/]")
_HOME = regex.lazy(r"(?:/|[A-Za-z]:/?)(?:(?:home|Users)(?:/[^/]+)?|root|tmp)?")
# Where hosts and people put worktrees inside the main checkout.
_INNER_WORKTREE = regex.lazy(r"/(?:\.worktrees?|\.trees|\.conductor|\.git|\.\w+/worktrees)(?:/|$)")
_HOSTED_WORKTREE = regex.lazy(r".*?/worktrees(?:/[^/]+){2}")  # in a home folder, where no path leads back
_CODEX_WORKTREE = regex.lazy(r"/\.codex/worktrees/[^/]+/([^/]+)")  # which has the name of its repository
_MAIN_BRANCHES = (None, "", "main", "master")


def containing(folder: str, branch: str | None = None) -> str | None:
    """The path of the main checkout. A plain folder stands for itself, unless it is a home folder.

    A folder that is gone is judged by its path, and by the `branch` that was checked out in it. That may give only
    a name.
    """
    if not is_path(folder):
        return None
    path = _normal(folder)
    if checkout := checkouts.around(Path(path)) if path.startswith("/") else None:
        path = str(checkouts.main_of(checkout))
    elif not os.path.isdir(path):
        if named := _CODEX_WORKTREE.search(path):
            return named[1]
        outer = _INNER_WORKTREE.split(path)[0] or "/"
        path = hosted[0] if _HOME.fullmatch(outer) and (hosted := _HOSTED_WORKTREE.match(path)) else outer
        path = _checkout_beside(Path(path), branch) or path
    return None if _HOME.fullmatch(path) or path == os.path.expanduser("~") else path


def checkout_of(path: str) -> str:
    """For a path that an event gives as its repository. One that is not a folder here is taken at its word."""
    return (containing(path) if os.path.isdir(path) else None) or path.rstrip("/") or path


def branch(folder: str) -> str | None:
    """The one that is checked out there now."""
    checkout = checkouts.around(Path(_normal(folder))) if is_path(folder) else None
    with suppress(OSError):
        if checkout:
            head = os.fsdecode((checkouts.git_folder(checkout) / "HEAD").read_bytes()).strip()
            return head.removeprefix("ref: refs/heads/") if head.startswith("ref: refs/heads/") else None
    return None


def is_path(repo: str) -> bool:
    """Otherwise it is a name, such as `shop` or `acme/shop`."""
    return "\0" not in repo and (repo.startswith("/") or bool(_WINDOWS_PATH.match(repo)))


def name_of(repo: str) -> str:
    return PurePosixPath(repo.replace("\\", "/")).name.removesuffix(".git") or repo if is_path(repo) else repo


class Repository(NamedTuple):
    """One that a reader asks for. A name alone means all that have it."""

    name: str
    path: str | None = None
    clones: tuple[str, ...] = ()  # the paths of its other checkouts, which `episodes.clones` finds

    @classmethod
    def meant_by(cls, given: str, columns: EventColumns[Column]) -> Repository:
        """From a name, or any path inside."""
        if given in (".", "..") or given.startswith(("./", "../", "~")) or ("/" in given and os.path.isdir(given)):
            given = os.path.abspath(os.path.expanduser(given))
        if not is_path(given):
            return cls(given)
        roots = possible_roots(containing(given) or given)
        root = next((path for path in roots if columns.repo_path.names(path).any()), roots[0])
        return cls(name_of(root), root)

    def rows(self, columns: EventColumns[Column], *, general: bool) -> Array:
        """For each row, whether it happened here or, with `general`, in no repository."""
        mask = columns.repo.names(self.name)
        if self.path:
            mask &= columns.repo_path.names(self.path) | columns.repo_path.names(None)
        for clone in self.clones:
            mask |= columns.repo_path.names(clone)
        return mask | columns.repo.names(None) if general else mask

    def keys(self, snapshot: Snapshot) -> set[int]:
        """Those of the rules and models that hold here. They include 0, which stands for no repository."""
        from store_format.arrays import distinct

        (rows,) = self.rows(snapshot.columns, general=False).nonzero()
        return {0, *distinct(snapshot.repositories(rows)).tolist()}


def possible_roots(path: str) -> list[str]:
    """The nearest first. Nothing on disk says where the repository of a folder that is gone began."""
    if os.path.isdir(path):
        return [path]
    return [path, *(str(parent) for parent in PurePosixPath(path).parents if not _HOME.fullmatch(str(parent)))]


def _normal(folder: str) -> str:
    return os.path.realpath(folder) if folder.startswith("/") else folder.replace("\\", "/").rstrip("/")


def _checkout_beside(gone: Path, branch: str | None) -> str | None:
    """A removed worktree `shop-refunds` was of the `shop` beside it. On a main branch, it was one of its own."""
    if branch not in _MAIN_BRANCHES:
        for folder in (gone, *gone.parents):
            for separator in reversed(list(re.finditer(r"(?<=.)[-_.]", folder.name))):
                if os.path.isdir((sibling := folder.parent / folder.name[: separator.start()]) / ".git"):
                    return str(sibling)
    return None
