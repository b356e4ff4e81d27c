"""Messages, and progress that shows on a terminal and is silent in a pipe."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rasterleak.progress import Progress, silent


def say(message: str, *, error: bool = False) -> None:
    print(_plain(message), file=sys.stderr if error else sys.stdout)


def _plain(text: str) -> str:
    """A file's name must not steer the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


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
        yield lambda task, fraction: bar.update(row, description=_plain(task), completed=fraction)
