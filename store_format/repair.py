"""Mending a damaged store. Nothing is destroyed: what cannot be read is set aside."""

from dataclasses import dataclass, replace

from store_format import files, index, ledger
from store_format.manifest import SegmentRef
from store_format.segment import Segment, write_index
from store_format.store import Store
from store_format.verify import check

DAMAGED = "damaged"


@dataclass(frozen=True, slots=True)
class Repair:
    file: str
    action: str


def repair(store: Store, now: int) -> list[Repair]:
    with store.maintenance():
        damaged = {problem.file for problem in check(store.root, deep=True)}
        snapshot = store.snapshot()
        repairs: list[Repair] = []
        mended = {segment.ref: _mend(store, segment, damaged, repairs) for segment in snapshot.segments}
        lost = {part.ref for part in snapshot.journal if part.ref.file.path in damaged}
        repairs += [_set_aside(store, part.file.path, f"{part.rows} journal notes") for part in lost]
        if not repairs and ledger.NAME not in damaged:
            return []
        with store.transaction(now) as change:
            segments = (mended.get(ref, ref) for ref in change.manifest.segments)
            change.manifest = replace(
                change.manifest,
                segments=tuple(filter(None, segments)),
                journal=tuple(ref for ref in change.manifest.journal if ref not in lost),
            )
            counts = {
                "files": len(repairs),
                "events_set_aside": sum(ref.rows for ref in mended if not mended[ref]),
            }
            if ledger.NAME in damaged:
                # The new chain opens by saying that there was another, so the break stays on record.
                head = change.manifest.ledger
                counts["ledger_entries_set_aside"] = head.entries
                repairs.append(_set_aside(store, ledger.NAME, f"{head.entries} entries"))
                change.manifest = replace(change.manifest, ledger=ledger.Head())
            change.commit("repair", counts)
        return repairs


def _mend(store: Store, segment: Segment, damaged: set[str], repairs: list[Repair]) -> SegmentRef | None:
    ref = segment.ref
    if ref.events.path in damaged:
        held = f"{ref.rows} events, with sequence numbers {ref.first_seq} to {ref.last_seq}"
        repairs.append(_set_aside(store, ref.events.path, held))
        return None
    if ref.index.path in damaged:
        repairs.append(Repair(ref.index.path, "built again from its events"))
        ref = replace(ref, index=write_index(store.root, index.build(list(segment.scan(verify=True)))))
    broken = [side for side in ref.vectors if side.file.path in damaged]
    repairs += [Repair(side.file.path, "dropped; `deltacore sleep` embeds its events again") for side in broken]
    return replace(ref, vectors=tuple(side for side in ref.vectors if side not in broken))


def _set_aside(store: Store, path: str, held: str) -> Repair:
    source = store.root / path
    if not source.exists():
        return Repair(path, f"given up, as it is missing; it held {held}")
    copy = files.write_new(store.root, DAMAGED, f"-{source.name}", source.read_bytes())
    return Repair(path, f"set aside as {copy.path}; it held {held}")
