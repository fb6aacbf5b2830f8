"""The small pieces of which the page's sections are made."""

from collections.abc import Mapping
from itertools import accumulate

import htpy as h

from deltacore_cli.core.display import brief

_NAME = 80  # characters of an id, a source or the like


def section(id: str, title: h.Node, aside: h.Node, *content: h.Node) -> h.Element:
    return h.section(id=id)[h.header[h.h2[title], aside], content]


def rows(items: list[h.Node], otherwise: str) -> h.Element:
    return h.ol(".rows")[(h.li[item] for item in items)] if items else empty(otherwise)


def empty(message: str) -> h.Element:
    return h.p(".empty")[with_code(message)]


def see_more(shown: int, total: int, command: str) -> h.Element | None:
    return h.p(".note")[f"{shown} of {total:,}; see ", h.code[command]] if shown < total else None


def with_code(message: str) -> h.Node:
    """What lies between backticks is set as code."""
    return [h.code[part] if index % 2 else part for index, part in enumerate(message.split("`"))]


def stored_text(text: str) -> h.Element:
    return h.p[h.bdi[brief(text, 240)]]


def details(*facts: str | None) -> h.Element:
    return h.p(".note.details")[([h.span[h.bdi[brief(fact, _NAME)]], " "] for fact in facts if fact)]


def key(kind: str, label: str) -> h.Element:
    return h.span(class_=["key", kind])[label]


def meter(shares: Mapping[str, int]) -> h.Element:
    whole = sum(shares.values())
    bars = (
        h.rect(class_=kind, x=f"{(end - part) / whole:.2%}", width=f"{part / whole:.2%}", height="100%")
        for (kind, part), end in zip(shares.items(), accumulate(shares.values()), strict=True)
        if part
    )
    return h.svg(".meter", aria_hidden="true")[bars]
