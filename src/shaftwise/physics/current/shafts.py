"""Eccentricity and gear damage: sidebands of shaft and mesh frequencies, judged by their growth."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from shaftwise.core.arrays import Booleans
from shaftwise.machine import Machine
from shaftwise.machine.kinematics import meshes
from shaftwise.physics.current.signature import FAINT_DB, GROWTH_DB, MIN_VIEW, Signature
from shaftwise.physics.outcome import Outcome, confidence, grade, skipped
from shaftwise.results.diagnosis import Finding, Marks

# A search that cannot see down to this level would miss all but gross damage.
WANTED_DB = -50.0
# A pair of sidebands at 1 % of the supply is worth a look even with no baseline to compare it with.
STRONG_DB = -40.0
# Eccentricity is smooth, and keeps to the first harmonics. A damaged tooth is a jolt, and fills the next ones.
SMOOTH_HARMONICS = (1, 2)
JOLT_HARMONICS = (3, 4, 5, 6)


@dataclass(frozen=True)
class _Source:
    """A fault shows as `needed` or more grown lines among the sidebands of these harmonics of `order`."""

    fault: str
    component: str
    what: str
    order: float
    harmonics: tuple[int, ...]
    needed: int
    aside: tuple[float, ...] = ()

    def shown_by(self, lines: Booleans) -> Booleans:
        """Whether lines `[side, k, ...]` are enough."""
        # On two poles a broken bar raises the shaft's second sidebands, so eccentricity must show in the first.
        first = lines[:, 0].any(axis=0) | (self.fault != "eccentricity")
        return np.asarray(first & (lines.sum(axis=(0, 1)) >= self.needed))


def _gear_sources(machine: Machine) -> Iterator[_Source]:
    motor_orders = tuple(range(1, 2 * max(JOLT_HARMONICS) + 1))
    shafts = set()
    for mesh in meshes(machine):
        stage = f"stage {mesh.stage}"
        for shaft, order in enumerate(mesh.shaft_orders, mesh.stage):
            # A shaft between two stages has a gear of each, and its lines do not tell which is damaged.
            if shaft not in shafts:
                aside = motor_orders if order != 1 else ()
                yield _Source(
                    "gear_tooth", stage, f"the speed of shaft {shaft}", order, JOLT_HARMONICS, 4, aside
                )
            shafts.add(shaft)
        yield _Source("gear_wear", stage, f"the mesh frequency of {stage}", mesh.order, SMOOTH_HARMONICS, 2)


def check_shafts(
    signature: Signature, baseline: Signature | None, machine: Machine
) -> Iterator[tuple[Outcome, Marks]]:
    jolted = False
    for source in _gear_sources(machine):
        outcome, marks = _check(source, signature, baseline)
        jolted |= source.order == 1 and marks.found
        yield outcome, marks
    outcome, marks = _check(
        _Source("eccentricity", "motor", "the shaft speed", 1, SMOOTH_HARMONICS, 2), signature, baseline
    )
    if jolted:
        reason = (
            "The damaged tooth on the motor's shaft raises the same lines. Measure again after its repair."
        )
        outcome, marks = skipped(["eccentricity"], reason), Marks(marks.name, marks.positions)
    yield outcome, marks


def _check(source: _Source, signature: Signature, baseline: Signature | None) -> tuple[Outcome, Marks]:
    spectrum = signature.spectrum
    family = signature.family(source.order, source.harmonics, wanted_db=WANTED_DB, aside=[(1, source.aside)])
    name = f"supply ± {source.what}"
    origin = (
        f"the {spectrum.supply_hz:.2f} Hz supply ± multiples of {source.what}, {family.spacing_hz:.2f} Hz"
    )
    if baseline is None:
        outcome = skipped(
            [source.fault],
            "Healthy machines too have shaft and mesh sidebands in their current, so only growth tells."
            " Pass `baseline=`.",
        )
        strong = family.seen & (family.db >= STRONG_DB)
        if strong.all(axis=0).any():
            outcome += Outcome(
                suspicions=(
                    (
                        f"The current has strong lines at {family.describe(strong)}: {origin}. That may be"
                        f" {source.fault.replace('_', ' ')} or the load's own ripple. Compare with"
                        " `baseline=`."
                    ),
                )
            )
        return outcome, family.marks(name, found=False)

    # A quiet or long baseline must not inflate the growth.
    before = baseline.ceiling(source.order, source.harmonics).clip(FAINT_DB)
    grown = family.seen & (family.db >= before + GROWTH_DB)
    if source.shown_by(grown):
        # The least growth among the lines that the finding needs: one odd line cannot raise the grade.
        growth = float(np.sort((family.db - before)[grown])[-source.needed])
        evidence = (
            f"The current has lines at {family.describe(grown)}: {origin}."
            f" At least {source.needed} of them stand {growth:.0f} dB or more above the baseline."
        )
        sure, severity = confidence(2 * (growth / GROWTH_DB - 1)), grade(growth, 2 * GROWTH_DB, 3 * GROWTH_DB)
        channel = spectrum.strongest_phase(family.hz[grown])
        finding = Finding(source.fault, source.component, channel, "physics", sure, severity, evidence)
        return Outcome(findings=(finding,), checked=(source.fault,)), family.marks(name, found=True)

    if source.shown_by(family.visible).mean() >= MIN_VIEW:
        return Outcome(checked=(source.fault,)), family.marks(name, found=False)
    reason = (
        f"In the current, the sidebands of {source.what} would be lost in noise or among other lines, or lie"
        " above the band. Record for longer and at a higher rate, with a measured speed."
    )
    return skipped([source.fault], reason), family.marks(name, found=False)
