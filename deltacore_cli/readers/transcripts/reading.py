"""Telling transcripts from plain events, record by record, and handing each to the reader of its format."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from deltacore_cli.core.errors import quote
from deltacore_cli.readers import names
from deltacore_cli.readers.logs import structured
from deltacore_cli.readers.records import Mark, Part, Record, RefusedError
from deltacore_cli.readers.transcripts import chat, mini_swe_agent
from deltacore_cli.readers.transcripts.assembly import Assembly
from deltacore_cli.readers.transcripts.atif import Atif
from deltacore_cli.readers.transcripts.chatgpt import ChatGpt
from deltacore_cli.readers.transcripts.claude_ai import ClaudeAi
from deltacore_cli.readers.transcripts.claude_code import ClaudeCode
from deltacore_cli.readers.transcripts.codex import Codex
from deltacore_cli.readers.transcripts.context import FORMATS, Context
from deltacore_cli.readers.transcripts.cursor import Cursor
from deltacore_cli.readers.transcripts.gemini import Gemini
from deltacore_cli.readers.transcripts.naming import Names
from deltacore_cli.readers.transcripts.otel import Otel
from deltacore_cli.readers.transcripts.steps import Ending, Format, Json
from deltacore_cli.readers.transcripts.swe_agent import SweAgent

_FORMATS: dict[str, tuple[type[Format], ...]] = {
    "openai": (chat.Conversations, chat.Messages),
    "anthropic": (chat.Conversations, chat.Messages),
    "claude-code": (ClaudeCode,),
    "codex": (Codex,),
    "gemini": (Gemini,),
    "cursor": (Cursor,),
    "swe-agent": (SweAgent,),
    "mini-swe-agent": (mini_swe_agent.Trajectory, mini_swe_agent.Messages),
    "chatgpt": (ChatGpt,),
    "claude-ai": (ClaudeAi,),
    "otel": (Otel,),
    "atif": (Atif,),
    "auto": (  # a format that is written as a chat comes before chats
        *(ClaudeCode, Codex, Gemini, Cursor, ChatGpt, ClaudeAi, Atif, Otel),
        *(SweAgent, mini_swe_agent.Trajectory, chat.Conversations, mini_swe_agent.Messages, chat.Messages),
    ),
}
# How far into an input its format may first show.
_UNDECIDED_RECORDS, _UNDECIDED_CHARACTERS = 1000, 8 << 20


def is_transcript(value: object) -> bool:
    return isinstance(value, dict) and any(format.recognises(value) for format in _FORMATS["auto"])


def read(
    items: Iterable[Record | Part | Mark], name: str, format: str, context: Context, *, after_events: bool
) -> Iterator[Record]:
    """`after_events` says that plain events came before these items, and were not sent here."""
    reading = _Reading(format, context, after_events=after_events)
    empty = not after_events
    for record in items:
        if reading.plain and type(record) is Record and type(value := record.value) is dict and _is_surely_plain(value):
            empty = False
            yield record
            continue
        for ready in reading.take(record):
            empty = False
            yield ready
    if reading.is_unknown:
        context.warn(f"{name} is not a list of events, nor a transcript of a known format: {', '.join(FORMATS)}")
    for ready in reading.finish():
        empty = False
        yield ready
    if unread := reading.assembly.unread:
        what = "1 message or part" if unread == 1 else f"{unread} messages or parts"
        where = f"the first on line {reading.assembly.first_unread_line}"
        context.warn(f"{name}: passed over {what} of an unknown shape, {where}; save it as OpenAI messages")
    for doubt in reading.assembly.doubts:
        context.warn(f"{name}: {doubt}")
    if waiting := reading.assembly.waiting:
        calls = "1 call has" if waiting == 1 else f"{waiting} calls have"
        context.warn(f"{name}: {calls} no result yet, and will be stored when the input is read again with one")
    elif empty and not (unread or reading.assembly.doubts):
        context.warn(f"{name} holds no event, message or tool call; if it is a trace, turn on the capture of content")


def _is_surely_plain(value: Json) -> bool:
    if type(value.get("text") or value.get("raw_text") or value.get("action")) is str:
        return True
    return type(value.get("content")) is str and value.keys().isdisjoint(("type", "tool_calls", "function_call"))


class _Reading:
    def __init__(self, format: str, context: Context, *, after_events: bool) -> None:
        self._named = None if format == "auto" else format
        self._formats = _FORMATS[format]
        self._path = Path(context.path) if context.path else None
        self._reader = self._formats[-1](self._path) if self._named else None
        self._undecided: list[Record] | None = None if self._named or after_events else []
        self._undecided_size = self._line = 0
        self._in_parts = self._is_part = False
        self.plain = after_events  # whether nothing is held back, or under way
        naming = Names(context.scope, context.snapshot, keep_repeats=context.keep_repeats)
        self.assembly = Assembly(naming, (context.episode or "").strip())

    @property
    def is_unknown(self) -> bool:
        """Whether all so far has been objects that are neither events nor of any format."""
        values = [record.value for record in self._undecided or ()]
        return bool(values) and all(isinstance(value, dict) and not _has_text(value) for value in values)

    def take(self, item: Record | Part | Mark) -> Iterator[Record]:
        if isinstance(item, Mark):
            yield from self._release() if item is Mark.PAUSE else self._next_list()
            return
        self._line, self._is_part = item.line, isinstance(item, Part)
        record = Record(item.line, item.value) if isinstance(item, Part) else item
        yield from self._take_object(record, record.value) if isinstance(record.value, dict) else self._pass(record)

    def finish(self) -> Iterator[Record]:
        yield from self._decide()
        if self._reader:
            yield from self.assembly.add(self._line, self._reader.flush())
        yield from self.assembly.finish()

    def _take_object(self, record: Record, value: Json) -> Iterator[Record]:
        format = next((format for format in self._formats if format.recognises(value)), None)
        # Old Codex rollouts hold the same bare items as a list of messages does.
        ours = self._reader and format in (None, chat.Messages, type(self._reader)) and self._reader.accepts(value)
        if format and not ours:
            yield from self._switch(format(self._path))
        if self._reader and (format or ours):
            yield from self._read(self._reader, record, value, value if self._reader.lines_are_events else None)
        else:
            yield from self._pass(record)

    def _switch(self, reader: Format) -> Iterator[Record]:
        earlier, self._undecided = self._undecided or [], None
        yield from self.finish()
        self._reader, self.plain = reader, False
        for record in earlier:
            if isinstance(record.value, dict) and reader.accepts(record.value):
                yield from self._read(reader, record, record.value, as_read=record.value)
            else:
                yield from self._pass(record)

    def _read(self, reader: Format, record: Record, value: Json, as_read: Json | None = None) -> Iterator[Record]:
        self._in_parts = self._is_part
        try:
            entries = list(reader.read(value))
        except RecursionError:
            entries = [RefusedError("it is nested too deeply")]
        if self._in_parts and entries and isinstance(entries[-1], Ending):
            entries.pop()
        yield from self.assembly.add(record.line, entries, as_read)

    def _pass(self, record: Record) -> Iterator[Record]:
        """A record that is no part of a transcript, as far as is known."""
        value = record.value
        known = isinstance(value, dict) and names.of_event_or_note(value)
        if self._undecided is not None:
            self._undecided.append(record)
            self._undecided_size += record.size
            full = len(self._undecided) >= _UNDECIDED_RECORDS or self._undecided_size > _UNDECIDED_CHARACTERS
            if full or (known and isinstance(value, dict) and not chat.is_message(value)):
                yield from self._decide()
            return
        if self._is_part:
            value = RefusedError(f"it is not in the format {self._named}; leave out --format")
        elif self._named and isinstance(value, dict) and not known:
            value = RefusedError(f"it is not in the format {self._named}; its keys are {quote(list(value))}")
        if isinstance(value, RefusedError):
            yield from self.assembly.add(record.line, [value, Ending()] if self._in_parts else [value])
            self._in_parts = False
            return
        yield from self._release()
        if isinstance(value, dict) and value.get("type") == "reward" and isinstance(self._reader, chat.Messages):
            yield from self._next_list()
        yield record

    def _next_list(self) -> Iterator[Record]:
        """Each list of messages is a conversation of its own."""
        if isinstance(self._reader, chat.Messages):
            self._reader = type(self._reader)(self._path)
            yield from self.assembly.add(self._line, [Ending()])
        elif self._undecided:
            yield from self._decide()
            self._undecided, self._undecided_size, self.plain = [], 0, False

    def _release(self) -> Iterator[Record]:
        if self._undecided:
            yield from self._decide()
        if self._reader:
            yield from self.assembly.add(self._line, self._reader.flush())
            yield from self.assembly.release()

    def _decide(self) -> Iterator[Record]:
        """Nothing has shown the records that were held to be a transcript, so they are events."""
        earlier, self._undecided = self._undecided or [], None
        self.plain = self._reader is None
        yield from earlier


def _has_text(record: Json) -> bool:
    return names.of_event_or_note(record) or structured.plain_message(record) is not None
