"""Gear damage in the current: sidebands of the shaft and mesh frequencies about the supply."""

from shaftwise.analysis.recording import Analysis
from shaftwise.analysis.reference import Reference
from shaftwise.machine.forcing import forcing_frequencies
from shaftwise.machine.kinematics import shafts
from shaftwise.rules.current.grown_sidebands import GrownSidebands
from shaftwise.rules.current.needs import induction_current, rotor_speed
from shaftwise.rules.outcome import Outcome, together
from shaftwise.rules.rule import Rule, gears

# A damaged tooth is a jolt, and fills the harmonics above those of eccentricity.
JOLT_HARMONICS = (3, 4, 5, 6)
JOLT_LINES = 4
MOTOR_ORDERS = tuple(range(1, 2 * max(JOLT_HARMONICS) + 1))


def _check(analysis: Analysis, baseline: Reference | None) -> Outcome:
    sources = []
    for shaft in (shaft for shaft in shafts(analysis.machine) if shaft.teeth):
        # A shaft between two stages has a gear of each, and its lines do not tell which is damaged.
        names = "gear_tooth", f"stage {shaft.stages[0]}", f"the speed of shaft {shaft.number}"
        aside = MOTOR_ORDERS if shaft.order != 1 else ()
        sources.append(GrownSidebands(*names, shaft.order, JOLT_HARMONICS, JOLT_LINES, aside))
    for mesh in forcing_frequencies(analysis.machine, "mesh"):
        sources.append(
            GrownSidebands("gear_wear", mesh.component, f"the mesh frequency of {mesh.component}", mesh.order)
        )
    return together(source.check(analysis, baseline) for source in sources)


RULE = Rule(("gear_tooth", "gear_wear"), (induction_current, gears, rotor_speed), _check)
