"""Running jobs on local processes or on Dask, so that one job's failure is only its own."""

from __future__ import annotations

import queue
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from typing import Any

from rasterleak.cores import THREADS_VARIABLE, usable_cores
from rasterleak.errors import MissingDependencyError, RasterleakError, SettingError

_MOST_WORKERS = 8  # by default; each takes up to a gigabyte
_CONNECT_S = 3
_FIRST_WORKER_S = 15

Job = tuple[Any, ...]


def run_all(
    work: Callable[..., Any], jobs: Sequence[Job], *, workers: int | None, scheduler: str | None
) -> Iterator[tuple[Job, Any]]:
    """Yield each job with its result, or with the error that ended it, as it finishes."""
    if workers is not None and (scheduler or workers < 1):
        raise SettingError("--workers counts local processes, from 1, and excludes --scheduler.")
    count = min(workers or min(usable_cores(), _MOST_WORKERS), len(jobs))
    executor = _cluster(scheduler) if scheduler else _Processes(count)
    with executor as pool:
        futures = {pool.submit(work, *job): job for job in jobs}
        for future in as_completed(futures):
            yield futures[future], future.exception() or future.result()


class _Processes(ThreadPoolExecutor):
    """Each process has a pool to itself, as a pool fails all its jobs when one process dies."""

    def __init__(self, count: int) -> None:
        super().__init__(count)
        threads = str(max(usable_cores() // count, 1))
        names = (THREADS_VARIABLE, "OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")
        self._environment = dict.fromkeys(names, threads)
        self._environment["LOKY_MAX_MEMORY_LEAK_SIZE"] = "4e9"  # or it takes the models for a leak
        self._pools: list[Any] = []
        self._idle: queue.SimpleQueue[Executor] = queue.SimpleQueue()
        for _ in range(count):
            self._add_pool()

    def submit(self, work: Callable[..., Any], /, *job: Any, **_: Any) -> Any:
        return super().submit(self._run, work, job)

    def __exit__(self, kind: Any, *_: Any) -> None:
        self.shutdown(wait=False, cancel_futures=True)
        for pool in self._pools:
            pool.shutdown(kill_workers=kind is not None)

    def _add_pool(self) -> None:
        import loky  # unlike multiprocessing, it does not run the caller's script again

        self._pools.append(loky.ProcessPoolExecutor(1, env=self._environment))
        self._idle.put(self._pools[-1])

    def _run(self, work: Callable[..., Any], job: Job) -> Any:
        pool = self._idle.get()
        future = pool.submit(work, *job)
        if isinstance(future.exception(), BrokenExecutor):
            self._add_pool()
            raise RasterleakError("its process died, perhaps for want of memory. Try --workers 1.")
        self._idle.put(pool)
        return future.result()


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError as error:
        raise MissingDependencyError(
            "--scheduler needs: pip install 'dask[distributed]'"
        ) from error
    try:
        client = Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RasterleakError(f"{address}: no Dask scheduler answers at this address.") from error
    with client:
        try:
            client.wait_for_workers(1, _FIRST_WORKER_S)
        except TimeoutError as error:
            raise RasterleakError(f"{address}: this scheduler has no workers.") from error
        yield client.get_executor(pure=False)
