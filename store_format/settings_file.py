"""The bytes of deltacore.toml. People edit it, so the manifest does not cover it."""

from pathlib import Path

from store_format import files
from store_format.errors import StoreError

NAME = "deltacore.toml"


def read(root: Path) -> bytes:
    """The file's content. An absent file is an empty one: every setting has a default."""
    try:
        return (root / NAME).read_bytes()
    except FileNotFoundError:
        return b""
    except OSError as error:
        raise StoreError(f"cannot read {root / NAME}: {error.strerror}; check its permissions") from error


def write(root: Path, content: bytes) -> None:
    """Replace the file. The caller holds the commit lock."""
    files.replace(root / NAME, content)
