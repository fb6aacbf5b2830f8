"""Patterns that are compiled on first use. There are hundreds, and a command needs few of them."""

import re
from functools import cached_property
from typing import Any, cast

_declared: list["_Lazy"] = []


def lazy(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """`re.compile`, for a module's constants. It is kept for good, so it must hold no user's text.

    It only has a pattern's attributes: it is not a match's `re`, and no function of `re` takes it.
    """
    _declared.append(declared := _Lazy(pattern, flags))
    return cast(re.Pattern[str], declared)


def compile_all() -> list[re.Pattern[str]]:
    """Those of every module that has been imported."""
    return [declared.compiled for declared in _declared]


class _Lazy:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    @cached_property
    def compiled(self) -> re.Pattern[str]:
        return re.compile(self.pattern, self._flags)

    def __getattr__(self, name: str) -> Any:
        """Each method is looked up once, and from then on costs what a compiled pattern's does."""
        if name.startswith("_"):  # as `copy` and `pickle` ask of an object that is not filled in yet
            raise AttributeError(name)
        setattr(self, name, attribute := getattr(self.compiled, name))
        return attribute
