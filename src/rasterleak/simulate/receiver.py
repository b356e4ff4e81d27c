"""A radio and its raster software, at pixel rate: band, noise, interference and detection."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
from scipy import fft

from rasterleak.frame import Frame, FrameKind
from rasterleak.simulate.channel import filter_lines
from rasterleak.simulate.links import complex_normal, log_uniform

_KINDS: tuple[FrameKind, ...] = ("magnitude", "real", "complex")


@dataclass(frozen=True)
class Receiver:
    """Levels are RMS, relative to the detail of the picture within the band."""

    kind: FrameKind = "magnitude"
    samples_per_px: float = 0.5
    tuning_error: float = 0.0  # the band's centre less the harmonic, in sample rates
    carrier: float = 5.0  # the pixel clock's own harmonic
    phase_rad: float = 0.0  # of the picture, against the carrier and the real part
    noise: float = 0.3
    tones: float = 0.0
    stripes: float = 0.0  # lines and bands of lines that differ in level, gain and noise
    clicks: float = 0.0  # the peak of short pulses, a few to a line at most
    phase_drift_rad: float = 0.0  # from one line to the next
    jitter_px: float = 0.0
    line_blend: float = 0.0  # the share of a neighbouring line that resizing mixes in
    blur_px: float = 0.0  # along the line, also from resizing
    grain: float = 0.0  # white noise that is added to the finished frame
    holds_samples: bool = False  # each sample is repeated until the next, as TempestSDR does


def random_receiver(rng: np.random.Generator, *, size_px: float = 16) -> Receiver:
    """Draw a receiver. Only large text gets a narrow band or much noise: small text is lost."""
    between, sometimes = partial(log_uniform, rng), partial(_sometimes, rng)
    kind = _KINDS[rng.choice(3, p=(0.68, 0.1, 0.22))]
    narrowest = float(np.clip(4.5 / size_px, 0.08, 0.33))
    noises = ((0.15, 0.8), (0.02, 0.2), (0.5, max(1.2, size_px / 10)))
    return Receiver(
        kind=kind,
        samples_per_px=between(0.33, 0.55) if rng.random() < 0.6 else between(narrowest, 1),
        tuning_error=rng.uniform(-0.35, 0.35) * (rng.random() < 0.25),
        carrier=sometimes(0.78, 0.7, 15),
        phase_rad=np.pi * (rng.random() < 0.65) + rng.normal(0, rng.choice((0.3, 0.3, 0.5, 1.2))),
        noise=between(*noises[rng.choice(3, p=(0.56, 0.12, 0.32))]),
        tones=sometimes(0.35, 0.08, max(0.8, size_px / 20)),
        stripes=sometimes(0.25, 0.1, 2),
        clicks=sometimes(0.06, 1, 6),
        phase_drift_rad=sometimes(0.4, 0.002, 0.06),
        jitter_px=sometimes(0.35, 0.1, 0.7),
        line_blend=sometimes(0.25, 0.08, 0.5),
        blur_px=sometimes(0.5, 0.3, 0.7),
        grain=sometimes(0.1, 0.1, max(1.5, size_px / 8)),
        holds_samples=kind == "magnitude" and rng.random() < 0.55,
    )


def usual_receiver(rng: np.random.Generator) -> Receiver:
    """Draw a radio that is tuned well, with raster software that shows the magnitude."""
    return Receiver(
        samples_per_px=log_uniform(rng, 0.34, 0.5),
        carrier=log_uniform(rng, 2.5, 10),
        phase_rad=np.pi * (rng.random() < 0.6) + rng.normal(0, 0.3),
        noise=log_uniform(rng, 0.12, 0.8),
        tones=_sometimes(rng, 0.2, 0.05, 0.3),
        stripes=_sometimes(rng, 0.15, 0.05, 0.4),
        jitter_px=_sometimes(rng, 0.3, 0.1, 0.4),
        line_blend=_sometimes(rng, 0.2, 0.08, 0.4),
        blur_px=_sometimes(rng, 0.8, 0.38, 0.65),
        grain=_sometimes(rng, 0.12, 0.1, 1.2),
        holds_samples=rng.random() < 0.7,
    )


def averaging_receiver(rng: np.random.Generator) -> Receiver:
    """Draw a radio whose samples `rasterize` has averaged, which leaves little but noise."""
    return Receiver(
        kind="complex",
        samples_per_px=log_uniform(rng, 0.33, 0.55) if rng.random() < 0.7 else rng.uniform(0.3, 1),
        tuning_error=rng.uniform(-0.3, 0.3) * (rng.random() < 0.15),
        noise=log_uniform(rng, *((0.15, 0.7), (0.04, 1.3))[rng.random() < 0.35]),
        tones=_sometimes(rng, 0.1, 0.05, 0.4),
        phase_drift_rad=_sometimes(rng, 0.1, 0.002, 0.03),
    )


def receive(emission: np.ndarray, receiver: Receiver, rng: np.random.Generator) -> Frame:
    """The frame that a receiver makes of an emission, on the emission's grid."""
    lines, columns = emission.shape
    from_centre = fft.fftfreq(columns) / receiver.samples_per_px - receiver.tuning_error
    band = 1 / np.sqrt(1 + np.abs(from_centre / rng.uniform(0.33, 0.5)) ** rng.uniform(6, 24))
    signal = filter_lines(emission, band)
    detail = _detail(signal, receiver.samples_per_px) or 1
    signal *= np.complex64(np.exp(1j * receiver.phase_rad) / detail)
    signal += receiver.carrier
    # Uniform numbers are quicker to draw, and the transform makes them Gaussian.
    spectrum = (rng.random((lines, 2 * columns), np.float32) - 0.5).view(np.complex64)
    spectrum *= (band * receiver.noise * np.sqrt(6 / np.mean(band**2))).astype(np.float32)
    noise = fft.ifft(spectrum, norm="ortho", overwrite_x=True)
    if receiver.stripes:
        gain, level, hiss = (receiver.stripes * _bands(rng, lines) for _ in range(3))
        signal *= np.exp(0.1 * gain)
        signal += level * complex_normal(rng, ())
        noise *= np.exp(0.25 * hiss)
    if receiver.phase_drift_rad:
        steps = rng.normal(0, receiver.phase_drift_rad, lines)
        steps += (rng.random(lines) < 0.003) * rng.normal(0, 1, lines)
        signal *= np.exp(1j * np.cumsum(steps)).astype(np.complex64)[:, None]
    signal += noise
    if receiver.clicks:
        pulses = complex_normal(rng, emission.shape) * (rng.random(emission.shape) < 0.002)
        signal += filter_lines(pulses, band * receiver.clicks / band.mean())
    for _ in range(rng.integers(1, 4) if receiver.tones else 0):
        across = receiver.samples_per_px * (receiver.tuning_error + rng.uniform(-0.5, 0.5))
        down = rng.random() * (rng.random() < 0.8)  # one locked to the line makes upright stripes
        signal += np.outer(
            receiver.tones * 0.7 * complex_normal(rng, ()) * _wave(down, lines),
            _wave(across, columns),
        )
    if receiver.kind == "complex":
        planes = signal.view(np.float32).reshape(lines, columns, 2)
        return Frame(_redraw(planes, receiver, rng).view(np.complex64)[..., 0], "complex")
    detected = np.abs(signal) if receiver.kind == "magnitude" else signal.real.copy()
    return Frame(_redraw(detected, receiver, rng), receiver.kind)


def _sometimes(rng: np.random.Generator, share: float, low: float, high: float) -> float:
    return log_uniform(rng, low, high) if rng.random() < share else 0.0


def _detail(signal: np.ndarray, samples_per_px: float) -> float:
    """The RMS of changes over about a sample, which large flat areas do not add to."""
    step = max(2, round(1.2 / samples_per_px))
    change = signal[:, step:] - signal[:, :-step]
    return float(np.sqrt(np.mean(np.abs(change) ** 2) / 2))


def _wave(cycles_per_step: float, count: int) -> np.ndarray:
    return np.exp(2j * np.pi * cycles_per_step * np.arange(count)).astype(np.complex64)


def _bands(rng: np.random.Generator, lines: int) -> np.ndarray:
    """A column of values that vary from line to line, in waves or in steps."""
    form = rng.random()
    if form < 0.35:
        values = rng.standard_normal(lines)
    elif form < 0.7:
        values = 1.4 * np.sin(rng.uniform(0.02, 1.5) * np.arange(lines) + rng.uniform(0, 7))
    else:
        values = rng.standard_normal(lines + 1)[np.cumsum(rng.random(lines) < 0.04)]
    return values.astype(np.float32)[:, None]


def _redraw(image: np.ndarray, receiver: Receiver, rng: np.random.Generator) -> np.ndarray:
    """Place samples on the pixel grid as imperfectly as raster software does."""
    lines, columns = image.shape[:2]
    rows = np.arange(lines)[:, None]
    across = np.arange(columns) + rng.normal(0, receiver.jitter_px, (lines, 1))
    down = np.broadcast_to(rows + receiver.line_blend * rng.choice((-1, 1)), across.shape)
    down = down.astype(np.float32, order="C")

    def at(places: np.ndarray) -> np.ndarray:
        return cv2.remap(
            image, places.astype(np.float32), down, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT_101
        )

    if receiver.holds_samples:
        rate, offsets = receiver.samples_per_px, (rows * rng.random() + rng.random()) % 1
        samples = (across * rate + offsets).astype(np.float32)
        before = np.floor(samples)
        share = np.clip((samples - before - 0.5) / rate + 0.5, 0, 1)  # of the pixel, for the next
        drawn = at((before - offsets) / rate)
        drawn += ((at((before + 1 - offsets) / rate) - drawn).T * share.T).T
    else:
        drawn = at(across)
    if receiver.blur_px:
        drawn = cv2.GaussianBlur(drawn, (5, 1), receiver.blur_px)
    if receiver.grain:
        drawn += np.float32(receiver.grain) * rng.standard_normal(drawn.shape, np.float32)
    return drawn
