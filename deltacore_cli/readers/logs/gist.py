"""What an entry of a log says, apart from when and where: that by which like entries are grouped."""

from deltacore_cli.readers.logs import headers, traces

_MOST_LINES = 400


def of_trace(text: str) -> str | None:
    return traces.signature(message(text).split("\n", _MOST_LINES)[:_MOST_LINES]) if "\n" in text else None


def message(text: str) -> str:
    """Without the header, if it opens with a time."""
    first, newline, rest = text.partition("\n")
    line = headers.split(first)
    return line.message + newline + rest if line.stamp and line.message.strip() else text
