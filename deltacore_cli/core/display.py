"""Stored values as people read them, on a terminal or a page."""

from collections.abc import Sequence

from deltacore_cli.core import regex

# Controls, and the characters that reorder or break a line.
ACTIVE = regex.lazy("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_CODE = 140  # characters


def inert(text: str) -> str:
    return ACTIVE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def brief(text: str, limit: int = 300) -> str:
    """One line, cut to a length."""
    text = " ".join(text[: 4 * limit].split())
    return text if len(text) <= limit else text[: limit - 1] + "…"


def brief_prose(text: str, limit: int = 300) -> str:
    """That, never cut within backticks: part of a command is another command."""
    line = brief(text, limit)
    return f"{line.rpartition('`')[0]}…" if line.endswith("…") and line.count("`") % 2 else line


def code(text: str) -> str:
    return f"`{brief(text, _CODE)}`"


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def placed(text: str, repo: str | None) -> str:
    """Two repositories may have taught the same words."""
    return f"[in {repo}] {text}" if repo else text


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def minute(ts: str) -> str:
    return ts[:16].replace("T", " ")


def reader(agent: str | None, user: str | None) -> str:
    """Who acted in a scope."""
    if agent and user:
        return f"{agent} for {user}"
    return agent or (f"the user {user}" if user else "the operator")
