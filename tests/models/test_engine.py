"""The engine, on real models."""

import socket
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer

from deltacore_cli import DeltaCoreWarning
from deltacore_cli.core.errors import ModelError
from deltacore_cli.core.settings import DEFAULT_MODEL, DEFAULT_RERANKER, Embedding
from deltacore_cli.models import cache, hub, specs
from deltacore_cli.models.chunks import normalise, windows
from deltacore_cli.models.embedder import Embedder
from deltacore_cli.models.onnx_models import OnnxReranker
from deltacore_cli.models.torch_models import TorchReranker
from deltacore_cli.models.vocabulary import Vocabulary
from tests.helpers import SAMPLE, ids

TEXTS = [
    "deploy failed",
    "I am allergic to peanuts, so keep that in mind when you order the team lunch.",
    "ERR_CONN_42 at 10.0.0.7: Café 数据库 🙂",
    "A longer report about the incident, and about what was done to end it. " * 12,
]
EXPORTED = specs.published(DEFAULT_MODEL).tokenizer._replace(
    name="onnx/model_quantized.onnx", sha256="afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1"
)


def test_a_vector_depends_on_its_text_alone():
    embedder = Embedder(Embedding())
    together = embedder.embed([*TEXTS, "filler that needs the whole vocabulary " * 100])
    alone = np.concatenate([embedder.embed([text]).codes for text in TEXTS])
    assert (together.codes[: len(TEXTS)] == alone).all()


@pytest.mark.parametrize("model", [DEFAULT_MODEL, pytest.param(specs.MULTILINGUAL, marks=pytest.mark.models)])
def test_a_narrowed_vocabulary_gives_the_tokens_of_the_whole(model):
    files = specs.published(model)
    narrowed, whole = Vocabulary(cache.packed(files)), Tokenizer.from_file(str(hub.fetch(files.tokenizer)))
    whole.no_padding()
    whole.no_truncation()

    @given(st.lists(st.sampled_from([*TEXTS[:3], "Straße", "Москву", "ﬁ½\0", "x" * 120, " "]) | st.text(), max_size=6))
    def agree(parts):
        text = "".join(parts)
        assert narrowed.tokens([text]) == [whole.encode(text, add_special_tokens=False).ids]

    agree()


@pytest.mark.models
@pytest.mark.parametrize("model", specs.EMBEDDERS)
def test_parity_with_sentence_transformers(model):
    from sentence_transformers import SentenceTransformer

    spec, texts = specs.EMBEDDERS[model], TEXTS[:3]
    reference = SentenceTransformer(model, revision=spec.files.weights.revision)
    passages = reference.encode([spec.passage_prefix + text for text in texts], normalize_embeddings=True)
    question = reference.encode(spec.query_prefix + texts[1], normalize_embeddings=True)
    if spec.blurs_short_texts:
        blank = reference.encode("", normalize_embeddings=True)
        question = normalise(question - (question @ blank) * blank)
    assert spec.window == reference.max_seq_length
    for engine, least in [("auto", 0.98), ("sentence-transformers", 0.9995)]:
        embedder = Embedder(Embedding(model=model, engine=engine))
        assert (embedder.embed(texts).floats() * passages).sum(axis=1).min() > least
        assert embedder.embed_query(texts[1]) @ question > least


@pytest.mark.models
def test_the_reranker_scores_as_sentence_transformers_does():
    question, passages = "what must the lunch be without?", [*TEXTS, TEXTS[1] + TEXTS[3] * 5]
    ours = OnnxReranker(specs.RERANKERS[DEFAULT_RERANKER]).scores(question, passages)
    assert np.allclose(ours, TorchReranker(DEFAULT_RERANKER).scores(question, passages), atol=0.5)


@pytest.mark.models
def test_another_model_with_a_long_text(embedded):
    embedded.config_set("embedding.model", "sentence-transformers/all-MiniLM-L12-v2")
    embedded.ingest({"id": "long", "text": TEXTS[3] * 5 + "The vet gave my puppy antibiotics. " * 20})
    embedded.ingest_files(SAMPLE)
    assert embedded.monitor().model.endswith("L12-v2")
    assert embedded.query("medicine for a sick dog").results[0].id == "long"


def test_rerank(sample):
    results = sample.query("what made the database accept writes again?", rerank=True).results
    assert results[0].factors["reranker"] > 0
    assert results[0].episode == "incident-7"
    assert [result.score for result in results] == sorted((result.score for result in results), reverse=True)


@pytest.mark.models
def test_our_array_files_are_safetensors(sample):
    from safetensors.numpy import load_file

    assert load_file(next(sample.path.glob("warm/*.vectors")))["codes"].shape == (28, 384)


def test_another_reranker_without_the_extra_says_what_to_install(sample, shell, tmp_path):
    sample.config_set("recall.reranker", "cross-encoder/ms-marco-MiniLM-L12-v2")
    (tmp_path / "sentence_transformers.py").write_text("raise ImportError")
    assert (
        "deltacore-cli[models]"
        in shell(sample)("query", "deploy", "--rerank", env={"PYTHONPATH": str(tmp_path)}, code=1).err
    )


@given(st.integers(0, 5000), st.integers(8, 300), st.integers(2, 30))
def test_windows_fit_and_reach_from_first_to_last(tokens, size, limit):
    spans = windows(tokens, size, limit)
    assert (spans[0][0], spans[-1][1]) == (0, tokens)
    assert all(stop - start <= size for start, stop in spans)
    assert len(spans) == limit or all(start <= stop for (_, stop), (start, _) in pairwise(spans))


def test_each_distinct_text_is_embedded_once(embedded, monkeypatch):
    seen, embed = [], Embedder.embed
    monkeypatch.setattr(Embedder, "embed", lambda self, texts: seen.extend(texts) or embed(self, texts))
    embedded.ingest({"text": text, "ts": n} for n, text in enumerate(["cat", "dog", "cat"]))
    embedded.ingest({"id": text, "text": text, "entity": None} for text in ["bird", "dog"])
    assert seen == ["cat", "dog", "bird"]
    assert (embedded.query("puppy").results[0].id, embedded.monitor().unembedded) == ("dog", 0)


@pytest.mark.parametrize("form", ["weights", "onnx"])
def test_a_model_in_a_folder(embedded, model_folder, tmp_path, form):
    if form == "onnx":
        (model_folder / "model.safetensors").unlink()
        (model_folder / "onnx").mkdir()
        (model_folder / EXPORTED.name).symlink_to(hub.fetch(EXPORTED))
    embedded.config_set("embedding.model", str(model_folder))
    embedded.ingest_files(SAMPLE)
    assert embedded.query("food restrictions").results[0].id == "chat-5"
    assert str(tmp_path) not in (embedded.path / "manifest.json").read_text()


@pytest.mark.parametrize("engine", ["numpy", "onnx"])
def test_settings_that_name_an_engine_of_the_release_still_open(sample, engine):
    (sample.path / "deltacore.toml").write_text(f'[embedding]\nengine = "{engine}"\n')
    assert ids(sample.query("food restrictions", k=1)) == ["chat-5"]


def test_a_changed_model_drops_no_write(sample):
    with pytest.warns(DeltaCoreWarning, match="until `deltacore sleep` migrates"):
        sample.config_set("embedding.model", "sentence-transformers/all-MiniLM-L12-v2")
    assert sample.ingest({"id": "new", "text": "my kitten is unwell"}).unembedded == 0
    assert ids(sample.query("sick cat", k=1)) == ["new"]


@pytest.mark.slow
def test_without_a_model_or_a_network_events_are_found_by_keyword(embedded, shell, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # bound and not listening, so every connection is refused
        env = {"HF_HUB_CACHE": str(tmp_path / "empty"), "HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}"}
        result = shell(embedded)("ingest", SAMPLE, "--json", env=env)
        assert shell(embedded).json("query", "peanuts", env=env)["results"][0]["id"] == "chat-5"
    assert (result.json["accepted"], result.json["unembedded"]) == (28, 28)
    assert result.err.count("\n") == 1
    assert "found by keyword only" in result.err
    assert "refused" in result.err
    assert not list(embedded.path.glob("warm/*.vectors"))


def test_once_the_model_is_here_nothing_heavy_loads_and_no_socket_opens(sample):
    program = """
import os, sys
opened = []
sys.addaudithook(lambda name, _: name.startswith("socket.") and opened.append(name))
from deltacore_cli import DeltaCore
memory = DeltaCore(sys.argv[1])
assert memory.query("food restrictions").results
assert memory.ingest({"text": f"event {n}"} for n in range(50)).unembedded == 0
assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
print(opened, {"torch", "onnx", "sentence_transformers", "huggingface_hub", "duckdb"} & set(sys.modules))
"""
    run = subprocess.run([sys.executable, "-c", program, sample.path], capture_output=True, text=True)
    assert (run.stdout, run.stderr) == ("[] set()\n", "")


def test_vectors_have_unit_length():
    assert np.allclose(np.linalg.norm(Embedder(Embedding()).embed(TEXTS).floats(), axis=1), 1, atol=1e-4)


def test_a_question_has_the_same_answer_however_many_came_before(sample):
    def scores():
        return [(memory.id, memory.similarity) for memory in sample.query("food restrictions").results]

    first = scores()
    for number in range(40):
        sample.query(f"question {number}")
    assert scores() == first


def test_a_resident_tries_a_failed_model_afresh(tmp_path):
    settings = Embedding(model=str(tmp_path))
    failed = Embedder.shared(settings)
    with pytest.raises(ModelError):
        failed.embed_query("ready")
    Embedder.forget_failures()
    assert Embedder.shared(settings) is not failed
