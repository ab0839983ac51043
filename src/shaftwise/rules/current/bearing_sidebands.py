"""Bearing damage in the current: lines at |supply ± k × fault frequency|."""

import numpy as np

from shaftwise.analysis.recording import Analysis
from shaftwise.analysis.reference import Reference
from shaftwise.core.arrays import Booleans
from shaftwise.core.reasons import Reason
from shaftwise.machine import Machine
from shaftwise.machine.forcing import BEARING_FAULTS, ForcingFrequency, forcing_frequencies
from shaftwise.results.diagnosis import Evidence
from shaftwise.rules.current.grown_sidebands import listed
from shaftwise.rules.current.needs import (
    GROWTH_DB,
    MIN_VIEW,
    baseline_signature,
    induction_current,
    rotor_speed,
)
from shaftwise.rules.outcome import Outcome, found, grade, skipped, together
from shaftwise.rules.rule import Rule

HARMONICS = (1, 2, 3)
# A belt or a pulsing load gives one pair of sidebands. Impacts give harmonics, so a third line is asked for.
MIN_LINES = 3
# Damage barely moves the air gap, so a search that cannot see down to this level has shown nothing.
WANTED_DB = -60.0
MODERATE_DB = -50.0
SEVERE_DB = -40.0
# The supply's own harmonics carry the first shaft sidebands too.
SUPPLY_HARMONICS = (3, 5, 7)
DRIVEN_HARMONICS = 6
FOUND = (
    "The current has lines at {listed}: the {supply_hz:.2f} Hz supply ± multiples of {spacing_hz:.2f} Hz. The {fault}"
    " frequency of {component} is {expected_hz:.2f} Hz."
)
UNSEEN = (
    "In the current, the lines of {component} would be lost in noise or among other lines, or lie above the band."
    " Record for longer and at a higher rate, or record vibration."
)


def _enough(lines: Booleans) -> Booleans:
    """Whether lines `[side, k, ...]` make a family: a pair about the supply, and one more."""
    return np.asarray(lines.all(axis=0).any(axis=0) & (lines.sum(axis=(0, 1)) >= MIN_LINES))


def _other_orders(machine: Machine, poles: int, highest: float) -> list[tuple[int, list[float]]]:
    driven = forcing_frequencies(machine, "shaft", "blade_pass", "mesh")[1:]
    orders = [k * source.order for source in driven for k in range(1, DRIVEN_HARMONICS + 1)]
    # A lower sideband folds at 0 Hz, so a shaft harmonic above the highest line can still land on it.
    orders += range(1, int(highest + poles) + 2)
    # A rotor's lines at (1 ± 2ks) × supply are sidebands of the orders `poles` and twice that.
    harmonic_orders = [1.0, 2.0, poles, 2 * poles]
    return [(1, orders), *((carrier, harmonic_orders) for carrier in SUPPLY_HARMONICS)]


def _faults(analysis: Analysis) -> tuple[ForcingFrequency, ...]:
    return forcing_frequencies(analysis.machine, *BEARING_FAULTS)


def _check(analysis: Analysis, baseline: Reference | None) -> Outcome:
    return together(_check_fault(analysis, baseline, fault) for fault in _faults(analysis))


def _check_fault(analysis: Analysis, baseline: Reference | None, fault: ForcingFrequency) -> Outcome:
    signature = analysis.current().signature()
    aside = _other_orders(analysis.machine, signature.poles, fault.order * max(HARMONICS))
    family = signature.family(fault.order, HARMONICS, wanted_db=WANTED_DB, slack=fault.tolerance, aside=aside)
    seen = family.seen
    if earlier := baseline_signature(analysis, baseline):
        seen = seen & (
            family.db >= earlier.ceiling(fault.order, HARMONICS, slack=fault.tolerance) + GROWTH_DB
        )
    if _enough(seen):
        lines, spectrum = signature.lines(family.hz[seen]), signature.spectrum
        rates = {
            "supply_hz": spectrum.supply_hz,
            "spacing_hz": family.spacing_hz,
            "expected_hz": fault.hz(signature.rotor.hz),
        }
        names = {"listed": listed(lines), "fault": fault.kind.replace("_", " "), "component": fault.component}
        channel, margin = spectrum.strongest_phase(family.hz[seen]), (len(lines) - MIN_LINES) / 2
        severity = grade(family.db[seen].max(), MODERATE_DB, SEVERE_DB)
        evidence = Evidence("bearing_sidebands", FOUND, lines=lines, **rates, **names)
        return found(fault.kind, fault.component, channel, margin, severity, evidence)
    if _enough(family.visible).mean() >= MIN_VIEW:
        return Outcome(checked=(fault.kind,))
    return skipped([fault.kind], Reason("lines_hidden", UNSEEN, component=fault.component))


RULE = Rule(BEARING_FAULTS, (induction_current, _faults, rotor_speed), _check)
