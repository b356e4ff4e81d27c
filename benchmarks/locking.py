"""How often blind timing is right, on simulated recordings.

python benchmarks/locking.py rate            200 cases over modes, links, clocks, rates and SNRs
python benchmarks/locking.py plots -o F.png  the same against SNR and against length
"""

from __future__ import annotations

import argparse

import numpy as np
from signals import Case, draw_leak

from rasterleak.raster import detect


def judge(case: Case) -> tuple[bool, bool, float]:
    """Whether video was found, whether the timing is right, and its error in ppm."""
    detection = detect(case.recording, thorough=False)
    if not detection.timings:
        print(f"  {case.label}: {'lines only' if detection.found_video else 'nothing'}", flush=True)
        return detection.found_video, False, np.nan
    timing = detection.timings[0]
    error_ppm = (timing.refresh_hz / case.refresh_hz - 1) * 1e6
    is_right = timing.total_lines == case.mode.total_lines and abs(error_ppm) <= 1
    if not is_right:
        print(f"  {case.label}: {timing.total_lines} lines, {error_ppm:+.2f} ppm", flush=True)
    return True, is_right, error_ppm


def rate(seeds: range) -> None:
    _, right, errors_ppm = np.array([judge(draw_leak(seed)) for seed in seeds]).T
    print(f"Locked on {right.sum():.0f} of {len(seeds)}.")
    errors_ppm = np.abs(errors_ppm[right > 0])
    print(f"Error: median {np.median(errors_ppm):.3f} ppm, worst {errors_ppm.max():.3f} ppm.")


def plots(seeds: range, output: str) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.2), layout="constrained")
    sweeps = {
        "SNR, dB (0.3 s)": ("snr_db", [-40, -35, -30, -25, -20, -15], {}),
        "Length, s (−10 dB)": ("duration_s", [0.005, 0.01, 0.02, 0.03, 0.05, 0.1], {"snr_db": -10}),
    }
    for axes, (title, (name, values, fixed)) in zip(
        figure.subplots(1, 2), sweeps.items(), strict=True
    ):
        shares = []
        for value in values:
            settings = {"sample_rate_hz": 20e6, name: value, **fixed}
            shares.append(np.mean([judge(draw_leak(n, **settings))[:2] for n in seeds], axis=0))
            print(f"{name} {value}: found {shares[-1][0]:.0%}, locked {shares[-1][1]:.0%}")
        axes.plot(values, 100 * np.array(shares), "o-", label=["Video found", "Timing right"])
        axes.set(xlabel=title, ylabel=f"% of {len(seeds)} cases at 20 MS/s", ylim=(-3, 103))
        axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(output, dpi=90)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("figure", choices=["rate", "plots"])
    parser.add_argument("--cases", type=int, help="default: 200, or 15 a point")
    parser.add_argument("--seed", type=int, default=1000, help="of the first case")
    parser.add_argument("-o", "--output", default="lock-rate.png")
    options = parser.parse_args()
    if options.figure == "rate":
        rate(range(options.seed, options.seed + (options.cases or 200)))
    else:
        plots(range(options.seed, options.seed + (options.cases or 15)), options.output)
