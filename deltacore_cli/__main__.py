"""The `deltacore` command's process: signals, start-up tuning, and errors as one line."""

import gc
import os
import sys

from deltacore_cli.serving.resident import client


def _hold_closed_streams() -> None:
    """Take each closed standard descriptor, or the next file opened would, and output could land in the store.

    Input and output are opened the wrong way round, so that using them fails as it does in `cat`. Notes are dropped.
    """
    streams = (("stdin", "r", os.O_WRONLY), ("stdout", "w", os.O_RDONLY), ("stderr", "w", os.O_WRONLY))
    for name, mode, flags in streams:
        if getattr(sys, name) is None:
            descriptor = os.open(os.devnull, flags)  # the lowest free one, which is the stream's own
            setattr(sys, name, os.fdopen(descriptor, mode, encoding="utf-8", errors="replace", closefd=False))


def _leave_at_once(returned: list[int]) -> None:
    """The last exit handler. To take the interpreter apart, with all that is loaded, takes as long as to start it."""
    if returned:
        try:
            sys.stdout.flush()
            sys.stderr.flush()
        finally:
            os._exit(returned[0])


def main() -> None:
    _hold_closed_streams()
    if (code := client.delegate(sys.argv[1:])) is not None:
        os._exit(code)

    import atexit
    import signal

    returned: list[int] = []
    atexit.register(_leave_at_once, returned)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # a closed pipe ends the command quietly, as it ends `cat`
    # Starting BLAS threads and collecting freshly imported modules would each cost a tenth of a query.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000, 20, 100)
    try:
        from deltacore_cli.commands import run

        returned.append(run(sys.argv[1:]))
    except KeyboardInterrupt:
        returned.append(130)
    sys.exit(returned[0])


if __name__ == "__main__":
    main()
