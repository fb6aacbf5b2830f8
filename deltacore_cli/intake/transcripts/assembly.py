"""Keeping track of the conversations of one input."""

from collections.abc import Iterable, Iterator

from deltacore_cli.intake.records import Record, RefusedError
from deltacore_cli.intake.transcripts.conversation import Conversation
from deltacore_cli.intake.transcripts.naming import Names
from deltacore_cli.intake.transcripts.steps import Ending, Entry, Heading, Json

_MOST_OPEN = 1000


class Assembly:
    def __init__(self, names: Names, default_episode: str | None) -> None:
        self._names, self._default_episode = names, default_episode
        self._open: dict[tuple[str, str], Conversation] = {}  # the current one is the last
        self._ended: Conversation | None = None  # the last of an input may still be in progress
        self.waiting = 0  # calls that were left for a later reading

    def add(self, line: int, entries: Iterable[Entry], as_read: Json | None = None) -> Iterator[Record]:
        for entry in entries:
            if isinstance(entry, Heading):
                yield from self._begin(line, entry)
            elif isinstance(entry, Ending):
                yield from self._end(line, entry.reward)
            elif isinstance(entry, RefusedError):
                yield from self._current.add(line, ()) if self._open else ()
                yield Record(line, entry)
            else:
                yield from self._current.add(line, entry, as_read)

    def release(self) -> Iterator[Record]:
        if self._open:
            yield from self._current.release()

    def finish(self) -> Iterator[Record]:
        for conversation in filter(None, (self._ended, *self._open.values())):
            yield from conversation.pause()
            self.waiting += conversation.waiting
        self._open, self._ended = {}, None

    @property
    def _current(self) -> Conversation:
        return next(reversed(self._open.values()))

    def _begin(self, line: int, heading: Heading) -> Iterator[Record]:
        if self._ended:
            yield from self._ended.close(line)
            self._ended = None
        name = (heading.episode, heading.thread)
        if name != next(reversed(self._open), name):
            yield from self.release()  # so only the current conversation holds more than its waiting calls
        if name in self._open:
            self._open[name] = self._open.pop(name)
        else:
            self._open[name] = Conversation(heading, self._names, self._default_episode)
        if len(self._open) > _MOST_OPEN:
            yield from self._open.pop(next(iter(self._open))).close(line)

    def _end(self, line: int, reward: object) -> Iterator[Record]:
        if not self._open:
            return
        _, conversation = self._open.popitem()
        if reward is None:
            yield from conversation.pause()
            self._ended = conversation
        else:
            yield from conversation.close(line, reward)
