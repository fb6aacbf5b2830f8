"""From a page to the packet that a caller gets."""

from deltacore_cli.recall import cutting, memories
from deltacore_cli.recall.context import QueryContext
from deltacore_cli.recall.events import Ranked
from deltacore_cli.recall.packet import Packet
from deltacore_cli.recall.pages import Page
from store_format.arrays import Array


def packet(context: QueryContext, page: Page, ranked: Ranked, allowed: Array, matching_schemas: int) -> Packet:
    query = context.query
    counts, matching_events = cutting.counts(
        context.view.snapshot, page.events.rows, ranked.copies, ranked.matches, allowed
    )
    results = [
        *page.answers,
        *page.others,
        *memories.of_events(context, page.events, counts, ranked.revisions),
        *memories.of_schemas(page.schemas, context.now, context.settings, all_events=query.include_deltas),
    ]
    results.sort(key=lambda memory: -memory.score)
    if query.sort == "time":
        results.sort(key=lambda memory: memory.ts.removesuffix("Z"), reverse=True)
    total = page.other_matches + matching_schemas + (matching_events if query.wants("event") else 0)
    return Packet(
        query=query.text,
        total_matches=total,
        count_exceeded=total > query.offset + sum(memory.count for memory in results),
        results=results,
        answered=bool(total or results or not query.text),
        offset=query.offset,
        cut_short=context.budget.exceeded,
    )
