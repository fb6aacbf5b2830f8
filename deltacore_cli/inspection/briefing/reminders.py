"""What is told at a prompt."""

from typing import Any

from deltacore_cli.core.results import Result
from deltacore_cli.inspection.briefing import blocks
from deltacore_cli.inspection.briefing.records import BUDGET, Instruction
from deltacore_cli.recall import prompts
from deltacore_cli.recall.matches import Fix
from deltacore_cli.recall.packet import Memory


class Reminders(Result, frozen=True, kw_only=True):
    instructions: list[Instruction] = []
    fix: Fix | None = None  # for an error that the prompt quotes
    memories: list[Memory] = []

    def __bool__(self) -> bool:
        return bool(self.ids)

    @property
    def ids(self) -> list[str]:
        matches = self.fix.matches if self.fix else []
        return [
            *(instruction.id for instruction in self.instructions),
            *(match.id for match in matches),
            *(memory.id for memory in self.memories),
        ]

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"memories": [memory.to_dict() for memory in self.memories]}

    def to_prompt(self, budget: int | None = None) -> str:
        """Blocks for a model's context, within about `budget` tokens. It is empty if there is nothing to tell."""
        budget = BUDGET if budget is None else budget
        orders = blocks.fenced(blocks.ORDERS, [instruction.line({}) for instruction in self.instructions])
        told = [orders] if prompts.tokens(orders) <= budget else []
        if self.fix:
            told.append(self.fix.to_prompt(budget - prompts.tokens("\n".join(told))))
        told.append(prompts.block(self.memories, budget - prompts.tokens("\n".join(told))))
        return "\n".join(filter(None, told))
