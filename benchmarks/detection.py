"""Whether `detect` tells a leak from none, on simulated recordings.

python benchmarks/detection.py quiet   200 displays that are off, among tones, hum and bursts
python benchmarks/detection.py weak    leaks at −25 dB, 0.5 s at 40 MS/s
python benchmarks/detection.py floor   leaks at exactly the floor that `detect` states
"""

from __future__ import annotations

import argparse

import numpy as np
from signals import draw_leak, draw_quiet

from rasterleak.raster import detect


def quiet(seeds: range) -> None:
    counts = np.zeros(3, int)
    for seed in seeds:
        found = detect(draw_quiet(seed), thorough=False)
        counts += [bool(found.timings), found.found_video, found.problem is not None]
        if found.found_video or found.problem:
            print(f"  seed {seed}: {found}", flush=True)
    print("Of {} runs: {} locked, {} found video, {} inconclusive.".format(len(seeds), *counts))


def weak(seeds: range) -> None:
    _count([(seed, {"snr_db": -25, "duration_s": 0.5, "sample_rate_hz": 40e6}) for seed in seeds])


def floor(seeds: range, below_db: float = 0) -> None:
    cases = []
    for seed in seeds:
        rng = np.random.default_rng([seed, 1])
        size = {
            "sample_rate_hz": 4e6 * 10 ** rng.random(),
            "duration_s": 0.05 * 6 ** rng.random(),
        }
        floor_db = detect(
            draw_leak(seed, snr_db=-200, **size).recording, thorough=False
        ).floor_snr_db
        cases.append((seed, {"snr_db": floor_db - below_db, **size}))
    _count(cases)


def _count(cases: list[tuple[int, dict[str, float]]]) -> None:
    found = locked = 0
    for seed, settings in cases:
        case = draw_leak(seed, **settings)
        detection = detect(case.recording, thorough=False)
        found += detection.found_video
        locked += any(one.total_lines == case.mode.total_lines for one in detection.timings)
        if not detection.found_video:
            print(f"  {case.label}: nothing", flush=True)
    print(f"Of {len(cases)} leaks: {found} found, {locked} with the right count of lines.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("figure", choices=["quiet", "weak", "floor"])
    parser.add_argument("--cases", type=int, help="default: 200, 30 and 100")
    parser.add_argument("--seed", type=int, default=2000, help="of the first case")
    parser.add_argument("--below", type=float, default=0, help="dB under the floor")
    options = parser.parse_args()
    count = options.cases or {"quiet": 200, "weak": 30, "floor": 100}[options.figure]
    seeds = range(options.seed, options.seed + count)
    if options.figure == "floor":
        floor(seeds, options.below)
    else:
        {"quiet": quiet, "weak": weak}[options.figure](seeds)
