"""The models that run without PyTorch: which files each is made of, how it is run, and how its cosines are read."""

from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct

from deltacore_cli.core.settings import DEFAULT_MODEL, DEFAULT_RERANKER


class Pin(NamedTuple):
    """A file on the hub, and the SHA-256 that it must have."""

    repository: str
    revision: str
    name: str
    sha256: str


class Published(Struct, frozen=True):
    weights: Pin
    tokenizer: Pin
    packed_sha256: str  # of what `packing.pack` makes of the two, which is the same on every machine


class Local(Struct, frozen=True):
    weights: Path  # safetensors, or a ready ONNX graph
    tokenizer: Path


class Spec(Struct, frozen=True):
    """A BERT. Its other dimensions are read from its weights."""

    files: Published | Local
    window: int  # tokens
    pooling: Literal["mean", "first", "classifier"] = "mean"
    query_prefix: str = ""
    passage_prefix: str = ""
    min_similarity: float | None = None  # as rare by chance as the default setting is with the default model
    # Whether any two short texts are alike, as "holiday" and "OK". What they share is the vector of no text at all.
    blurs_short_texts: bool = False
    heads: int = 12
    epsilon: float = 1e-12


def _published(repository: str, revision: str, *, weights: str, tokenizer: str, packed: str) -> Published:
    return Published(
        Pin(repository, revision, "model.safetensors", weights),
        Pin(repository, revision, "tokenizer.json", tokenizer),
        packed,
    )


E5 = "intfloat/e5-small-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

EMBEDDERS = {
    DEFAULT_MODEL: Spec(
        Published(
            Pin(
                DEFAULT_MODEL,
                "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
                "model.safetensors",
                "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
            ),
            Pin(  # the copy that 0.1 left in the cache, so that a machine without a network can upgrade
                "Xenova/all-MiniLM-L6-v2",
                "751bff37182d3f1213fa05d7196b954e230abad9",
                "tokenizer.json",
                "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
            ),
            "01cab733d750937880a2c424ae4a108223a893b2290b4961cd7def772fb07e41",
        ),
        window=256,
    ),
    E5: Spec(
        _published(
            E5,
            "ffb93f3bd4047442299a41ebb6fa998a38507c52",
            weights="45bfa60070649aae2244fbc9d508537779b93b6f353c17b0f95ceccb1c5116c1",
            tokenizer="d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66",
            packed="5940a21e6307c41a0c6bb0856625df3776ce4d9ac22f23368eac9d18566ad702",
        ),
        window=512,
        query_prefix="query: ",
        passage_prefix="passage: ",
        min_similarity=0.78,
    ),
    MULTILINGUAL: Spec(
        _published(
            MULTILINGUAL,
            "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
            weights="eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
            tokenizer="2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
            packed="20341a71429114e2bba78311fa2d0f7d0833ced664f8be1a7b4a409ae7432a65",
        ),
        window=128,
        min_similarity=0.33,
        blurs_short_texts=True,
    ),
}

RERANKERS = {
    DEFAULT_RERANKER: Spec(
        _published(
            DEFAULT_RERANKER,
            "233902d25c440f23af6f7d6e94d2946bac0bee0a",
            weights="821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae",
            tokenizer="d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66",
            packed="d8bd42e8ffa36d961b6ac3a19216f1e42365c1e6b26a21a9c280e22e98b4c129",
        ),
        window=512,
        pooling="classifier",
    ),
}


def published(model: str) -> Published | None:
    """The pinned files of a model; none for one of the user's choice."""
    spec = EMBEDDERS.get(model) or RERANKERS.get(model)
    return spec.files if spec and isinstance(spec.files, Published) else None
