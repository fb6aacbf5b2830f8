"""Records that are normalised, judged and committed together."""

from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple

from msgspec import Struct

from deltacore_cli.intake.normalise import Normaliser, Proposal
from deltacore_cli.readers.records import Echo, Record, RefusedError, Transcribed
from store_format.events import Event
from store_format.hashing import key
from store_format.journal import Note

Normalised = Proposal | Note | Echo | RefusedError

_FIRST_SHARE = 0.52


class Item(NamedTuple):
    line: int
    value: Normalised


class Batch(Struct):
    origin: int | None = None  # the key of its file
    first_place: int = 0  # how many records of its input came before it
    records: list[Record] = []
    characters: int = 0
    transcribed: bool = False  # whether it holds a step of a transcript

    @classmethod
    def of(cls, origin: int | None, first_place: int, records: Iterable[Record]) -> "Batch":
        batch = cls(origin, first_place)
        for record in records:
            batch.add(record)
        return batch

    def add(self, record: Record) -> None:
        self.records.append(record)
        self.characters += record.size
        self.transcribed |= type(record.value) is Transcribed

    def following(self) -> "Batch":
        return Batch(self.origin, self.first_place + len(self.records))

    def halves(self) -> tuple["Batch", "Batch"]:
        """Of about equal work. The second is a little smaller, as it is sent to another process and back."""
        starts = [0, *accumulate(record.size for record in self.records)]
        middle = min(range(len(starts)), key=lambda cut: abs(starts[cut] - _FIRST_SHARE * self.characters))
        first = Batch.of(self.origin, self.first_place, self.records[:middle])
        return first, Batch.of(self.origin, self.first_place + middle, self.records[middle:])

    def normalised(self, normaliser: Normaliser) -> list[Item]:
        places = enumerate(self.records, self.first_place)
        return [Item(record.line, self._normalised(normaliser, record, place)) for place, record in places]

    def _normalised(self, normaliser: Normaliser, record: Record, place: int) -> Normalised:
        if isinstance(record.value, RefusedError):
            return record.value
        try:
            value = normaliser(record.value, self.origin, record.line)
        except RefusedError as refusal:
            return type(refusal)(str(refusal))  # without its traceback, which holds the record
        # An event that only its file tells from its like is known by its place there.
        if isinstance(value, Proposal) and value.uninferred and value.uninferred.origin_key:
            value = value._replace(uninferred=self._placed(value.uninferred, place))
        if isinstance(value, Proposal) and value.event.origin_key:
            value = value._replace(event=self._placed(value.event, place))
        return value

    def _placed(self, event: Event, place: int) -> Event:
        return event._replace(place_key=key(f"place {self.origin} {place}"))
