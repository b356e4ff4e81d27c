"""The search of one stretch at one tuning: line structure first, then the frame that it makes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from rasterleak.raster import views
from rasterleak.raster.lines import Comb, Spectrum, are_related, find_combs, mean_spectrum
from rasterleak.raster.lock import Correlation, IsKnown, Lock, correlate, find_locks, is_beat
from rasterleak.raster.naming import is_listed_line_rate
from rasterleak.recording import Recording

_QUICK_S = 0.135  # three of the slowest frames
_QUICK_LINES_S = 0.04
_NARROW_HZ, _WIDE_HZ = 4e6, 42e6
_MOST_CORRELATED = 1 << 23  # samples; bounds the memory
_MOST_FAMILIES = 4
_LOWEST_LONE_RATE_HZ = 10e3  # slower combs with no frame are far more often power supplies


class _Stage(NamedTuple):
    """A piece of a recording to correlate."""

    width_hz: float
    duration_s: float
    place: float = 0.5  # from 0, at the start, to 1


@dataclass
class Findings:
    """What a search has found so far."""

    spectrum: Spectrum
    locks: list[Lock] = field(default_factory=list)
    combs: list[Comb] = field(default_factory=list)  # that no lock explains
    correlation: Correlation | None = None


def search(recording: Recording, is_known: IsKnown, *, thorough: bool) -> Findings:
    """Find the displays in a short recording, or unless `thorough` only the strongest.

    A spread-spectrum clock or a noisy oscillator spoils the phase and leaves the envelope, and
    frequency-modulated video has lines in its frequency alone, so those are searched next.
    """
    if not thorough:
        spectrum = mean_spectrum(_piece(recording, _QUICK_LINES_S, 0.5))
        quick = _search_view(recording, spectrum, is_known, [_Stage(_NARROW_HZ, _QUICK_S)], False)
        if any(lock.is_firm and lock.is_known for lock in quick.locks):
            return quick
    whole_s = recording.duration_s
    plan = [
        _Stage(_WIDE_HZ, _QUICK_S),
        _Stage(_NARROW_HZ, whole_s),
        _Stage(3 * _NARROW_HZ, whole_s),
    ]
    if whole_s > 2.5 * _QUICK_S:  # the leak may be at one end only
        plan += [_Stage(_NARROW_HZ, _QUICK_S, place) for place in (0, 1)]
    found = _search_view(recording, mean_spectrum(recording), is_known, plan, thorough)
    if any(lock.is_known for lock in found.locks):
        return found
    others = [views.envelope(recording)]
    if recording.is_complex and not found.locks:
        others.append(views.discriminated(recording))
    for view in others:
        other = _search_view(view, mean_spectrum(view), is_known, plan, thorough)
        if _is_better(other, found):
            found = Findings(found.spectrum, other.locks, other.combs, other.correlation)
        if other.locks or other.combs:
            break
    return found


def _is_better(demodulated: Findings, direct: Findings) -> bool:
    """A swept clock puts a comb at its own rate in the signal, but not in the envelope."""
    if not direct.locks:
        return bool(demodulated.locks or demodulated.combs)
    if not demodulated.locks:
        return False
    lock = demodulated.locks[0]
    rates = [one.refresh_hz * one.total_lines for one in (lock, direct.locks[0])]
    return lock.is_known or not are_related(*rates)


def _search_view(
    view: Recording,
    spectrum: Spectrum,
    is_known: IsKnown,
    plan: list[_Stage],
    thorough: bool,
) -> Findings:
    """Try each comb on each stage of the plan, until its lock is firm."""
    found = Findings(spectrum)
    correlations: dict[tuple[int, float, float, float], Correlation] = {}

    def correlation(comb: Comb, stage: _Stage) -> Correlation:
        factor, middle_hz = _band(view, comb, stage.width_hz)
        duration_s = min(stage.duration_s, _MOST_CORRELATED * factor / view.sample_rate_hz)
        key = (factor, middle_hz, duration_s, stage.place)
        if key not in correlations:
            if len(correlations) >= len(plan):
                del correlations[next(iter(correlations))]
            piece = _piece(view, duration_s, stage.place)
            correlations[key] = correlate(views.narrowed(piece, middle_hz, factor))
        return correlations[key]

    def locks_of(comb: Comb) -> list[Lock]:
        best: list[Lock] = []
        for stage in plan:
            own = correlation(comb, stage)
            locks = find_locks(own, comb.rate_hz, is_known)
            if locks and not is_standard(locks):
                others = [rate for rate in rates_hz if not are_related(rate, comb.rate_hz)]
                locks = [] if any(is_beat(own, locks[0], rate) for rate in others) else locks
            if locks and (not best or _rank(locks[0]) > _rank(best[0])):
                best = locks
            if not found.locks and (best is locks or found.correlation is None):
                found.correlation = own
            if best and best[0].is_firm and (best[0].is_known or stage is not plan[0]):
                break
        return best

    def is_standard(locks: list[Lock]) -> bool:
        return bool(locks) and locks[0].is_known

    combs = find_combs(spectrum, rounds=3 if thorough else 1)
    rates_hz = [comb.rate_hz for comb in combs]
    for family in islice(_families(combs), _MOST_FAMILIES):
        locks: list[Lock] = []
        for comb in family[:3]:  # a pattern on the screen can favour a multiple of the line rate
            if not is_standard(locks):
                own = locks_of(comb)
                locks = own if is_standard(own) or not locks else locks
        if not locks and family[0].rate_hz >= _LOWEST_LONE_RATE_HZ:
            found.combs.append(family[0])
        found.locks += [lock for lock in locks if not any(_same(lock, old) for old in found.locks)]
        if not thorough and is_standard(found.locks):
            break
    found.locks = [lock for lock in found.locks if not _is_phantom(lock, found.locks)]
    return found


def _is_phantom(lock: Lock, locks: list[Lock]) -> bool:
    """Whether a twin's frame is only a whole number of another display's lines."""
    if lock is next(one for one in locks if one.total_lines == lock.total_lines):
        return False
    others = (one for one in locks if one.total_lines != lock.total_lines)
    lines = (one.refresh_hz * one.total_lines / lock.refresh_hz for one in others)
    return any(abs(count - round(count)) < 0.01 for count in lines)


def _families(combs: list[Comb]) -> Iterator[list[Comb]]:
    """The combs that one display would explain, with the likeliest line rate first."""
    while combs:
        family = [comb for comb in combs if are_related(comb.rate_hz, combs[0].rate_hz)]
        combs = [comb for comb in combs if comb not in family]
        # Where lines alternate, as NTSC's do, half the line rate has the most merit.
        best = family[0]
        for comb in family:
            is_double = (
                abs(comb.rate_hz / best.rate_hz - 2) < 0.01 and comb.merit > 0.7 * best.merit
            )
            if is_double and is_listed_line_rate(comb.rate_hz) > is_listed_line_rate(best.rate_hz):
                best = comb
                break
        yield [best, *(comb for comb in family if comb is not best)]


def _band(view: Recording, comb: Comb, width_hz: float) -> tuple[int, float]:
    """How many times to narrow a recording, and about what frequency, to suit a comb."""
    width_hz = max(width_hz, 24 * comb.rate_hz)
    if views.band_hz(view) <= 1.5 * width_hz:
        return 1, 0.0
    if not view.is_complex and comb.middle_hz < 0.7 * width_hz:
        return int(views.band_hz(view) / width_hz), 0.0
    factor = int(view.sample_rate_hz / width_hz)
    # The band keeps within the recording's, and to steps that like combs can share.
    step_hz = view.sample_rate_hz / factor / 4
    most = 2 * factor - 2
    return factor, float(min(max(round(comb.middle_hz / step_hz), -most), most) * step_hz)


def _rank(lock: Lock) -> tuple[bool, bool, float]:
    return lock.is_known, lock.is_firm, lock.score


def _same(lock: Lock, other: Lock) -> bool:
    """Whether two locks are on one display, perhaps at a multiple of its frame."""
    ratio = max(lock.refresh_hz, other.refresh_hz) / min(lock.refresh_hz, other.refresh_hz)
    return abs(ratio / round(ratio) - 1) < 2e-6


def _piece(recording: Recording, duration_s: float, place: float) -> Recording:
    count = min(round(duration_s * recording.sample_rate_hz), recording.samples)
    return views.part(recording, int((recording.samples - count) * place), count)
