"""Progress on standard error, drawn only on a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from deltacore_cli.commands import output

Show = Callable[[str, int, int | None], None]  # what is being done, how much of it is, and of how much

RESUMABLE = "Stopped. What was stored is kept, and the same command goes on from here."


@contextmanager
def progress(*, wanted: bool) -> Iterator[Show]:
    if not (wanted and sys.stderr.isatty()):
        yield lambda *_: None
        return
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    amount = TaskProgressColumn(text_format_no_percentage="{task.fields[count]}")
    columns = TextColumn("{task.description}"), BarColumn(), amount, TimeRemainingColumn()
    bar = Progress(*columns, console=output.console(stderr=True), transient=True, redirect_stdout=False)

    def show(doing: str, done: int, total: int | None) -> None:
        # The time left comes from a task's own pace, so each stage is a new one.
        if bar.tasks and bar.tasks[0].total != total:
            bar.remove_task(bar.task_ids[0])
        count = f"{done:,}" if done else ""
        task = bar.task_ids[0] if bar.tasks else bar.add_task(doing, total=total, completed=done, count=count)
        bar.update(task, description=doing, completed=done, count=count)
        bar.start()  # not sooner, as a model's download draws a bar of its own

    try:
        yield show
    finally:
        if bar.live.is_started:
            bar.stop()
