"""The rules that only ever caution."""

from collections.abc import Sequence

from deltacore_cli.core.repositories import Repository
from deltacore_cli.core.view import View
from store_format.events import Event
from store_format.knowledge import Rule


def against(view: View, call: Event, history: Sequence[Event], repository: Repository | None) -> list[Rule]:
    """Those that a call goes against, the one to cite first."""
    return []


def reason(rule: Rule) -> str:
    return rule.text
