"""Answering a stream of requests, line by line."""

import sys
from collections.abc import Callable
from typing import Any

from deltacore_cli.commands import output
from deltacore_cli.errors import NotFoundError, UsageError

SOME_REFUSED = 3
_LINE_BYTES = 4 << 20


def answer_each(path: str, answer: Callable[[dict[str, Any]], object]) -> int:
    """Print one line of JSON for each request, as it arrives. A bad request gets an error in its place."""
    from deltacore_cli.intake import formats, source

    refused = False
    given = sys.stdin.buffer if path == "-" else path
    source.check_readable(given)
    with source.open_input(given) as (file, name, _):
        for line, request, _ in formats.read(source.Source(file, lambda: None, None), name, "jsonl", None, _LINE_BYTES):
            try:
                if not isinstance(request, dict):
                    raise UsageError(
                        str(request).partition(";")[0] if isinstance(request, ValueError) else "it is not an object"
                    )
                output.emit(
                    [answer({key.lstrip("-").replace("-", "_").lower(): value for key, value in request.items()})]
                )
            except (UsageError, NotFoundError) as error:
                refused = True
                output.note(f"{name}, line {line}: refused: {error}")
                output.emit([{"line": line, "error": str(error)}])
    return SOME_REFUSED if refused else 0
