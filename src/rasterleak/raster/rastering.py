"""From a recording and its timing to a frame."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np

from rasterleak.errors import SettingError
from rasterleak.frame import Frame
from rasterleak.progress import Progress, silent
from rasterleak.raster import levels, spectra, views
from rasterleak.raster.averaging import Average, Blocks, average
from rasterleak.raster.carrier import find_carrier
from rasterleak.raster.changes import flickers, still_stretches
from rasterleak.raster.naming import estimated_columns
from rasterleak.raster.reception import Reception, receive
from rasterleak.raster.soundness import examine
from rasterleak.raster.tones import remove_tones
from rasterleak.raster.track import Track

from rasterleak.recording import Recording
from rasterleak.timing import Timing

Method = Literal["coherent", "magnitude"]

_FEWEST_STILL = 3  # frames; with fewer in a row, the picture counts as moving
_LEAST_PERIOD = 2048  # samples


def rasterize(
    recording: Recording,
    timing: Timing | None,
    *,
    method: Method = "coherent",
    progress: Progress = silent,
) -> Frame:
    """Average a recording's frames into one whole raster, blanking included.

    "coherent" adds the samples with each frame's delay and phase undone, which gains
    10·log10(frames) dB however weak the leak. The frame is complex, with the carrier at one phase
    throughout, or real for a baseband trace. "magnitude" adds their magnitudes, which works only
    from about 0 dB up. The picture starts wherever the recording did.
    """
    if timing is None:
        raise SettingError("there is no timing to raster with: `detect` says why none was found.")
    if method not in get_args(Method):
        raise SettingError(f"the method is {' or '.join(get_args(Method))}, not {method!r}.")
    mode = timing.mode
    shape = (
        timing.total_lines,
        mode.total_columns if mode else estimated_columns(timing.total_lines),
    )
    first, gain, reception, notes = _tune(recording, timing, shape[0] * shape[1], progress)
    is_coherent = method == "coherent" and reception.is_coherent
    stacked = _stack(reception, timing, is_coherent, first / recording.sample_rate_hz, progress)
    frame = _draw(stacked, reception, shape, is_coherent, gain)

    if reception.acquisition is None:
        notes.append("Nothing repeats at this timing, so magnitudes were averaged untracked.")
    elif method == "coherent" and not is_coherent:
        notes.append(
            "The phase does not repeat from frame to frame, as with a spread-spectrum clock, so "
            "magnitudes were averaged and the leak's level was not measured."
        )
    if mode is None:
        notes.append(
            f"The timing is in no standard, so the {shape[1]} columns are an estimate. Pass --mode "
            "with the panel's size."
        )
    return replace(
        frame,
        timing=replace(timing, refresh_hz=stacked.refresh_hz),
        frames_averaged=len(stacked.track),
        start_s=stacked.start_s,
        duration_s=stacked.duration_s,
        notes=(*notes, *reception.notes, *stacked.notes),
    )


def _tune(
    recording: Recording, timing: Timing, pixels: int, progress: Progress
) -> tuple[int, float, Reception, list[str]]:
    """The longest run at one tuning in which frames repeat: its first sample, gain and notes."""
    if not timing.refresh_hz > 0 or timing.total_lines < 1:
        raise SettingError(f"{timing} is not a display's timing.")
    period = recording.sample_rate_hz / timing.refresh_hz
    if period < _LEAST_PERIOD:
        raise SettingError(
            f"a frame of {period:.0f} samples shows nothing. Record at 2.4M or more."
        )
    runs = views.tunings(recording)
    problem = f"The recording holds less than one frame of {1e3 / timing.refresh_hz:.1f} ms."
    results = []
    for first, run in (pair for pair in runs if pair[1].samples >= 1.002 * period):
        soundness = examine(run)
        if soundness.is_dead:
            problem = soundness.problem or problem
            continue
        reception = receive(views.conditioned(run, soundness.gain), timing, pixels, progress)
        notes = [soundness.problem] if soundness.is_damaged and soundness.problem else []
        if len(runs) > 1:
            notes.append(
                f"The receiver was retuned, so only the {run.duration_s:.3g} s at "
                f"{(run.center_frequency_hz or 0) / 1e6:g} MHz were used."
            )
        results.append((first, soundness.gain, reception, notes))
        if reception.acquisition is not None:
            return results[-1]
    if not results:
        raise SettingError(problem)
    return results[0]


@dataclass(frozen=True, eq=False)
class _Stacked:
    """The mean of the longest still stretch."""

    mean: Average
    track: Track
    refresh_hz: float
    start_s: float
    duration_s: float
    notes: list[str]


def _stack(
    reception: Reception, timing: Timing, is_coherent: bool, origin_s: float, progress: Progress
) -> _Stacked:
    samples, found = reception.samples, reception.acquisition
    rate_hz = samples.sample_rate_hz
    followed, tracks, drops = reception.followed, reception.tracks, reception.drops
    period = float(np.average([one.period for one in tracks], weights=list(map(len, tracks))))
    if (
        len(tracks[0]) < 3
        and len(tracks) == 1
        and abs(period * timing.refresh_hz / rate_hz - 1) < 2e-6
    ):
        period = rate_hz / timing.refresh_hz  # the search had more to go on than two frames
    track = reception.longest.centred()
    mean = average(followed, track, found, progress)

    changed, moves = len(tracks) > 1, False
    while len(stills := still_stretches(Blocks(followed, track, found), mean.unrest)) > 1:
        still = max(stills, key=len)
        if moves := len(still) < _FEWEST_STILL:
            break
        changed, track = True, track[still.start : still.stop].centred()
        mean = average(followed, track, found, progress)
    if reception.is_coherent and not is_coherent:
        track = replace(track, turns=0 * track.turns, usual_step_turns=0.0)
        mean = average(views.magnitude(samples), track, None, progress)

    start_s = origin_s + max(float(track.samples_at(0)[0]), 0) / rate_hz
    end_s = origin_s + float(track.samples_at(1)[-1]) / rate_hz
    stretch = f"from {start_s:.3f} to {end_s:.3f} s"
    notes = []
    if drops:
        notes.append(f"Samples were dropped {drops} time(s); the frames after were realigned.")
    if changed:
        notes.append(f"The screen changed, so its longest still stretch was used, {stretch}.")
    elif len(track) + 2 * drops < 0.8 * (samples.samples / period - 1):
        notes.append(f"The leak could be followed for only {len(track)} frames, {stretch}.")
    if moves:
        notes.append(
            "The picture keeps changing, so whatever moves in it is smeared and must not be read "
            "as text. Show a still screen, or choose a frame or two with --start and --duration."
        )
    elif is_coherent and flickers(mean, timing.total_lines, len(track)):
        notes.append(
            "Part of the picture differs from each frame to the next: it moves, or is dithered or "
            "scrambled. That part is smeared, and counts as noise, not as leak."
        )
    return _Stacked(mean, track, rate_hz / period, start_s, end_s - start_s, notes)


def _draw(
    stacked: _Stacked, reception: Reception, shape: tuple[int, int], is_coherent: bool, gain: float
) -> Frame:
    """Clean the mean's Fourier series, measure it, and sum it at the pixel clocks."""
    mean, lines = stacked.mean, shape[0]
    series, *noises = mean.series()
    middle = len(series) // 2
    is_real = not (is_coherent and reception.samples.is_complex)
    if not is_coherent:
        carrier = middle
    elif is_real:
        carrier = _sampled_carrier(series, lines, shape[0] * shape[1])
    else:
        carrier = find_carrier(series, lines)
    remove_tones(series, next(iter(noises), None), middle if is_real else carrier, lines)

    frame = Frame(np.empty(0), "magnitude")
    offset_hz = (carrier - middle + mean.step_turns) * stacked.refresh_hz
    if is_coherent and noises:
        # A receiver's DC offset is not on the air. It is told from the carrier by not turning.
        is_apart = not is_real and abs(offset_hz) * stacked.duration_s > 8
        total = mean.power - abs(mean.offset) ** 2 * is_apart
        measured = series
        if is_real and carrier != middle:  # the carrier lies at both its frequencies
            total -= 2 * abs(series[carrier]) ** 2
            measured = series.copy()
            measured[[carrier, 2 * middle - carrier]] = 0
        own = middle if is_real else carrier
        found = levels.measure(
            measured,
            noises[0],
            own,
            total,
            frames=len(stacked.track),
            is_real=is_real,
            narrowing=reception.narrowing,
        )
        frame = replace(
            frame,
            leak_snr_db=found.snr_db,
            leak_snr_uncertainty_db=found.uncertainty_db,
            signal_power=found.signal_power / gain**2,
            noise_power=found.noise_power / gain**2,
        )

    pixels = shape[0] * shape[1]
    is_complex = not is_real or carrier != middle
    lowest = max(carrier - pixels // 2 + 1, middle + 1 if is_real and is_complex else 0)
    band = slice(lowest, min(carrier + (pixels + 1) // 2, len(series)))
    spectrum = np.zeros(pixels, np.complex64)
    spectrum[: band.stop - carrier] = series[carrier : band.stop]
    spectrum[pixels - (carrier - lowest) :] = series[lowest:carrier]
    data = spectra.ifft(spectrum).reshape(shape)
    data *= np.float32(pixels**0.5 / gain)
    if noises:
        noise_power = float(spectra.mean_power(noises[0][band])) * (band.stop - band.start)
        frame = replace(frame, noise_level=math.sqrt(noise_power) / gain)
    if not is_complex:
        return replace(frame, data=data.real.copy(), kind="real" if is_coherent else "magnitude")
    offset_hz += reception.middle_hz
    return replace(frame, data=data, kind="complex", carrier_offset_hz=offset_hz)


def _sampled_carrier(series: np.ndarray, lines: int, pixels: int) -> int:
    """In a real trace: 0 Hz for baseband video, or the harmonic where one was sampled directly."""
    middle = len(series) // 2
    powers = spectra.power(series[middle + 1 :])
    low = (
        powers[: pixels // 2].sum()
        - powers[: pixels // 2].size * spectra.median(powers[::16]) / 0.693
    )
    high = powers[pixels // 2 :]
    if high.size < lines or low > 0.5 * (
        high.sum() - high.size * spectra.median(powers[::16]) / 0.693
    ):
        return middle
    return middle + 1 + pixels // 2 + find_carrier(series[middle + 1 + pixels // 2 :], lines)
