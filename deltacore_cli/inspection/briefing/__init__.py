"""What is told unasked: a briefing when work begins, and reminders at a prompt."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from deltacore_cli.core import repositories
from deltacore_cli.core.errors import UsageError, quote
from deltacore_cli.core.view import View
from deltacore_cli.episodes import clones
from deltacore_cli.inspection.briefing.records import BUDGET, Brief, Item

__all__ = ["Brief", "brief", "known_repo"]

_TOKENS_PER_ITEM = 200  # of each section, by which the budget bounds the work
_FEWEST_ITEMS, _MOST_ITEMS = 3, 100


def brief(view: View, repo: str | None, budget: int | None) -> Brief:
    from deltacore_cli.inspection import prefixes
    from deltacore_cli.inspection.briefing import sections
    from deltacore_cli.inspection.briefing.budget import fitted

    budget = BUDGET if budget is None else budget
    if isinstance(budget, bool) or not isinstance(budget, int) or budget < 1:
        raise UsageError(f"budget must be a whole number from 1 up, not {quote(budget)}")
    repository = None if repo is None else clones.repository(view, str(repo))
    allowed = view.teaching & repository.rows(view.columns, general=True) if repository else view.teaching
    rows, labelled = np.flatnonzero(allowed), repository is None
    most = min(max(budget // _TOKENS_PER_ITEM, _FEWEST_ITEMS), _MOST_ITEMS)

    instructions = sections.instructions(view, repository)
    candidates: dict[str, Sequence[Item]] = {
        "instructions": instructions,
        "facts": sections.facts(view, rows, instructions),
        "commands": [*sections.commands(view, rows, labelled=labelled)][: most + 1],
        "errors": [*sections.errors(view, rows, most, labelled=labelled)][:most],
        "episodes": [*sections.episodes(view, allowed, most, labelled=labelled)][:most],
    }
    short_ids = prefixes.shortened(view, (item.cited for items in candidates.values() for item in items))
    chosen: dict[str, Any] = fitted(candidates, budget, short_ids)
    return Brief(
        repo=repository and repository.name,
        user=view.scope.user,
        omitted={name: count for name, items in candidates.items() if (count := len(items) - len(chosen[name]))},
        short_ids=short_ids,
        **chosen,
    )


def known_repo(view: View, folder: str) -> str | None:
    repo = repositories.containing(os.path.realpath(folder))
    is_known = repo and (view.visible & clones.repository(view, repo).rows(view.columns, general=False)).any()
    return repo if is_known else None
