"""What a check returns."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

Verdict = Literal["allowed", "caution", "denied"]
Basis = Literal["rule", "episode", "experience", "none"]


@dataclass(frozen=True, kw_only=True)
class Judgement:
    verdict: Verdict
    reason: str
    risk: float  # the chance that the action fails
    value: float  # the credit to expect
    basis: Basis  # what the verdict rests on
    rules: list[dict[str, Any]]  # all that apply, the deciding one first
    evidence: list[str]
    instead: list[dict[str, Any]]  # the steps that worked, last time that this failed

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)
