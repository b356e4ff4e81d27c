"""Endless simulated traces, across sample rates, clamps and noise: in windows, or as lines."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator

import numpy as np

from rasterleak.modes import VideoMode
from rasterleak.raster.rows import Grid, Sweep
from rasterleak.recording import Recording
from rasterleak.simulate.conducted import Video, random_clamp, room_noise, with_gaussian_noise
from rasterleak.simulate.lettering import Lettering
from rasterleak.simulate.links import log_uniform
from rasterleak.simulate.screens import random_screen

LINES_CROP = (64, 256)

_CLOCK_HZ = 65e6
_LINES = 96
_KEPT, _USES = 200, 24
_STYLES = ("page", "desktop", "terminal", "photograph", "thumbnails")
_STYLE_SHARES = (0.45, 0.17, 0.1, 0.2, 0.08)
# Samples a pixel: near 250 MS/s, any oscilloscope's, and below the pixel clock.
_RATES = ((2.5, 5.5), (0.5, 20), (0.02, 0.5))
_SLOW_SHARE = 0.28  # of the windows are at 1 MS/s, where a network can see from line to line
_PAPER_SHARE = 0.7  # of the windows at one stated rate are a probe's, with the paper's noise
_PAPER_LINE_S = 20.677e-6  # 1024×768@60
_SNRS_DB = ((-9, 3), (-18, -9), (3, 22), (22, 45))


def simulated_windows(
    rng: np.random.Generator, lettering: Lettering, window: int, sample_rate_hz: float | None
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Noisy windows, each with the same window without its noise, at this rate or at any."""
    for video in _videos(rng, lettering, (640, 1400)):
        rate = log_uniform(rng, *_RATES[rng.choice(3, p=(0.68, 0.24, 0.08))])
        if sample_rate_hz or rng.random() < _SLOW_SHARE:
            line_s = rng.choice((_PAPER_LINE_S, rng.uniform(14e-6, 33e-6)), p=(0.65, 0.35))
            line_samples = line_s * (sample_rate_hz or 1e6)
            rate = line_samples * rng.normal(1, 0.001) / video.mode.total_columns
        if sample_rate_hz and rng.random() < _PAPER_SHARE:
            clean = video.sample(rng.random() * len(video.sums), 1 / rate, 8 * window, 1 / rate)
            noisy = with_gaussian_noise(rng, clean, rng.uniform(-10, 0))
        else:
            noisy, clean = _trace(rng, video, rate, 8 * window, (0.45, 0.3, 0.22, 0.03))
        # Of the windows in a trace, one with something in it is the likelier to be taken.
        detail = np.diff(clean.reshape(8, window)).std(axis=1) + 1e-3 * clean.std() + 1e-9
        start = window * int(np.argmax(detail * rng.random(8) ** 3))
        yield noisy[start : start + window], clean[start : start + window]


def simulated_lines(
    rng: np.random.Generator, lettering: Lettering
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Crops of a noisy trace's picture and of the clean one, on the noisy one's scale."""
    lines, columns = LINES_CROP
    for video in _videos(rng, lettering, (240, 400)):
        rate = log_uniform(
            rng, *((2.1, 4.2), (0.6, 2.1), (0.1, 0.6))[rng.choice(3, p=(0.7, 0.24, 0.06))]
        )
        line = video.mode.total_columns * rate
        grid = Grid.of(lines, max(line, columns), video.mode.total_columns * rng.uniform(1.9, 2.7))
        count = int(lines * line + 2 * grid.samples)
        traces = _trace(rng, video, rate, count, (0.47, 0.15, 0.3, 0.08))
        sweep = Sweep(grid, grid.margin, line + rng.normal(0, 0.01), 0, count)
        pair = np.stack([sweep.picture(Recording.from_array(trace, 1)) for trace in traces])
        # The rest of a whole frame has a say in its level and its contrast.
        scale = pair[0].std() * np.exp(rng.normal(0, 0.2)) + 1e-9
        pair = (pair - pair[0].mean()) / scale + np.float32(rng.normal(0, 0.3))
        starts = np.linspace(0, grid.columns - columns, max(grid.columns // columns, 1))
        for left in starts.astype(int):
            noisy, clean = pair[:, None, :, left : left + columns].astype(np.float32)
            yield noisy, np.concatenate([clean, noisy])


def _videos(
    rng: np.random.Generator, lettering: Lettering, widths: tuple[int, int]
) -> Iterator[Video]:
    """Strips of screens. Drawing is slow, so each is used many times."""
    videos: deque[Video] = deque(maxlen=_KEPT)
    while True:
        width, style = int(rng.integers(*widths)), _STYLES[rng.choice(5, p=_STYLE_SHARES)]
        screen = random_screen(rng, width, _LINES, style=style, lettering=lettering)  # type: ignore[arg-type]
        columns = round(width * rng.uniform(1.08, 1.35))
        lines = _LINES + int(rng.integers(2, 30) * (rng.random() < 0.25))
        mode = VideoMode(width, _LINES, columns, lines, _CLOCK_HZ)
        videos.append(Video.of(screen.pixels, mode, sync_v=rng.choice((0, 0, 0, 0, -0.3, 0.3))))
        for _ in range(min(_USES, len(videos))):
            yield videos[rng.integers(len(videos))]


def _trace(
    rng: np.random.Generator,
    video: Video,
    samples_per_px: float,
    count: int,
    snr_shares: tuple[float, ...],
) -> tuple[np.ndarray, np.ndarray]:
    step_px, rate_hz = 1 / samples_per_px, samples_per_px * _CLOCK_HZ
    aperture_px = rng.choice((0.01, rng.uniform(0.1, 1.2), max(step_px, 0.4), max(step_px, 0.4)))
    clean = video.sample(rng.random() * len(video.sums), step_px, count, aperture_px)
    if rng.random() < 0.45:
        clamp = random_clamp(rng)
        clean = clamp.pick_up(clean, rate_hz) / np.float32(abs(clamp.gain))
    elif rng.random() < 0.25:
        clean = -clean
    if rng.random() < 0.5:
        noise = rng.standard_normal(count, np.float32)
    else:
        noise = room_noise(rng, count, rate_hz)
    snr_db = rng.uniform(*_SNRS_DB[rng.choice(4, p=snr_shares)])
    return clean + noise * np.float32(max(clean.std(), 0.1) * 10 ** (-snr_db / 20)), clean
