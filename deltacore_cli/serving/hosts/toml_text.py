"""Editing TOML a statement at a time, so that no other key changes its table and no comment goes with ours."""

import tomllib
from collections.abc import Iterator
from typing import Any, NamedTuple

import tomlkit

from deltacore_cli.core import regex
from deltacore_cli.serving.hosts.json_text import Keys, nested

_Path = tuple[str | int, ...]

_LINE = regex.lazy(r"[^\n]*\n|[^\n]+")
_KEY = regex.lazy(r"""(?:"(?:[^"\\]|\\.)*"|'[^']*'|[^"'=\]])+""")


class _Statement(NamedTuple):
    """A header, a key with its value, a comment or a blank line."""

    text: str
    table: _Path  # that it opens, or stands in
    key: _Path = ()  # within that table
    is_header: bool = False

    @property
    def path(self) -> _Path:
        return self.table + self.key if self.key or self.is_header else ()


def put(text: str, keys: Keys, value: object) -> str:
    """A new key goes after the last of its table, and a new table at the end of the file."""
    path, statements = tuple(keys), list(_statements(text))
    texts = [statement.text for statement in statements]
    newline = "\r\n" if "\r\n" in text else "\n"
    for index, statement in enumerate(statements):
        if statement.key and _is_within(path, statement.path):
            texts[index] = _put_within(statement.text, path[len(statement.table) :], value)
            return "".join(texts)
    table = path[:-1]
    for index, statement in reversed(list(enumerate(statements))):
        if _is_within(statement.path, table) and _is_within(table, statement.table):
            texts[index] = _ended(statement.text, newline) + _pair(path[len(statement.table) :], value) + newline
            return "".join(texts)
    before = _ended(text, newline) + newline if text else ""
    return f"{before}[{_dotted(table)}]{newline}{_pair(path[-1:], value)}{newline}"


def delete(text: str, keys: Keys) -> str:
    """A header takes with it the blank line that set it apart."""
    path = tuple(keys)
    kept: list[str] = []
    for statement in _statements(text):
        if _is_within(statement.path, path):
            if statement.is_header and kept and kept[-1].isspace():
                kept.pop()
        elif statement.key and _is_within(path, statement.path):
            kept.append(_delete_within(statement.text, path[len(statement.table) :]))
        else:
            kept.append(statement.text)
    return "".join(kept)


def _statements(text: str) -> Iterator[_Statement]:
    """A statement ends with the first line after which it can be parsed."""
    table: _Path = ()
    pending = ""
    for line in _LINE.findall(text):
        pending += line
        try:
            is_blank_or_comment = not tomllib.loads(pending)
        except tomllib.TOMLDecodeError:
            continue
        if is_blank_or_comment:
            yield _Statement(pending, table)
        elif pending.lstrip().startswith("["):
            table = _leading_key(pending.lstrip("[ \t"))
            yield _Statement(pending, table, is_header=True)
        else:
            yield _Statement(pending, table, _leading_key(pending))
        pending = ""


def _leading_key(text: str) -> _Path:
    written = next(_KEY.finditer(text))[0]
    value: Any = tomllib.loads(f"{written} = 0")
    names = []
    while isinstance(value, dict):
        ((name, value),) = value.items()
        names.append(name)
    return tuple(names)


def _put_within(statement: str, keys: _Path, value: object) -> str:
    document: Any = tomlkit.parse(statement)
    table, depth = document, 0
    while depth < len(keys) - 1 and keys[depth] in table:
        table, depth = table[keys[depth]], depth + 1
    table[keys[depth]] = tomlkit.value(_inline(nested(keys[depth + 1 :], value)))
    return tomlkit.dumps(document)


def _delete_within(statement: str, keys: _Path) -> str:
    document: Any = tomlkit.parse(statement)
    table = document
    for key in keys[:-1]:
        table = table[key]
    del table[keys[-1]]
    return tomlkit.dumps(document)


def _is_within(path: _Path, outer: _Path) -> bool:
    return path[: len(outer)] == outer


def _pair(keys: _Path, value: object) -> str:
    return f"{_dotted(keys)} = {_inline(value)}"


def _dotted(keys: _Path) -> str:
    return ".".join(tomlkit.key(str(key)).as_string() for key in keys)


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(_pair((key,), member) for key, member in value.items()) + "}"
    return str(tomlkit.item(value).as_string())


def _ended(text: str, newline: str) -> str:
    return text if text.endswith("\n") else text + newline
