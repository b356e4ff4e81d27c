"""Progress on a terminal, and silence in a pipe."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rasterleak.progress import Progress, silent


@contextmanager
def progress_bar() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
    ) as bar:
        row = bar.add_task("", total=1)
        yield lambda task, fraction: bar.update(row, description=task, completed=fraction)
