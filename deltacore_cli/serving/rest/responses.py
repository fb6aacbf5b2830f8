"""The answers' types, for OpenAPI. Most come from the facade's own records, and so cannot drift from them."""

from collections.abc import Sequence
from typing import Any, Literal, get_type_hints

from msgspec import Struct, defstruct

from deltacore_cli.erasure import report as erasure
from deltacore_cli.inspection import briefing, monitor
from deltacore_cli.intake import report as intake
from deltacore_cli.recall import fixes, packet
from deltacore_cli.serving.rest import withholding
from deltacore_cli.sleep import report as sleep


class Error(Struct):
    error: str


class Health(Struct):
    status: Literal["ok"]
    version: str


class Ack(Struct):
    id: str | None
    status: str
    line: int | None = None
    error: str | None = None
    withheld: list[str] | None = None


class Procedure(Struct):
    """As `deltacore schema compose --json` prints it, with the schema's own fields beside these."""

    id: str
    kind: Literal["schema"]
    text: str
    form: str
    provenance: list[str]


class Export(Struct):
    lines: list[dict[str, Any]]
    omitted: erasure.Omissions


def _as_sent(
    record: type, withheld: Sequence[str] = (), unsent: Sequence[str] = (), **changed: tuple[Any, ...]
) -> type:
    """A record whose `withheld` fields may be null. A changed field is given as its type, and its default if any."""
    fields = {name: (kind | None if name in withheld else kind,) for name, kind in get_type_hints(record).items()}
    declared: list[Any] = [(name, *field) for name, field in (fields | changed).items() if name not in unsent]
    return defstruct(record.__name__, declared, kw_only=True)


IngestReport = _as_sent(intake.IngestReport, refusals=(list[Ack],), acks=(list[Ack], []))
Packet = _as_sent(packet.Packet, prompt=(str, ""))
Brief = _as_sent(briefing.Brief, unsent=["short_ids"], prompt=(str, ""))
Fix = _as_sent(fixes.Fix, prompt=(str, ""))
Status = _as_sent(monitor.Status, withholding.OF_STATUS)
SleepReport = _as_sent(sleep.SleepReport, withholding.OF_SLEEP)
ErasureReport = _as_sent(erasure.ErasureReport, withholding.OF_ERASURE)
Findings = _as_sent(erasure.Findings, withholding.OF_FINDINGS)
