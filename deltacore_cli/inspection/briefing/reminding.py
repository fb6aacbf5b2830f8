"""Choosing what helps with a prompt: a fix for an error in it, instructions that apply, and what was said before."""

from collections.abc import Container, Iterator, Sequence
from functools import cached_property, partial
from itertools import islice

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from deltacore_cli.core.errors import UsageError, quote
from deltacore_cli.core.repositories import Repository
from deltacore_cli.core.view import View
from deltacore_cli.core.workspace import Workspace
from deltacore_cli.episodes import errors
from deltacore_cli.inspection.briefing import earlier, sections, wording
from deltacore_cli.inspection.briefing.records import Instruction
from deltacore_cli.inspection.briefing.reminders import Reminders
from deltacore_cli.inspection.briefing.subject import Subject
from deltacore_cli.models import choice
from deltacore_cli.recall import fixes, search
from deltacore_cli.recall.fixes import Fix
from deltacore_cli.recall.query import Query
from store_format import usage
from store_format.arrays import Array
from store_format.hashing import keys

_CANDIDATES = 20
_INSTRUCTIONS_TRIED = 6
_APPLYING, _APPLYING_WITH_A_TERM = 0.33, 0.25  # cosines
_HOST = ("system", "developer", "tool", "function")  # the model has their words, or must not have


def remind(
    workspace: Workspace,
    prompt: str,
    repo: str | None,
    episode: str | None,
    since: int | None,
    told: Container[str],
    k: int = 3,
) -> Reminders:
    if k < 1:
        raise UsageError(f"k must be a whole number from 1 up, not {quote(k)}")
    view = workspace.view()
    masks = _Masks(episode, since)
    subject = Subject.of(view, prompt, masks.spoken(view), masks.in_context(view))
    fix = _fix(workspace, prompt, repo, told)
    if not subject.rarities and not earlier.asks_for_episodes(prompt):
        return Reminders(fix=fix)

    repository = None if repo is None else Repository.meant_by(repo, view.columns)
    standing = [instruction for instruction in sections.instructions(view, repository) if instruction.is_binding]
    untold = [instruction for instruction in standing if instruction.id not in told]
    instructions = list(islice(_applying(workspace, subject, untold), k - bool(fix)))

    query = Query(prompt, k=max(_CANDIDATES, k), repo=repo, include_general=True)
    packet, use = search.consult(workspace, query, among=masks.recallable)
    vector = choice.query_vector(workspace, view, prompt)
    given = {text for instruction in standing if instruction not in untold for text in [instruction.text]}
    given |= {instruction.text for instruction in instructions}
    helpful = earlier.helpful(view, subject, vector, packet.results, workspace.now())
    fresh = (memory for memory in helpful if memory.id not in told and memory.text.strip() not in given)
    memories = list(islice(fresh, k - bool(fix) - len(instructions)))

    rows = [row for memory in memories if memory.kind == "event" and (row := earlier.row_of(view, memory)) is not None]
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


def _fix(workspace: Workspace, prompt: str, repo: str | None, told: Container[str]) -> Fix | None:
    if not errors.stated_in(prompt):
        return None
    fix = fixes.fix(workspace, prompt, repo)
    best = [match for match in fix.matches if match.steps][:1]
    return replace(fix, matches=best) if best and best[0].id not in told else None


def _applying(workspace: Workspace, subject: Subject, standing: Sequence[Instruction]) -> Iterator[Instruction]:
    """An instruction is often one sentence of a long prompt, whose stored vector says little of it."""
    embed = partial(choice.query_vector, workspace, workspace.view())
    by_terms = sorted(standing, key=lambda instruction: -subject.weigh(subject.shared(instruction.text)))
    for instruction in by_terms[:_INSTRUCTIONS_TRIED]:
        shared = subject.shared(instruction.text)
        if (asked := embed(subject.text)) is None or (said := embed(instruction.text)) is None:
            applies = 2 * len(shared) >= min(len(subject.rarities), len(wording.content_terms(instruction.text))) > 0
        else:
            applies = asked @ said >= (_APPLYING_WITH_A_TERM if shared else _APPLYING)
        if applies:
            yield instruction
