import gc
import importlib.util
import json
import os
import shutil
import signal
from itertools import count

import pytest
from hypothesis import HealthCheck, Phase, settings

from deltacore_cli import DeltaCore
from deltacore_cli.core.settings import DEFAULT_MODEL
from deltacore_cli.models import hub, specs
from tests import shortcuts
from tests.helpers import NOW, SAMPLE, Cli, Clock

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    phases=[Phase.explicit, Phase.generate],  # shrinking a history of real stores takes minutes
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_configure():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it, as would its children
    os.environ["TZ"] = "UTC"  # a new store takes the machine's zone
    for name in [name for name in os.environ if name.startswith("DELTACORE_")]:
        del os.environ[name]
    os.environ["XDG_STATE_HOME"] = os.devnull  # a test that keeps state gives it a folder
    os.environ["DELTACORE_RESIDENT"] = "0"  # or each test of the hook would leave one behind
    shortcuts.take()
    gc.set_threshold(200_000, 20, 100)  # as the command has it


def pytest_collection_finish():
    gc.freeze()  # or each collection, of which an erasure brings on one, would walk every library that a test imports


def pytest_runtest_setup(item):
    if item.get_closest_marker("models") and not importlib.util.find_spec("sentence_transformers"):
        pytest.skip("needs the extra `models`")


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def make(tmp_path, clock):
    """Makes new stores. One without `vectors` loads no model, for tests that are not about meaning."""
    numbers = count()

    def make_store(*, vectors=False, **options):
        made = DeltaCore(tmp_path / f"store-{next(numbers)}", create=True, **{"now": clock} | options)
        if not vectors:
            made.config_set("embedding.engine", "none")
        return made

    return make_store


@pytest.fixture
def memory(make):
    return make()


@pytest.fixture
def embedded(make):
    return make(vectors=True)


@pytest.fixture(scope="session")
def sample_to_copy(tmp_path_factory):
    made = DeltaCore(tmp_path_factory.mktemp("sample") / "store", create=True, now=NOW)
    made.ingest_files(SAMPLE)
    return made.path


@pytest.fixture
def sample(sample_to_copy, tmp_path):
    return DeltaCore(shutil.copytree(sample_to_copy, tmp_path / "sample"), now=NOW)


@pytest.fixture
def model_folder(tmp_path, monkeypatch):
    """The default model as a folder of the user's, which a store takes for another model."""
    files, folder = specs.published(DEFAULT_MODEL), tmp_path / "other-model"
    folder.mkdir()
    for pin in (files.weights, files.tokenizer):
        (folder / pin.name).symlink_to(hub.fetch(pin))
    shape = {"vocab_size": 30522, "num_attention_heads": 12, "layer_norm_eps": 1e-12}
    (folder / "config.json").write_text(json.dumps({"model_type": "bert", "hidden_act": "gelu", **shape}))
    monkeypatch.setenv("HF_HUB_CACHE", str(hub.folder(DEFAULT_MODEL).parent))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return folder


@pytest.fixture
def shell(tmp_path):
    """Gives the command for a store."""
    return lambda store=None: Cli(getattr(store, "path", store), tmp_path)


@pytest.fixture
def cli(shell, memory):
    return shell(memory)
