"""Which faults a channel's evidence names. Strong families cast ghosts, so they are taken one at a time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shaftwise.core.arrays import Booleans
from shaftwise.dsp.lines import read_at
from shaftwise.machine.kinematics import BearingFault
from shaftwise.physics.bearings.combs import DEPTH_HARMONICS, HARMONICS, Lines, Match
from shaftwise.physics.bearings.evidence import (
    CONFIRMED,
    DEEP,
    LIKELY,
    SLIP_REACH,
    SPIKY,
    SURE,
    Evidence,
    Survey,
)

# A second fault must have this share of the first one's depth, or it may be a product of the first.
SECOND_DEPTH = 0.5
# Bearings strike from about twice a revolution up.
LOWEST_ORDER = 1.5
# A drive's switching gets into the sensor's cable above the range in which a mounted sensor feels the machine.
INTERFERENCE_HZ = 12_000


@dataclass(frozen=True, eq=False)
class Reading:
    """`doubtful` is near the threshold. `stranger` is a strong family that nothing in the machine file explains."""

    named: tuple[Evidence, ...]
    doubtful: Evidence | None
    stranger: Match | None
    interference: Match | None
    ranked: tuple[Evidence, ...]

    @property
    def leader(self) -> Evidence | None:
        return self.ranked[0] if self.ranked else None


def read_survey(survey: Survey, faults: Sequence[BearingFault], shaft_order: float) -> Reading:
    lines = survey.lines
    shaft_hz = shaft_order * survey.shaft_hz
    unnamed = survey.unnamed_lines()
    if interference := _interference(unnamed, faults, survey, shaft_hz):
        switching = survey.explained_by(interference.hz, [0])
        lines, unnamed = lines.without(switching), unnamed.without(switching)

    named: list[Evidence] = []
    remaining = list(faults)
    first: list[Evidence] = []
    while remaining:
        ranked = sorted((survey.evidence(fault, lines) for fault in remaining), key=_precedence, reverse=True)
        first, leader = first or ranked, ranked[0]
        if not _convinces(leader, named):
            break
        named.append(leader)
        remaining.remove(leader.fault)
        if not leader.in_lines:
            break
        cages = [fault.order * survey.shaft_hz for fault in faults if fault.fault == "cage"]
        lines = lines.without(survey.explained_by(leader.match.hz, [shaft_hz, *cages]))
        # Any damage is carried round, or passed over, by the cage.
        remaining = [fault for fault in remaining if fault.fault != "cage"]
    doubtful = None if named else next(filter(_is_doubtful, first), None)
    if not (named or doubtful):
        # A family that has slipped into step with a shaft harmonic was set aside with it.
        in_step = (survey.evidence(fault, unnamed) for fault in faults if fault.fault != "cage")
        doubtful = next(
            (each for each in in_step if each.whitened >= SURE and each.match.depth >= DEEP / 2), None
        )
    if not (named or doubtful):
        # So was one that lies on a supply or blade line, which makes no such strong and spiky modulation.
        everything = Lines.of(lines.envelopes, ())
        covered = (survey.evidence(fault, everything) for fault in faults if fault.fault != "cage")
        doubtful = next(filter(_is_mechanical, covered), None)
    return Reading(
        tuple(named),
        doubtful,
        None if named else _strongest_family(unnamed, shaft_hz, survey.top_hz),
        interference,
        tuple(first),
    )


def _precedence(evidence: Evidence) -> tuple[bool, bool, float]:
    """Plain impacts rank by depth. Of faint families only the likeliest can be named, confirmed or not."""
    plain = evidence.plain and evidence.in_lines
    if plain and evidence.fault.fault != "cage":
        return True, True, evidence.match.depth
    return False, evidence.bursts >= 1, evidence.match.log_odds


def _convinces(evidence: Evidence, named: Sequence[Evidence]) -> bool:
    if not named:
        return evidence.in_lines or evidence.bursts >= 1
    deep_enough = evidence.match.depth >= SECOND_DEPTH * named[0].match.depth
    return evidence.in_lines and evidence.plain and deep_enough


def _is_doubtful(evidence: Evidence) -> bool:
    """Lines that pass the threshold without being confirmed, or that come near it and are."""
    odds = evidence.match.log_odds
    return (odds >= SURE and evidence.main >= CONFIRMED) or (
        odds >= LIKELY and evidence.whitened >= CONFIRMED
    )


def _is_mechanical(evidence: Evidence) -> bool:
    match = evidence.match
    return (
        evidence.spiky
        and match.log_odds >= SURE
        and match.depth >= 2 * DEEP
        and match.band.high_hz <= INTERFERENCE_HZ
    )


def _strongest_family(
    lines: Lines, shaft_hz: float, top_hz: float, bands: Booleans | bool = True
) -> Match | None:
    candidates = lines.candidates(LOWEST_ORDER * shaft_hz, top_hz / 3, HARMONICS[:3])
    # The deep bands alone are searched: only a strong family is worth a user's attention.
    deep = (lines.envelopes.depths.values * lines.usable)[:, lines.envelopes.spectra.hz >= candidates[0]].max(
        axis=1, initial=0
    ) >= DEEP / 2
    spiky = (lines.envelopes.spikiness >= SPIKY) | np.array([band.whitened for band in lines.envelopes.bands])
    if not (searched := deep & spiky & bands).any():
        return None
    match = lines.match(candidates, 1 / candidates, HARMONICS, searched)
    # Every second line of a family is a family too.
    halves = lines.candidates(0.499 * match.hz, 0.501 * match.hz, HARMONICS)
    half = lines.match(halves, np.ones(len(halves)), HARMONICS, searched)
    match = half if half.visible[:3].all() and half.hz >= candidates[0] else match
    return match if match.log_odds >= CONFIRMED and match.visible[:3].all() and match.depth >= DEEP else None


def _interference(
    lines: Lines, faults: Sequence[BearingFault], survey: Survey, shaft_hz: float
) -> Match | None:
    """A strong family that is at its deepest at very high frequency, and is no known fault's.

    With no geometry, a bearing that rings this high cannot be told from a drive.
    """
    envelopes = lines.envelopes
    high = np.array([band.low_hz >= INTERFERENCE_HZ for band in envelopes.bands])
    if not faults or not (match := _strongest_family(lines, shaft_hz, survey.top_hz, high)):
        return None
    depths = np.linalg.norm(read_at(envelopes.depths, match.lines_hz[:DEPTH_HARMONICS]), axis=1)
    low = np.array([band.high_hz <= INTERFERENCE_HZ for band in envelopes.bands])
    near_fault = any(abs(match.hz / (fault.order * survey.shaft_hz) - 1) < 2 * SLIP_REACH for fault in faults)
    return match if not near_fault and depths[high].max() >= depths[low].max(initial=0) else None
