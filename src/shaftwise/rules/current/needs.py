"""What the rules of the current need, and what they share."""

from contextlib import suppress
from dataclasses import replace

from shaftwise.analysis.current.signature import CurrentSignature
from shaftwise.analysis.recording import Analysis
from shaftwise.analysis.reference import Reference
from shaftwise.core.errors import NotAssessableError, refusal

# A threefold amplitude. A change of load alone moves a healthy sideband by up to about twofold.
GROWTH_DB = 10.0
# A check has run only if it could have seen its lines at this share of the speeds that are possible.
MIN_VIEW = 0.8


def motor(analysis: Analysis) -> object:
    """Need: a current, or a motor in the machine file, whose current is then asked for."""
    return analysis.select("current") or analysis.machine.motor.kind


def induction_current(analysis: Analysis) -> object:
    """Need: the current of what may be an induction motor."""
    return analysis.select("current") and analysis.machine.motor.kind in (None, "induction")


def rotor_speed(analysis: Analysis) -> object:
    """Need: a speed that is given, or that the current shows."""
    if analysis.current().signature().rotor.assumed:
        raise refusal("no_speed", "The speed is unknown, and the current does not show it. Pass `rpm=`.")
    return True


def baseline_signature(analysis: Analysis, baseline: Reference | None) -> CurrentSignature | None:
    """That of the baseline, if there is one and it has one."""
    now = analysis.current().signature()
    with suppress(NotAssessableError):
        if baseline and (before := baseline.current().signature()).rotor.assumed:
            # A healthy motor's shaft lines may be too faint to give its speed. It is near this recording's.
            field = now.rotor.synchronous_hz * before.spectrum.supply_hz / now.spectrum.supply_hz
            rotor = before.rotor
            low, high = (hz * field / rotor.synchronous_hz for hz in (rotor.low_hz, rotor.high_hz))
            return replace(before, rotor=replace(rotor, synchronous_hz=field, low_hz=low, high_hz=high))
        return before if baseline else None
    return None
