"""Gathering the records of one input into batches, and passing each on in order once it is normalised."""

from collections.abc import Callable, Iterable

from deltacore_cli.intake.batch import Batch, Item
from deltacore_cli.intake.helper import Helper
from deltacore_cli.intake.normalise import Normaliser
from deltacore_cli.readers.records import Inferred, Record, RefusedError, Transcribed
from store_format.hashing import key

# A batch is cut by size and never by the clock: vectors depend a little on their batch, and the same file
# should give the same store.
_BATCH_RECORDS = 8192
_DEFERRED_CHARACTERS = 4_000_000
_EMBEDDED_CHARACTERS = 400_000  # a few seconds of embedding
_LIVE_CHARACTERS = 24_000  # under half a second of it


class Batcher:
    """`store` is given each normalised batch. A live pipe calls `flush` whenever it runs dry."""

    def __init__(self, normaliser: Normaliser, store: Callable[[list[Item]], None], *, embeds: bool) -> None:
        self._normaliser, self._store, self._embeds = normaliser, store, embeds
        self._batch = Batch()
        self._helper: Helper | None = None

    def run(self, records: Iterable[Record], path: str | None = None, *, live: bool = False) -> None:
        """`path` is that of a file which can be read again."""
        most_characters = _LIVE_CHARACTERS if live else _EMBEDDED_CHARACTERS
        if not self._embeds:
            most_characters = _DEFERRED_CHARACTERS
        try:
            for record in records:
                batch = self._batch
                if path and batch.origin is None:
                    batch.origin = _origin(path, record)
                batch.add(record)
                # With no embedding to fill the second core, a large input gets a helper.
                if len(batch.records) == _BATCH_RECORDS // 4 and not (self._embeds or self._helper):
                    self._helper = Helper(self._normaliser)
                if batch.characters >= most_characters or len(batch.records) >= _BATCH_RECORDS:
                    self._pass_on()
        finally:
            try:
                self.flush()  # what was read is stored, however the input ended
            finally:
                if self._helper:
                    self._helper.close()

    def flush(self) -> None:
        """Commit all that has been read."""
        if self._helper and self._helper.batch:
            self._pass_on()
            self._store(self._helper.collect())
        else:
            self._store(self._cut().normalised(self._normaliser))

    def _pass_on(self) -> None:
        """A helper normalises this batch while the one before it is committed."""
        if not self._helper:
            self._store(self._cut().normalised(self._normaliser))
            return
        batch = self._cut()
        earlier = self._helper.collect()
        self._helper.begin(batch)
        try:
            self._store(earlier)
        except BaseException:
            self._helper.batch = None  # or what is stored would have a gap
            raise

    def _cut(self) -> Batch:
        batch, self._batch = self._batch, self._batch.following()
        return batch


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
