"""The one reader of stored samples, whatever container they lie in."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rasterleak.files.recordings.datatypes import Datatype
from rasterleak.files.recordings.request import UNSTATED
from rasterleak.files.recordings.storage import Region
from rasterleak.recording import Capture, Recording

_BLOCK_BYTES = 1 << 20  # small enough to be converted while it is still in the cache


def binary_recording(
    stored: Region,
    datatype: Datatype,
    *,
    sample_rate_hz: float = UNSTATED,
    center_frequency_hz: float | None = None,
    channel: int = 0,
    channels: int = 1,
    step: float | None = None,
    unit: str | None = None,
    promised_samples: int | None = None,
    headers: Sequence[tuple[int, int]] = (),
    notes: Sequence[str] = (),
) -> Recording:
    """One of the interleaved channels in `stored`.

    `step` is the worth of one count, where it is not a fraction of full scale. `headers` lists in
    order the (sample, bytes) of what is not samples but stands before that sample. The file's size
    gives the length, unless its metadata promised fewer samples.
    """
    row_bytes = datatype.sample_bytes * channels
    firsts, skipped = [0], [0]
    for first, size in headers:
        left = stored.size - first * row_bytes - skipped[-1]
        if size and left > 0:
            firsts.append(first)
            skipped.append(skipped[-1] + min(size, left))
    samples, spare = divmod(stored.size - skipped[-1], row_bytes)
    if promised_samples is not None and promised_samples > samples:
        notes = [*notes, f"The file is cut short: {samples} of {promised_samples} samples remain."]
    elif promised_samples is not None:
        samples = promised_samples
    elif spare:
        notes = [*notes, "The file is cut in the middle of a sample, and was read up to the cut."]
    step = datatype.step if step is None else step
    ends = [*firsts[1:], samples]
    is_native = channels == 1 and step == 1 and datatype.name in ("cf32_le", "rf32_le")
    block = max(1, samples if is_native else _BLOCK_BYTES // row_bytes)

    def read(start: int, count: int) -> np.ndarray:
        result = np.empty(count, np.complex64 if datatype.is_complex else np.float32)
        rows = np.empty((0 if is_native else min(block, count), row_bytes), np.uint8)
        at = start
        while at < start + count:
            run = bisect_right(firsts, at) - 1
            part = result[at - start : min(at + block, ends[run]) - start]
            buffer = part.view(np.uint8) if is_native else rows[: len(part)].ravel()
            stored.read_into(buffer, at * row_bytes + skipped[run])
            if not is_native:
                own = buffer.view(f"V{datatype.sample_bytes}")[channel::channels]
                part[:] = datatype.decode(np.ascontiguousarray(own).view(np.uint8), step)
            at += len(part)
        return result

    return Recording(
        read,
        samples,
        sample_rate_hz,
        datatype.is_complex,
        (Capture(0, center_frequency_hz),),
        unit=unit,
        full_scale=(1 / datatype.step - 1) * abs(step) if datatype.kind in "iu" else None,
        channels=channels,
        notes=tuple(notes),
    )


def matrix_channel(
    stored: Region, datatype: Datatype, rows: int, columns: int, channel: int
) -> Recording:
    """One channel of an array that is stored row by row. Time runs along its longer side."""
    samples = max(rows, columns)
    if rows >= columns:
        return binary_recording(
            stored, datatype, channel=channel, channels=columns, step=1, promised_samples=samples
        )
    row = stored.part(channel * samples * datatype.sample_bytes)
    recording = binary_recording(row, datatype, step=1, promised_samples=samples)
    return replace(recording, channels=rows)


def joined(real: Recording, imaginary: Recording) -> Recording:
    """The complex recording whose I and Q are stored apart."""

    def read(start: int, count: int) -> np.ndarray:
        result = np.empty(count, np.complex64)
        result.real, result.imag = real.read(start, count), imaginary.read(start, count)
        return result

    shorter = min(real, imaginary, key=lambda part: part.samples)
    return replace(shorter, reader=read, is_complex=True)


def from_polar(recording: Recording, gain: float = 1) -> Recording:
    """The recording whose pairs of values are magnitudes and phases in radians."""

    def read(start: int, count: int) -> np.ndarray:
        pairs = recording.read(start, count)
        with np.errstate(over="ignore", invalid="ignore"):
            return np.float32(gain) * pairs.real * np.exp(1j * pairs.imag)

    return replace(recording, reader=read, full_scale=None)
