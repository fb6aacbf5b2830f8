"""Two statements by one person, with what every comparison of them needs."""

from functools import cached_property
from itertools import product

from deltacore_cli.facts import answers, frames, subjects, words
from deltacore_cli.facts.claims import Claim
from deltacore_cli.facts.likeness import Likeness
from deltacore_cli.facts.questions import Question
from deltacore_cli.facts.statements import Statement

# Cosines: between two statements, and between a question and what answers it.
SAME_THING, SAME_TOPIC, NEAR_TOPIC = 0.6, 0.45, 0.3
ANSWERS = 0.4

# The most terms that a brief claim has, and its sentences. An update often gives its reason too.
_BRIEF_CLAIM, _BRIEF_EARLIER, _BRIEF_LATER = 5, 6, 9


class Pair:
    def __init__(self, earlier: Statement, later: Statement, likeness: Likeness, question: Question | None) -> None:
        self.earlier, self.later, self.likeness, self.question = earlier, later, likeness, question
        self.common = words.shared(earlier.stems, later.stems)

    @cached_property
    def comparable(self) -> list[tuple[Claim, Claim]]:
        """The claims that have one subject, and are not about two things of a kind."""
        earlier, later = self.earlier, self.later
        return [
            (old, new)
            for old, new in product(earlier.claims, later.claims)
            if subjects.are_one(earlier, old, new) and not subjects.differ(earlier, old, later, new)
        ]

    @cached_property
    def rival_answers(self) -> list[tuple[Claim, Claim]]:
        return answers.rivals(self.question, self.earlier, self.later) if self.question else []

    def are_brief(self, *claims: Claim) -> bool:
        """Then the sentences' likeness is that of the claims."""
        if len(self.earlier.terms) > _BRIEF_EARLIER or len(self.later.terms) > _BRIEF_LATER:
            return False
        return all(len(claim.terms) <= _BRIEF_CLAIM for claim in claims)

    def share_a_topic(self, old: Claim, new: Claim) -> bool:
        """Long sentences are alike for sharing a field, and short ones only for sharing a fact."""
        return self.likeness.topic >= (SAME_TOPIC if self.are_brief(old, new) else SAME_THING)

    def may_be_one_fact(self, old: Claim, new: Claim) -> bool:
        """Any two short remarks about oneself are somewhat alike, so with no word in common that is not enough."""
        if self.common:
            return True
        if new.values and not old.values:
            return self.likeness.topic >= SAME_THING
        return self.likeness.topic >= SAME_TOPIC or frames.puts_name_for_name(old, new)
