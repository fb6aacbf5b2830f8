"""Progress on standard error, drawn only on a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from deltacore_cli.commands import output

Show = Callable[[str, int, int | None], None]  # what is being done, how much of it is, and of how much


@contextmanager
def progress(*, wanted: bool) -> Iterator[Show]:
    if not (wanted and sys.stderr.isatty()):
        yield lambda *_: None
        return
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    bar = Progress(*columns, console=output.console(stderr=True), transient=True, redirect_stdout=False)
    task = bar.add_task("", total=None)

    def show(doing: str, done: int, total: int | None) -> None:
        bar.update(task, description=doing, completed=done, total=total)
        bar.start()  # not sooner, as a model's download draws a bar of its own

    try:
        yield show
    finally:
        if bar.live.is_started:
            bar.stop()
