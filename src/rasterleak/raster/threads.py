"""Work on several cores. NumPy and file reads release the interpreter's lock."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from rasterleak.cores import usable_cores

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_MOST_THREADS = 4  # beyond this they wait for memory and for each other


def in_parallel(work: Callable[[_Item], _Result], items: Iterable[_Item]) -> Iterator[_Result]:
    """`map`, in order, on the cores that this process may use."""
    cores = usable_cores()
    if cores == 1:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(min(cores, _MOST_THREADS)) as pool:
        yield from pool.map(work, items)
