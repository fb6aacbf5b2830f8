"""From a model's name, or its folder, to its spec."""

import json
from pathlib import Path
from typing import Any

from deltacore_cli.core.errors import ModelError
from deltacore_cli.models import specs
from deltacore_cli.models.specs import Local, Spec

_FOLDER = "folder:"
_DEFAULT_WINDOW = 256
_VOCABULARIES = (30_522, 250_037)  # the sizes of BERT's and XLM-R's, whose tokenizers `vocabulary.py` can narrow
_WEIGHTS = ("model.safetensors", "onnx/model_quantized.onnx", "onnx/model.onnx")


def identity(model: str) -> str:
    """The name under which a model's vectors are stored. It holds no path, so store and model can move."""
    if is_folder(model):
        return _FOLDER + Path(model).expanduser().name
    in_full = f"sentence-transformers/{model}"
    return in_full if in_full in specs.EMBEDDERS else model


def is_folder(model: str) -> bool:
    return model.startswith(("/", "~", "."))


def is_loadable(identity: str) -> bool:
    """Whether the identity alone is enough to load the model."""
    return not identity.startswith(_FOLDER)


def spec(model: str) -> Spec | None:
    """None if the model needs sentence-transformers."""
    return _in_folder(Path(model).expanduser()) if is_folder(model) else specs.EMBEDDERS.get(identity(model))


def _in_folder(folder: Path) -> Spec | None:
    if not folder.is_dir():
        raise ModelError(f"the model folder {folder} does not exist; correct embedding.model")

    def read_json(name: str) -> dict[str, Any]:
        try:
            return dict(json.loads((folder / name).read_bytes()))
        except (OSError, ValueError, TypeError):
            return {}

    config, pooling = read_json("config.json"), read_json("1_Pooling/config.json") or {"pooling_mode": "mean"}
    weights = next((folder / name for name in _WEIGHTS if (folder / name).is_file()), None)
    is_mean = pooling.get("pooling_mode_mean_tokens") or pooling.get("pooling_mode") == "mean"
    is_first = pooling.get("pooling_mode_cls_token") or pooling.get("pooling_mode") == "cls"
    is_runnable = (
        (config.get("model_type"), config.get("hidden_act")) == ("bert", "gelu")
        and config.get("vocab_size") in _VOCABULARIES
        and config.get("position_embedding_type", "absolute") == "absolute"
        and (config.get("dtype") or config.get("torch_dtype")) in ("float32", None)
        and bool(is_mean) != bool(is_first)
        and not (folder / "2_Dense").exists()
    )
    if not (is_runnable and weights and (folder / "tokenizer.json").is_file()):
        return None
    prompts = read_json("config_sentence_transformers.json").get("prompts") or {}
    return Spec(
        Local(weights, folder / "tokenizer.json"),
        window=read_json("sentence_bert_config.json").get("max_seq_length") or _DEFAULT_WINDOW,
        pooling="mean" if is_mean else "first",
        query_prefix=prompts.get("query", ""),
        passage_prefix=prompts.get("document") or prompts.get("passage", ""),
        heads=config["num_attention_heads"],
        epsilon=config["layer_norm_eps"],
    )
