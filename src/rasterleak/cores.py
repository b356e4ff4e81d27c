"""How much of the machine to use."""

import os

THREADS_VARIABLE = "RASTERLEAK_THREADS"


def usable_cores() -> int:
    """The cores that this process may run on, or the number in `RASTERLEAK_THREADS`."""
    if (stated := os.environ.get(THREADS_VARIABLE, "")).isdecimal():
        return max(int(stated), 1)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
