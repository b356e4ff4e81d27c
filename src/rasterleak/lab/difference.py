"""What changed between two assessments, and how far that can be trusted."""

from __future__ import annotations

import math
from dataclasses import replace

from rasterleak.assessment import Findings
from rasterleak.comparison import Change, Difference, Outcome
from rasterleak.lab.ranking import severity
from rasterleak.report.units import decibels, hertz

_SAME_TUNING = 0.05  # of the sample rate
_NOISE_STEADY_DB = 1.0
_LEAST_CHANGE_DB = 1.0  # below this, moving a cable does as much
_LEAST_CHANGE_IN_TEXT = 0.25  # of the characters read


def difference(before: Findings, after: Findings) -> Difference:
    mismatches = _mismatches(before, after)
    found = Difference(
        change="unknown",
        summary=_verdicts(before, after),
        comparable=not mismatches,
        before=Outcome.of(before),
        after=Outcome.of(after),
    )
    if mismatches:
        summary = f"These two cannot be compared: {'; '.join(mismatches)}. {found.summary}"
        return replace(found, summary=summary)
    if "inconclusive" in (before.verdict, after.verdict):
        return replace(found, summary=f"{found.summary} An inconclusive input shows no change.")
    found = replace(found, change=_by_reading(before, after), notes=tuple(_cautions(before, after)))
    return _with_levels(found, before, after) if before.recording else found


def same_tuning(one: Findings, other: Findings) -> bool:
    if one.center_frequency_hz is None or other.center_frequency_hz is None:
        return one.center_frequency_hz == other.center_frequency_hz
    band_hz = one.recording.sample_rate_hz if one.recording else 1e6
    return abs(one.center_frequency_hz - other.center_frequency_hz) <= _SAME_TUNING * band_hz


def _mismatches(before: Findings, after: Findings) -> list[str]:
    """Differences in how the two were taken that would pass for a change in the emission."""
    one, other = before.recording, after.recording
    if bool(one) != bool(other):
        return ["one is a recording and the other a frame"]
    found = []
    centres = before.center_frequency_hz, after.center_frequency_hz
    if None not in centres and not same_tuning(before, after):
        found.append("they were tuned to " + " and ".join(map(hertz, centres)))
    if one and other:
        rates = one.sample_rate_hz, other.sample_rate_hz
        if not math.isclose(*rates, rel_tol=0.01):
            found.append("their sample rates are " + " and ".join(hertz(r, "S/s") for r in rates))
        if one.is_complex != other.is_complex:
            found.append("one has complex samples and the other real ones")
        if one.level_unit != other.level_unit:
            found.append(f"their levels are in {one.level_unit} and {other.level_unit}")
    benches = before.provenance.bench, after.provenance.bench
    for key in sorted(benches[0].keys() & benches[1].keys()):
        if any(word in key for word in ("antenna", "distance", "gain")):
            values = [bench[key] for bench in benches]
            if len({"".join(value.lower().split()) for value in values}) > 1:
                found.append(f"the bench's {key} was {values[0]} and then {values[1]}")
    return found


def _cautions(before: Findings, after: Findings) -> list[str]:
    found = []
    for role, what in (("screen", "screens"), ("model", "models")):
        digests = [
            {
                digest
                for name, digest in side.provenance.sha256.items()
                if role in name.split(":")[0]
            }
            for side in (before, after)
        ]
        if digests[0] != digests[1]:
            found.append(
                f"The two were assessed with different {what}, which changes what is read."
            )
    if before.provenance.settings.get("ocr") != after.provenance.settings.get("ocr"):
        found.append("The two were read by different OCR engines.")
    if before.timing and after.timing and before.timing.total_lines != after.timing.total_lines:
        found.append("The two timings differ: the mode was changed, or these are two displays.")
    frames = before.frames_averaged, after.frames_averaged
    if frames[0] and frames[1] and not 0.67 < frames[0] / frames[1] < 1.5:
        found.append(
            f"{frames[0]} frames were averaged before and {frames[1]} after. That changes what is "
            "read, though not the levels."
        )
    if not before.recording:
        found.append("Frames have no level, so they are compared by verdict and by what was read.")
    return found


def _verdicts(before: Findings, after: Findings) -> str:
    if before.verdict == after.verdict:
        sentence = f"The verdict is still {after.verdict}"
    else:
        sentence = f"The verdict went from {before.verdict} to {after.verdict}"
    sizes = [side.scores and side.scores.smallest_size_read_px for side in (before, after)]
    if all(sizes):
        sentence += f"; the smallest size read went from {sizes[0]} px to {sizes[1]} px"
    elif before.characters_read or after.characters_read:
        sentence += f"; the characters read went from {before.characters_read} to "
        sentence += str(after.characters_read)
    elif before.characters_glimpsed or after.characters_glimpsed:
        sentence += "; the characters glimpsed, too unsure to report, went from "
        sentence += f"{before.characters_glimpsed} to {after.characters_glimpsed}"
    return sentence + (". That is not a pass." if after.verdict == "detected" else ".")


def _by_reading(before: Findings, after: Findings) -> Change:
    step: float = severity(after.verdict) - severity(before.verdict)
    for count in ("characters_read", "characters_glimpsed"):
        old, new = getattr(before, count), getattr(after, count)
        if not step and abs(new - old) >= _LEAST_CHANGE_IN_TEXT * max(old, new, 40):
            step = new - old
    if not step and after.verdict == "detected":
        return "unknown"
    return "no-change" if not step else "worse" if step > 0 else "better"


def _with_levels(found: Difference, before: Findings, after: Findings) -> Difference:
    """Where there are levels, they decide: more noise hides a leak without curing it."""
    noise_db = _less(after.noise_level_db, before.noise_level_db)
    signal_db = _less(after.signal_level_db, before.signal_level_db)
    snr_db = _less(after.leak_snr_db, before.leak_snr_db)
    found = replace(
        found, noise_change_db=noise_db, signal_change_db=signal_db, snr_change_db=snr_db
    )
    steady = noise_db is None or abs(noise_db) <= _NOISE_STEADY_DB
    if not steady:
        note = (
            f"The noise changed by {decibels(noise_db, sign='+')}. A change in SNR is a change in "
            "emission only if the noise stayed the same, and a change in signal level only if the "
            "receiver's gain did."
        )
        found = replace(found, notes=(note, *found.notes))
    if signal_db is not None and snr_db is not None:
        spread = math.hypot(before.leak_snr_uncertainty_db or 0, after.leak_snr_uncertainty_db or 0)
        least_db = max(_LEAST_CHANGE_DB, 2 * spread)
        change = _direction(signal_db, least_db)
        if not steady and _direction(snr_db, least_db) != change:
            change = "unknown"
        if change in ("no-change", "better") and severity(after.verdict) > severity(before.verdict):
            change = "unknown"
        sentence = f"The leak's level changed by {decibels(signal_db, spread, sign='+')}"
        sentence += "." if steady else f", and its SNR by {decibels(snr_db, sign='+')}."
        return replace(
            found, change=change, uncertainty_db=spread, summary=f"{sentence} {found.summary}"
        )
    if (after.verdict == "not-detected" or after.below_floor) and before.leak_snr_db is not None:
        # The smaller of the bounds in level and in SNR holds whether the gain or the noise changed.
        margin = _less(before.leak_snr_db, after.floor_snr_db)
        if margin is not None and (margin := margin - max(noise_db or 0, 0)) > 0:
            left = "only a trace is left" if after.below_floor else "nothing is left to find"
            sentence = f"The leak is at least {decibels(margin)} lower: {left}."
            return replace(
                found,
                change="better",
                at_least_lower_db=margin,
                summary=f"{sentence} {found.summary}",
            )
        sentence = "The later recording might have missed a leak as strong as the earlier one."
        return replace(found, change="unknown", summary=f"{sentence} {found.summary}")
    if "not-detected" not in (before.verdict, after.verdict):
        sentence = "One of the two leaks has no level, as its frames do not repeat clearly enough."
        return replace(found, change="unknown", summary=f"{sentence} {found.summary}")
    return found


def _direction(change_db: float, least_db: float) -> Change:
    return "no-change" if abs(change_db) < least_db else "worse" if change_db > 0 else "better"


def _less(one: float | None, other: float | None) -> float | None:
    return None if one is None or other is None else one - other
