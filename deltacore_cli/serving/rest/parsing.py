"""Reading a request's options from its URL and its body. Each is honoured or refused, and none is passed over."""

import json
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar
from urllib.parse import parse_qsl

from pydantic import TypeAdapter, ValidationError

from deltacore_cli.core.errors import did_you_mean, quote
from deltacore_cli.core.scope import is_name
from deltacore_cli.readers import json_reader
from deltacore_cli.readers.records import RefusedError
from deltacore_cli.serving.rest.bodies import TARGETS, Options, Subject
from deltacore_cli.serving.rest.replies import RefusalError
from store_format import users

Given = TypeVar("Given", bound=Options)
Schema = Mapping[str, Any]  # a JSON Schema

_SPELLINGS = {
    "user_id": "user",
    "semantic": "text",
    "top_k": "k",
    "routers": "router",
    "terminal_reward": "value",
    "lambda_decay": "decay",
    "subject_entity": "subject",
}
_FIXED = ("project", "agent", "store", "now")
_TRUTH = TypeAdapter(bool)


def options(model: type[Given], query: bytes, body: bytes = b"") -> Given:
    """The options of the URL and the body together. Raises RefusalError, with the cause."""
    fields = schema(model)["properties"]
    in_url, in_body = _from_url(fields, query), _from_body(model, body)
    for name, value in in_url.items():
        if in_body.get(name, value) != value:
            raise _refusal(f"{name} has one value in the URL and another in the body; give it once")
    try:
        return model.model_validate(in_url | in_body)
    except ValidationError as error:
        first = error.errors()[0]
        cause = "it is required" if first["type"] == "missing" else first["msg"].replace("Input", "it", 1)
        raise _refusal(f"{first['loc'][0]}: {cause[:1].lower()}{cause[1:]} (see /docs)") from None


@cache
def schema(model: type[Options]) -> Schema:
    return model.model_json_schema()


def _from_url(fields: Schema, query: bytes) -> dict[str, object]:
    try:
        pairs = parse_qsl(query.decode(), keep_blank_values=True, errors="strict")
    except UnicodeError:
        raise RefusalError(400, "the URL is not UTF-8; percent-encode its options as that") from None
    texts: dict[str, list[str]] = {}
    for spelling, text in pairs:
        texts.setdefault(_name(fields, spelling), []).append(text)
    return {name: _canonical(name, _typed(name, given, fields[name]), fields[name]) for name, given in texts.items()}


def _typed(name: str, texts: list[str], field: Schema) -> object:
    """A URL has only text. What is not of the field's type stays text, for the model to refuse."""
    types = {form.get("type") for form in _forms(field)}
    if "array" in types and (len(texts) > 1 or "string" not in types):
        return texts
    if len(texts) > 1:
        raise _repeated(name)
    (text,) = texts
    if "string" not in types:
        with suppress(ValueError, RecursionError):
            return _TRUTH.validate_python(text) if "boolean" in types else json_reader.loads(text)
    return text


def _from_body(model: type[Options], body: bytes) -> dict[str, object]:
    """As in a batch, null is absent. But a null, as from an unset variable, must not widen the scope or an erasure."""
    if not body.strip():
        return {}
    fields = schema(model)["properties"]
    document, spellings = _object(body)
    for name, times in Counter(_name(fields, spelling) for spelling in spellings).items():
        if times > 1:
            raise _repeated(name)
    named = {_name(fields, spelling): value for spelling, value in document.items()}
    for name, value in named.items():
        if issubclass(model, Subject) and name in TARGETS and value is None:
            raise _refusal(f"{name} is null, so it names nothing; give it a value")
    present = {name: value for name, value in named.items() if value is not None or name == "user"}
    return {name: _canonical(name, value, fields[name]) for name, value in present.items()}


def _object(body: bytes) -> tuple[dict[str, object], list[str]]:
    """The body, and its keys as they were sent, repeats included."""
    try:
        text = body.decode("utf-8-sig")
        if not isinstance(document := json_reader.loads(text), dict):
            raise _refusal("the body must be a JSON object")
        return document, [key for key, _ in json.loads(text, object_pairs_hook=list)]
    except RefusedError as error:
        raise _refusal(str(error)) from None
    except json.JSONDecodeError as error:
        raise RefusalError(400, f"the body is not valid JSON at character {error.pos}; correct it") from None
    except (ValueError, RecursionError):
        raise RefusalError(400, "the body cannot be read; send JSON in UTF-8") from None


def _name(fields: Schema, spelling: str) -> str:
    name = spelling.replace("-", "_")
    if name in _FIXED:
        raise _refusal(f"a request cannot choose the {name}; the token and the server do, so leave it out")
    if name == "text" and "error" in fields:  # the argument of `fix`
        return "error"
    if (name := _SPELLINGS.get(name, name)) not in fields:
        advice = did_you_mean(spelling[:99], fields, f"this route takes {', '.join(fields) or 'none'}")
        raise _refusal(f"unknown option {quote(spelling)}; {advice}")
    return name


def _canonical(name: str, value: object, field: Schema) -> object:
    """One form for each meaning: a user as events name one, and an enumerated value in lower case."""
    if name == "user":
        if not is_name(user := users.name(value)):
            raise _refusal(f"{quote(value)} cannot name the user; give a printable name, or leave it out")
        return user
    if any("enum" in form for form in _forms(field)):
        return list(map(_lowered, value)) if isinstance(value, list) else _lowered(value)
    return value


def _lowered(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


def _forms(field: Schema) -> list[Schema]:
    return list(field.get("anyOf", [field]))


def _repeated(name: str) -> RefusalError:
    return _refusal(f"{name} is given more than once; give it once")


def _refusal(message: str) -> RefusalError:
    return RefusalError(422, message)
