"""The sections of the page, from top to bottom."""

from collections.abc import Iterator
from itertools import groupby

import htpy as h
from rich.filesize import decimal

from deltacore_cli.core.display import brief, brief_prose, count, minute
from deltacore_cli.inspection.growth import Growth
from deltacore_cli.inspection.monitor import Status
from deltacore_cli.inspection.overview import Overview, TopRule, TopSchema
from deltacore_cli.news.records import News
from deltacore_cli.serving.page import chart, knowledge, parts, ring
from deltacore_cli.trust.security import Incident

_KINDS = ("events", "schemas")  # of what a tier holds


def sections(overview: Overview) -> Iterator[h.Element]:
    status = overview.status
    if status.warnings:
        yield h.ul(".warnings")[(h.li[parts.with_code(warning)] for warning in status.warnings)]
    if overview.news:
        more = h.p(".note")["See ", h.code["deltacore news"]]
        yield parts.section("news", "News", more, parts.rows(list(map(_news, overview.news)), ""))
    yield from knowledge.sections(overview.briefs)
    yield parts.section(
        "schemas",
        "Top schemas",
        parts.see_more(len(overview.schemas), status.schemas_total, "deltacore schema list"),
        parts.rows(list(map(_schema, overview.schemas)), "None yet. `deltacore sleep` learns them from what recurs."),
    )
    yield parts.section(
        "rules",
        "Rules",
        parts.see_more(len(overview.rules), status.rules_total + status.rules_in_review, "deltacore rule list"),
        parts.rows(
            list(map(_rule, overview.rules)), "None yet. Sleep learns them, and `deltacore rule add` writes one."
        ),
    )
    yield _figures(status)
    yield _growth(overview.growth)
    yield _tiers(status)
    yield _concepts(overview)
    yield parts.section(
        "security",
        "Security events",
        parts.see_more(len(overview.incidents), overview.incidents_total, "deltacore audit security"),
        parts.rows(list(map(_incident, overview.incidents)), "Nothing has been noticed."),
    )


def _news(item: News) -> h.Node:
    details = parts.details(f"from {item.source}", f"first at {minute(item.first)}", item.id)
    return (
        h.span(class_=["badge", "deny" if item.failure else "require"])[item.kind],
        h.div(".main")[parts.stored_text(item.pattern), h.p(".note")[h.bdi[brief(item.example, 240)]], details],
        h.div(".support")[f"{item.count:,}×"],
    )


def _figures(status: Status) -> h.Element:
    median = status.retrieval_p50_ms
    figures = (
        ("Events", f"{status.events_total:,}", f"in {count(status.episodes_total, 'episode')}"),
        ("Schemas", f"{status.schemas_total:,}", f"and {count(status.concepts_total, 'concept')}"),
        ("Rules", f"{status.rules_total:,}", f"{status.rules_in_review:,} in review"),
        ("Beliefs", f"{status.beliefs_total:,}", f"{status.stale_beliefs:,} stale"),
        ("Held", f"{status.quarantined:,}", "for review"),
        (
            "Recall",
            "–" if median is None else f"{median:,.0f} ms",
            "no query yet" if median is None else "median query",
        ),
    )
    return h.dl(".figures")[
        (h.div[h.dt[name], h.dd(".value")[value], h.dd(".note")[note]] for name, value, note in figures)
    ]


def _growth(growth: Growth | None) -> h.Element:
    if growth is None:
        return parts.section("growth", "Growth", None, parts.empty("No events yet. `deltacore ingest` stores them."))
    strays = f"Not drawn: {count(growth.strays, 'event')} dated far from the rest." if growth.strays else None
    legend = h.p(".note")[parts.key("good", "succeeded"), parts.key("bad", "failed"), parts.key("other", "no outcome")]
    return parts.section("growth", "Growth", legend, chart.draw(growth), strays and h.p(".note")[strays])


def _tiers(status: Status) -> h.Element:
    head = h.tr[h.td, (h.th(scope="col")[kind] for kind in _KINDS)]
    rows = (
        h.tr[h.th(scope="row")[parts.key(tier, tier)], [h.td[f"{counts[kind]:,}"] for kind in _KINDS]]
        for tier, counts in status.tiers.items()
    )
    meters = (h.td[parts.meter({tier: counts[kind] for tier, counts in status.tiers.items()})] for kind in _KINDS)
    facts = {
        "Last sleep": minute(status.last_sleep) if status.last_sleep else "never",
        "Events since": f"{status.unslept_events:,}",
        "Next sleep": minute(status.next_sleep) if status.next_sleep else "not needed",
        "Store on disk": decimal(sum(status.bytes.values())),
    }
    listed = h.dl(".facts")[(h.div[h.dt[name], h.dd[value]] for name, value in facts.items())]
    return parts.section("tiers", "Tiers", None, h.table[head, rows, h.tr[h.td, meters]], listed)


def _schema(schema: TopSchema) -> h.Node:
    kind = schema.form if schema.origin == "learned" else _origin(schema.origin)
    text = h.div(".main")[
        h.p[h.bdi[parts.with_code(brief_prose(schema.text, 500))]],
        parts.details(kind, schema.repo and f"in {schema.repo}", owner(schema.agent, schema.user), schema.id),
    ]
    if not schema.support:
        return text
    other = max(schema.support - schema.successes - schema.failures, 0)
    shares = {"good": schema.successes, "bad": schema.failures, "other": other}
    meter = parts.meter(shares) if schema.successes or schema.failures else None
    return text, h.div(".support")[f"{schema.support:,}×", meter]


def _rule(rule: TopRule) -> h.Node:
    origin = f"learned, {rule.status}" if rule.origin == "learned" else _origin(rule.origin)
    return (
        h.span(class_=["badge", rule.type.lower()])[rule.type.lower()],
        h.div(".main")[parts.stored_text(rule.text), parts.details(origin, owner(rule.agent, rule.user), rule.id)],
        h.span(".badge.notice")["review"] if rule.status == "review" else None,
    )


def _concepts(overview: Overview) -> h.Element:
    nodes, total = overview.graph.nodes, overview.status.concepts_total
    if not nodes:
        why = "Hidden until the next sleep." if total else "None yet. `deltacore sleep` finds and links them."
        return parts.section("concepts", "Concepts", None, parts.empty(why))
    pathways = []
    for number, members in groupby(nodes, lambda node: node.pathway):
        first, *others = (brief(node.name, 40) for node in members)
        pathways.append(h.li(class_=f"p{number}")[h.strong[h.bdi[first]], parts.details(*others)])
    explained = (
        "A colour is a pathway of concepts that occur together, and a dot's size is its use. "
        "Entities and actions are in bold. Point at a concept to see its links."
    )
    return parts.section(
        "concepts",
        "Concepts",
        parts.see_more(len(nodes), total, 'deltacore sql "FROM concepts"'),
        h.div(".graph")[ring.draw(overview.graph), h.div[h.ul(".pathways")[pathways], h.p(".note")[explained]]],
    )


def _incident(incident: Incident) -> h.Node:
    about = (incident.id and f"event {incident.id}", incident.source and f"source {incident.source}")
    severity = "deny" if incident.kind in ("injection", "canary") else "notice"
    return (
        h.span(class_=["badge", severity])[incident.kind.replace("_", " ")],
        h.div(".main")[parts.stored_text(incident.detail), parts.details(minute(incident.ts), *about)],
        h.div(".support")[f"{incident.count:,}×"],
    )


def _origin(origin: str) -> str:
    return "written" if origin == "operator" else origin


def owner(agent: str | None, user: str | None) -> str | None:
    return ", ".join(f"{part} {name}" for part, name in (("agent", agent), ("user", user)) if name) or None
