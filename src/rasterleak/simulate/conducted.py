"""A VGA cable on an oscilloscope: a probe on the wire, and a current clamp around the cable."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import fft

from rasterleak.errors import SettingError
from rasterleak.modes import VideoMode
from rasterleak.simulate.links import Link, emit
from rasterleak.simulate.recordings import check_snr

MAX_SAMPLES = 60_000_000

_WHITE_V = 0.7
_BLOCK = 1 << 13  # samples, which stay in the cache
_MARGIN_S = 3e-4  # simulated before and after, for the clamp to settle


@dataclass(frozen=True, eq=False)
class Video:
    """The level on the wires through one frame, which repeats."""

    sums: np.ndarray  # the integral of the level, at each pixel's edges
    mode: VideoMode

    @classmethod
    def of(cls, screen: np.ndarray, mode: VideoMode, *, sync_v: float = 0.0) -> Video:
        """The mean of red, green and blue, with a line sync of `sync_v` in the blanking."""
        levels = emit(screen, Link(np.full(3, _WHITE_V / 3)), mode).real
        blanking = mode.total_columns - mode.width
        levels[:, mode.width + blanking // 12 : mode.width + blanking // 2] += sync_v
        return cls(np.r_[0, np.cumsum(levels, dtype=np.float64)], mode)

    def sample(self, first_px: float, step_px: float, count: int, aperture_px: float) -> np.ndarray:
        """Samples that are each the mean level over `aperture_px`."""
        samples = np.empty(count, np.float32)
        for start in range(0, count, _BLOCK):
            steps_px = step_px * np.arange(start, min(start + _BLOCK, count))
            before, after = (self._sum(at + steps_px) for at in (first_px, first_px + aperture_px))
            samples[start : start + _BLOCK] = (after - before) / aperture_px
        return samples

    def _sum(self, positions_px: np.ndarray) -> np.ndarray:
        pixels, wholes = len(self.sums) - 1, np.floor(positions_px)
        frames = np.floor(wholes / pixels)
        at = (wholes - frames * pixels).astype(np.intp)
        below = self.sums[at]
        below += (self.sums[at + 1] - below) * (positions_px - wholes)
        return below + frames * self.sums[-1]


@dataclass(frozen=True)
class Clamp:
    """A band-pass that rings, at the end of a cable."""

    gain: float  # negative when it is put on the other way round
    delay_s: float
    low_hz: float
    high_hz: float
    ring_hz: float
    ring_q: float
    ring_gain: float

    def pick_up(self, probe: np.ndarray, sample_rate_hz: float) -> np.ndarray:
        size = fft.next_fast_len(len(probe), real=True)
        spectrum = fft.rfft(np.pad(probe, (0, size - len(probe)), "wrap"))
        for start in range(0, len(spectrum), _BLOCK):
            part = spectrum[start : start + _BLOCK]
            part *= self._response(np.arange(start, start + len(part)) * (sample_rate_hz / size))
        return fft.irfft(spectrum, size, overwrite_x=True)[: len(probe)]

    def _response(self, frequencies_hz: np.ndarray) -> np.ndarray:
        s = (1j * frequencies_hz).astype(np.complex64)
        ring = s / self.ring_hz
        response = 1 + self.ring_gain * ring / (ring + self.ring_q * (1 + ring * ring))
        response *= self.gain * s / (s + self.low_hz) / (1 + s / self.high_hz)
        return response * np.exp(-2 * np.pi * self.delay_s * s)


def random_clamp(rng: np.random.Generator) -> Clamp:
    return Clamp(
        gain=float(rng.choice((-1, 1)) * rng.uniform(0.05, 0.5)),
        delay_s=rng.uniform(5e-9, 1e-7),
        low_hz=10 ** rng.uniform(2.5, 5.3),
        high_hz=10 ** rng.uniform(7.5, 8.5),
        ring_hz=10 ** rng.uniform(7, 7.9),
        ring_q=rng.uniform(1, 6),
        ring_gain=rng.uniform(0, 1),
    )


def room_noise(rng: np.random.Generator, count: int, sample_rate_hz: float) -> np.ndarray:
    """What else a clamp picks up, at about unit power: coloured noise, mains and switching."""
    size = fft.next_fast_len(max(count, 16), real=True)
    cycles = fft.rfftfreq(size).astype(np.float32)
    shape = 1 + 10 ** rng.uniform(-1, 0.7) / (1 + cycles / 10 ** rng.uniform(-2.5, -1))
    shape /= 1 + (cycles / 10 ** rng.uniform(-0.7, 0.3)) ** 2
    spectrum = fft.rfft(rng.standard_normal(size, np.float32)) * shape
    noise = fft.irfft(spectrum / np.sqrt(np.mean(shape**2)), size)[:count]

    angles = np.arange(count, dtype=np.float32) * (2 * np.pi * 50 / sample_rate_hz)
    hum = 0.4 * rng.random() ** 2
    noise += hum * np.clip(2 * np.sin(angles + rng.uniform(0, 2 * np.pi)), -1, 1)

    # A switching supply rings at each edge of its own clock.
    spacing = max(sample_rate_hz / 10 ** rng.uniform(4.5, 5.5), 50)
    steps = np.arange(int(min(spacing / 4, 10 ** rng.uniform(1, 2.3))))
    starts = np.arange(rng.random() * spacing, count - len(steps) - 1, spacing)[:, None]
    ages = np.ceil(starts) + steps - starts
    rings = np.sin(rng.uniform(0.1, 2.5) * ages) * np.exp(-4 * ages / len(steps))
    bursts = 0.7 * rng.random() ** 2
    if len(starts):
        rings *= bursts * np.sqrt(spacing * len(starts) / np.sum(rings**2))
        noise[np.ceil(starts).astype(int) + steps] += rings
    return noise / np.float32(np.sqrt(1 + 0.8 * hum**2 + bursts**2))


def with_gaussian_noise(rng: np.random.Generator, clean: np.ndarray, snr_db: float) -> np.ndarray:
    """The SNR counts the trace's mean as signal, as the conducted-emissions paper does."""
    level = np.sqrt(np.mean(np.square(clean, dtype=np.float64))) * 10 ** (-snr_db / 20)
    return clean + np.float32(level) * rng.standard_normal(len(clean), np.float32)


@dataclass(frozen=True, eq=False)
class Conducted:
    """Traces of the same moments, in volts."""

    clamp: np.ndarray
    probe: np.ndarray
    clamp_without_noise: np.ndarray
    sample_rate_hz: float


def simulate_conducted(
    screen: np.ndarray,
    mode: VideoMode,
    *,
    rng: np.random.Generator,
    sample_rate_hz: float = 250e6,
    duration_s: float = 0.02,
    snr_db: float = 0.0,
    clock_error_ppm: float = 0.0,
    clamp: Clamp | None = None,
) -> Conducted:
    """Record an RGB uint8 screen of the mode's size on two channels. `snr_db` is the clamp's.

    Below the pixel clock each sample is the mean since the last one, as when a faster recording
    is downsampled.
    """
    if not (0 < sample_rate_hz <= 2e10 and 1 <= duration_s * sample_rate_hz <= MAX_SAMPLES):
        raise SettingError(
            f"a clamp's trace has 1 to {MAX_SAMPLES // 10**6} million samples, at up to 20 GS/s."
        )
    check_snr(snr_db)
    count, margin = round(duration_s * sample_rate_hz), round(_MARGIN_S * sample_rate_hz)
    if screen.shape != (mode.height, mode.width, 3):
        raise SettingError(f"a screen of shape {screen.shape} does not fit {mode.name}.")
    step_px = mode.pixel_clock_hz * (1 + clock_error_ppm * 1e-6) / sample_rate_hz
    first_px = rng.random() * mode.total_columns * mode.total_lines
    probe = Video.of(screen, mode).sample(first_px, step_px, count + 2 * margin, max(step_px, 0.4))
    clean = (clamp or random_clamp(rng)).pick_up(probe, sample_rate_hz)[margin:][:count]
    noise = room_noise(rng, count, sample_rate_hz)
    noise *= np.sqrt(np.mean(clean**2) / np.mean(noise**2)) * 10 ** (-snr_db / 20)
    return Conducted(clean + noise, probe[margin:][:count], clean, sample_rate_hz)
