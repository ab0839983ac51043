"""Current unbalance: the negative sequence of three phases."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import fft

from shaftwise.core.errors import NotAssessableError
from shaftwise.physics.current.supply import Supply
from shaftwise.physics.outcome import Outcome, confidence, grade, skipped
from shaftwise.physics.subject import Subject
from shaftwise.recording import Channel
from shaftwise.results.diagnosis import Finding

FAULT = "current_unbalance"
# A motor meets the negative sequence with its locked-rotor impedance, so each 1 % of voltage unbalance gives
# up to about 10 % in the current. An ordinary supply has up to 1 %, and that sets the limit.
CURRENT_PER_VOLTAGE = 10.0
LIMIT = 0.10
DOUBTFUL = 0.08
MODERATE = 0.15
SEVERE = 0.25
# What ordinary clamps and a sound winding can add between them, as a share of the positive sequence.
TOLERANCE = 0.05
# An error in one channel adds as much zero sequence as negative; a fault on three wires adds none. Halfway
# between the two, the measurement is the likelier cause.
ZERO_PER_NEGATIVE = 0.5
# Whatever their timing, phases whose amplitudes differ by this factor have a cause worth finding.
UNEVEN = 1.5
# A voltage channel with less of its RMS at the supply frequency is some other sensor's output.
MIN_FUNDAMENTAL = 0.5


class Sequences(NamedTuple):
    """Shares of the positive sequence, which is the larger of the two that rotate: phase order is free."""

    negative: float
    zero: float

    @classmethod
    def of(cls, phases: Sequence[Channel], supply: Supply) -> "Sequences":
        zero, *rotating = np.abs(fft.fft([supply.phasor(channel) for channel in phases]))
        positive = max(*rotating, 1e-9 * zero)
        return cls(float(min(rotating) / positive), float(zero / positive))

    @property
    def mismeasured(self) -> bool:
        """Whether the zero sequence is the sign of an error that could fake an unbalance, or hide one."""
        return self.negative + self.zero >= LIMIT and self.zero > max(
            TOLERANCE, ZERO_PER_NEGATIVE * self.negative
        )


def _three(channels: Sequence[Channel], subject: Subject) -> Sequence[Channel] | None:
    named = [channel for channel in channels if subject.machine.sensor(channel.name).phase]
    return next((phases for phases in (named, channels) if len(phases) == 3), None)


def current_sequences(subject: Subject, supply: Supply) -> Sequences:
    """Raises NotAssessableError unless there are three currents that sum to about zero."""
    currents = subject.of("current")
    phases = _three(currents, subject)
    if phases is None:
        raise NotAssessableError(
            f"Unbalance needs three phase currents, and there are {len(currents)}. Record all three at once;"
            " among more, give each of the three its phase in the machine file."
        )
    found = Sequences.of(phases, supply)
    if found.mismeasured:
        # A clamp that is on the wrong way round is put right by the one sign that makes them sum to zero.
        turned = (
            Sequences.of([each.scaled(-1 if each is wrong else 1) for each in phases], supply)
            for wrong in phases
        )
        found = next((sequences for sequences in turned if sequences.zero <= TOLERANCE), found)
    if found.mismeasured:
        raise NotAssessableError(
            "The three currents do not sum to zero, as they must on three wires."
            " Check that they were sampled together, and each clamp's gain and direction."
            " If all is right, look for a current to earth."
        )
    return found


def _voltage_unbalance(subject: Subject, supply: Supply) -> float | None:
    mains = [
        channel
        for channel in subject.of("voltage")
        if channel.seconds >= supply.seconds and supply.share_of(channel) > MIN_FUNDAMENTAL
    ]
    phases = _three(mains, subject)
    if phases is None:
        return None
    found = Sequences.of(phases, supply)
    return None if found.zero > TOLERANCE else found.negative


def _cause(negative: float, voltage: float | None) -> str:
    if voltage is None:
        return (
            "The cause is shorted stator turns or an unbalanced supply; the three voltages would tell which."
        )
    if negative > CURRENT_PER_VOLTAGE * voltage + TOLERANCE:
        return (
            f"The supply's unbalance of {voltage:.1%} is too small to cause that,"
            " which points to shorted stator turns or a bad joint."
        )
    return (
        f"The supply's unbalance of {voltage:.1%} is enough to cause that."
        " Correct it, and measure again to rule out shorted stator turns."
    )


def check_unbalance(subject: Subject, supply: Supply, baseline: Sequences | None) -> Outcome:
    try:
        negative, zero = current_sequences(subject, supply)
    except NotAssessableError as error:
        levels = [abs(supply.phasor(channel)) for channel in _three(subject.of("current"), subject) or ()]
        uneven = bool(levels) and max(levels) >= UNEVEN * min(levels)
        doubt = "One phase carries far less current than another. Check its clamp, its fuse and its joints."
        return skipped([FAULT], str(error)) + Outcome(suspicions=(doubt,) * uneven)
    outcome = Outcome(checked=(FAULT,), measures=(("negative_sequence", negative), ("zero_sequence", zero)))
    evidence = f"The negative-sequence current is {negative:.1%} of the positive (zero sequence {zero:.1%})"
    limit = LIMIT
    if (voltage := _voltage_unbalance(subject, supply)) is not None:
        limit = min(limit, CURRENT_PER_VOLTAGE * voltage + TOLERANCE)
        outcome += Outcome(measures=(("voltage_unbalance", voltage),))
    doubtful = DOUBTFUL
    if baseline:
        evidence += f", against {baseline.negative:.1%} in the baseline"
        limit, doubtful = (max(level, baseline.negative + TOLERANCE) for level in (limit, doubtful))
    evidence += f"; the limit is {limit:.1%}. {_cause(negative, voltage)}"
    if negative >= limit:
        sure, severity = confidence((negative - limit) / TOLERANCE), grade(negative, MODERATE, SEVERE)
        return outcome + Outcome(
            findings=(Finding(FAULT, "motor", None, "physics", sure, severity, evidence),)
        )
    return outcome + Outcome(suspicions=(evidence,) if negative >= doubtful else ())
