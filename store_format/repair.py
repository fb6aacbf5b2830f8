"""Mending a damaged store. Nothing is destroyed: what cannot be read is set aside."""

from msgspec import Struct
from msgspec.structs import replace

from store_format import files, index, ledger
from store_format.manifest import Manifest, SegmentRef
from store_format.recovery import DAMAGED
from store_format.segment import Segment, write_index
from store_format.store import Store
from store_format.verify import check


class Repair(Struct, frozen=True):
    file: str
    action: str


def repair(store: Store, now: int) -> list[Repair]:
    """The caller holds the maintenance lock, and afterwards derives knowledge again."""
    damaged = {problem.file for problem in check(store.root, deep=True)}
    snapshot = store.snapshot()
    repairs: list[Repair] = []
    mended = {segment.ref: _mend(store, segment, damaged, repairs) for segment in snapshot.segments}
    lost = {part.ref for part in snapshot.journal if part.ref.file.path in damaged}
    repairs += [_set_aside(store, part.file.path, f"{part.rows} journal notes") for part in lost]
    dropped = _drop_the_rest(
        store, snapshot.manifest, damaged, repairs, events_lost=None in mended.values() or bool(lost)
    )
    if not repairs and ledger.NAME not in damaged:
        return []
    with store.transaction(now) as change:
        change.swap(mended)
        change.set(journal=tuple(ref for ref in change.manifest.journal if ref not in lost), **dict.fromkeys(dropped))
        counts = {
            "files": len(repairs),
            "events_set_aside": sum(ref.rows for ref in mended if not mended[ref]),
        }
        if ledger.NAME in damaged:
            # The new chain opens by saying that there was another, so the break stays on record.
            head = change.manifest.ledger
            counts["ledger_entries_set_aside"] = head.entries
            repairs.append(_set_aside(store, ledger.NAME, f"{head.entries} entries"))
            change.set(ledger=ledger.Head())
        change.commit("repair", counts)
    return repairs


def _mend(store: Store, segment: Segment, damaged: set[str], repairs: list[Repair]) -> SegmentRef | None:
    ref = segment.ref
    if ref.events.path in damaged:
        repairs.append(_set_aside(store, ref.events.path, _held(segment, indexed=ref.index.path not in damaged)))
        return None
    if ref.features and ref.features.path in damaged:
        repairs.append(Repair(ref.features.path, "dropped; it is derived again"))
        ref = replace(ref, features=None)
    if ref.index.path in damaged:
        repairs.append(Repair(ref.index.path, "built again from its events"))
        ref = replace(ref, index=write_index(store.root, index.build(list(segment.scan(verify=True)))))
    broken = [side for side in ref.vectors if side.file.path in damaged]
    repairs += [Repair(side.file.path, "dropped; `deltacore sleep` embeds its events again") for side in broken]
    return replace(ref, vectors=tuple(side for side in ref.vectors if side not in broken))


def _drop_the_rest(
    store: Store, manifest: Manifest, damaged: set[str], repairs: list[Repair], *, events_lost: bool
) -> list[str]:
    """The other fields of the manifest that must be emptied."""
    dropped = []
    for name, held in (("tallies", "counts of what was recalled"), ("tombstones", "the hashes of erased events")):
        if (ref := getattr(manifest, name)) and ref.path in damaged:
            repairs.append(_set_aside(store, ref.path, held))
            dropped.append(name)
    if manifest.readings and (events_lost or manifest.readings.path in damaged):
        repairs.append(Repair(manifest.readings.path, "dropped; the next sleep writes it again"))
        dropped.append("readings")
    if knowledge := manifest.knowledge:
        if knowledge.database.path in damaged:
            repairs.append(
                _set_aside(store, knowledge.database.path, "earlier versions of schemas; the rest is derived again")
            )
            dropped.append("knowledge")
        elif knowledge.knowledge_index.path in damaged or events_lost:
            repairs.append(Repair(knowledge.knowledge_index.path, "derived again"))
    return dropped


def _held(segment: Segment, *, indexed: bool) -> str:
    ref = segment.ref
    held = f"{ref.rows} events, with sequence numbers {ref.first_seq} to {ref.last_seq}"
    if indexed:
        times = segment.index.columns.ts.astype("datetime64[us]").astype("datetime64[s]")
        held += f", of {times.min()}Z to {times.max()}Z"
    return held


def _set_aside(store: Store, path: str, held: str) -> Repair:
    source = store.root / path
    if not source.exists():
        return Repair(path, f"given up, as it is missing; it held {held}")
    copy = files.write_new(store.root, DAMAGED, f"-{source.name}", source.read_bytes())
    return Repair(path, f"set aside as {copy.path}; it held {held}")
