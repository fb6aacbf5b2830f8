"""Finding a model's files. The network is used once, if they are not here yet."""

import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path

from deltacore_cli.errors import ModelError
from deltacore_cli.settings import DEFAULT_MODEL

_ONNX_REPOSITORY = "Xenova/all-MiniLM-L6-v2"
_FOLDER = "folder:"
_DEFAULT_WINDOW = 256


@dataclass(frozen=True)
class ModelFiles:
    """A mean-pooled BERT in the forms that run without PyTorch. At least one form is there."""

    tokenizer: Path
    config: Path
    onnx: Path | None
    weights: Path | None
    window: int = _DEFAULT_WINDOW


def identity(model: str) -> str:
    """The name under which a model's vectors are stored. It holds no path, so store and model can move."""
    if is_folder(model):
        return _FOLDER + Path(model).expanduser().name
    return DEFAULT_MODEL if model == DEFAULT_MODEL.partition("/")[2] else model


def is_folder(model: str) -> bool:
    return model.startswith(("/", "~", "."))


def is_loadable(identity: str) -> bool:
    """Whether the identity alone is enough to load the model."""
    return not identity.startswith(_FOLDER)


def light_files(model: str) -> ModelFiles | None:
    """The files for the light engines, or None if the model needs sentence-transformers."""
    if is_folder(model):
        return _in_folder(Path(model).expanduser())
    if identity(model) != DEFAULT_MODEL:
        return None
    return ModelFiles(
        tokenizer=_fetch(_ONNX_REPOSITORY, "tokenizer.json"),
        config=_fetch(_ONNX_REPOSITORY, "config.json"),
        onnx=_fetch(_ONNX_REPOSITORY, "onnx/model_quantized.onnx"),
        weights=_fetch(DEFAULT_MODEL, "model.safetensors"),
    )


def quieten_libraries() -> None:
    """Turn off telemetry, and bars that no terminal shows. The libraries read these as they are imported."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    os.environ.setdefault("HF_HUB_VERBOSITY", "critical")
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")


def reason(error: Exception) -> str:
    """The first sentence of a library's error."""
    return str(error).strip().partition("\n")[0].partition(". ")[0][:120] or type(error).__name__


def _in_folder(folder: Path) -> ModelFiles | None:
    if not folder.is_dir():
        raise ModelError(f"the model folder {folder} does not exist; correct embedding.model")

    def described(name: str, default: object) -> object:
        try:
            return json.loads((folder / name).read_bytes())
        except (OSError, ValueError):
            return default

    def first(*names: str) -> Path | None:
        return next((folder / name for name in names if (folder / name).is_file()), None)

    match (
        described("config.json", None),
        described("1_Pooling/config.json", {"pooling_mode": "mean"}),
        described("sentence_bert_config.json", {}),
    ):
        case (
            {"model_type": "bert", "hidden_act": "gelu", "vocab_size": 30522},
            {"pooling_mode_mean_tokens": True} | {"pooling_mode": "mean"},
            dict(sentence),
        ) if not (folder / "2_Dense").exists():
            onnx, weights = first("onnx/model_quantized.onnx", "onnx/model.onnx"), first("model.safetensors")
            if (tokenizer := first("tokenizer.json")) and (onnx or weights):
                window = sentence.get("max_seq_length", _DEFAULT_WINDOW)
                return ModelFiles(tokenizer, folder / "config.json", onnx, weights, window)
    return None


def _fetch(repository: str, name: str) -> Path:
    if cached := _cached(repository, name):
        return cached
    quieten_libraries()
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(repository, name))
    except Exception as error:  # the client raises its own, the system's and its HTTP library's
        raise ModelError(
            f"cannot download {repository} from huggingface.co; connect once, or set embedding.model to a local folder"
        ) from error


def _cached(repository: str, name: str) -> Path | None:
    """A file in the hub's cache, by its documented layout: importing the client would take longer than a query."""
    home = os.environ.get("HF_HOME") or Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "huggingface"
    cache = os.environ.get("HF_HUB_CACHE") or os.environ.get("HUGGINGFACE_HUB_CACHE") or Path(home) / "hub"
    snapshots = Path(cache).expanduser() / f"models--{repository.replace('/', '--')}" / "snapshots"
    # The oldest copy, so that another program's newer download does not change this store's vectors.
    copies = [path for path in snapshots.glob(f"*/{name}") if path.is_file()]
    return min(copies, key=lambda path: path.stat().st_mtime, default=None)
