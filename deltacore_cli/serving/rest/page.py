"""The OpenAPI document as one page. It has no script, and loads nothing."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from typing import Any

Node = Mapping[str, Any]

_STYLE = """
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
body { max-width: 56rem; margin: 2rem auto; padding: 0 1rem }
nav { columns: 17rem } nav a { display: block }
section { margin-top: 1.5rem; border-top: 1px solid #8886 }
h3, nav, code, td:first-child { font-family: ui-monospace, monospace }
table { border-collapse: collapse; margin: .5rem 0 }
td { padding: .1rem 1.5rem .1rem 0; vertical-align: top }
"""


def render(document: Node) -> str:
    info, paths = document["info"], document["paths"]
    routes = {f"{method.upper()} {path}": each for path in paths for method, each in paths[path].items()}
    parts = [
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(info["title"])}</title>',
        f'<meta name="viewport" content="width=device-width"><style>{_STYLE}</style>',
        f"<h1>{escape(info['title'])} {escape(info['version'])}</h1><p>{_prose(info['description'])}",
        '<p>Tools can read <a href="openapi.json">openapi.json</a>. A name with * is required.</p><nav>',
        *(f'<a href="#{each["operationId"]}">{escape(title)}</a>' for title, each in routes.items()),
        "</nav><h2>Routes</h2>",
        *(_section(each["operationId"], title, _route(each)) for title, each in routes.items()),
        "<h2>Objects</h2>",
        *(_section(name, name, _fields(each)) for name, each in document["components"]["schemas"].items()),
    ]
    return "\n".join(parts)


def _section(id: str, title: str, content: Iterator[str]) -> str:
    return f'<section id="{escape(id)}"><h3>{escape(title)}</h3>{"".join(content)}</section>'


def _route(route: Node) -> Iterator[str]:
    roles = [role for each in route.get("security", ()) for role in each["token"]]
    yield f"<p>{_prose(route['description'])}<p><b>Role:</b> {escape(', '.join(roles)) or 'none needed'}"
    if given := route.get("parameters"):
        yield "<p><b>In the URL:</b>"
        yield _table({each["name"]: each["schema"] for each in given}, [e["name"] for e in given if e["required"]])
    for title, part in (("Body", route.get("requestBody")), ("Answer", route["responses"]["200"])):
        for media_type, content in part["content"].items() if part else ():
            yield f"<p><b>{title}:</b> {_type(content['schema'])}, as <code>{escape(media_type)}</code>"


def _fields(schema: Node) -> Iterator[str]:
    yield _table(schema.get("properties", {}), schema.get("required", ()))


def _table(fields: Node, required: Sequence[str]) -> str:
    rows = (
        f"<tr><td>{escape(name)}{'*' * (name in required)}<td>{_type(each)}<td>{_prose(each.get('description', ''))}"
        + (f" Default: {escape(json.dumps(each['default']))}." if each.get("default") else "")
        for name, each in fields.items()
    )
    return f"<table>{''.join(rows)}</table>"


def _type(schema: Node) -> str:
    if name := escape(schema.get("$ref", "").rpartition("/")[2]):
        return f'<a href="#{name}">{name}</a>'
    if "anyOf" in schema:
        return " or ".join(dict.fromkeys(map(_type, schema["anyOf"])))
    if "enum" in schema:
        return " | ".join(f"<code>{escape(choice)}</code>" for choice in schema["enum"])
    return f"array of {_type(schema['items'])}" if "items" in schema else escape(schema.get("type", "any"))


def _prose(text: str) -> str:
    return re.sub(r"`(.+?)`", r"<code>\1</code>", escape(text))
