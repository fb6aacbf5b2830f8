"""From a page to the packet that a caller gets."""

import numpy as np
from msgspec.structs import replace

from deltacore_cli.recall import cutting, matching, memories, padding, questions, schemas
from deltacore_cli.recall.context import QueryContext
from deltacore_cli.recall.events import Ranked
from deltacore_cli.recall.matching import Judge
from deltacore_cli.recall.packet import Memory, Packet
from deltacore_cli.recall.padding import Verdict
from deltacore_cli.recall.pages import Page
from store_format import arrays
from store_format.arrays import Array


def packet(context: QueryContext, page: Page, ranked: Ranked, ranked_schemas: schemas.Ranked, allowed: Array) -> Packet:
    query, snapshot = context.query, context.view.snapshot
    counts, matching_events = cutting.counts(snapshot, page.events.rows, ranked.copies, ranked.matches, allowed)
    events = memories.of_events(context, page.events, counts, ranked.revisions)
    of_schemas = memories.of_schemas(page.schemas, context.now, context.settings, all_events=query.include_deltas)
    results, verdict = [*page.answers, *page.others, *events, *of_schemas], None
    if query.text:
        results, verdict = _judged(context, page, ranked, ranked_schemas, results)
    results.sort(key=lambda memory: -memory.score)
    if query.sort == "time":
        results.sort(key=lambda memory: memory.ts.removesuffix("Z"), reverse=True)
    total = (
        len(page.all_answers)
        + len(page.all_others)
        + ranked_schemas.total
        + (matching_events if query.wants("event") else 0)
    )
    return Packet(
        query=query.text,
        total_matches=total,
        count_exceeded=total > query.offset + sum(memory.count for memory in results),
        results=results,
        match=verdict.match if verdict else None,
        answered=verdict.is_answered if verdict else True,
        offset=query.offset,
        cut_short=context.budget.exceeded,
    )


def _judged(
    context: QueryContext, page: Page, ranked: Ranked, ranked_schemas: schemas.Ranked, results: list[Memory]
) -> tuple[list[Memory], Verdict]:
    """The results with their matches. The verdict rests on the best memories, so it is the same on every page."""
    judge, ranking = Judge(context), ranked.ranking
    is_best = np.arange(len(ranking.rows)) < (matching.JUDGED if context.query.wants("event") else 0)
    chosen = ranking.take(is_best | arrays.among(ranking.rows, page.events.rows))
    # A state holds on days when nobody speaks of it, but it is not what happened on them.
    when = context.asked.when
    states = {} if when.is_binding and not questions.topic(when.subject) else ranked.revisions
    by_row = dict(zip(chosen.rows.tolist(), judge.of_events(chosen, states), strict=True))

    def of_memory(memory: Memory) -> float:
        return judge.of_text(memory.text, memory.factors) if memory.match is None else memory.match

    best_events, best_schemas = ranking.take(is_best), ranked_schemas.best[: matching.JUDGED]
    judged = [(by_row[row], score) for row, score in zip(best_events.rows.tolist(), best_events.scores, strict=True)]
    judged += [(judge.of_text(match.entry.schema.text, match.factors), match.score) for match in best_schemas]
    judged += [(of_memory(memory), memory.score) for memory in (*page.all_answers, *page.all_others)[: matching.JUDGED]]
    verdict = Verdict.of(context, judged)

    rows = iter(page.events.rows.tolist())
    matches = [by_row[next(rows)] if memory.kind == "event" else of_memory(memory) for memory in results]
    results = [
        replace(memory, match=match, weak=verdict.is_padding(match, memory.score, memory.factors))
        for memory, match in zip(results, matches, strict=True)
    ]
    needed = _later_than_shown(results)
    if verdict.is_answered and len(best_events.rows) and any(memory.weak for memory in results):
        answer = max(best_events.rows.tolist(), key=by_row.__getitem__)
        sequels = padding.sequels(context.view, page.events.rows, answer, ranked.revisions)
        answers = {row for row in best_events.rows.tolist() if by_row[row] >= verdict.least_match}
        updates = padding.put_beside(page.events.rows, answers, ranked.revisions)
        needed |= {(event.user, event.id) for event in context.events(arrays.united(sequels, updates))}
    summed_up = {(memory.user, memory.id) for memory in page.all_answers if memory.kind == "episode"}

    def settled(memory: Memory) -> Memory:
        is_told = memory.kind == "event" and (memory.user, memory.episode) in summed_up
        return replace(memory, weak=is_told or (memory.weak and (memory.user, memory.id) not in needed))

    return list(map(settled, results)), verdict


def _later_than_shown(results: list[Memory]) -> set[tuple[str | None, str]]:
    """A fact is never shown without what was later said of it."""
    return {(memory.user, id) for memory in results if not memory.weak for id in memory.later}
