"""From a mean frame, by way of its Fourier series, to lines and columns."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from rasterleak.frame import Frame
from rasterleak.raster import spectra
from rasterleak.raster.carrier import find_carrier, find_sampled_carrier
from rasterleak.raster.levels import measure
from rasterleak.raster.reception import Reception
from rasterleak.raster.stacking import Stack
from rasterleak.raster.tones import remove_tones


def draw(stack: Stack, reception: Reception, shape: tuple[int, int], gain: float) -> Frame:
    """Take out tones and the carrier's frequency, measure the leak, and sample it at each pixel.

    The reception's samples are `gain` times the recording's.
    """
    lines, pixels = shape[0], shape[0] * shape[1]
    series, *noises = stack.mean.series()
    noise = next(iter(noises), None)
    middle = len(series) // 2
    is_real = not (stack.is_coherent and reception.samples.is_complex)
    steady = middle if is_real else find_carrier(series, lines)
    remove_tones(series, noise, steady, lines)
    carrier = steady
    if is_real and stack.is_coherent:
        carrier = find_sampled_carrier(series, lines, pixels)
    offset_hz = (carrier - middle + stack.mean.step_turns) * stack.refresh_hz

    # The band is one pixel clock wide, and of a real trace's harmonic it has one side only.
    is_baseband = is_real and carrier == middle
    lowest = middle + 1 if is_real and not is_baseband else 0
    band = slice(max(carrier - pixels // 2 + 1, lowest), carrier + (pixels + 1) // 2)
    data = _sum_series(series[band], carrier - band.start, shape)
    data /= np.float32(gain)
    if is_baseband:
        frame = Frame(data.real.copy(), "real" if stack.is_coherent else "magnitude")
    else:
        frame = Frame(data, "complex", carrier_offset_hz=offset_hz + reception.middle_hz)
    if noise is None:
        return frame
    noise_level = math.sqrt(float(spectra.mean_power(noise[band])) * len(noise[band])) / gain
    if not stack.is_coherent:
        return replace(frame, noise_level=noise_level)

    # A receiver's DC offset is not on the air. It is told from the carrier by not turning.
    has_offset = not is_real and abs(offset_hz) * stack.duration_s > 8
    levels = measure(
        series,
        noise,
        list({steady, carrier, 2 * middle - carrier} if is_real else {carrier}),
        stack.mean.power - abs(stack.mean.offset) ** 2 * has_offset,
        frames=stack.frames,
        is_real=is_real,
        narrowing=reception.narrowing,
    )
    return replace(
        frame,
        noise_level=noise_level,
        leak_snr_db=levels.snr_db,
        leak_snr_uncertainty_db=levels.uncertainty_db,
        signal_power=levels.signal_power / gain**2,
        noise_power=levels.noise_power / gain**2,
    )


def _sum_series(series: np.ndarray, zero: int, shape: tuple[int, int]) -> np.ndarray:
    """The values at each pixel of a series whose line at index `zero` is taken as 0 Hz.

    One long transform would do, but a count of lines may be prime. So it is done in two steps,
    along the lines and then down the columns.
    """
    lines, columns = shape
    terms = np.zeros(lines * columns, np.complex64)
    terms[: len(series) - zero] = series[zero:]
    terms[len(terms) - zero :] = series[:zero]
    along = spectra.ifft(terms.reshape(columns, lines).T)
    along *= spectra.ramp(np.arange(lines) / terms.size, columns)
    data = np.ascontiguousarray(spectra.ifft(along.T).T)
    data *= np.float32(terms.size**0.5)
    return data
