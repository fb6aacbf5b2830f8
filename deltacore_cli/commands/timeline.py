"""Drawing events in the order in which they happened."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from deltacore_cli.commands import output
from deltacore_cli.core import display

if TYPE_CHECKING:
    from rich.text import Text

    from deltacore_cli.core.documents import Document


class _Fold(NamedTuple):
    lines: int
    characters: int  # of each


_TURN, _RESULT = _Fold(12, 600), _Fold(2, 110)
_CALL = 200  # characters


def draw(events: Sequence[Document], ids: Mapping[str, str], *, full: bool, marked: str | None = None) -> None:
    """Unless `full`, long texts are folded, but for that of the `marked` event."""
    rows, day = [], None
    for event in events:
        date, time = display.minute(event["ts"]).split()
        is_marked = event["id"] == marked
        id = output.cell(f"{'▶ ' if is_marked else ''}{ids[event['id']]}", "bold" if is_marked else "dim")
        when = output.cell(time if date == day else f"{date} {time}")
        rows.append((output.lines(when, id), _described(event, full=full or is_marked)))
        day = date
    output.table(["when (UTC), id", "event"], rows, wide=["event"])


def _described(event: Document, *, full: bool) -> Text:
    head = output.cell(f"{event['actor']}: " if "actor" in event else "", "magenta")
    head.append_text(output.cell(_folded(_text(event), None if full else _TURN), "default"))
    outcome = event.get("outcome") or (f"exit code {event['exit_code']}" if event.get("exit_code") else "")
    result = _folded(_running(event.get("result", "")), None if full else _RESULT)
    ending = ": ".join(filter(None, [outcome if outcome != "ok" else "", result]))
    style = "dim" if outcome in ("", "ok") else "yellow"
    return output.lines(head, output.cell(ending and f"→ {ending}", style))


def _text(event: Document) -> str:
    from deltacore_cli.readers import tools
    from store_format.events import Event

    call = Event(raw_text=event.get("raw_text"), action=event.get("action"), args=json.dumps(event.get("args", {})))
    if call.raw_text:
        return call.raw_text
    if script := tools.script_of(call):
        return f"$ {script}"
    if edits := tools.edits_of(call):
        text = f"{call.action} {', '.join(dict.fromkeys(edit.path for edit in edits))}"
    else:
        text = call.text
    return display.brief(text.replace(f"{event['repo_path']}/", "") if "repo_path" in event else text, _CALL)


def _running(result: object) -> str:
    return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)


def _folded(text: str, fold: _Fold | None) -> str:
    lines = [line.expandtabs(2) for line in text.splitlines() if line.strip()]
    if fold is None:
        return "\n".join(lines)
    most, width = fold
    shown = [line if len(line) <= width else f"{line[:width]}…" for line in lines[:most]]
    return "\n".join(shown + ([f"… {display.count(len(lines) - most, 'more line')}"] if len(lines) > most else []))
