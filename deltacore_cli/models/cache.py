"""Where packed models are kept, and how one comes to be there. The files that it was made from are not kept.

One process packs a model while the others wait, and the file appears whole or not at all.
"""

import fcntl
import hashlib
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from deltacore_cli.core.errors import ModelError
from deltacore_cli.models import hub, packing
from deltacore_cli.models.specs import Local, Published
from store_format import arrays
from store_format.arrays import Array
from store_format.files import sync

_PACKING_VERSION = 1  # in the name of a folder's packed file, which has no checksum to tell an older one by


class KeptFile(NamedTuple):
    path: Path
    sha256: str
    renew: Callable[[], object]


def packed(files: Published | Local) -> dict[str, Array]:
    if isinstance(files, Local):
        return _kept(_place_of_local(files), lambda _: packing.pack(files.weights, files.tokenizer))
    hub.refuse_damaged(location(files), files.packed_sha256)
    return _kept(location(files), lambda downloads: _pack_published(files, downloads))


def location(files: Published) -> Path:
    """It is beside its tokenizer in the hub's cache, so that it is copied and deleted with that."""
    return hub.folder(files.tokenizer.repository) / "deltacore" / f"{files.packed_sha256[:16]}.safetensors"


def kept_files(files: Published) -> list[KeptFile]:
    """All of a model's files that may be in the cache. The packed one is last, as it is made from the others."""
    sources = [
        KeptFile(hub.location(pin), pin.sha256, partial(hub.download, pin)) for pin in (files.tokenizer, files.weights)
    ]
    return [*sources, KeptFile(location(files), files.packed_sha256, partial(_pack_again, files))]


def _pack_again(files: Published) -> None:
    try:
        location(files).unlink(missing_ok=True)
    except OSError as error:
        raise ModelError(f"cannot remove {location(files)}: {error.strerror}; check its permissions") from error
    packed(files)


def _kept(path: Path, pack: Callable[[Path], bytes]) -> dict[str, Array]:
    if not path.is_file():
        work = path.with_suffix(".incomplete")
        with ExitStack() as held:
            try:
                held.enter_context(_turn(path.parent))
            except OSError:  # a cache that cannot be written, as in an image: each process packs for itself
                return arrays.decode(pack(work))
            if not path.is_file():
                _write(path, pack(work), work)
    return packing.unpack(path)


@contextmanager
def _turn(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("wb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _write(path: Path, content: bytes, work: Path) -> None:
    """What an interrupted process left in `work` has been used by now, and goes with it."""
    try:
        work.mkdir(exist_ok=True)
        with (work / path.name).open("wb") as file:
            file.write(content)
            file.flush()
            sync(file.fileno())
        (work / path.name).rename(path)
    except OSError as error:
        raise ModelError(f"cannot write {path}: {error.strerror}; try again once that is mended") from error
    shutil.rmtree(work, ignore_errors=True)


def _pack_published(files: Published, downloads: Path) -> bytes:
    tokenizer = hub.fetch(files.tokenizer)
    content = packing.pack(hub.find(files.weights) or hub.download(files.weights, downloads), tokenizer)
    if hashlib.sha256(content).hexdigest() != files.packed_sha256:
        raise ModelError(f"{files.weights.repository} did not pack to its known SHA-256; check this machine's memory")
    return content


def _place_of_local(files: Local) -> Path:
    states = [(path, path.stat().st_size, path.stat().st_mtime_ns) for path in (files.weights, files.tokenizer)]
    name = hashlib.sha256(repr((_PACKING_VERSION, states)).encode()).hexdigest()[:16]
    return hub.own_cache() / "packed" / f"{name}.safetensors"
