"""What the reader of a transcript is told of the call that it reads for."""

from collections.abc import Callable

from msgspec import Struct, field

from deltacore_cli.core.scope import Scope
from deltacore_cli.readers.records import Dating
from store_format.snapshot import Snapshot

FORMATS = (
    *("openai", "anthropic", "claude-code", "codex", "gemini", "cursor", "swe-agent", "mini-swe-agent"),
    *("chatgpt", "claude-ai", "otel", "atif"),
)


class Context(Struct, frozen=True):
    scope: Scope = field(default_factory=Scope)
    episode: str | None = None  # for conversations that have no name
    keep_repeats: bool = True
    snapshot: Callable[[], Snapshot] | None = None  # of the store, if there is one
    warn: Callable[[str], None] = lambda _: None
    path: str | None = None  # if the input is a file
    dating: Dating = Dating()
