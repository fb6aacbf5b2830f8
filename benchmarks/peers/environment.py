"""A virtual environment and a home folder for one system, kept between runs."""

import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import snapshot_download

from benchmarks.peers.systems import DELTACORE, System

_QUIET = {
    "ANONYMIZED_TELEMETRY": "False",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "MEM0_TELEMETRY": "False",
    "ORT_DISABLE_TELEMETRY": "1",
}
_CHROMA_MODEL = ".cache/chroma/onnx_models/all-MiniLM-L6-v2/onnx"
_CHROMA_FILES = ["config.json", "special_tokens_map.json", "tokenizer*.json", "vocab.txt", "onnx/model.onnx"]


@dataclass(frozen=True)
class Environment:
    system: System
    folder: Path

    @property
    def venv(self):
        return self.folder / "venv"

    @property
    def home(self):
        return self.folder / "home"

    def install(self):
        """A peer is installed once. DeltaCore is installed afresh each time, as the checkout may have changed."""
        receipt, wanted = self.folder / "installed", "\n".join(self.system.requirements)
        if self.system is not DELTACORE and receipt.exists() and receipt.read_text() == wanted:
            return
        shutil.rmtree(self.folder, ignore_errors=True)
        self.home.mkdir(parents=True)
        subprocess.run([sys.executable, "-m", "venv", self.venv], check=True)
        pip = [self.venv / "bin/python", "-I", "-m", "pip", "install", "--quiet"]
        subprocess.run([*pip, *self.system.requirements], stdout=sys.stderr, check=True)
        if self.system.embeds_with_chroma:
            self._place_chroma_model()
        subprocess.run(self.driver("download", online=True), stdout=sys.stderr, check=True)
        receipt.write_text(wanted)

    def command(self, program, *arguments, online=False):
        """One of its programs. Offline, none spends measured time in asking the hub for a newer model."""
        variables = _QUIET | {
            "HOME": self.home,
            "XDG_CACHE_HOME": self.home / ".cache",
            "XDG_CONFIG_HOME": self.home / ".config",
            "HF_HOME": self.home / ".cache/huggingface",
            "HF_HUB_CACHE": self.home / ".cache/huggingface/hub",
            "HF_HUB_OFFLINE": int(not online),
            "MEM0_DIR": self.home / ".mem0",
            "MEMPALACE_EMBEDDING_THREADS": 0,  # no cap, as its docs advise for the fastest indexing
            "PYTHONPATH": Path(__file__).parent,  # the drivers, and not the checkout
        }
        return [
            "env",
            *(f"{name}={value}" for name, value in variables.items()),
            self.venv / "bin" / program,
            *arguments,
        ]

    def driver(self, *arguments, online=False):
        return self.command("python", "-P", "-m", "drivers", self.system.key, *arguments, online=online)

    def search(self, store, scope, text):
        """The command for one query: the system's own, or else its driver."""
        if self.system.search is None:
            return self.driver("search", store, scope, text)
        return self.command(*(word.format(store=store, scope=scope, text=text) for word in self.system.search.split()))

    def versions(self):
        script = "import sys, importlib.metadata as m; print(', '.join(f'{n} {m.version(n)}' for n in sys.argv[1:]))"
        return subprocess.check_output(
            self.command("python", "-P", "-c", script, *self.system.reported), text=True
        ).strip()

    def _place_chroma_model(self):
        """Chroma would fetch the same float32 export from a bucket of its own."""
        target = self.home / _CHROMA_MODEL
        target.mkdir(parents=True, exist_ok=True)
        download = self.folder / "download"
        snapshot = Path(snapshot_download("Xenova/all-MiniLM-L6-v2", allow_patterns=_CHROMA_FILES, cache_dir=download))
        for pattern in _CHROMA_FILES:
            for file in snapshot.glob(pattern):
                shutil.copy(file, target)
        shutil.rmtree(download)
