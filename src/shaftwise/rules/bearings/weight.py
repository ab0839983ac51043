"""How much a family of lines matters: whether it is real, whether it is a fault, how sure that is, and how bad."""

import math

from shaftwise.analysis.bearings.combs import CONFIRMED, DEEP, LIKELY, SURE
from shaftwise.analysis.bearings.late_signs import LateSigns
from shaftwise.analysis.bearings.search import FaultFamily
from shaftwise.results.diagnosis import SEVERITIES, Severity

# Lines are worth a word from this depth, or from twice it if they are sure and yet leave no trace after whitening.
FAINTEST = 0.05
# Of the seven harmonics of a cage that strikes.
CAGE_VISIBLE = 6
# Depths of modulation from which impacts stand about 10 dB and 20 dB over the rest of their band.
MODERATE_DEPTH = 0.6
SEVERE_DEPTH = 1.3
# A family that no geometry foretold may be any part's, or the next machine's.
UNFORETOLD_DEPTH = 0.9
# ISO 20816-3 allows a new machine of medium size 1.4 mm/s in all. A bearing's lines count from about a fourteenth of
# that or, with no unit, from this share of the whole; and the random floor when it alone takes half of that power.
LATE_LINES_MM_S = 0.1
LATE_LINES_SHARE = 0.3
RAISED_FLOOR_MM_S = 1.0
# The logistic curve of `confidence`, as `benchmarks/field.py` fits it: a constant, then one weight for each of `marks`.
WEIGHTS = (-0.8, 1.2, 3.9)


def is_plain(family: FaultFamily) -> bool:
    """Whether these are strong impacts, that no reading of the odds can argue away."""
    # A short recording has too few bins for long odds.
    odds = CONFIRMED if family.size >= MODERATE_DEPTH and family.match.visible[:3].all() else LIKELY
    struck = family.match.whitened >= SURE or (
        family.spiky and (family.placed or family.match.whitened >= CONFIRMED)
    )
    return (
        family.size >= DEEP and struck and min(family.main, family.match.log_odds) >= odds and _many(family)
    )


def is_sure(family: FaultFamily) -> bool:
    """Whether its lines are sure. Tones beat and mimic a family, but whitening removes them, and they are not spiky."""
    lines = family.match.log_odds >= SURE and family.main >= LIKELY and family.match.whitened >= CONFIRMED
    return (lines and _many(family)) or is_plain(family)


def is_likely(family: FaultFamily) -> bool:
    """Whether it is sure, or near the threshold and either confirmed by whitening or where it was foretold."""
    # Sound bearings swell at the cage's rate, and sound machines at harmonics of the shaft and the supply.
    if family.fault.kind == "cage" or family.rival == "harmonic":
        least = DEEP if family.fault.kind == "outer_race" else MODERATE_DEPTH
        return is_sure(family) and (family.rival is None or family.size >= least)
    odds, tied = family.match.log_odds, family.placed or has_sidebands(family)
    foretold = bool(family.fault.component) and tied and family.main >= CONFIRMED
    likely = is_sure(family) or (odds >= LIKELY and (foretold or family.match.whitened >= CONFIRMED))
    # Noise makes no deep lines, so a short recording need not pay in full for a search at any frequency.
    likely |= not family.fault.component and family.size >= DEEP and family.match.whitened >= 0
    return likely and family.size >= FAINTEST * (2 if odds >= SURE and family.match.whitened < 0 else 1)


def in_bursts(family: FaultFamily) -> bool:
    """Whether it shows only as broad humps."""
    return family.bursts >= 1 and not is_sure(family)


def is_large(family: FaultFamily) -> bool:
    """Whether its size makes it a fault. More is asked the less that ties it to a known bearing."""
    untied = MODERATE_DEPTH if family.fault.kind == "outer_race" else math.inf
    least = (DEEP if _is_tied(family) else untied) if family.fault.component else UNFORETOLD_DEPTH
    return is_sure(family) and family.size >= least


def _is_tied(family: FaultFamily) -> bool:
    """An element is always carried round by the cage, so its place alone does not do."""
    placed = family.placed and family.fault.kind != "rolling_element"
    return placed or has_sidebands(family)


def has_sidebands(family: FaultFamily) -> bool:
    """Whether its sidebands add clearly to the odds of its harmonics."""
    return family.match.log_odds >= family.main + CONFIRMED


def _many(family: FaultFamily) -> bool:
    return family.fault.kind != "cage" or family.match.visible.sum() >= CAGE_VISIBLE


def marks(size: float, whitened: float, log_odds: float) -> tuple[float, float]:
    """The log of a family's size over DEEP, and the share of its log odds that survives whitening."""
    return math.log(max(size, 0.01) / DEEP), min(max(whitened / max(log_odds, SURE), 0), 1)


def confidence(family: FaultFamily) -> float:
    """The probability that this element is damaged."""
    if in_bursts(family):
        return min(0.9, 1 - 0.5 / family.bursts**2)
    size, survives = marks(family.size, family.match.whitened, family.match.log_odds)
    return min(0.99, 1 / (1 + math.exp(-WEIGHTS[0] - WEIGHTS[1] * size - WEIGHTS[2] * survives)))


def has_late_lines(signs: LateSigns) -> bool:
    """Whether the family's lines are large in the velocity spectrum."""
    return signs.lines >= (LATE_LINES_MM_S if signs.in_mm_s else LATE_LINES_SHARE * signs.whole)


def has_raised_floor(signs: LateSigns) -> bool:
    """Whether the floor of the velocity is high as well. Alone, that may be the flow's."""
    return has_late_lines(signs) and signs.in_mm_s and signs.floor >= RAISED_FLOOR_MM_S


def severity(family: FaultFamily, signs: LateSigns) -> Severity:
    """By the depth, and one grade worse for each late sign."""
    steps = (
        family.size >= MODERATE_DEPTH,
        family.size >= SEVERE_DEPTH,
        has_late_lines(signs),
        has_raised_floor(signs),
    )
    return SEVERITIES[min(sum(steps), 2)]
