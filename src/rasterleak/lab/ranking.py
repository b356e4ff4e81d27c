"""Which of two results is the worse leak."""

from __future__ import annotations

import math

from rasterleak.assessment import Verdict
from rasterleak.comparison import Outcome

_ORDER: tuple[Verdict | None, ...] = ("readable", "detected", "not-detected", "inconclusive", None)


def severity(verdict: Verdict | None) -> int:
    """Higher for a worse leak."""
    return -_ORDER.index(verdict)


def worst_first(outcome: Outcome) -> tuple[float, ...]:
    """A sort key: by verdict, then by leak SNR, then by what was read."""
    return (
        -severity(outcome.verdict),
        math.inf if outcome.leak_snr_db is None else -outcome.leak_snr_db,
        -outcome.characters_read,
        math.inf if outcome.cer is None else outcome.cer,
        -outcome.characters_glimpsed,
    )


def reaches(verdict: Verdict | None, limit: Verdict) -> bool:
    """Whether a verdict fails `--fail-on limit`. What shows nothing either way passes nothing."""
    if verdict in ("inconclusive", None):
        return True
    return limit != "inconclusive" and severity(verdict) >= severity(limit)
