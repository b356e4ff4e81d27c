"""What a user asks of a file: which channel, and what the file does not say of itself."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rasterleak.errors import InputError, SettingError
from rasterleak.files.recordings.datatypes import Datatype
from rasterleak.files.recordings.limits import MAX_CHANNELS, MIN_SAMPLE_RATE_HZ
from rasterleak.recording import Recording

UNSTATED = math.nan
"""The sample rate that a format's reader returns for a file that gives none."""


@dataclass(frozen=True)
class Request:
    """The arguments of `open_recording`, as every format's reader receives them."""

    path: Path
    sample_rate_hz: float | None = None
    center_frequency_hz: float | None = None
    datatype: Datatype | None = None
    channel: int | str | None = None

    def __post_init__(self) -> None:
        if (
            self.sample_rate_hz is not None
            and not MIN_SAMPLE_RATE_HZ <= self.sample_rate_hz < math.inf
        ):
            raise SettingError(f"a sample rate must be above zero, not {self.sample_rate_hz}.")
        if self.center_frequency_hz is not None and not math.isfinite(self.center_frequency_hz):
            raise SettingError(f"{self.center_frequency_hz} is not a centre frequency.")

    def error(self, cause: str) -> InputError:
        return InputError(self.path, cause)

    def number(self, value: object, field: str) -> float | None:
        """A number from the file's metadata, or None where it is left out."""
        if value is None:
            return None
        try:
            number = float(str(value))
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise self.error(f"{field} is {str(value)[:40]!r}, not a number. Correct the metadata.")
        return number

    def count(self, value: object, field: str, default: int = 0) -> int:
        """A whole number, zero or more, from the file's metadata."""
        number = self.number(value, field)
        if number is not None and (number < 0 or number % 1):
            raise self.error(f"{field} is {number:g}, which is not a count. Correct the metadata.")
        return default if number is None else int(number)

    def rate(self, value: object, field: str) -> float:
        """The sample rate in the file's metadata. `--sample-rate` stands in for a broken one."""
        try:
            return self.number(value, field) or UNSTATED
        except InputError as error:
            if self.sample_rate_hz is None:
                raise self.error(f"{error.cause[:-1]}, or pass --sample-rate.") from error
            return UNSTATED

    def stated_datatype(self, stated: Datatype) -> list[str]:
        """A note, where the user gave a datatype and the file states another."""
        if self.datatype in (None, stated):
            return []
        return [f"--datatype was not used, as the file states its own: {stated.name}."]

    def check_channels(self, channels: int) -> None:
        if not 1 <= channels <= MAX_CHANNELS:
            raise self.error(f"it has {channels} channels; 1 to {MAX_CHANNELS} can be read.")

    def pick(self, channels: int, names: Sequence[str] = ()) -> int:
        """The index of the channel asked for, by name or by its number from 1."""
        self.check_channels(channels)
        if self.channel is None:
            return 0
        asked = _plain(str(self.channel))
        found = {index for index, name in enumerate(names) if _plain(name) == asked}
        if re.fullmatch(r"\d{1,9}", asked):
            numbered = rf"(ch|channel|c)0*{int(asked)}"
            found |= {i for i, name in enumerate(names) if re.fullmatch(numbered, _plain(name))}
            found |= {int(asked) - 1} if 1 <= int(asked) <= channels else set()
        if len(found) == 1:
            return found.pop()
        if found:
            choices = " or ".join(names[index] for index in sorted(found))
            raise self.error(f"channel {self.channel} could be {choices}. Pass --channel by name.")
        choices = "1" if channels == 1 else f"1 to {channels}"
        choices += f", or a name: {', '.join(names)}" if names else ""
        raise self.error(f"it has no channel {self.channel}. --channel takes {choices}.")

    def complete(self, recording: Recording) -> Recording:
        """Put the user's rate and frequency in the place of the file's, and say what differs."""
        if recording.samples == 0:
            raise self.error("it holds no samples.")
        notes = list(recording.notes)
        index = self.pick(recording.channels, recording.channel_names)
        if recording.channels > 1:
            name = f" ({recording.channel_names[index]})" if recording.channel_names else ""
            notes.append(
                f"Only channel {index + 1} of {recording.channels}{name} was read; "
                "--channel chooses another."
            )
        rate_hz = self.sample_rate_hz or recording.sample_rate_hz
        if not MIN_SAMPLE_RATE_HZ <= rate_hz < math.inf:
            cause = "does not state its" if math.isnan(rate_hz) else f"gives {rate_hz:g} Hz as its"
            raise self.error(
                f"the file {cause} sample rate. Pass --sample-rate, for example --sample-rate 20M."
            )
        notes += _overruled("sample rate", recording.sample_rate_hz, rate_hz)
        captures = recording.captures
        if (given_hz := self.center_frequency_hz) is not None:
            if len({capture.center_frequency_hz for capture in captures}) > 1:
                raise self.error("it is retuned part-way. Leave out --center-frequency.")
            notes += _overruled("centre frequency", recording.center_frequency_hz, given_hz)
            captures = tuple(replace(one, center_frequency_hz=float(given_hz)) for one in captures)
        return replace(
            recording, sample_rate_hz=float(rate_hz), captures=captures, notes=tuple(notes)
        )


def _plain(name: str) -> str:
    return "".join(name.lower().split())


def _overruled(what: str, stated_hz: float | None, given_hz: float) -> list[str]:
    if stated_hz is None or math.isnan(stated_hz) or math.isclose(stated_hz, given_hz):
        return []
    return [f"The file's {what} is {stated_hz:.10g} Hz; the {given_hz:.10g} Hz given was used."]
