"""The systems that are compared: what each needs installed, and what a reader should know of its set-up."""

from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]

_TORCH = ("torch==2.13.0", "sentence-transformers")
_TOKENIZERS = "tokenizers<1"  # Chroma calls an API that 1.0 dropped


@dataclass(frozen=True)
class System:
    name: str
    requirements: tuple[str, ...]
    reported: tuple[str, ...]  # the packages whose versions bear on its figures
    setup: str
    search: str | None = None  # its own command for one query, if it has one
    embeds_with_chroma: bool = False

    @property
    def key(self):
        return self.name.lower()


DELTACORE = System(
    "DeltaCore",
    (str(CHECKOUT),),
    ("deltacore-cli", "onnxruntime"),
    "Default settings, a project for each conversation, no `sleep`. It reads the transcripts itself.",
    search="deltacore query {text} --store {store} --project {scope}",
)
MEMPALACE = System(
    "MemPalace",
    ("mempalace==3.11.0", _TOKENIZERS),
    ("mempalace", "chromadb", "onnxruntime"),
    "A wing for each conversation and a drawer for each turn, stored in bulk; its default backend. Two options are "
    "set in its favour: it embeds on every core, and its library search adds keyword candidates (`union`).",
    search="mempalace --palace {store} search {text} --wing {scope} --results 10",
    embeds_with_chroma=True,
)
CHROMA = System(
    "Chroma",
    ("chromadb==1.5.9", _TOKENIZERS),
    ("chromadb", "onnxruntime"),
    "A collection for each conversation, stored in bulk. Its bundled embedder is kept loaded between calls; "
    "it is float32, and pads every text to 256 tokens.",
    embeds_with_chroma=True,
)
LANCEDB = System(
    "LanceDB",
    ("lancedb==0.42.1", *_TORCH),
    ("lancedb", "sentence-transformers", "torch"),
    "A table for each conversation, stored in bulk. Hybrid search over a full-text index and exact vectors, with its "
    "default rank fusion. It has no embedder of its own, so PyTorch is much of its start-up, memory and install.",
)
MEM0 = System(
    "mem0",
    ("mem0ai==2.2.1", *_TORCH),
    ("mem0ai", "qdrant-client", "sentence-transformers", "torch"),
    "`infer=False`, which embeds one turn at a time; a user for each conversation; local Qdrant. Vectors only: its "
    "optional spaCy and BM25 models are left out, and would probably raise its recall.",
)

SYSTEMS = {system.key: system for system in (DELTACORE, MEMPALACE, CHROMA, LANCEDB, MEM0)}
