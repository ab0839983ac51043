"""What an induction motor's current shows: its supply, its unbalance, its rotor bars, and sidebands of other faults."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from shaftwise.analysis.current.sequences import TOLERANCE, three_phasors
from shaftwise.analysis.current.signature import FAINT_DB, MIN_VIEW, CurrentSignature
from shaftwise.analysis.recording import Analysis
from shaftwise.core.arrays import Booleans
from shaftwise.core.errors import NotAssessableError, refusal
from shaftwise.core.reasons import Reason
from shaftwise.diagnosis.measure.bars import check_bars
from shaftwise.diagnosis.measure.checks import looks_for, needs_normal, skipped, together
from shaftwise.diagnosis.reading import Indicator, Measurements
from shaftwise.machine import Machine
from shaftwise.machine.forcing import BEARING_FAULTS, ForcingFrequency, forcing_frequencies
from shaftwise.machine.kinematics import shafts
from shaftwise.results.faults import SCALES, ratio_of

UNBALANCE = "current_unbalance"
# The mains stays within 1 % of its nominal frequency; more than twice that is another supply.
NOMINAL_TOLERANCE = 0.02
# A motor meets the negative sequence with its locked-rotor impedance, so it has up to this many times the voltage's.
CURRENT_PER_VOLTAGE = 10.0
# Whatever their timing, phases whose amplitudes differ by this factor have a cause worth finding.
UNEVEN = 1.5
# A damaged tooth is a jolt, and fills the harmonics above those of eccentricity.
JOLT_HARMONICS = (3, 4, 5, 6)
MOTOR_ORDERS = tuple(range(1, 2 * max(JOLT_HARMONICS) + 1))
# The supply's own harmonics carry the first shaft sidebands too.
SUPPLY_HARMONICS = (3, 5, 7)
DRIVEN_HARMONICS = 6


class Family(NamedTuple):
    """The sidebands that show a fault: `needed` or more lines at the supply ± these `harmonics` of `order`.

    Attributes
    ----------
    what
        Names that frequency in a sentence.
    wanted_db
        A search that cannot see down to this level would miss all but gross damage.
    slack
        The share by which the order may be off.
    aside
        For harmonics of the supply, the shaft orders whose sidebands have another cause.
    must_show
        A `pair` about the supply, or the `first` harmonic, that must be among the lines.
    """

    kind: str
    fault: str
    component: str
    what: str
    order: float
    harmonics: tuple[int, ...] = (1, 2)
    needed: int = 2
    wanted_db: float = -50.0
    slack: float = 0.0
    aside: Sequence[tuple[int, Sequence[float]]] = ()
    must_show: str = ""

    def shown_by(self, lines: Booleans) -> Booleans:
        """Whether lines `[side, harmonic, ...]` are enough."""
        enough = lines.sum(axis=(0, 1)) >= self.needed
        if self.must_show == "pair":
            enough &= lines.all(axis=0).any(axis=0)
        if self.must_show == "first":
            enough &= lines[:, 0].any(axis=0)
        return np.asarray(enough)


def check_current(analysis: Analysis) -> Measurements:
    """For a recording with a current. A motor in the machine file is asked for its current, but does not need it."""
    if not (analysis.select("current") or analysis.machine.motor.kind):
        return Measurements()
    bars = check_bars(analysis)
    if not analysis.select("current") or analysis.machine.motor.kind not in (None, "induction"):
        reason = bars.not_checked[0].reason
        return skipped([UNBALANCE, "broken_rotor_bar", "eccentricity"], reason)
    return (
        _supply(analysis)
        + _unbalance(analysis)
        + bars
        + together(looks_for(family.fault)(_sidebands)(analysis, family) for family in _families(analysis))
    )


@looks_for()
def _supply(analysis: Analysis) -> Measurements:
    hz, stated = analysis.current().supply().hz, analysis.machine.motor.supply_hz
    measured = Measurements(measures=(("supply_hz", hz),))
    if stated and abs(hz / stated - 1) > NOMINAL_TOLERANCE:
        measured += Measurements(notices=(Reason("other_supply", hz=hz, stated_hz=stated),))
    with suppress(NotAssessableError):
        if (rotor := analysis.current().signature().rotor).from_current:
            measured += Measurements(
                measures=(("rpm_from_current", 60 * rotor.hz), ("slip", rotor.slip(rotor.hz)))
            )
    return measured


@looks_for(UNBALANCE)
def _unbalance(analysis: Analysis) -> Measurements:
    current, supply = analysis.current(), analysis.current().supply()
    measured = Measurements(offers=("current_doubt",))
    try:
        negative, zero = current.sequences()
    except NotAssessableError as error:
        levels = list(map(abs, three_phasors(current.currents, supply, analysis.machine)))
        if levels and max(levels) >= UNEVEN * min(levels):
            measured += Measurements((Indicator("current_doubt", 1, evidence=Reason("weak_phase")),))
        return measured + skipped([UNBALANCE], error.reason)
    measured += Measurements(measures=(("negative_sequence", negative), ("zero_sequence", zero)))
    thresholds, cause = SCALES["negative_sequence"].thresholds, Reason("unbalance_cause.unknown")
    if (voltage := current.voltage_unbalance()) is not None:
        from_supply = CURRENT_PER_VOLTAGE * voltage + TOLERANCE
        thresholds = thresholds._replace(
            sign=min(thresholds.sign, from_supply), fault=min(thresholds.fault, from_supply)
        )
        cause = Reason(f"unbalance_cause.{'motor' if negative > from_supply else 'supply'}", voltage=voltage)
        measured += Measurements(measures=(("voltage_unbalance", voltage),))
    evidence = Reason(
        "negative_sequence", negative=negative, zero=zero, limit=thresholds.fault, remarks=(cause,)
    )
    indicator = Indicator(
        "negative_sequence", negative, None, UNBALANCE, "motor", evidence, thresholds=thresholds
    )
    return measured + Measurements((indicator,), checked=(UNBALANCE,), offers=("negative_sequence",))


def _families(analysis: Analysis) -> list[Family]:
    machine = analysis.machine
    # On two poles a broken bar raises the shaft's second sidebands, so eccentricity must show in the first.
    families = [Family("shaft_sidebands", "eccentricity", "motor", "the shaft speed", 1, must_show="first")]
    for shaft in (shaft for shaft in shafts(machine) if shaft.teeth):
        # A shaft between two stages has a gear of each, and its lines do not tell which is damaged.
        names = "gear_tooth", f"stage {shaft.stages[0]}", f"the speed of shaft {shaft.number}"
        aside = [(1, MOTOR_ORDERS)] if shaft.order != 1 else []
        families.append(Family("shaft_sidebands", *names, shaft.order, JOLT_HARMONICS, needed=4, aside=aside))
    for mesh in forcing_frequencies(machine, "mesh"):
        what = f"the mesh frequency of {mesh.component}"
        families.append(Family("shaft_sidebands", "gear_wear", mesh.component, what, mesh.order))
    return families + [_of_bearing(fault) for fault in forcing_frequencies(machine, *BEARING_FAULTS)]


def _of_bearing(fault: ForcingFrequency) -> Family:
    """A belt or a pulsing load gives one pair of sidebands, and impacts more. They barely move the air gap."""
    what = f"the {fault.kind.replace('_', ' ')} frequency of {fault.component}"
    return Family(
        "bearing_sidebands",
        fault.kind,
        fault.component,
        what,
        fault.order,
        harmonics=(1, 2, 3),
        needed=3,
        wanted_db=-60.0,
        slack=fault.tolerance,
        must_show="pair",
    )


def _machine_orders(machine: Machine, poles: int, highest: float) -> list[tuple[int, Sequence[float]]]:
    """All the sidebands that shafts, gears and rotor bars make, up to the `highest` order."""
    driven = forcing_frequencies(machine, "shaft", "blade_pass", "mesh")[1:]
    orders = [k * source.order for source in driven for k in range(1, DRIVEN_HARMONICS + 1)]
    # A lower sideband folds at 0 Hz, so a shaft harmonic above the highest line can still land on it.
    orders += range(1, int(highest + poles) + 2)
    # A rotor's lines at (1 ± 2ks) × supply are sidebands of the orders `poles` and twice that.
    harmonic_orders = [1.0, 2.0, poles, 2 * poles]
    return [(1, orders), *((carrier, harmonic_orders) for carrier in SUPPLY_HARMONICS)]


def _sidebands(analysis: Analysis, family: Family) -> Measurements:
    signature, of_bearing = analysis.current().signature(), family.kind == "bearing_sidebands"
    if signature.rotor.assumed:
        raise refusal("no_speed.current")
    if of_bearing:
        highest = family.order * max(family.harmonics)
        family = family._replace(aside=_machine_orders(analysis.machine, signature.poles, highest))
    indicator, in_view = _family_indicator(signature, family)
    measured = Measurements((indicator,))
    if not in_view:
        return measured + skipped([family.fault], Reason("lines_hidden.sidebands", what=family.what))
    measured += Measurements(offers=(family.kind,))
    if of_bearing:
        return measured + Measurements(checked=(family.fault,))
    return measured + needs_normal([family.fault], Reason("only_growth_tells"))


def _family_indicator(signature: CurrentSignature, family: Family) -> tuple[Indicator, bool]:
    """Its value is the weakest of the lines that it needs, so that one odd line counts for nothing."""
    found = signature.family(
        family.order, family.harmonics, wanted_db=family.wanted_db, slack=family.slack, aside=family.aside
    )
    # A quiet or long recording must not inflate the growth of a later one.
    ceiling = signature.ceiling(family.order, family.harmonics, slack=family.slack).clip(FAINT_DB)
    noise = ratio_of(float(np.sort(ceiling, axis=None)[-family.needed]))
    names, hz = (family.fault, family.component), family.order * signature.rotor.hz
    in_view = bool(family.shown_by(found.visible).mean() >= MIN_VIEW)
    levels = sorted(found.db[found.seen].tolist(), reverse=True)
    db = next((db for db in levels if family.shown_by(found.seen & (found.db >= db))), None)
    if db is None:
        return Indicator(family.kind, noise, None, *names, certainty="absent", hz=hz), in_view
    lines = signature.lines(found.hz[found.seen])
    evidence = Reason(
        "sidebands",
        lines=lines,
        listed=tuple(Reason("current_line", hz=line.hz, db=line.amplitude) for line in lines),
        supply_hz=signature.spectrum.supply_hz,
        what=family.what,
        spacing_hz=found.spacing_hz,
    )
    channel = signature.spectrum.strongest_phase(found.hz[found.seen])
    indicator = Indicator(
        family.kind, ratio_of(db), channel, *names, evidence, noise=noise, hz=hz, graded=ratio_of(levels[0])
    )
    return indicator, in_view
