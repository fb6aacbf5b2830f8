"""The routes that store and read memories: for each, the role that it takes, its queue, and its operation."""

from functools import partial

from fastapi import Response

from deltacore_cli.beliefs.beliefs import Belief
from deltacore_cli.checking.judgement import Judgement
from deltacore_cli.core.documents import Document
from deltacore_cli.episodes.summaries import EpisodeSummary
from deltacore_cli.inspection.profile import Profile
from deltacore_cli.intake.lifecycle import Validated
from deltacore_cli.intake.rewards import RewardReport
from deltacore_cli.news.records import News
from deltacore_cli.recall.packet import Memory
from deltacore_cli.serving.rest import bodies, guard, operations, parsing, responses
from deltacore_cli.serving.rest.calls import Reader, Writer, new_router
from deltacore_cli.serving.rest.openapi import INGEST_BODY, answers, in_body, in_url
from deltacore_cli.serving.rest.replies import RefusalError
from deltacore_cli.serving.rest.scheduler import Queue

_BULK_BYTES = 32 << 10

router = new_router()


@router.post(
    "/ingest",
    responses=answers(responses.IngestReport),
    openapi_extra={"requestBody": INGEST_BODY} | in_url(bodies.IngestOptions),
)
async def ingest(call: Writer) -> Response:
    """Store an event, an array of events, or JSON lines. Options go in the URL, or beside `{"events": [...]}`.

    Events that cannot be stored are listed in `refusals`, and the rest are kept. If all are refused, the status is 422.
    """
    query, body = call.request.scope["query_string"], await call.request.body()
    scope = call.caller.scope_for(parsing.options(bodies.IngestOptions, query).user)
    if not body.strip():
        raise RefusalError(422, 'there is no body; send an event, such as {"text": "deploy failed"}')
    lines = guard.media_type(call.request.headers) in guard.LINES
    operation = partial(operations.ingest, call.caller, query, body, lines=lines)
    return await call.run(Queue.BULK if len(body) > _BULK_BYTES else Queue.WRITE, scope, operation)


@router.post("/reward", responses=answers(RewardReport), openapi_extra=in_body(bodies.Reward))
async def reward(call: Writer) -> Response:
    """Say how an episode went. Rewarding it again replaces its reward."""
    options, scope = await call.read(bodies.Reward)
    return await call.run(Queue.WRITE, scope, partial(operations.reward, options))


@router.post("/query", responses=answers(responses.Packet), openapi_extra=in_body(bodies.Query, required=False))
async def query(call: Reader) -> Response:
    """Recall memories by meaning and by keyword."""
    options, scope = await call.read(bodies.Query)
    return await call.run(Queue.READ, scope, partial(operations.query, options))


@router.get("/memories", responses=answers(responses.Packet), openapi_extra=in_url(bodies.Query))
async def memories(call: Reader) -> Response:
    """List what the filters match, newest first. `k` and `offset` give a page of it."""
    options, scope = await call.read(bodies.Query)
    return await call.run(Queue.READ, scope, partial(operations.query, options))


@router.post("/memories/{id:any_text}/validate", responses=answers(Validated), openapi_extra=in_body(bodies.Validate))
async def validate(call: Writer, id: str) -> Response:
    """Say that a memory holds, or does not. A user's verdict on a shared memory counts for that user alone."""
    options, scope = await call.read(bodies.Validate)
    return await call.run(Queue.WRITE, scope, partial(operations.validate, id, options))


@router.get("/memories/{id:any_text}", responses=answers(Document | list[Document]), openapi_extra=in_url(bodies.Show))
async def show(call: Reader, id: str) -> Response:
    """An event, schema or rule in full, by its id or the start of it."""
    options, scope = await call.read(bodies.Show)
    return await call.run(Queue.READ, scope, partial(operations.show, id, options))


@router.get("/episodes", responses=answers(list[EpisodeSummary]), openapi_extra=in_url(bodies.Episodes))
async def episodes(call: Reader) -> Response:
    """The episodes that were active in a period, newest first."""
    options, scope = await call.read(bodies.Episodes)
    return await call.run(Queue.READ, scope, partial(operations.episodes, options))


@router.get("/episodes/{id:any_text}", responses=answers(list[Document]), openapi_extra=in_url())
async def episode(call: Reader, id: str) -> Response:
    """An episode's events, in order of time."""
    _, scope = await call.read(bodies.Options)
    return await call.run(Queue.READ, scope, partial(operations.episode, id))


@router.get("/news", responses=answers(list[News]), openapi_extra=in_url(bodies.News))
async def news(call: Reader) -> Response:
    """What logs have never said before, and what has surged; the most pressing first."""
    options, scope = await call.read(bodies.News)
    return await call.run(Queue.READ, scope, partial(operations.news, options))


@router.get("/profile", responses=answers(Profile), openapi_extra=in_url(bodies.Profile))
async def profile(call: Reader) -> Response:
    """A person's current facts, preferences, topics and tools, with their evidence."""
    options, scope = await call.read(bodies.Profile)
    return await call.run(Queue.READ, scope, partial(operations.profile, options))


@router.get("/brief", responses=answers(responses.Brief), openapi_extra=in_url(bodies.Brief))
async def brief(call: Reader) -> Response:
    """What to know at the start of a conversation or a task."""
    options, scope = await call.read(bodies.Brief)
    return await call.run(Queue.READ, scope, partial(operations.brief, options))


@router.post("/fix", responses=answers(responses.Fix), openapi_extra=in_body(bodies.Failure))
async def fix(call: Reader) -> Response:
    """What resolved the same error before. The status is 200 also if nothing did."""
    options, scope = await call.read(bodies.Failure)
    return await call.run(Queue.READ, scope, partial(operations.fix, options))


@router.post("/check", responses=answers(Judgement), openapi_extra=in_body(bodies.Check))
async def check(call: Reader) -> Response:
    """Judge an action before it is taken. The status is 200 whatever the verdict."""
    options, scope = await call.read(bodies.Check)
    return await call.run(Queue.READ, scope, partial(operations.check, options))


@router.get("/belief/{entity:any_text}", responses=answers(Belief), openapi_extra=in_url(bodies.Belief))
async def belief(call: Reader, entity: str) -> Response:
    """The believed state of an entity."""
    options, scope = await call.read(bodies.Belief)
    return await call.run(Queue.READ, scope, partial(operations.belief, entity, options))


@router.post("/schemas/compose", responses=answers(responses.Procedure), openapi_extra=in_body(bodies.Compose))
async def compose(call: Writer) -> Response:
    """Join schemas into a procedure."""
    options, scope = await call.read(bodies.Compose)
    return await call.run(Queue.WRITE, scope, partial(operations.compose, options))


@router.get("/schemas/{id:any_text}", responses=answers(Memory), openapi_extra=in_url())
async def schema(call: Reader, id: str) -> Response:
    """A schema in full, as `deltacore show` gives it."""
    _, scope = await call.read(bodies.Options)
    return await call.run(Queue.READ, scope, partial(operations.schema, id))
