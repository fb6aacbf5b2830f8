"""Pinned files in the Hugging Face cache: finding, verifying and downloading them.

Hashing the weights takes longer than a query. So a file that has passed gets a receipt, and is hashed again only when
its size, times or inode differ from the receipt's, or in an audit.
"""

import hashlib
import os
import sys
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from deltacore_cli.core.errors import ModelError
from deltacore_cli.models.specs import Pin

DAMAGE = "it is a model's file, and its SHA-256 is wrong"
REMEDY = "`deltacore audit check --repair` downloads it again"


def fetch(pin: Pin) -> Path:
    """The verified file. The network is used only if it is not here."""
    return find(pin) or download(pin)


def find(pin: Pin) -> Path | None:
    """The verified file, if it is in the cache."""
    refuse_damaged(location(pin), pin.sha256)
    # Another program, or a mirror, may have filed the same bytes under another revision.
    copies = [location(pin), *folder(pin.repository).glob(f"snapshots/*/{pin.name}")]
    return next((path for path in copies if path.is_file() and _is_sound(path, pin.sha256)), None)


def refuse_damaged(path: Path, sha256: str) -> None:
    if is_damaged(path, sha256):
        raise ModelError(f"the model's file {path} is damaged; {REMEDY}")


def is_damaged(path: Path, sha256: str, *, afresh: bool = False) -> bool:
    """Whether the file is here, and is not what was pinned. `afresh` trusts no receipt."""
    return path.is_file() and not _is_sound(path, sha256, afresh=afresh)


def download(pin: Pin, cache: Path | None = None) -> Path:
    """Download and verify the file, into the usual cache or another. A damaged copy there is replaced."""
    quieten_libraries()
    from huggingface_hub import constants, hf_hub_download

    host = urlsplit(constants.ENDPOINT).hostname
    try:
        replacing = is_damaged(location(pin, cache), pin.sha256, afresh=True)
        path = Path(
            hf_hub_download(
                pin.repository, pin.name, revision=pin.revision, cache_dir=cache or _cache(), force_download=replacing
            )
        )
    except Exception as error:  # the client raises its own, the system's and its HTTP library's
        raise ModelError(
            f"cannot download {pin.repository} from {host} ({reason(error)}); "
            "try again once that is mended, or set embedding.model to a local folder"
        ) from error
    if not _is_sound(path, pin.sha256, afresh=True):
        raise ModelError(f"{host} sent a {pin.name} whose SHA-256 is wrong; check any proxy or mirror, then {REMEDY}")
    return path


def location(pin: Pin, cache: Path | None = None) -> Path:
    """The file's path, by the cache's documented layout: importing the client would take longer than a query."""
    return folder(pin.repository, cache) / "snapshots" / pin.revision / pin.name


def folder(repository: str, cache: Path | None = None) -> Path:
    return (cache or _cache()) / f"models--{repository.replace('/', '--')}"


def own_cache() -> Path:
    return _user_cache() / "deltacore"


def reason(error: BaseException) -> str:
    """The first sentence of the error that began it all. The libraries wrap it in guesses about the network."""
    while error.__cause__:
        error = error.__cause__
    if (response := getattr(error, "response", None)) is not None:
        return f"HTTP {response.status_code} {response.reason_phrase}"
    return str(error).strip().partition("\n")[0].partition(". ")[0][:200] or type(error).__name__


def quieten_libraries() -> None:
    """Turn off telemetry, and bars that no terminal shows. The libraries read these as they are imported."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    os.environ.setdefault("HF_HUB_VERBOSITY", "critical")
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")


def _is_sound(path: Path, sha256: str, *, afresh: bool = False) -> bool:
    receipt = own_cache() / "verified" / hashlib.sha256(bytes(path)).hexdigest()
    try:
        with path.open("rb") as file:
            status = os.fstat(file.fileno())
            stamp = f"{sha256} {status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}".encode()
            with suppress(OSError):
                if not afresh and receipt.read_bytes() == stamp:
                    return True
            sound = hashlib.file_digest(file, "sha256").hexdigest() == sha256
    except OSError as error:
        raise ModelError(f"cannot read the model's file {path}: {error.strerror}; check its permissions") from error
    with suppress(OSError):  # without a receipt, the next process hashes it again
        receipt.parent.mkdir(parents=True, exist_ok=True)
        receipt.write_bytes(stamp if sound else b"")
    return sound


def _cache() -> Path:
    home = os.environ.get("HF_HOME") or _user_cache() / "huggingface"
    cache = os.environ.get("HF_HUB_CACHE") or os.environ.get("HUGGINGFACE_HUB_CACHE") or Path(home) / "hub"
    return Path(os.path.expandvars(cache)).expanduser()


def _user_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser()
