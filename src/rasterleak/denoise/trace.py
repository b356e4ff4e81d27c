"""Denoising a trace of any length, scale and offset."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Literal, get_args

import numpy as np

from rasterleak.denoise.model import SHIPPED, Model, load_model
from rasterleak.denoise.repeats import repeated_noise
from rasterleak.denoise.restraint import noise_bounds, restrained
from rasterleak.denoise.windows import WAVELET_WINDOW, in_windows, network_noise, wavelet_noise
from rasterleak.errors import SettingError
from rasterleak.files.output import PathLike
from rasterleak.modes import VideoMode
from rasterleak.progress import Progress, silent
from rasterleak.raster.rows import detect_lines, find_runs
from rasterleak.raster.views import checked_trace
from rasterleak.recording import Recording
from rasterleak.timing import Detection

TraceMethod = Literal["auto", "s-dncnn", "wavelet"]

_SPOTS, _SPOT_SAMPLES = 128, 8192
_SLOW_HZ = (0.9e6, 1.1e6)
_SLOW_MODEL = Path(__file__).with_name("s-dncnn-1m.onnx")
_CLEAN = 1e-4  # noise, as a share of the trace's power

_Noise = Callable[[], Iterator[np.ndarray]]


@dataclass(frozen=True, eq=False)
class DenoisedTrace:
    """A trace whose samples are denoised as they are read, in the input's unit."""

    method: Literal["frames", "lines", "network", "wavelet", "none"]
    note: str  # a sentence on what was done, and why
    recording: Recording  # the input
    _noise: _Noise = field(repr=False)
    _scale: float = field(repr=False)
    _detect: Callable[[], Detection] = field(repr=False)

    @property
    def detection(self) -> Detection:
        """The video in the trace. Methods that do not need it search only when asked."""
        return self._detect()

    def chunks(self) -> Iterator[np.ndarray]:
        """All the samples in order, in bounded memory."""
        start = 0
        for noise in self._noise():
            yield self.recording.read(start, len(noise)) - np.float32(self._scale) * noise
            start += len(noise)

    def read(self) -> np.ndarray:
        return np.concatenate(list(self.chunks()))


def denoise_trace(
    recording: Recording,
    *,
    method: TraceMethod = "auto",
    model: Model | PathLike | None = None,
    mode: VideoMode | None = None,
    progress: Progress = silent,
) -> DenoisedTrace:
    """Denoise one real-valued channel.

    "auto" denoises across lines and frames where it finds video, and else with S-DnCNN; it never
    removes much more than the noise that it measures. A `model` from `train s-dncnn` and its
    baselines is run as it is, in place of either.
    """
    if method not in get_args(TraceMethod):
        raise SettingError(f"a trace is denoised by {', '.join(get_args(TraceMethod))}.")
    if method == "wavelet" and model is not None:
        raise SettingError("--method wavelet uses no model. Leave one of the two out.")
    recording = checked_trace(recording)
    length = min(_SPOT_SAMPLES, recording.samples)
    count = min(_SPOTS, -(-recording.samples // length))
    starts = np.linspace(0, recording.samples - length, count).astype(np.int64).tolist()
    spots = np.stack([recording.read(start, length) for start in starts]).astype(np.float64)
    level, scale = np.float32(spots.mean()), float(spots.std()) or 1.0
    standard = replace(recording, reader=lambda *at: (recording.reader(*at) - level) / scale)
    detect = cache(partial(detect_lines, standard, mode, progress))
    result = partial(DenoisedTrace, recording=recording, _scale=scale, _detect=detect)

    if method == "wavelet":
        noise = partial(in_windows, wavelet_noise, standard, WAVELET_WINDOW)
        return result("wavelet", "Denoised by wavelet thresholding.", _noise=noise)
    chosen = None if model is None else load_model(model, "trace-denoiser", "line-denoiser")
    if method == "s-dncnn" or (chosen and chosen.description.kind == "trace-denoiser"):
        network = load_model(chosen or _shipped(recording), "trace-denoiser")
        noise = partial(
            in_windows, partial(network_noise, network), standard, network.description.window
        )
        name = network.description.architecture.get("name")
        return result("network", f"Denoised by the network {name}.", _noise=noise)

    quiet, most = noise_bounds(((spots - level) / scale).astype(np.float32))
    if most < _CLEAN:
        note = "The trace has no noise to speak of, and was left as it is."
        return result("none", note, _noise=partial(in_windows, np.zeros_like, standard, 1 << 16))
    detection = detect()
    if detection.found_video and (runs := find_runs(standard, detection, progress)):
        pictures = load_model(chosen, "line-denoiser")

        def across() -> Iterator[np.ndarray]:
            for run in runs:
                yield from repeated_noise(standard, run, pictures, most)

        assert detection.line_rate_hz is not None
        rate = f"{detection.line_rate_hz / 1e3:.3f} kHz"
        if max(map(len, runs)) > 1:
            return result("frames", f"Denoised across lines ({rate}) and frames.", _noise=across)
        return result("lines", f"Denoised across lines ({rate}).", _noise=across)

    network = load_model(_shipped(recording), "trace-denoiser")
    estimate = partial(restrained, partial(network_noise, network), quiet)
    note = "No timing of baseband video was found, so the trace was denoised by S-DnCNN."
    noise = partial(in_windows, estimate, standard, network.description.window)
    return result("network", note, _noise=noise)


def _shipped(recording: Recording) -> PathLike:
    """At 1 MS/s S-DnCNN reaches across 20 lines, and weights for that rate make use of them."""
    is_slow = _SLOW_HZ[0] <= recording.sample_rate_hz <= _SLOW_HZ[1]
    return _SLOW_MODEL if is_slow else SHIPPED["trace-denoiser"]
