"""MATLAB's `.mat`: Rohde & Schwarz's layout, or any vectors beside a sample rate."""

from __future__ import annotations

import math
import re
from dataclasses import replace

from rasterleak.files.recordings.binary import from_polar, joined
from rasterleak.files.recordings.mat_variables import Variable, variables
from rasterleak.files.recordings.request import UNSTATED, Request
from rasterleak.files.recordings.time_axis import TimeAxis, rate_from_setting, setting_key
from rasterleak.recording import Capture, Recording

_FREQUENCY = re.compile(r"fc|(cent(er|re)|carrier)freq(uency)?|inputcenter")
_TIME = re.compile(r"t|times?")
_LONGEST_SETTING = 64  # a vector no longer than this, beside longer ones, is not a channel
_BLOCK = 1 << 20


def read(request: Request) -> Recording:
    found = variables(request.path)
    if "Ch1_Data" in found and "Ch1_Clock_Hz" in found:
        return _read_rohde_schwarz(request, found)
    return _read_vectors(request, [one for one in found.values() if not one.is_text])


def _read_rohde_schwarz(request: Request, found: dict[str, Variable]) -> Recording:
    channels = next(count for count in range(len(found) + 1) if f"Ch{count + 1}_Data" not in found)
    names = tuple(_text(found.get(f"Ch{at + 1}_ChannelName")) for at in range(channels))
    names = names if all(names) else ()
    prefix = f"Ch{request.pick(channels, names) + 1}_"
    data = found[prefix + "Data"]
    recording = joined(data.channel(0), data.channel(1)) if data.width == 2 else data.channel(0)
    if data.width == 2 and _text(found.get("Format")) == "polar":
        recording = from_polar(recording)
    frequency_hz = _scalar(found.get(prefix + "CFrequency_Hz"))
    return replace(
        recording,
        sample_rate_hz=_scalar(found.get(prefix + "Clock_Hz")) or UNSTATED,
        captures=(Capture(0, frequency_hz),),
        unit="V",
        full_scale=None,
        channels=channels,
        channel_names=names,
    )


def _read_vectors(request: Request, arrays: list[Variable]) -> Recording:
    times = [one for one in arrays if one.width == 1 and _TIME.fullmatch(_key(one))]
    signals = [one for one in arrays if one.length > 1 and one not in times]
    if not signals:
        raise request.error("it holds no numeric vector. Save the samples as one, beside Fs.")
    signals = [one for one in signals if one.length > _LONGEST_SETTING] or signals
    request.check_channels(sum(one.width for one in signals))
    channels = [(one, index) for one in signals for index in range(one.width)]
    names = tuple(one.name + (f"({index + 1})" if one.width > 1 else "") for one, index in channels)
    signal, index = channels[request.pick(len(names), names)]
    # Settings in the signal's own struct come before any others.
    scalars = [(one, value) for one in arrays if (value := _scalar(one)) is not None]
    scalars.sort(key=lambda pair: _parent(pair[0]) != _parent(signal))
    rate_hz, notes = _rate(request, signal, scalars, times)
    frequencies = (value for one, value in scalars if _FREQUENCY.fullmatch(_key(one)))
    recording = signal.channel(index)
    return replace(
        recording,
        sample_rate_hz=rate_hz,
        captures=(Capture(0, next(frequencies, None)),),
        full_scale=None,  # MATLAB stores whole numbers in the smallest type that holds them
        channels=len(names),
        channel_names=names,
        notes=(*recording.notes, *notes),
    )


def _rate(
    request: Request, signal: Variable, scalars: list[tuple[Variable, float]], times: list[Variable]
) -> tuple[float, list[str]]:
    rates = [(one, rate) for one, value in scalars if (rate := rate_from_setting(_key(one), value))]
    if rates:
        first, rate_hz = rates[0]
        for other, other_hz in rates:
            is_rival = _parent(other) == _parent(first) and abs(other_hz / rate_hz - 1) > 1e-6
            if is_rival and request.sample_rate_hz is None:
                raise request.error(
                    f"{first.name} and {other.name} give different rates. Pass --sample-rate."
                )
        return rate_hz, []
    for vector in times:
        if vector.length == signal.length:
            axis = TimeAxis(request)
            for start in range(0, vector.length, _BLOCK):
                if not len(block := vector.exact(start, _BLOCK)):
                    break
                axis.add(block)
            rate_hz, notes = axis.rate()
            return rate_hz, [*notes, f"The times in {vector.name} were read as seconds."]
    return UNSTATED, []


def _key(variable: Variable) -> str:
    return setting_key(variable.name.rpartition(".")[2])


def _parent(variable: Variable) -> str:
    return variable.name.rpartition(".")[0]


def _scalar(variable: Variable | None) -> float | None:
    if variable is None or variable.length != 1:
        return None
    return next(filter(math.isfinite, variable.exact(0, 1).tolist()), None)


def _text(variable: Variable | None) -> str:
    if variable is None or not variable.is_text:
        return ""
    return "".join(chr(int(code)) for code in variable.exact(0, 200) if 32 <= code < 0xD800).strip()
