"""What each route does with the facade. These run in a thread or a worker, never in the server's loop."""

import io
import json
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from msgspec.structs import replace

from deltacore_cli.core.errors import NotFoundError, UsageError, quote
from deltacore_cli.core.results import Result
from deltacore_cli.core.scope import Scope
from deltacore_cli.engine import DeltaCore
from deltacore_cli.erasure.report import Omissions
from deltacore_cli.intake.report import Ack
from deltacore_cli.recall.packet import listed_schema
from deltacore_cli.serving import prometheus
from deltacore_cli.serving.rest import bodies, parsing, withholding
from deltacore_cli.serving.rest.access import Caller
from deltacore_cli.serving.rest.replies import Reply

Operation = Callable[[DeltaCore], Reply]

_SWITCHES = ("defer_embedding", "keep_repeats", "ack")  # of ingest


def within(memory: DeltaCore, scope: Scope) -> DeltaCore:
    return memory.scoped(project=scope.given_project, agent=scope.agent, user=scope.user, source=scope.source)


def ingest(caller: Caller, query: bytes, body: bytes, memory: DeltaCore, *, lines: bool) -> Reply:
    """A large body is too slow to parse in the server's loop, so the options that it holds are read here."""
    wrapped = None if lines else _wrapped(query, body)
    options = wrapped or parsing.options(bodies.IngestOptions, query)
    if options.source not in (None, caller.scope.source):
        raise UsageError(f"the source of this caller's events is {quote(caller.scope.source)}; leave `source` out")
    if wrapped and wrapped.user:
        memory = within(memory, caller.scope_for(wrapped.user))
    acks: list[Ack] = []
    given: dict[str, Any] = options.given("ack", "events") | {"on_ack": acks.extend if options.ack else None}
    report = memory.ingest(wrapped.events, **given) if wrapped else memory.ingest_files(io.BytesIO(body), **given)
    document: dict[str, Any] = {**report.to_dict(), "refusals": [refusal.to_dict() for refusal in report.refusals]}
    document["warnings"] = report.warnings
    if options.ack:
        document["acks"] = [ack.to_dict() for ack in acks]
    if report.rejected and report.rejected == sum(report.to_dict().values()):
        first = report.refusals[0]
        return Reply.of({"error": f"nothing was stored; record {first.line}: {first.error}", **document}, 422)
    return Reply.of(document)


def _wrapped(query: bytes, body: bytes) -> bodies.Ingest | None:
    """`{"events": [...]}` with options beside it. Any other body is read as the command reads a file."""
    document = None
    with suppress(ValueError, RecursionError):  # the reader then says what is wrong, and where
        document = json.loads(body)
    if not isinstance(document, dict):
        return None
    if "events" in document and not document.keys() & {"text", "raw_text", "action"}:
        return parsing.options(bodies.Ingest, query, body)
    for name, value in document.items():
        if name.replace("-", "_") in _SWITCHES and isinstance(value, bool):
            raise UsageError(f'{name} would be stored as a field; put it in the URL, or beside {{"events": [...]}}')
    return None


def reward(body: bodies.Reward, memory: DeltaCore) -> Reply:
    return Reply.of(memory.reward(**body.given()).to_dict())


def query(body: bodies.Query, memory: DeltaCore) -> Reply:
    _check_budget(body)
    packet = memory.query(**body.given("explain", "format", "budget", "include_weak"))
    return _formatted(body, packet, partial(packet.to_prompt, body.budget, include_weak=body.include_weak))


def fix(body: bodies.Failure, memory: DeltaCore) -> Reply:
    _check_budget(body)
    remedies = memory.fix(body.error, repo=body.repo)
    return _formatted(body, remedies, partial(remedies.to_prompt, body.budget))


def brief(options: bodies.Brief, memory: DeltaCore) -> Reply:
    briefing = memory.brief(**options.given("format"))
    return _formatted(options, briefing, briefing.to_prompt)


def _check_budget(options: bodies.Formatted) -> None:
    if options.budget and options.format != "prompt":
        raise UsageError('budget limits the prompt block; add "format": "prompt"')


def _formatted(options: bodies.Formatted, result: Result, prompt: Callable[[], str]) -> Reply:
    return Reply.of(result.to_dict() | ({"prompt": prompt()} if options.format == "prompt" else {}))


def show(id: str, options: bodies.Show, memory: DeltaCore) -> Reply:
    return Reply.of(memory.show(id, **options.given()))


def validate(id: str, body: bodies.Validate, memory: DeltaCore) -> Reply:
    return Reply.of(memory.validate(id, body.status, by=body.by))


def profile(options: bodies.Profile, memory: DeltaCore) -> Reply:
    return Reply.of(memory.profile(options.actor).to_dict())


def episodes(options: bodies.Episodes, memory: DeltaCore) -> Reply:
    return Reply.of([episode.to_dict() for episode in memory.episode_list(**options.given())])


def news(options: bodies.News, memory: DeltaCore) -> Reply:
    return Reply.of([item.to_dict() for item in memory.news(**options.given())])


def episode(id: str, memory: DeltaCore) -> Reply:
    return Reply.of(memory.episode_show(id))


def export(options: bodies.Export, user: str | None, memory: DeltaCore) -> Reply:
    told = [Omissions()]
    lines = memory.export(**options.given("format"), user=user, on_omissions=told.append)
    if options.format == "jsonl":
        return Reply.of_lines(lines)
    return Reply.of({"lines": list(lines), "omitted": told[-1].to_dict()})


def check(body: bodies.Check, memory: DeltaCore) -> Reply:
    return Reply.of(memory.check(**body.given()).to_dict())


def belief(entity: str, options: bodies.Belief, memory: DeltaCore) -> Reply:
    return Reply.of(memory.belief(entity, **options.given()).to_dict())


def schema(id: str, memory: DeltaCore) -> Reply:
    with suppress(NotFoundError):
        if (document := memory.show(id)).get("kind") == "schema":
            return Reply.of(document)
    raise NotFoundError(f'no schema has the id {quote(id)} here; a query with "kind": "schema" finds them')


def compose(body: bodies.Compose, memory: DeltaCore) -> Reply:
    return Reply.of(listed_schema(memory.schema_compose(**body.given())))


def review(id: str, body: bodies.Review, memory: DeltaCore) -> Reply:
    return Reply.of(memory.review(id, body.decision, of_user=body.user))


def incidents(memory: DeltaCore) -> Reply:
    return Reply.of([incident.to_dict() for incident in memory.audit_security()])


def sleep(phase: str, body: bodies.Sleep, memory: DeltaCore, *, scoped: bool) -> Reply:
    report = memory.sleep(phase=phase, **body.given())
    reply = Reply.of((withholding.sleep(report) if scoped else report).to_dict())
    return replace(reply, note=f"warning: the old knowledge was kept: {report.reason}") if report.rolled_back else reply


def forget(body: bodies.Forget, memory: DeltaCore) -> Reply:
    report = memory.forget(**body.given("yes"), user=None if body.has_target else body.user)
    return Reply.of((withholding.erasure(report) if report.scoped else report).to_dict())


def verify(subject: str, options: bodies.Verify, memory: DeltaCore) -> Reply:
    findings = memory.audit_erasure(subject, alias=options.alias)
    return Reply.of((withholding.findings(findings) if findings.scoped else findings).to_dict())


def monitor(memory: DeltaCore, *, scoped: bool) -> Reply:
    status = memory.monitor()
    return Reply.of((withholding.status(status) if scoped else status).to_dict())


def metrics(memory: DeltaCore, *, scoped: bool) -> Reply:
    status = memory.monitor()
    text = prometheus.render(withholding.status(status) if scoped else status)
    return Reply(200, text, prometheus.CONTENT_TYPE)
