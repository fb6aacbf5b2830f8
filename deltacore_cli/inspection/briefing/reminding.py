"""Choosing what helps with a prompt: a fix for an error in it, instructions that apply, and what was said before."""

from collections.abc import Container, Iterator, Sequence
from functools import partial
from itertools import islice

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from deltacore_cli.core.errors import UsageError, quote
from deltacore_cli.core.view import View
from deltacore_cli.core.workspace import Workspace
from deltacore_cli.episodes import clones
from deltacore_cli.inspection.briefing import bearing, earlier, statements
from deltacore_cli.inspection.briefing.nearness import Nearness
from deltacore_cli.inspection.briefing.records import ALL_INSTRUCTIONS, Instruction
from deltacore_cli.inspection.briefing.reminders import Reminders
from deltacore_cli.inspection.briefing.subject import Subject
from deltacore_cli.models import choice
from deltacore_cli.recall.matches import Fix
from deltacore_cli.recall.packet import Memory
from deltacore_cli.recall.query import Query
from deltacore_cli.rules import user_turns
from deltacore_cli.schemas import usual_ways
from store_format import usage
from store_format.arrays import Array
from store_format.hashing import keys

_CANDIDATES = 12
_MAYBE_RELATED = 0.25  # a cosine
_INSTRUCTIONS_TRIED = 6
_HOST = ("system", "developer", "tool", "function")  # the model has their words, or must not have


def remind(
    workspace: Workspace,
    prompt: str,
    repo: str | None,
    episode: str | None,
    since: int | None,
    told: Container[str],
    k: int,
    branch: str | None = None,
) -> Reminders:
    if k < 1:
        raise UsageError(f"k must be a whole number from 1 up, not {quote(k)}")
    view = workspace.view(narrow=True)
    repository = None if repo is None else clones.repository(view, repo)
    masks = _Masks(episode, since)
    subject = Subject.of(view, prompt, branch, masks.spoken(view), masks.in_context(view))
    fix = _fix(workspace, prompt, repo, told)
    if not (subject.rarities or subject.is_question):
        return Reminders(fix=fix)

    near = Nearness(view.snapshot, prompt, partial(choice.query_vector, workspace, view))
    recallable = masks.recallable(view)
    if repository:
        recallable &= repository.rows(view.columns, general=True)
    helpful = _usual_way(workspace, prompt, repo)
    exchanges = [] if helpful else earlier.helpful(view, subject, near, recallable)
    results: list[Memory] = []
    use = None
    asks = subject.is_question or subject.looks_back
    if not helpful and (exchanges or asks or _may_have_a_note(view, subject, near, recallable)):
        from deltacore_cli.recall import search  # most prompts need none

        query = Query(prompt, k=max(_CANDIDATES, k), repo=repo, include_general=True)
        packet, use = search.consult(workspace, query, among=masks.recallable)
        results = packet.results
        helpful = _summaries(subject, results)
        if not helpful and subject.rarities:
            helpful = statements.helpful(view, subject, near, results, exchanges)
    # An instruction is told as one, and only while it holds.
    orders = [memory.id for memory in helpful if _is_an_order(view, memory)]
    recalled = {*orders, *(memory.id for memory in results if memory.kind == "rule")}
    instructions = []
    if subject.rarities and (recalled or ALL_INSTRUCTIONS not in told):
        from deltacore_cli.inspection.briefing import sections  # a session that was briefed seldom needs it

        standing = sections.instructions(view, repository)
        untold = [instruction for instruction in standing if instruction.is_binding and instruction.id not in told]
        instructions = list(islice(_applying(near, subject, untold, recalled), k - bool(fix)))
    memories = [memory for memory in helpful if memory.id not in told and memory.id not in orders]
    memories = memories[: k - bool(fix) - len(instructions)]

    if use:
        rows = list(statements.by_row(view, memories))
        usage.record(workspace.root, use._replace(seqs=view.columns.seq[np.array(rows, np.int64)].tolist()))
    return Reminders(instructions=instructions, fix=fix, memories=memories)


class _Masks(Struct, frozen=True):
    """Each is of the view that it is given, as a query may see a newer snapshot than its caller did."""

    episode: str | None
    since: int | None

    def spoken(self, view: View) -> Array:
        """A call's result has some words of any prompt, and its arguments tell nothing by themselves."""
        by_host = np.any([view.columns.actor.holds(int(actor)) for actor in keys(_HOST)], axis=0)
        mask: Array = view.visible & ~by_host & (view.columns.answered.whole == 0)
        return mask

    def in_context(self, view: View) -> Array:
        if self.episode is None:
            return np.zeros_like(view.visible)
        mask = view.columns.episode.names(self.episode)
        return mask if self.since is None else mask & (view.columns.ts.whole > self.since)

    def recallable(self, view: View) -> Array:
        mask: Array = self.spoken(view) & ~self.in_context(view)
        return mask


def _usual_way(workspace: Workspace, prompt: str, repo: str | None) -> list[Memory]:
    """For "how do I run the tests?". It was learned from calls, which are otherwise kept out of what is told."""
    if not usual_ways.asked_for(prompt):
        return []
    from deltacore_cli.recall import schemas, search

    packet = search.search(workspace, Query(prompt, k=1, kind=("schema",), repo=repo, include_general=True))
    return [memory for memory in packet.results if schemas.USUAL_WAY in memory.factors]


def _may_have_a_note(view: View, subject: Subject, near: Nearness, recallable: Array) -> bool:
    """What was said in a repository is mostly of the matter then in hand. Anything else may help at any time."""
    columns = view.columns
    is_note = (columns.actor.whole == 0) & (columns.action.whole == 0)
    lasting = recallable & (is_note | columns.repo.names(None))
    if view.notes("schema") or any(lasting[holders].any() for holders in subject.holders.values()):
        return True
    rows = np.flatnonzero(lasting)
    return len(rows) > 0 and bool((near.of_rows(near.nearest(rows, _CANDIDATES)) >= _MAYBE_RELATED).any())


def _summaries(subject: Subject, results: Sequence[Memory]) -> list[Memory]:
    """Those that were asked for. Amid a conversation, "what did you do?" is about that conversation."""
    kinds = ("profile",) if subject.has_context and not subject.looks_back else ("profile", "episode")
    return [memory for memory in results if memory.kind in kinds]


def _fix(workspace: Workspace, prompt: str, repo: str | None, told: Container[str]) -> Fix | None:
    if ":" not in prompt and "\n" not in prompt:
        return None  # nearly every printed error has one, and the patterns of errors are slow to load
    from deltacore_cli.episodes import errors
    from deltacore_cli.recall import fixes

    if not errors.stated_in(prompt):
        return None
    fix = fixes.fix(workspace, prompt, repo)
    best = [match for match in fix.matches if match.steps][:1]
    return replace(fix, matches=best) if best and best[0].id not in told else None


def _is_an_order(view: View, memory: Memory) -> bool:
    """Whether a user's turn says little else."""
    row = next(iter(statements.by_row(view, [memory])), None) if memory.answer is None else None
    if row is None or row not in user_turns.rows(view, None):
        return False
    ordered = sum(len(saying.directive.text) for saying in user_turns.sayings(view, np.array([row])))
    return 2 * ordered >= len(memory.text)


def _applying(
    near: Nearness, subject: Subject, standing: Sequence[Instruction], recalled: Container[str]
) -> Iterator[Instruction]:
    """An instruction is often one sentence of a long prompt, whose stored vector says little of it."""

    def is_recalled(instruction: Instruction) -> bool:
        return any(id in recalled for id in (instruction.id, *instruction.evidence))

    def promise(instruction: Instruction) -> tuple[bool, float]:
        return is_recalled(instruction), subject.weigh(subject.shared(instruction.text))

    for instruction in sorted(standing, key=promise, reverse=True)[:_INSTRUCTIONS_TRIED]:
        if is_recalled(instruction) or bearing.applies(subject, instruction.text, near.of_text(instruction.text)):
            yield instruction
