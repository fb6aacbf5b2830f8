"""Images and documents in base64, which may make a message too large to read."""

from deltacore_cli.core import regex

# By the label of a data URL, or the first bytes of PNG, JPEG, GIF, WebP or WAV, and PDF.
_ENCODED = regex.lazy(r'(;base64,|"(?:iVBORw0KGgo|\\?/9j\\?/|R0lGOD|UklGR|JVBERi))(?:[A-Za-z0-9+/=]++|\\/)++')
_OVERLAP = 32  # characters; more than any opening


def extended(text: str, more: str) -> str:
    """A text without media, and the next piece of it. Their openings stay, so one that goes on is cut again."""
    return text[:-_OVERLAP] + _ENCODED.sub(r"\1", text[-_OVERLAP:] + more)
