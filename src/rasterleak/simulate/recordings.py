"""A recording of a screen, as a receiver with its own clock and tuning would make it."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Literal, get_args

import numpy as np

from rasterleak.errors import SettingError
from rasterleak.modes import VideoMode
from rasterleak.raster.threads import in_parallel
from rasterleak.recording import Capture, Recording
from rasterleak.simulate.channel import propagate, random_channel
from rasterleak.simulate.display import Clock, Content
from rasterleak.simulate.interference import Interferer
from rasterleak.simulate.links import Link, complex_normal, emit, random_link
from rasterleak.simulate.waveform import Waveform, band_limit

RecordedLink = Literal["tmds", "vga", "conducted"]

_CHUNK = 1 << 16
_CHUNKS_KEPT = 400  # 200 MB: a short recording is made once, however often it is read
_NOISE_RMS = 0.02
_RMS = 0.125  # of full scale, which leaves room for peaks
_PHASE_STEP_S = 1e-4


def simulate_recording(
    screen: np.ndarray | None,
    mode: VideoMode,
    *,
    rng: np.random.Generator,
    link: RecordedLink = "tmds",
    sample_rate_hz: float = 40e6,
    duration_s: float = 0.5,
    snr_db: float = 0.0,
    harmonic: int = 3,
    tuning_offset_hz: float = 0.0,
    clock_error_ppm: float = 0.0,
    drift_ppm_per_s: float = 0.0,
    linewidth_hz: float = 0.0,
    spread_percent: float = 0.0,
    later_screens: Sequence[tuple[float, np.ndarray]] = (),
    scroll_lines: int = 0,
    dither: bool = False,
    scrambled: bool = False,
    interferers: Sequence[Interferer] = (),
    dropouts: Sequence[tuple[float, int]] = (),
    bits: int | None = None,
) -> Recording:
    """Record an RGB uint8 screen of the mode's size, or with None a display that is off.

    Samples are made when they are read, and are the same in whatever order that is.

    Args:
        link: "tmds" and "vga" radiate, and give I/Q near `harmonic` times the pixel clock.
            "conducted" is VGA at baseband through a coupling capacitor, and is real-valued.
        snr_db: The power of the first frame in the receiver's band, less its steady carrier,
            over that of the white noise. It is `leak_snr_db` for a still screen with no
            interferers; those and the quantisation error come on top of the noise.
        tuning_offset_hz: How far the nominal harmonic lies above the centre frequency.
        clock_error_ppm: Of the pixel clock at the start. It moves the harmonic too.
        linewidth_hz: The width that a random walk of phase gives the carrier.
        spread_percent: The peak-to-peak sweep of a spread-spectrum clock.
        later_screens: (time in seconds, screen) for each change of picture.
        scroll_lines: How far the picture moves each frame.
        dropouts: (time in seconds, samples lost) for each overflow of the receiver.
        bits: The converter's resolution.
    """
    _check(mode, link, sample_rate_hz, duration_s, snr_db, harmonic, bits)
    is_complex = link != "conducted"
    samples = round(duration_s * sample_rate_hz)
    harmonic_hz = harmonic * mode.pixel_clock_hz * is_complex
    tuning_offset_hz *= is_complex
    carrier_hz = tuning_offset_hz + harmonic_hz * clock_error_ppm * 1e-6
    if not abs(carrier_hz) < sample_rate_hz / 2:
        raise SettingError("the tuning offset and clock error put the harmonic out of the band.")
    clock = Clock(clock_error_ppm, drift_ppm_per_s, spread_percent)
    seed, first_frame, first_turn = int(rng.integers(2**62)), rng.random(), rng.random()
    changes = sorted(later_screens, key=lambda change: change[0])
    content = Content(
        [_fitting(one, mode) for one in [screen, *(change[1] for change in changes)]],
        [0, *(math.ceil(first_frame + time_s * mode.refresh_hz) for time_s, _ in changes)],
        scroll_lines,
        dither,
        seed if scrambled else None,
    )
    waveform = _waveforms(content, mode, rng, link, sample_rate_hz, carrier_hz)
    lost_s = sum(count for _, count in dropouts) / sample_rate_hz
    steps = int((duration_s + lost_s) / _PHASE_STEP_S) + 2 if linewidth_hz else 1
    walk = np.cumsum(rng.normal(0, math.sqrt(linewidth_hz * _PHASE_STEP_S / (2 * np.pi)), steps))

    # Powers are in units of the noise, whose level is fixed unless the sum would clip.
    leak = 0.0 if screen is None else 10 ** (snr_db / 10) / (waveform(0).power or math.inf)
    total = 1 + sum(10 ** (one.level_db / 10) for one in interferers)
    total += leak and leak * (waveform(0).power + waveform(0).carrier_power)
    gain = min(max(_NOISE_RMS, 2.0 ** (2 - (bits or 24))), _RMS / math.sqrt(total))

    def emission(times_s: np.ndarray) -> np.ndarray:
        lead_s = clock.lead_s(times_s)
        frames = first_frame + (times_s + lead_s) * mode.refresh_hz
        turns = (first_turn * is_complex) + tuning_offset_hz * times_s + harmonic_hz * lead_s
        if linewidth_hz and is_complex:
            turns += np.interp(times_s / _PHASE_STEP_S, np.arange(steps), walk)
        numbers = np.arange(int(frames[0]), int(frames[-1]) + 1)
        cuts = np.searchsorted(frames, numbers[1:])
        parts = zip(numbers.tolist(), np.split(frames, cuts), np.split(turns, cuts), strict=True)
        return np.concatenate([waveform(content.original(n)).sample(*part) for n, *part in parts])

    @lru_cache(_CHUNKS_KEPT)
    def chunk(number: int) -> np.ndarray:
        own_rng = np.random.default_rng([seed, number, 1])
        kept = np.arange(number * _CHUNK, (number + 1) * _CHUNK, dtype=np.float64)
        taken = kept + sum(count * (kept >= time_s * sample_rate_hz) for time_s, count in dropouts)
        times_s = taken / sample_rate_hz
        values = complex_normal(own_rng, (_CHUNK,))
        for one in interferers:
            values += 10 ** (one.level_db / 20) * one.waveform(times_s, own_rng)
        if not is_complex:
            values *= math.sqrt(2)
        if leak:
            values += math.sqrt(leak) * emission(times_s)
        return _quantise(gain * (values if is_complex else values.real), bits)

    def read(start: int, count: int) -> np.ndarray:
        first, skip = divmod(start, _CHUNK)
        numbers = range(first, first + max(1, math.ceil((skip + count) / _CHUNK)))
        chunks = list((in_parallel if len(numbers) > 8 else map)(chunk, numbers))
        return (np.concatenate(chunks) if chunks[1:] else chunks[0])[skip : skip + count]

    tuning = Capture(0, harmonic_hz - tuning_offset_hz if is_complex else None)
    full_scale = None if bits is None else 1 - 2.0 ** (1 - bits)
    return Recording(
        read, samples, float(sample_rate_hz), is_complex, (tuning,), full_scale=full_scale
    )


def _waveforms(
    content: Content,
    mode: VideoMode,
    rng: np.random.Generator,
    kind: RecordedLink,
    sample_rate_hz: float,
    carrier_hz: float,
) -> Callable[[int], Waveform]:
    """Draw a cable and a channel, and return the waveform of a frame given its number."""
    channel = random_channel(rng, mild=True)
    conducted = kind == "conducted"
    link = Link(rng.uniform(0.3, 1, 3)) if kind == "conducted" else random_link(rng, kind)
    coupling = 10 ** rng.uniform(2.5, 5.5) / mode.refresh_hz * conducted
    band = (np.array([-0.5, 0.5]) * sample_rate_hz - carrier_hz) / mode.refresh_hz

    @lru_cache(4)
    def waveform(frame: int) -> Waveform:
        raster = propagate(emit(content.pixels(frame), link, mode), channel)
        return band_limit(raster.real if conducted else raster, *band, coupling=coupling)

    return waveform


def _fitting(screen: np.ndarray | None, mode: VideoMode) -> np.ndarray:
    shape = (mode.height, mode.width, 3)
    if screen is None:
        return np.zeros(shape, np.uint8)
    if screen.shape != shape or screen.dtype != np.uint8:
        raise SettingError(
            f"a screen for {mode.name} is a uint8 array of shape {shape}, "
            f"not {screen.dtype} of shape {screen.shape}."
        )
    return screen


def _quantise(values: np.ndarray, bits: int | None) -> np.ndarray:
    if bits is None:
        return values
    levels = 2 ** (bits - 1)
    counts = np.clip(np.rint(values.view(np.float32) * levels), -levels, levels - 1)
    return (counts / levels).view(values.dtype)


def check_snr(snr_db: float) -> None:
    if not -200 <= snr_db <= 200:
        raise SettingError(f"the SNR must be from -200 to 200 dB, not {snr_db:g}.")


def _check(
    mode: VideoMode,
    link: str,
    sample_rate_hz: float,
    duration_s: float,
    snr_db: float,
    harmonic: int,
    bits: int | None,
) -> None:
    if link not in get_args(RecordedLink):
        raise SettingError(f"the link is one of {', '.join(get_args(RecordedLink))}, not {link!r}.")
    if not mode.line_rate_hz <= sample_rate_hz < math.inf:
        raise SettingError("the sample rate must give at least a sample a line. Try 20M.")
    if not 0 < duration_s < math.inf:
        raise SettingError(f"the duration must be above 0 seconds, not {duration_s:g}.")
    check_snr(snr_db)
    if harmonic < 1:
        raise SettingError(f"the harmonic is 1 or more, not {harmonic}.")
    if bits is not None and not 2 <= bits <= 24:
        raise SettingError(f"a converter has 2 to 24 bits, not {bits}.")
