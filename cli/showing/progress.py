"""Signs of life on standard error."""

import sys
from collections.abc import Callable, Iterator, Sized
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from ...common.progress import listening, report_progress
from ...common.wording import printable
from ..common import note


@contextmanager
def showing_progress(first_step: str) -> Iterator[None]:
    """On a terminal, a line with the progress that is reported meanwhile. It is gone afterwards."""
    if not sys.stderr.isatty():
        yield
        return
    from rich import progress

    from .tables import console

    bar = progress.Progress(
        progress.SpinnerColumn(),
        progress.BarColumn(),
        progress.TextColumn("{task.fields[count]}"),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=console(sys.stderr),
        transient=True,
        redirect_stdout=False,
    )
    task = bar.add_task(printable(first_step), total=None, count="")

    def show(done: int, total: int | None, step: str) -> None:
        # Set directly, since `update` cannot go back to no total, and stops the clock at the end.
        (line,) = bar.tasks
        line.total = total if total and total > max(done, 1) else None
        count = f"{done:,}/{total:,}" if line.total else ""
        bar.update(task, completed=done, description=printable(step), count=count)

    with bar, listening(show):
        yield


@contextmanager
def progress_bar(runs: Sized) -> Iterator[Callable[[int, str], None]]:
    """Yields a function of the number of finished runs and the step under way."""
    with _noting_compilation(), showing_progress("Starting"):
        yield lambda done, step: report_progress(step, done, len(runs))


def _noting_compilation() -> AbstractContextManager[Any]:
    from numba.core import event

    class Notice(event.Listener):
        said = False

        def on_start(self, _: Any) -> None:
            if not self.said:
                self.said = True
                note(
                    "Compiling code that this machine has not run before. That takes some seconds."
                )

        def on_end(self, _: Any) -> None:
            pass

    return event.install_listener("numba:compile", Notice())
