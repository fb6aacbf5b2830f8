"""The `deltacore` command's process: signals, start-up tuning, and errors as one line."""

import gc
import os
import signal
import sys


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # a closed pipe ends the command quietly, as it ends `cat`
    # Starting BLAS threads and collecting freshly imported modules would each cost a tenth of a query.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000, 20, 100)
    try:
        from deltacore_cli.commands import run

        code = run(sys.argv[1:])
    except KeyboardInterrupt:
        code = 130
    gc.freeze()  # nor is there any need to collect them at exit
    sys.exit(code)


if __name__ == "__main__":
    main()
