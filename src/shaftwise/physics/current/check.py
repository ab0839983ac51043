"""Runs the current checks that a recording can support, and says why the others did not run."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from shaftwise.core.errors import NotAssessableError
from shaftwise.dsp.resampling import thin
from shaftwise.machine import Machine
from shaftwise.machine.kinematics import bearing_faults, meshes
from shaftwise.physics.current.bars import check_bars
from shaftwise.physics.current.bearings import check_bearings
from shaftwise.physics.current.shafts import check_shafts
from shaftwise.physics.current.signature import Signature
from shaftwise.physics.current.slip import find_rotor
from shaftwise.physics.current.spectrum import CurrentSpectrum
from shaftwise.physics.current.supply import Supply, find_supply
from shaftwise.physics.current.unbalance import Sequences, check_unbalance, current_sequences
from shaftwise.physics.outcome import Outcome, skipped, together
from shaftwise.physics.subject import Subject
from shaftwise.results.diagnosis import Curve, Marks

MOTOR_CHECKS = ("broken_rotor_bar", "current_unbalance", "eccentricity")
# A drive that changes its frequency by more than the mains ever does changes the slip too.
MAX_DRIFT = 0.02
# A shaft that strays this many turns from an even pace smears its first sidebands over several bins.
MAX_STRAY_TURNS = 0.5
# The picture reaches at least the seventh harmonic of the supply.
CURVE_HARMONICS = 8
CURVE_POINTS = 6000


def check_current(subject: Subject) -> Outcome:
    """Broken bars, unbalance, eccentricity, and bearing and gear damage, from an induction motor's current."""
    motor, currents = subject.machine.motor, subject.of("current")
    if not currents:
        reason = (
            "There is no usable current channel. Record the phase currents, or pass `quantity='current'`."
        )
        return skipped(MOTOR_CHECKS, reason) if motor.kind else Outcome()
    if motor.kind not in (None, "induction"):
        reason = (
            f"The current checks hold for induction motors, not {motor.kind} ones. Train a model instead."
        )
        return skipped(MOTOR_CHECKS, reason)
    try:
        supply = find_supply(currents, motor)
    except NotAssessableError as error:
        return skipped(("current_unbalance", *_sideband_checks(subject.machine)), str(error))

    outcome = Outcome(measures=(("supply_hz", supply.hz),))
    if motor.supply_hz and not supply.is_at(motor.supply_hz):
        notice = (
            f"The current alternates at {supply.hz:.2f} Hz, which was used, and not at the stated"
            f" {motor.supply_hz:g} Hz. Unless a drive feeds the motor, check the sample rate."
        )
        outcome += Outcome(notices=(notice,))
    sequences, signature = _baseline(subject)
    outcome += check_unbalance(subject, supply, sequences)
    try:
        return outcome + _check_sidebands(subject, _signature(subject, supply), signature)
    except NotAssessableError as error:
        return outcome + skipped(_sideband_checks(subject.machine), str(error))


def _sideband_checks(machine: Machine) -> tuple[str, ...]:
    bearings = (known.fault for bearing in machine.bearings for known in bearing_faults(bearing, machine))
    gears = ("gear_tooth", "gear_wear") if meshes(machine) else ()
    return ("broken_rotor_bar", "eccentricity", *dict.fromkeys(bearings), *gears)


def _signature(subject: Subject, supply: Supply) -> Signature:
    stray = 0.0
    if subject.speed and subject.speed.turns:
        turns = subject.speed.turns(np.linspace(0, supply.seconds, 64))
        stray = float(np.abs(turns - np.linspace(turns[0], turns[-1], len(turns))).max())
    if supply.drift > MAX_DRIFT or stray > MAX_STRAY_TURNS:
        raise NotAssessableError(
            "The speed varies, which smears the sidebands of the current. Record at a steady speed and load."
        )
    spectrum = CurrentSpectrum.of(subject.of("current"), supply)
    return Signature(spectrum, find_rotor(spectrum, subject))


def _baseline(subject: Subject) -> tuple[Sequences | None, Signature | None]:
    """As much of the baseline as can be used."""
    sequences = signature = None
    if subject.baseline and (currents := subject.baseline.of("current")):
        with suppress(NotAssessableError):
            supply = find_supply(currents, subject.machine.motor)
            with suppress(NotAssessableError):
                sequences = current_sequences(subject.baseline, supply)
            signature = _signature(subject.baseline, supply)
    return sequences, signature


def _check_sidebands(subject: Subject, signature: Signature, baseline: Signature | None) -> Outcome:
    machine, rotor = subject.machine, signature.rotor
    outcome = Outcome()
    if baseline and baseline.rotor.assumed:
        # A healthy motor's shaft lines may be too faint to give its speed. It is near this recording's.
        field = rotor.synchronous_hz * baseline.spectrum.supply_hz / signature.spectrum.supply_hz
        share = field / baseline.rotor.synchronous_hz
        low, high = baseline.rotor.low_hz * share, baseline.rotor.high_hz * share
        baseline = Signature(
            baseline.spectrum, replace(baseline.rotor, synchronous_hz=field, low_hz=low, high_hz=high)
        )
    if subject.baseline and not baseline:
        notice = (
            "The baseline's current was not used for sidebands: it shows no steady supply that fits the"
            " motor."
        )
        outcome += Outcome(notices=(notice,))
    if rotor.from_current:
        outcome += Outcome(measures=(("rpm_from_current", 60 * rotor.hz), ("slip", rotor.slip(rotor.hz))))

    results = [check_bars(signature, baseline, machine)]
    if rotor.assumed:
        reason = "The speed is unknown, and the current does not show it. Pass `rpm=`."
        outcome += skipped(_sideband_checks(machine)[1:], reason)
    else:
        results += [
            *check_shafts(signature, baseline, machine),
            *check_bearings(signature, baseline, machine),
        ]
    outcome += together(result for result, _ in results)
    curves = (_curve(signature.spectrum, tuple(marks for _, marks in results)),) if subject.curves else ()
    return replace(
        outcome,
        checked=tuple(dict.fromkeys(outcome.checked)),
        not_checked=tuple(dict.fromkeys(outcome.not_checked)),
        curves=curves,
    )


def _curve(spectrum: CurrentSpectrum, marks: tuple[Marks, ...]) -> Curve:
    marks = tuple(
        replace(family, positions=tuple(hz for hz in family.positions if hz < spectrum.top_hz))
        for family in marks
    )
    highest = max((hz for family in marks for hz in family.positions), default=0)
    db = spectrum.whole_db[: int(spectrum.index(max(CURVE_HARMONICS * spectrum.supply_hz, 1.05 * highest)))]
    hz = np.arange(len(db), dtype=np.float64) * spectrum.step_hz
    # The sidebands crowd about the supply, so the first two harmonics get as many points as all the rest.
    near = int(spectrum.index(2 * spectrum.supply_hz))
    parts = [thin(hz[part], db[part], points=CURVE_POINTS // 2) for part in (slice(near), slice(near, None))]
    x, y = np.concatenate(parts, axis=1)
    return Curve("Current spectrum", "Frequency (Hz)", "dB relative to the supply line", x, y, marks)
