"""The client's lines, mended before the SDK parses them."""

import io
import re

from deltacore_cli.core import regex

# An escaped backslash and a whole pair are matched too, so that no part of either is taken for a half.
_ESCAPE = regex.lazy(r"\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(?P<half>\\ud[89a-f][0-9a-f]{2})", re.IGNORECASE)


class MendedLines(io.TextIOWrapper):
    """JavaScript leaves half a surrogate pair where it cuts a text within an emoji, and the SDK refuses such JSON."""

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        return _ESCAPE.sub(lambda escape: "\ufffd" if escape["half"] else escape[0], super().readline(size))
