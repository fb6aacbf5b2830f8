"""Which model a store uses. A process loads each once, however many stores and scopes it opens."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Protocol

from msgspec.structs import replace

from deltacore_cli.core.errors import ModelError
from deltacore_cli.core.settings import Recall, Settings, Value
from deltacore_cli.core.view import View
from deltacore_cli.core.workspace import Workspace
from deltacore_cli.models import locations, specs
from deltacore_cli.models.embedder import Embedder
from store_format.arrays import Array
from store_format.snapshot import Snapshot


class Reranker(Protocol):
    def scores(self, query: str, passages: Sequence[str]) -> Array:
        """How well each passage answers the query."""


def embedder(workspace: Workspace, snapshot: Snapshot) -> Embedder | None:
    """The model of the stored vectors, which serves until they have all been replaced."""
    wanted, stored = workspace.settings.embedding, snapshot.manifest.model
    if wanted.engine == "none" or stored is None or stored == locations.identity(wanted.model):
        return configured_embedder(workspace)
    loadable = locations.is_loadable(stored)
    meanwhile = "that model stays in use" if loadable else "recall is by keyword only"
    workspace.warn(
        f"embedding.model is now {wanted.model}, but the stored vectors are from {stored}; "
        f"{meanwhile} until `deltacore sleep` migrates them"
    )
    return Embedder.shared(replace(wanted, model=stored, engine="auto")) if loadable else None


def configured_embedder(workspace: Workspace) -> Embedder | None:
    wanted = workspace.settings.embedding
    return None if wanted.engine == "none" else Embedder.shared(wanted)


def suited(settings: Settings, snapshot: Snapshot) -> Settings:
    """With the threshold of the stored vectors' model in place of the default one."""
    spec = specs.EMBEDDERS.get(snapshot.manifest.model or "")
    if not (spec and spec.min_similarity) or settings.recall.min_similarity != Recall().min_similarity:
        return settings
    return replace(settings, recall=replace(settings.recall, min_similarity=spec.min_similarity))


def reranker(workspace: Workspace) -> Reranker:
    return _reranker(workspace.settings.recall.reranker)


@cache
def _reranker(model: str) -> Reranker:
    if spec := specs.RERANKERS.get(model):
        from deltacore_cli.models.onnx_models import OnnxReranker

        return OnnxReranker(spec)
    from deltacore_cli.models.torch_models import TorchReranker

    return TorchReranker(model)


def query_vector(workspace: Workspace, view: View, text: str) -> Array | None:
    """The vector depends on the text and the model alone, and never on the questions before it."""
    # With no vector in the store, only written schemas and rules could use one.
    comparable = view.snapshot.manifest.model is not None or view.notes("schema") or view.notes("rule")
    if not (text and comparable and workspace.settings.recall.vectors):
        return None
    try:
        chosen = embedder(workspace, view.snapshot)
        return chosen.embed_query(text) if chosen else None
    except ModelError as error:
        workspace.warn(f"recall is by keyword only: {error}")
        return None


def change_model(workspace: Workspace, model: Value) -> Value:
    if locations.is_folder(str(model)) or Path(str(model)).is_dir():
        model = str(Path(str(model)).expanduser().absolute())  # cron runs in another directory
    stored = workspace.configure("embedding.model", model)
    embedder(workspace, workspace.store.snapshot())  # says so if a migration is due
    return stored
