"""What a tombstone is a hash of. Erasure writes these, and intake looks for them."""

from store_format.events import Event
from store_format.journal import Note

RANDOM_ID = 20  # characters; a shorter id, such as `call_0`, may be used again for something else


def stored(event: Event) -> tuple[str, str, str]:
    """An event may come again with its id, as from an export, as it first came, or in a transcript's other words."""
    return sent(event), sent(event._replace(id="")), of_step(event, event.id)


def sent(event: Event) -> str:
    return f"id {event.digest} {event.id}" if event.id else f"content {event.content_key}"


def of_step(event: Event, id: str) -> str:
    """A step of a transcript is known by its id alone, and by a short one only within its episode."""
    return f"step {(event.project, id, event.episode if len(id) < RANDOM_ID else '')!r}"


def of_note(note: Note) -> str:
    return f"note {(note.kind, note.project, note.target, note.value, note.detail)!r}"
