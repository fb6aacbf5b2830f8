"""A second process that normalises and screens the next batch of a large file, or half of a transcript.

It is started afresh and not forked, which is safe beside threads, and it ends when its pipe closes.
`ProcessPoolExecutor` would not do: its workers outlive a parent that is killed.
"""

import gc
import os
import pickle
import subprocess
import sys
from contextlib import suppress

from deltacore_cli.core import threads
from deltacore_cli.intake.batch import Batch, Item
from deltacore_cli.intake.normalise import Normaliser

_WORTH_HALVING = 10_000  # characters
_WORTH_STARTING = 500_000  # characters of transcripts; screening them takes as long as starting a process


class Helper:
    """It takes one batch at a time. Until it is started, or if it fails in any way, the batch is normalised here."""

    def __init__(self, normaliser: Normaliser) -> None:
        self.batch: Batch | None = None  # begun, and not yet collected
        self._normaliser = normaliser
        self._process: subprocess.Popen[bytes] | None = None
        self._halved_characters = 0
        self._started = False

    def start(self) -> None:
        if self._started:
            return
        self._started = True
        with suppress(OSError):
            if threads.cores() > 1 and sys.executable:
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-m", __name__],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
                    start_new_session=True,  # Ctrl-C is for the parent, which still has a batch to commit
                )

    def normalised(self, batch: Batch) -> list[Item]:
        """At once. A transcript is mostly one batch, which must be stored before the next is read, so it is halved."""
        if not batch.transcribed or batch.characters < _WORTH_HALVING:
            return batch.normalised(self._normaliser)
        self._halved_characters += batch.characters
        if self._halved_characters >= _WORTH_STARTING:
            self.start()
        first, second = batch.halves()
        self.begin(second)
        try:
            return first.normalised(self._normaliser) + self.collect()
        except BaseException:
            self.batch = None  # or what is stored would have a gap
            raise

    def begin(self, batch: Batch) -> None:
        self.batch = batch
        try:
            # Writing to a pipe that nobody reads would end the command, as it does `cat`.
            if self._process and self._process.stdin and self._process.poll() is None:
                self._process.stdin.write(pickle.dumps((self._normaliser.arguments, batch), pickle.HIGHEST_PROTOCOL))
                self._process.stdin.flush()
        except (OSError, RecursionError):
            self.close()

    def collect(self) -> list[Item]:
        batch, self.batch = self.batch, None
        if batch is None:
            return []
        try:
            if self._process and self._process.stdout:
                return list(pickle.load(self._process.stdout))
        except (OSError, EOFError, pickle.UnpicklingError):
            self.close()
        return batch.normalised(self._normaliser)

    def close(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(OSError), process:
                process.kill()


def main() -> None:
    gc.disable()
    with suppress(EOFError):
        while True:
            arguments, batch = pickle.load(sys.stdin.buffer)
            items = batch.normalised(Normaliser(*arguments))
            sys.stdout.buffer.write(pickle.dumps(items, pickle.HIGHEST_PROTOCOL))
            sys.stdout.buffer.flush()
            gc.collect()


if __name__ == "__main__":
    main()
