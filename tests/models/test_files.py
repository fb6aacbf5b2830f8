"""Pinned model files, in a cache of their own, with a hub on loopback."""

import hashlib
import shutil
import subprocess
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from deltacore_cli.core.errors import ModelError
from deltacore_cli.core.settings import DEFAULT_MODEL, Embedding
from deltacore_cli.models import cache, hub, specs
from deltacore_cli.models.embedder import Embedder
from tests.helpers import ROOT, SAMPLE, flip

FILES = specs.published(DEFAULT_MODEL)
KITTEN = [{"text": "my kitten is unwell"}]


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(self.server.status)
        self.send_header("X-Repo-Commit", self.path.split("/")[4] if "/resolve/" in self.path else "")
        self.send_header("ETag", '"tag"')
        self.send_header("Content-Length", str(len(self._content())))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.server.sent.append(self.path.rpartition("/")[2])
        self.server.sending(self.server.sent[-1])
        with suppress(ConnectionError):
            self.wfile.write(self._content())

    def _content(self):
        return self.server.contents.get(self.path.rpartition("/")[2], b"")

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A hub that has the default model, and an empty cache."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.contents = {pin.name: hub.fetch(pin).read_bytes() for pin in (FILES.tokenizer, FILES.weights)}
        server.status, server.sent, server.sending = 200, [], lambda name: None
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        for name in ("HF_HOME", "HF_HUB_CACHE", "XDG_CACHE_HOME"):
            monkeypatch.setenv(name, str(tmp_path / "caches" / name))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
    shutil.rmtree(tmp_path / "caches")


@pytest.fixture
def downloaded(server):
    """The cache as another program, or the release, left it."""
    for pin in (FILES.tokenizer, FILES.weights):
        hub.location(pin).parent.mkdir(parents=True)
        hub.location(pin).write_bytes(server.contents[pin.name])


def start_ingest(store):
    command = [sys.executable, "-m", "deltacore_cli", "ingest", "--store", store.path, SAMPLE]
    return subprocess.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


@pytest.mark.slow
def test_first_use_outlasts_a_kill_downloads_once_for_all_and_keeps_one_form(server, make, tmp_path):
    first, stores = start_ingest(make(vectors=True)), [make(vectors=True) for _ in range(2)]
    server.sending = lambda name: name == FILES.weights.name and first.kill()
    first.wait()
    assert not cache.location(FILES).exists()
    server.sent.clear()
    assert [process.wait() for process in [start_ingest(store) for store in stores]] == [0, 0]
    assert [store.monitor().unembedded for store in stores] == [0, 0]
    assert server.sent == [FILES.weights.name]
    assert sum(path.lstat().st_size for path in (tmp_path / "caches").rglob("*")) < 30e6


def test_a_damaged_file_is_named_gives_no_vector_and_is_repaired(server, embedded, shell):
    cli, path = shell(embedded), cache.location(FILES)
    assert cli.json("ingest", input=KITTEN)["unembedded"] == 0
    flip(path)
    server.sent.clear()
    stored = cli("ingest", "--json", input=[{"text": "the roof leaks"}])
    assert stored.json["unembedded"] == 1
    assert f"{path} is damaged" in stored.err
    assert f"{path} is damaged" in cli("query", "sick cat").err
    assert [problem["file"] for problem in cli.json("audit", "check", code=4)["problems"]] == [str(path)]
    assert server.sent == []
    assert cli.json("audit", "check", "--repair")["repairs"] == [{"file": str(path), "action": "downloaded again"}]
    assert "kitten" in cli("query", "sick cat").out


def test_a_file_is_hashed_once_until_it_changes_and_always_in_an_audit(downloaded, embedded, monkeypatch):
    hashed, digest, path = [], hashlib.file_digest, cache.location(FILES)
    monkeypatch.setattr(hashlib, "file_digest", lambda file, name: hashed.append(file.name) or digest(file, name))
    for _ in range(3):
        cache.packed(FILES)
    assert hashed.count(str(path)) == 1
    assert (embedded.audit_check().ok, hashed.count(str(path))) == (True, 2)
    flip(path)
    with pytest.raises(ModelError, match=r"safetensors is damaged"):
        cache.packed(FILES)


def test_weights_in_the_cache_need_no_download_under_any_revision_and_stay(server, downloaded):
    snapshot = hub.location(FILES.weights).parent
    moved = snapshot.rename(snapshot.with_name("0" * 40))
    cache.packed(FILES)
    assert (server.sent, (moved / FILES.weights.name).exists()) == ([], True)


def test_a_cache_that_cannot_be_written_still_serves(downloaded):
    cache.location(FILES).parent.touch()  # a file in the folder's place stops root too
    assert len(Embedder(Embedding()).embed_query("a")) == 384


@pytest.mark.parametrize(("status", "cause"), [(403, "HTTP 403 Forbidden"), (200, "SHA-256 is wrong")])
def test_a_failed_download_names_its_cause(server, embedded, shell, status, cause):
    server.status, server.contents[FILES.weights.name] = status, b"<html>Sign in to this network</html>"
    result = shell(embedded)("ingest", "--json", input=KITTEN)
    assert result.json["unembedded"] == 1
    assert cause in result.err


def test_a_model_in_a_folder_that_gives_no_numbers_is_refused(model_folder):
    weights = model_folder / FILES.weights.name
    sound = weights.read_bytes()
    weights.unlink()
    with weights.open("wb") as hollow:
        hollow.write(sound[: 1 << 20])
        hollow.truncate(len(sound))
    with pytest.raises(ModelError, match="zero or not numbers"):
        Embedder(Embedding(model=str(model_folder))).embed(["a"])
