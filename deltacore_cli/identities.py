"""What a tombstone is a hash of. Erasure writes these, and intake looks for them."""

from store_format.events import Event
from store_format.journal import Note


def stored(event: Event) -> tuple[str, str]:
    """An event may come again with its id, as from an export, or as it first came."""
    return sent(event), sent(event._replace(id=""))


def sent(event: Event) -> str:
    return f"id {event.digest} {event.id}" if event.id else f"content {event.content_key}"


def of_note(note: Note) -> str:
    return f"note {(note.kind, note.project, note.target, note.value, note.detail)!r}"
