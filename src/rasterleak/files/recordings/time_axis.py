"""The sample rate that a column of times, or a named setting, implies."""

from __future__ import annotations

import math
import re

import numpy as np

from rasterleak.files.recordings.request import UNSTATED, Request

_RATE = re.compile(r"fs|sr|rate|samp(le|ling)?(rate|freq(uency)?)|(ch\d+)?clock")
_INTERVAL = re.compile(
    r"dt|ts|deltat|[xt](inc|increment|interval|delta)|increment|hresolution"
    r"|(sample|sampling|time)(interval|period|step|increment)"
)


def setting_key(name: str) -> str:
    """A setting's name, without its case, punctuation or closing unit."""
    return re.sub(r"[^a-z0-9]|[_ ](hz|s)$", "", name.lower())


def rate_from_setting(name: str, value: float) -> float | None:
    """The rate that a setting such as `Fs` or `Sample Interval` gives; None for other settings."""
    if not 0 < value < math.inf:
        return None
    if _INTERVAL.fullmatch(setting_key(name)):
        return _simplest(1 / value, 1e-12)
    return value if _RATE.fullmatch(setting_key(name)) else None


class TimeAxis:
    """Takes times block by block. They may be rounded, but must have no gap."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._first = self._last = math.nan
        self._count = self._repeats = 0
        self._usual = 0.0
        self._shortest = (math.inf, math.nan)  # a step, and the time that it leads to
        self._longest = (-math.inf, math.nan)

    def add(self, times: np.ndarray) -> None:
        if not len(times):
            return
        self._count += len(times)
        if self._count == len(times):
            self._first = float(times[0])
        else:
            times = np.concatenate([[self._last], times])
        self._last = float(times[-1])
        with np.errstate(invalid="ignore", over="ignore"):
            steps = np.nan_to_num(np.diff(times), nan=-math.inf, posinf=-math.inf, neginf=-math.inf)
        if len(steps):
            low, high = steps.argmin(), steps.argmax()
            self._shortest = min(self._shortest, (float(steps[low]), float(times[low + 1])))
            self._longest = max(self._longest, (float(steps[high]), float(times[high + 1])))
            self._repeats += int(np.count_nonzero(steps == 0))
        if len(forward := steps[steps > 0]) > (100 if self._usual else 0):
            self._usual = max(self._usual, float(np.quantile(forward, 0.99, method="lower")))

    def rate(self, unit_s: float = 1) -> tuple[float, list[str]]:
        """The sample rate, with notes. Uneven times are refused unless the user gave the rate."""
        span = self._last - self._first
        if self._count < 2 or (span == 0 and self._repeats == self._count - 1):
            return UNSTATED, []
        (shortest, short_at), (longest, long_at) = self._shortest, self._longest
        # Times rounded to coarser than a sample repeat, and their steps grow tenfold at a decade.
        if shortest == -math.inf or not math.isfinite(span):
            fault = "The times are not all finite"
        elif shortest < 0:
            fault = f"The times go backwards at {short_at:.10g}"
        elif longest > self._usual * (10.5 if self._repeats else 1.5):
            fault = f"The times jump at {long_at:.10g}"
        elif not self._repeats and shortest < self._usual / 2.5:
            fault = f"The times are not evenly spaced near {short_at:.10g}"
        elif not 0 < span * unit_s < math.inf:
            fault = "The times span no finite interval"
        else:
            rate_hz = (self._count - 1) / (span * unit_s)
            repeats = f"{self._repeats} times repeat the one before, and were taken to be rounded."
            doubt = 1e-8 + (longest - shortest) / span
            return _simplest(rate_hz, doubt), [repeats] if self._repeats else []
        if self._request.sample_rate_hz is None:
            raise self._request.error(
                f"t{fault[1:]}. Pass --sample-rate to read the samples as evenly spaced."
            )
        return UNSTATED, [f"{fault}, but the samples were read as evenly spaced."]


def _simplest(value: float, doubt: float) -> float:
    """The number of fewest digits within the fraction `doubt` of `value`."""
    rounded = (float(f"{value:.{digits}e}") for digits in range(16))
    return next((near for near in rounded if abs(near - value) <= doubt * value), value)
