"""Plots."""

from __future__ import annotations

import io
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from rasterleak.assessment import Assessment
from rasterleak.comparison import Outcome

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Curve = Sequence[tuple[int, float]]

_COLOURS = ("#b3261e", "#1f5fa8")
_MOST_HARMONICS = 40


def evidence(assessment: Assessment) -> bytes:
    """The recording's spectrum, and how it correlates with itself."""
    curves = assessment.evidence
    assert curves is not None
    figure, (left, right) = _figure(2)
    centre_hz = assessment.center_frequency_hz
    left.plot((curves.offsets_hz + (centre_hz or 0)) / 1e6, curves.spectrum_db, _COLOURS[1], lw=0.7)
    left.set(title="Spectrum", xlabel="MHz" if centre_hz else "MHz from the centre", ylabel="dB/Hz")
    right.plot(curves.lags_s * 1e3, curves.correlation_sigma, _COLOURS[1], lw=0.7)
    right.set(title="Repetition", xlabel="Lag, ms", ylabel="Correlation over noise, σ")
    for display in assessment.displays:
        period_ms = 1e3 / display.refresh_hz
        right.axvline(
            period_ms, color=_COLOURS[0], lw=5, alpha=0.2, label=f"Frame: {period_ms:.4f} ms"
        )
        right.legend()
    return _svg(figure)


def spectrum(sweeps: Mapping[str, Sequence[Outcome]]) -> bytes | None:
    """Leak against centre frequency, with the pixel clock's harmonics; None with no frequencies."""
    tuned = {
        name: [r for r in rows if r.center_frequency_hz and r.verdict]
        for name, rows in sweeps.items()
    }
    every = [row for rows in tuned.values() for row in rows]
    if not every:
        return None
    in_db = any(row.level_unit for row in every)
    figure, (axes,) = _figure(1)
    for colour, (name, rows) in zip(_COLOURS, tuned.items(), strict=False):
        floors = [row for row in rows if row.verdict == "not-detected"]
        series = (
            [
                (rows, "leak_snr_db", "o", "leak"),
                (floors, "floor_snr_db", "v", "nothing above this"),
            ]
            if in_db
            else [(rows, "characters_read", "o", "characters read")]
        )
        for some, field, marker, label in series:
            points = [(r.center_frequency_hz, getattr(r, field)) for r in some]
            if known := [point for point in points if point[1] is not None]:
                hertz, values = np.array(known).T
                axes.plot(hertz / 1e6, values, marker, c=colour, label=f"{name} {label}".strip())
    axes.set(xlabel="Centre frequency, MHz", ylabel="Leak SNR, dB" if in_db else "Characters read")
    if clock_hz := next((row.pixel_clock_hz for row in every if row.pixel_clock_hz), None):
        _mark_harmonics(axes, clock_hz / 1e6)
    if axes.get_legend_handles_labels()[0]:
        axes.legend()
    return _svg(figure)


def learning_curves(runs: Mapping[str, tuple[Curve, Curve]], measure: str) -> bytes:
    """Each run's loss and validation score, against its steps."""
    figure, panels = _figure(2)
    for name, curves in runs.items():
        for panel, curve, marker in zip(panels, curves, ("", "o"), strict=True):
            panel.plot(*np.reshape(curve, (-1, 2)).T, marker=marker, ms=3, lw=1, label=name)
    panels[0].set(title="Training", xlabel="Step", ylabel="Loss")
    panels[1].set(title="Validation", xlabel="Step", ylabel=measure)
    if len(runs) > 1:
        panels[1].legend()
    return _svg(figure)


def before_and_after(
    times_s: np.ndarray,
    waves: Sequence[np.ndarray],
    pictures: Sequence[np.ndarray],
    unit: str | None,
) -> bytes:
    """A PNG of a noisy and a denoised waveform, over the pictures made of them, if any."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import EngFormatter

    figure = Figure((20, 9.4 if pictures else 3.2), dpi=100)
    rows = [1, 2.4] if pictures else [1]
    edges = {"left": 0.045, "right": 0.995, "bottom": 0.02 if pictures else 0.12, "wspace": 0.1}
    panels = figure.subplots(
        len(rows), 2, squeeze=False, gridspec_kw={"height_ratios": rows, "hspace": 0.1, **edges}
    )
    figure.subplots_adjust(top=0.96 if pictures else 0.9)
    for panel, title, wave in zip(panels[0], ("Before", "After"), waves, strict=True):
        panel.plot(times_s, wave, _COLOURS[1], lw=0.5)
        panel.set(title=title, ylim=panels[0, 0].get_ylim())
        panel.set_ylabel(unit or "", parse_math=False)
        panel.xaxis.set_major_formatter(EngFormatter("s"))
    if pictures:
        low, high = np.percentile(pictures[1][::4, ::4], (0.1, 99.9))
        for panel, picture in zip(panels[1], pictures, strict=True):
            panel.imshow(picture, "gray", vmin=low, vmax=high, interpolation_stage="data")
            panel.set_axis_off()
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", pil_kwargs={"compress_level": 1})
    return buffer.getvalue()


def _mark_harmonics(axes: Axes, clock_mhz: float) -> None:
    low, high = np.array(axes.get_xlim()) / clock_mhz
    numbers = np.arange(max(np.ceil(low), 1), np.floor(high) + 1, dtype=int)[:_MOST_HARMONICS]
    for number in numbers:
        axes.axvline(number * clock_mhz, color="0.5", lw=0.8, ls="--", zorder=0)
    top = axes.secondary_xaxis("top")
    top.set_ticks(numbers * clock_mhz, [f"×{number}" for number in numbers])
    top.set_xlabel(f"Harmonics of the {clock_mhz:g} MHz pixel clock")


def _figure(count: int) -> tuple[Figure, list[Axes]]:
    from matplotlib.figure import Figure

    figure = Figure((11, 3.4))
    figure.subplots_adjust(left=0.07, right=0.985, bottom=0.15, top=0.86, wspace=0.17)
    panels = list(figure.subplots(1, count, squeeze=False)[0])
    for panel in panels:
        panel.grid(alpha=0.25)
    return figure, panels


def _svg(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None})
    return buffer.getvalue()
