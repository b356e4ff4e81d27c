"""What averaging gains, and how well it measures the leak, on simulated recordings.

python benchmarks/averaging.py gain   against 10·log10(frames)
python benchmarks/averaging.py snr    `leak_snr_db` against the truth, and a step of 8 dB
"""

from __future__ import annotations

import argparse

import numpy as np
from signals import draw_leak

from rasterleak.frame import Frame
from rasterleak.modes import parse_mode
from rasterleak.raster import find_timing, rasterize
from rasterleak.timing import Timing


def frame_snr_db(frame: Frame, clean: Frame) -> float:
    """The clean frame's detail, over all that differs from it: noise, blur and misalignment."""
    spectra = [np.fft.fft(one.data.ravel() - one.data.mean()) for one in (frame, clean)]
    cycles = np.fft.fftfreq(len(spectra[0]))
    cross = spectra[0] * spectra[1].conj()
    # The two may start a fraction of a pixel apart.
    best = max(
        abs(cross @ np.exp(2j * np.pi * cycles * shift)) for shift in np.arange(-20, 21) / 20
    )
    signal = best**2 / np.vdot(spectra[1], spectra[1]).real
    return 10 * np.log10(signal / (np.vdot(spectra[0], spectra[0]).real - signal))


def gain(seeds: range) -> None:
    """The same emission is recorded twice, once with next to no noise."""
    print("SNR dB  frames  gain less 10·log10(frames), for each link")
    for snr_db, duration_s in ((10, 0.3), (0, 0.3), (-10, 0.1), (-10, 1.5), (-20, 0.3), (-20, 1.5)):
        shortfalls = []
        for seed in seeds:
            size = {"mode": parse_mode("800x600"), "sample_rate_hz": 20e6, "drift_ppm_per_s": 0.2}
            case = draw_leak(seed, snr_db=snr_db, duration_s=duration_s, **size)
            frame = rasterize(case.recording, find_timing(case.recording))
            quiet = draw_leak(seed, snr_db=60, duration_s=0.06, **size)
            clean = rasterize(quiet.recording, Timing(quiet.refresh_hz, 628, quiet.mode))
            whole_frames = int(duration_s * case.refresh_hz)
            shortfalls.append(frame_snr_db(frame, clean) - snr_db - 10 * np.log10(whole_frames))
        print(f"{snr_db:6}  {whole_frames:6}  " + " ".join(f"{one:+.2f}" for one in shortfalls))


def snr(seeds: range) -> None:
    levels_db = np.array([10, 2, -4, -12, -20])
    errors = np.full((len(seeds), len(levels_db)), np.nan)
    for row, seed in zip(errors, seeds, strict=True):
        for column, snr_db in enumerate(levels_db):
            recording = draw_leak(seed, snr_db=snr_db).recording
            if timing := find_timing(recording):
                row[column] = (rasterize(recording, timing).leak_snr_db or np.nan) - snr_db
    for snr_db, column in zip(levels_db, np.abs(errors).T, strict=True):
        print(f"{snr_db:+3} dB: worst error {column.max():.2f} dB, median {np.median(column):.2f}")
    steps = np.diff(errors)[:, np.diff(levels_db) == -8]
    print(f"A step of 8 dB: worst error {np.abs(steps).max():.2f} dB of {steps.size}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("figure", choices=["gain", "snr"])
    parser.add_argument("--cases", type=int, help="default: 3 and 12")
    parser.add_argument("--seed", type=int, default=3000, help="of the first case")
    options = parser.parse_args()
    count = options.cases or {"gain": 3, "snr": 12}[options.figure]
    {"gain": gain, "snr": snr}[options.figure](range(options.seed, options.seed + count))
