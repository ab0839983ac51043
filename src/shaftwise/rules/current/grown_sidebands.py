"""Sidebands that every healthy motor has in its current, and that tell of a fault only by their growth."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shaftwise.analysis.current.signature import FAINT_DB
from shaftwise.analysis.recording import Analysis
from shaftwise.analysis.reference import Reference
from shaftwise.core.arrays import Booleans
from shaftwise.core.reasons import Reason
from shaftwise.results.diagnosis import Evidence, Line
from shaftwise.rules.current.needs import GROWTH_DB, MIN_VIEW, baseline_signature
from shaftwise.rules.outcome import Outcome, found, grade, skipped, suspicion

# A search that cannot see down to this level would miss all but gross damage.
WANTED_DB = -50.0
# A pair of sidebands at 1 % of the supply is worth a look even with no baseline to compare it with.
STRONG_DB = -40.0
# What is smooth, as eccentricity and wear are, keeps to the first harmonics.
SMOOTH_HARMONICS = (1, 2)
ONLY_GROWTH = Reason(
    "only_growth_tells",
    "Healthy machines too have shaft and mesh sidebands in their current, so only growth tells. Pass `baseline=`.",
)
ORIGIN = "lines at {listed}: the {supply_hz:.2f} Hz supply ± multiples of {what}, {spacing_hz:.2f} Hz."
STRONG = (
    "The current has strong "
    + ORIGIN
    + " That may be {fault} or the load's own ripple. Compare with `baseline=`."
)
GROWN = (
    "The current has "
    + ORIGIN
    + " At least {needed} of them stand {growth_db:.0f} dB or more above the baseline."
)
UNSEEN = (
    "In the current, the sidebands of {what} would be lost in noise or among other lines, or lie above the band."
    " Record for longer and at a higher rate, with a measured speed."
)


def listed(lines: Sequence[Line]) -> str:
    """Lines of the current, as a sentence gives them."""
    return ", ".join(f"{line.hz:.1f} Hz ({line.amplitude:.0f} dB)" for line in lines)


@dataclass(frozen=True)
class GrownSidebands:
    """A fault that shows as `needed` or more grown lines among the sidebands of these `harmonics` of `order`.

    `what` names that frequency. `aside` are shaft orders whose sidebands have another cause, and `in_first` says
    that the first harmonic must be among the lines.
    """

    fault: str
    component: str
    what: str
    order: float
    harmonics: tuple[int, ...] = SMOOTH_HARMONICS
    needed: int = 2
    aside: tuple[float, ...] = ()
    in_first: bool = False

    def _shown_by(self, lines: Booleans) -> Booleans:
        """Whether lines `[side, k, ...]` are enough."""
        return np.asarray(
            (lines[:, 0].any(axis=0) | (not self.in_first)) & (lines.sum(axis=(0, 1)) >= self.needed)
        )

    def check(self, analysis: Analysis, baseline: Reference | None) -> Outcome:
        """The fault, a doubt, or neither."""
        signature, earlier = analysis.current().signature(), baseline_signature(analysis, baseline)
        family = signature.family(self.order, self.harmonics, wanted_db=WANTED_DB, aside=[(1, self.aside)])
        facts = {
            "supply_hz": signature.spectrum.supply_hz,
            "what": self.what,
            "spacing_hz": family.spacing_hz,
        }
        if earlier is None:
            outcome, strong = skipped([self.fault], ONLY_GROWTH), family.seen & (family.db >= STRONG_DB)
            facts |= {
                "listed": listed(signature.lines(family.hz[strong])),
                "fault": self.fault.replace("_", " "),
            }
            return (
                outcome + suspicion("strong_sidebands", STRONG, **facts)
                if strong.all(axis=0).any()
                else outcome
            )

        # A quiet or long baseline must not inflate the growth.
        growths = family.db - earlier.ceiling(self.order, self.harmonics).clip(FAINT_DB)
        if self._shown_by(grown := family.seen & (growths >= GROWTH_DB)):
            # The least growth among the lines that the finding needs: one odd line cannot raise the grade.
            growth, lines = float(np.sort(growths[grown])[-self.needed]), signature.lines(family.hz[grown])
            facts |= {
                "lines": lines,
                "listed": listed(lines),
                "needed": self.needed,
                "sideband_order": self.order,
            }
            channel = signature.spectrum.strongest_phase(family.hz[grown])
            margin = 2 * (growth / GROWTH_DB - 1)
            severity = grade(growth, 2 * GROWTH_DB, 3 * GROWTH_DB)
            evidence = Evidence("grown_sidebands", GROWN, growth_db=growth, **facts)
            return found(self.fault, self.component, channel, margin, severity, evidence)
        if self._shown_by(family.visible).mean() >= MIN_VIEW:
            return Outcome(checked=(self.fault,))
        return skipped([self.fault], Reason("lines_hidden", UNSEEN, what=self.what))
