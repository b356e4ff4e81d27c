"""Figures as people read them. What is not known is a dash."""

from __future__ import annotations

_UNKNOWN = "–"


def hertz(value: float | None, unit: str = "Hz", digits: int = 7) -> str:
    if value is None:
        return _UNKNOWN
    power = sum(abs(value) >= 1000**power for power in (1, 2, 3))
    return f"{value / 1000**power:.{digits}g} {('', 'k', 'M', 'G')[power]}{unit}"


def decibels(
    value: float | None, uncertainty: float | None = None, unit: str | None = "dB", sign: str = ""
) -> str:
    if value is None:
        return _UNKNOWN
    spread = "" if uncertainty is None else f" ± {max(uncertainty, 0.1):.1f}"
    return f"{value:{sign}z.1f}{spread} {unit}".replace("-", "−")


def percent(share: float | None) -> str:
    return _UNKNOWN if share is None else f"{100 * share:.0f}%"
