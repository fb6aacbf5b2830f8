"""What the OpenAPI document says of each route. Routes read requests and write answers, so FastAPI cannot tell."""

from typing import Any

import msgspec

from deltacore_cli.serving.rest import bodies, parsing

_REQUESTS: dict[str, Any] = {}  # their schemas, by name
_ANSWERS: list[tuple[Any, dict[str, Any]]] = []  # each record, and the schema that `components` fills in

_REFERENCE = "#/components/schemas/{name}"
_EVENT = {"type": "object", "examples": [{"text": "deploy billing", "outcome": "failed: lock held"}]}
_EVENTS = {"type": "array", "items": _EVENT}
_WRAPPED = {"type": "object", "required": ["events"], "properties": {"events": _EVENTS}}
JSON_LINES = {"application/x-ndjson": {"schema": {"type": "string"}}}
INGEST_BODY = {
    "required": True,
    "content": {
        "application/json": {"schema": {"anyOf": [_EVENT, _EVENTS, _WRAPPED]}},
        **JSON_LINES,
    },
}


def components() -> dict[str, Any]:
    """The schemas that the routes refer to. They are made together, so that two records of one name stay apart."""
    schemas, referred_to = msgspec.json.schema_components([record for record, _ in _ANSWERS], ref_template=_REFERENCE)
    for (_, blank), schema in zip(_ANSWERS, schemas, strict=True):
        blank.update(schema)
    return _REQUESTS | referred_to


def content(record: Any) -> dict[str, Any]:
    schema: dict[str, Any] = {}
    _ANSWERS.append((record, schema))
    return {"content": {"application/json": {"schema": schema}}}


def answers(record: Any) -> dict[int | str, dict[str, Any]]:
    return {200: content(record)}


def in_body(model: type[bodies.Options], *, required: bool = True) -> dict[str, Any]:
    """Where the OpenAPI document shows a route's options. They are read from either place."""
    _REQUESTS[model.__name__] = parsing.schema(model)
    schema = {"$ref": _REFERENCE.format(name=model.__name__)}
    return {"requestBody": {"required": required, "content": {"application/json": {"schema": schema}}}}


def in_url(model: type[bodies.Options] = bodies.Options) -> dict[str, Any]:
    fields = parsing.schema(model)["properties"].items()
    return {"parameters": [{"name": name, "in": "query", "required": False, "schema": field} for name, field in fields]}
