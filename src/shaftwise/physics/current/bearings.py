"""Bearing damage in the current: lines at |supply ± k × fault frequency|."""

from collections.abc import Iterator

import numpy as np

from shaftwise.core.arrays import Booleans
from shaftwise.machine import Machine
from shaftwise.machine.kinematics import bearing_faults, bearing_name, blade_pass_orders, meshes, shaft_orders
from shaftwise.physics.current.signature import GROWTH_DB, MIN_VIEW, Signature
from shaftwise.physics.outcome import Outcome, confidence, grade, skipped
from shaftwise.results.diagnosis import Finding, Marks

HARMONICS = (1, 2, 3)
# The elements slip, which moves all the lines together by up to this share.
SLIP = 0.02
# A belt or a pulsing load gives one pair of sidebands. Impacts give harmonics, so a third line is asked for.
MIN_LINES = 3
# Damage barely moves the air gap, so a search that cannot see down to this level has shown nothing.
WANTED_DB = -60.0
MODERATE_DB = -50.0
SEVERE_DB = -40.0
# The supply's own harmonics carry the first shaft sidebands too.
SUPPLY_HARMONICS = (3, 5, 7)
DRIVEN_HARMONICS = 6


def _enough(lines: Booleans) -> Booleans:
    """Whether lines `[side, k, ...]` make a family: a pair about the supply, and one more."""
    return np.asarray(lines.all(axis=0).any(axis=0) & (lines.sum(axis=(0, 1)) >= MIN_LINES))


def _other_orders(machine: Machine, poles: int, highest: float) -> list[tuple[int, list[float]]]:
    driven = (
        *shaft_orders(machine)[1:],
        *blade_pass_orders(machine),
        *(mesh.order for mesh in meshes(machine)),
    )
    orders = [k * order for order in driven for k in range(1, DRIVEN_HARMONICS + 1)]
    # A lower sideband folds at 0 Hz, so a shaft harmonic above the highest line can still land on it.
    orders += range(1, int(highest + poles) + 2)
    # A rotor's lines at (1 ± 2ks) × supply are sidebands of the orders `poles` and twice that.
    harmonic_orders = [1.0, 2.0, poles, 2 * poles]
    return [(1, orders), *((carrier, harmonic_orders) for carrier in SUPPLY_HARMONICS)]


def check_bearings(
    signature: Signature, baseline: Signature | None, machine: Machine
) -> Iterator[tuple[Outcome, Marks]]:
    # Bearings of one size on one shaft have the same lines, and the current cannot tell them apart.
    alike: dict[tuple[str, float], list[str]] = {}
    for bearing in machine.bearings:
        for known in bearing_faults(bearing, machine):
            alike.setdefault((known.fault, known.order), []).append(bearing_name(bearing, machine))

    poles = round(2 * signature.spectrum.supply_hz / signature.rotor.synchronous_hz)
    for (fault, order), names in alike.items():
        aside = _other_orders(machine, poles, order * max(HARMONICS))
        family = signature.family(order, HARMONICS, wanted_db=WANTED_DB, slack=SLIP, aside=aside)
        lines = family.seen
        if baseline:
            lines = lines & (family.db >= baseline.ceiling(order, HARMONICS, slack=SLIP) + GROWTH_DB)
        where = " or ".join(names)
        if _enough(lines):
            evidence = (
                f"The current has lines at {family.describe(lines)}: the {signature.spectrum.supply_hz:.2f}"
                f" Hz supply ± multiples of {family.spacing_hz:.2f} Hz. The {fault.replace('_', ' ')}"
                f" frequency of {where} is {order * signature.rotor.hz:.2f} Hz."
            )
            channel = signature.spectrum.strongest_phase(family.hz[lines])
            sure = confidence((int(lines.sum()) - MIN_LINES) / 2)
            severity = grade(float(family.db[lines].max()), MODERATE_DB, SEVERE_DB)
            finding = Finding(fault, names[0], channel, "physics", sure, severity, evidence)
            outcome = Outcome(findings=(finding,), checked=(fault,))
        elif _enough(family.visible).mean() >= MIN_VIEW:
            outcome = Outcome(checked=(fault,))
        else:
            outcome = skipped(
                [fault],
                f"In the current, the lines of {where} would be lost in noise or among other lines, or lie"
                " above the band. Record for longer and at a higher rate, or record vibration.",
            )
        yield outcome, family.marks(f"{fault.replace('_', ' ')}, {where}", found=bool(outcome.findings))
