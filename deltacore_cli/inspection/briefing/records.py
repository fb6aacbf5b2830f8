"""What a briefing holds."""

from deltacore_cli.core.results import Result


class Item(Result, frozen=True, kw_only=True):
    text: str
    ts: str  # of its latest evidence
    evidence: list[str]  # ids for `show`, the most telling first
    count: int = 1  # how often it was said, run or met; for an episode, its events
    repo: str | None = None


class Instruction(Item, frozen=True, kw_only=True):
    id: str  # for `rule retire`
    origin: str  # who gave it: user, operator or agent


class Fact(Item, frozen=True, kw_only=True):
    earlier: str | None = None  # what it replaced


class Command(Item, frozen=True, kw_only=True):
    purpose: str | None = None  # such as build, test or lint
    failures: int = 0


class Error(Item, frozen=True, kw_only=True):
    fix: str | None = None


class Episode(Item, frozen=True, kw_only=True):
    id: str
    answer: str | None = None  # how it ended, in the assistant's words
    files: list[str] = []


class Brief(Result, frozen=True, kw_only=True):
    repo: str | None = None
    user: str | None = None
    instructions: list[Instruction] = []
    facts: list[Fact] = []
    commands: list[Command] = []
    errors: list[Error] = []
    episodes: list[Episode] = []

    def __bool__(self) -> bool:
        return any((self.instructions, self.facts, self.commands, self.errors, self.episodes))

    def to_prompt(self) -> str:
        """A block for a model's context. It is empty if there is nothing to tell."""
        return ""
