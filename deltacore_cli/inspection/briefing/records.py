"""What a briefing holds, and how each item reads to a model."""

from collections.abc import Callable, Mapping
from typing import Any

from msgspec.structs import replace

from deltacore_cli.core import display, fence
from deltacore_cli.core.results import Result
from deltacore_cli.inspection.briefing import blocks

BUDGET = 1000  # tokens, unless another is given
ALL_INSTRUCTIONS = "all standing instructions"  # the mark of a briefing that left none out
SECTIONS = ("instructions", "facts", "commands", "errors", "episodes")

_LABEL = 40  # characters


class Item(Result, frozen=True, kw_only=True):
    text: str
    ts: str  # of its latest evidence
    evidence: list[str]  # ids for `show`, the most telling first
    count: int = 1  # how often it was said, run or met; for an episode, its events
    repo: str | None = None  # unless it is that of the whole briefing
    user: str | None = None  # likewise

    @property
    def cited(self) -> str:
        return self.evidence[0]

    @property
    def mark(self) -> str:
        """By which a session knows that it was told. It is not the id of an event, of which it tells only a part."""
        return f"briefed on {self.text}"

    def line(self, short_ids: Mapping[str, str]) -> str:
        places = {"repo": self.repo, "user": self.user}
        labels = self._labels() | {name: place and place[:_LABEL] for name, place in places.items()}
        return fence.line(short_ids.get(self.cited, self.cited), self._said(), labels)

    def _labels(self) -> dict[str, str | None]:
        return {"date": self.ts[:10]}

    def _said(self) -> str:
        return self.text


class Instruction(Item, frozen=True, kw_only=True):
    id: str  # for `rule retire`
    origin: str  # who gave it: user, operator or agent

    @property
    def cited(self) -> str:
        return self.id

    @property
    def mark(self) -> str:
        return self.id

    @property
    def is_binding(self) -> bool:
        """An agent may have taken its rule from anything that it read."""
        return self.origin != "agent"

    def _labels(self) -> dict[str, str | None]:
        return {"kind": None if self.origin == "user" else f"{self.origin}'s rule", "date": self.ts[:10]}


class CurrentFact(Item, frozen=True, kw_only=True):
    earlier: str | None = None  # what it replaced
    actor: str | None = None

    def _labels(self) -> dict[str, str | None]:
        return {"kind": "fact", "date": self.ts[:10], "actor": self.actor and self.actor[:_LABEL]}

    def _said(self) -> str:
        return f"{self.text} (earlier: {self.earlier})" if self.earlier else self.text


class Command(Item, frozen=True, kw_only=True):
    purpose: str | None = None  # such as build, test or lint
    failures: int = 0

    def _labels(self) -> dict[str, str | None]:
        return {"kind": f"{self.purpose or 'usual'} command", "runs": str(self.count)}


class RecurringError(Item, frozen=True, kw_only=True):
    fix: str | None = None

    def _labels(self) -> dict[str, str | None]:
        return {"kind": "error", "times": str(self.count)}

    def _said(self) -> str:
        return f"{self.text} | resolved by: {self.fix}" if self.fix else self.text


class RecentEpisode(Item, frozen=True, kw_only=True):
    id: str
    answer: str | None = None  # how it ended, in the assistant's words
    files: list[str] = []  # the few that it changed most
    branch: str | None = None

    @property
    def cited(self) -> str:
        return self.id

    @property
    def file_names(self) -> str:
        return ", ".join(display.brief(path.rpartition("/")[2], _LABEL) for path in self.files)

    def _labels(self) -> dict[str, str | None]:
        return {"kind": "episode", "date": self.ts[:10], "branch": self.branch and self.branch[:_LABEL]}

    def _said(self) -> str:
        parts = [self.text, self.answer and f"ended: {self.answer}", self.file_names and f"changed: {self.file_names}"]
        return " | ".join(filter(None, parts))


class Brief(Result, frozen=True, kw_only=True):
    repo: str | None = None
    user: str | None = None
    instructions: list[Instruction] = []
    facts: list[CurrentFact] = []
    commands: list[Command] = []
    errors: list[RecurringError] = []
    episodes: list[RecentEpisode] = []
    omitted: dict[str, int] = {}  # by section, the items that did not fit the budget
    short_ids: dict[str, str] = {}

    def __bool__(self) -> bool:
        return bool(self.items)

    @property
    def items(self) -> list[Item]:
        return [item for section in SECTIONS for item in getattr(self, section)]

    @property
    def marks(self) -> list[str]:
        return [item.mark for item in self.items] + ([] if "instructions" in self.omitted else [ALL_INSTRUCTIONS])

    def keeping(self, wanted: Callable[[Item], bool]) -> "Brief":
        return replace(self, **{section: list(filter(wanted, getattr(self, section))) for section in SECTIONS})

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in super().to_dict().items() if name != "short_ids"}

    def to_prompt(self) -> str:
        """Blocks for a model's context. It is empty if there is nothing to tell."""
        lines: dict[str, list[str]] = {blocks.ORDERS: [], blocks.RECORDS: []}
        for item in self.items:
            lines[opening_of(item)].append(item.line(self.short_ids))
        return "\n".join(filter(None, (blocks.fenced(opening, fenced) for opening, fenced in lines.items())))


def opening_of(item: Item) -> str:
    return blocks.ORDERS if isinstance(item, Instruction) and item.is_binding else blocks.RECORDS
