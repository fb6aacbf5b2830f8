"""The path from each older format to the current one."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from store_format import manifest
from store_format.errors import StoreError
from store_format.manifest import Document


@dataclass(frozen=True)
class Migration:
    """One step up. It may write new files, and changes no old one: a crash leaves the older store whole."""

    name: str
    apply: Callable[[Path, Document], Document]


# By the version that each starts from.
MIGRATIONS: dict[int, Migration] = {}


def is_current(document: Document) -> bool:
    version: int = document["format"]
    if version != manifest.FORMAT_VERSION and version not in MIGRATIONS:
        raise StoreError(
            f"the store has format {version}, and this DeltaCore reads up to {manifest.FORMAT_VERSION}; "
            "upgrade deltacore-cli"
        )
    return version == manifest.FORMAT_VERSION


def upgrade(root: Path, document: Document) -> Document:
    while not is_current(document):
        version = document["format"]
        document = MIGRATIONS[version].apply(root, document) | {"format": version + 1}
    return document
