"""How long jobs say where they are."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Called with what is being done and the fraction of it, 0 to 1, that is finished."""


def silent(task: str, fraction: float) -> None:
    """The default `Progress`, which shows nothing."""
