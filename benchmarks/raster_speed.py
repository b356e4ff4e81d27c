"""The time and memory that `raster` takes on a simulated 4 s, 50 MS/s cf32 file (Unix only).

python benchmarks/raster_speed.py FOLDER          against a NumPy loop that is told the timing
python benchmarks/raster_speed.py FOLDER --long   the memory for that file and for eleven in a row

The recording is made in FOLDER and kept for the next run.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

COMMAND = str(Path(sys.executable).with_name("rasterleak"))
PERIOD = 50e6 / 60.0015  # samples a frame: 1600x900@60 with its clock 25 ppm fast


def baseline(data: Path) -> None:
    """For each frame: `np.abs`, `np.interp` onto 1800×1000, add."""
    count = int(PERIOD) + 2
    samples, indices = np.empty(count, np.complex64), np.arange(count, dtype=np.float64)
    grid, total = np.arange(1_800_000) * (PERIOD / 1_800_000), np.zeros(1_800_000)
    with data.open("rb") as file:
        for start in np.arange(0, data.stat().st_size // 8 - count, PERIOD):
            file.seek(8 * int(start))
            file.readinto(samples.data)
            total += np.interp(grid, indices - start % 1, np.abs(samples))


def recording(folder: Path) -> Path:
    path = folder / "4s.sigmf-meta"
    if not path.exists():
        settings = "--mode 1600x900@60 --sample-rate 50M --duration 4 --snr -10"
        command = [COMMAND, "simulate", "-o", path, "--tuning-offset", "-1.2M", *settings.split()]
        subprocess.run(command, check=True)
    return path


def looped(path: Path, times: int) -> None:
    """Raster the file as though it were so many copies end to end, with a jump at each join."""
    from rasterleak.files.recordings import open_recording
    from rasterleak.raster import find_timing, rasterize

    once = open_recording(path)

    def read(start: int, count: int) -> np.ndarray:
        first = once.read(start % once.samples, count)
        return first if len(first) == count else np.r_[first, once.read(0, count - len(first))]

    samples = replace(once, reader=read, samples=times * once.samples)
    print(f"{rasterize(samples, find_timing(samples)).frames_averaged} frames", file=sys.stderr)


def measure(command: list[object], repeats: int) -> tuple[float, float]:
    """The median seconds from start to exit, and the most megabytes resident."""
    runs = []
    for _ in range(repeats):
        started = time.perf_counter()
        with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        runs.append((time.perf_counter() - started, usage.ru_maxrss / 1024))
    return float(np.median([run[0] for run in runs])), max(run[1] for run in runs)


def averaging_rate(path: Path) -> tuple[float, float, int]:
    """MS/s of the averaging alone and of all of `rasterize`, and the frames averaged."""
    from rasterleak.files.recordings import open_recording
    from rasterleak.progress import silent
    from rasterleak.raster import find_timing, rasterize
    from rasterleak.raster.averaging import average
    from rasterleak.raster.reception import receive
    from rasterleak.raster.views import conditioned

    samples = open_recording(path)
    timing = find_timing(samples)
    found = receive(conditioned(samples, 1), timing, 1_800_000, silent)
    started = time.perf_counter()
    average(found.samples, found.longest, found.acquisition)
    averaged = time.perf_counter()
    frames = rasterize(samples, timing).frames_averaged
    seconds = averaged - started, time.perf_counter() - averaged
    return samples.samples / seconds[0] / 1e6, samples.samples / seconds[1] / 1e6, frames


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--long", action="store_true")
    parser.add_argument("--baseline", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--looped", type=int, help=argparse.SUPPRESS)
    options = parser.parse_args()
    short = recording(options.folder)
    if options.baseline:
        baseline(short.with_suffix(".sigmf-data"))
    elif options.looped:
        looped(short, options.looped)
    elif options.long:
        for times in (1, 11):  # an odd count keeps a join from the middle, where the search starts
            _, used_mb = measure([sys.executable, __file__, options.folder, "--looped", times], 1)
            print(f"{4 * times} s: {used_mb:.0f} MB.")
    else:
        base_s, _ = measure([sys.executable, __file__, options.folder, "--baseline"], 3)
        own_s, own_mb = measure([COMMAND, "raster", short, "-o", options.folder / "out"], 5)
        print(f"Baseline {base_s:.2f} s ({200 / base_s:.0f} MS/s).")
        print(f"raster {own_s:.2f} s, {base_s / own_s:.2f} times as fast, in {own_mb:.0f} MB.")
        rates = averaging_rate(short)
        print("Averaging {:.0f} MS/s; rasterize {:.0f} MS/s; {} frames.".format(*rates))
