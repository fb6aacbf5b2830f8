"""Gathering the records of one input into batches, and passing each on in order once it is normalised."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from deltacore_cli.intake.batch import Batch, Item
from deltacore_cli.intake.helper import Helper
from deltacore_cli.readers.records import Inferred, Record, RefusedError, Transcribed
from store_format.hashing import key

# A batch is cut by size and never by the clock: vectors depend a little on their batch, and the same file
# should give the same store.
_BATCH_RECORDS = 8192
_DEFERRED_CHARACTERS = 4_000_000
_EMBEDDED_CHARACTERS = 400_000  # a few seconds of embedding
_LIVE_CHARACTERS = 24_000  # under half a second of it


class AtOnce(NamedTuple):
    """Which batches are embedded as they are stored."""

    events: bool
    transcripts: bool


class Batcher:
    """`store` is given each normalised batch, and returns how many characters it had to embed.

    A live pipe calls `flush` whenever it runs dry.
    `thin` takes out of a transcript's records what needs no normalising.
    """

    def __init__(
        self,
        helper: Helper,
        store: Callable[[list[Item]], int],
        thin: Callable[[list[Record]], list[Record]],
        at_once: AtOnce,
    ) -> None:
        self._helper, self._commit, self._thin, self._at_once = helper, store, thin, at_once
        self._batch = Batch()
        self._live_characters = _LIVE_CHARACTERS
        self._overlaps = False  # whether the helper normalises each batch while the one before it is committed

    def run(self, records: Iterable[Record], path: str | None = None, *, live: bool = False) -> None:
        """`path` is that of a file which can be read again."""
        try:
            for record in records:
                batch = self._batch
                if path and batch.origin is None:
                    batch.origin = _origin(path, record)
                batch.add(record)
                embeds = self._at_once.transcripts if batch.transcribed else self._at_once.events
                # With no embedding to fill the second core, a large input gets a helper.
                if len(batch.records) == _BATCH_RECORDS // 4 and not embeds:
                    self._overlaps = True
                    self._helper.start()
                embedded_characters = self._live_characters if live else _EMBEDDED_CHARACTERS
                most_characters = embedded_characters if embeds else _DEFERRED_CHARACTERS
                if batch.characters >= most_characters or len(batch.records) >= _BATCH_RECORDS:
                    self._pass_on()
        except KeyboardInterrupt:
            if path and self._batch.transcribed:
                self._batch = Batch()  # it will be read again, and `setup` takes a session that is begun for whole
            raise
        finally:
            self.flush()  # what was read is stored, however the input ended

    def flush(self) -> None:
        """Commit all that has been read."""
        if self._helper.batch:
            self._pass_on()
            self._store(self._helper.collect())
        else:
            self._store(self._helper.normalised(self._cut()))

    def _pass_on(self) -> None:
        if not self._overlaps:
            self._store(self._helper.normalised(self._cut()), is_full=True)
            return
        batch = self._cut()
        earlier = self._helper.collect()
        self._helper.begin(batch)
        try:
            self._store(earlier)
        except BaseException:
            self._helper.batch = None  # or what is stored would have a gap
            raise

    def _store(self, items: list[Item], *, is_full: bool = False) -> None:
        """A live pipe's batches grow while its texts repeat: those have their vectors, and keep no reader waiting."""
        embedded = self._commit(items)
        if embedded > _LIVE_CHARACTERS:
            self._live_characters = _LIVE_CHARACTERS
        elif is_full and embedded < _LIVE_CHARACTERS // 4:
            self._live_characters = min(2 * self._live_characters, _EMBEDDED_CHARACTERS)

    def _cut(self) -> Batch:
        batch, self._batch = self._batch, self._batch.following()
        return Batch.of(batch.origin, batch.first_place, self._thin(batch.records)) if batch.transcribed else batch


def _origin(path: str, record: Record) -> int | None:
    """A file is the same file while it keeps its path and its first record, however it grows."""
    value = record.value
    if isinstance(value, RefusedError):
        return None
    if isinstance(value, Transcribed) and value.as_read:
        value = value.as_read
    elif isinstance(value, Inferred):
        value = {"raw_text": value.event["raw_text"].partition("\n")[0]}  # a trace may yet grow
    return key(f"{path}\0{value!r}")
