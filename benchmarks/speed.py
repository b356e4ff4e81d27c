"""Time and peak memory of every command and public function, on simulated input. Linux only.

python benchmarks/speed.py [commands] [functions] [limits] [sweeps] [--sizes small usual large]

The usual input is a dense 1600×900 page, in 0.5 s at 50 MS/s, and a trace of 5 million samples.
The large one has ten times the pixels and the samples. `--only WORD` picks jobs by name.
"""

import argparse
import inspect
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from speed_jobs import COMMANDS, SIZES, THROUGH_COMMANDS, functions, write_inputs, write_page
from tables import print_table

import rasterleak

# A fresh process starts the command, or the peak would count this one's memory too.
LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, status)
"""


def run(line, *, status=0, under=()):
    """Its seconds, and a cell with those and its peak memory."""
    command = [*under, Path(sys.executable).with_name("rasterleak"), *line.split()]
    found = subprocess.check_output([sys.executable, "-c", LAUNCHER, *command]).split()
    if int(found[2]) != status:
        sys.exit(f"rasterleak {line} ended with {int(found[2])}")
    return float(found[0]), f"{float(found[0]):.2f} s, {int(found[1]) / 1000:.0f} MB"


def memory_mb(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1000


def call(job):
    """A cell with its time and the memory that it adds. A quick job is warmed up first."""
    for _ in range(2):
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        before, started = memory_mb("VmRSS"), time.perf_counter()
        job()
        if (seconds := time.perf_counter() - started) > 3:
            break
    return f"{1000 * seconds:.1f} ms, {memory_mb('VmHWM') - before:.0f} MB"


def by_size(parts, sizes, only):
    tables = {part: {} for part in parts}
    for size in sizes:
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            write_inputs(*SIZES[size])
            if "commands" in parts:
                for line in filter(re.compile(only).search, COMMANDS):
                    cell = run(line.format(*SIZES[size]))[1]
                    tables["commands"].setdefault(f"`{line}`", []).append(cell)
            if "functions" in parts:
                jobs = functions(*SIZES[size])
                public = {
                    n for n in rasterleak.__all__ if inspect.isfunction(getattr(rasterleak, n))
                }
                assert public == {*jobs, *THROUGH_COMMANDS}, public ^ {*jobs, *THROUGH_COMMANDS}
                for name in filter(re.compile(only).search, jobs):
                    tables["functions"].setdefault(f"`{name}`", []).append(call(jobs[name]))
    for part, rows in tables.items():
        print_table(part.title(), ["", *sizes], [[name, *row] for name, row in rows.items()])


def limits():
    """The inputs are those of the tests."""
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    from test_process import PAST_LIMITS

    rows = []
    for name, write, cause in PAST_LIMITS:
        write(Path(name))
        capped = "prlimit", f"--as={3 << 30}"
        rows.append([cause, run(f"assess {name} -o out", status=2, under=capped)[1]])
        Path(name).unlink()
    print_table("Refusals, under a memory cap of 3 GB", ["Limit", "`assess`"], rows)


def sweeps():
    """One worker against the same assessments in a loop, and memory against the count of inputs."""
    write_page("small", 400, 160, size_px=28)
    for count in (20, 200):
        Path(f"in{count}").mkdir()
        for number in range(count):
            os.link("small-frame.png", f"in{count}/{number}.png")
    started = time.perf_counter()
    for number in range(200):
        rasterleak.assess(f"in200/{number}.png", output=f"loop/{number}")
    looped = time.perf_counter() - started
    rows = [
        ["200 in a loop", f"{looped:.2f} s"],
        ["200, one worker", run("sweep in200 --workers 1 -o one")[1]],
        ["20", run("sweep in20 -o few")[1]],
        ["200", run("sweep in200 -o many")[1]],
        ["200 again, with nothing changed", run("sweep in200 -o many")[1]],
    ]
    print_table("Sweeps of small frames", ["", "Time"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["commands", "functions", "limits", "sweeps"])
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--only", default="")
    arguments = parser.parse_args()
    if parts := [part for part in arguments.parts if part in ("commands", "functions")]:
        by_size(parts, arguments.sizes, arguments.only)
    for part in (limits, sweeps):
        if part.__name__ in arguments.parts:
            with tempfile.TemporaryDirectory() as scratch:
                os.chdir(scratch)
                part()


if __name__ == "__main__":
    main()
