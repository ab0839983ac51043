"""The symmetrical components of three phases."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shaftwise.analysis.current.supply import Supply
from shaftwise.core.errors import refusal
from shaftwise.machine import Machine
from shaftwise.recording import Channel

# What ordinary clamps and a sound winding can add between them, as a share of the positive sequence.
TOLERANCE = 0.05
# An error in one channel adds as much zero sequence as negative; a fault on three wires adds none. Halfway
# between the two, the measurement is the likelier cause.
ZERO_PER_NEGATIVE = 0.5


class Sequences(NamedTuple):
    """Shares of the positive sequence, which is the larger of the two that rotate: phase order is free."""

    negative: float
    zero: float

    @classmethod
    def of(cls, phasors: Sequence[complex]) -> "Sequences":
        """From the amplitude and phase of each of the three."""
        zero, *rotating = np.abs(np.fft.fft(phasors))
        positive = max(*rotating, 1e-9 * zero)
        return cls(float(min(rotating) / positive), float(zero / positive))

    @property
    def mismeasured(self) -> bool:
        """Whether the zero sequence is the sign of an error that could fake an unbalance, or hide one."""
        large = self.negative + self.zero >= 2 * TOLERANCE
        return large and self.zero > max(TOLERANCE, ZERO_PER_NEGATIVE * self.negative)


def three_phasors(channels: Sequence[Channel], supply: Supply, machine: Machine) -> list[complex]:
    """Those of the three channels that the machine file gives a phase, or of the only three; else none."""
    named = [channel for channel in channels if machine.sensor(channel.name).phase]
    return [
        supply.phasor(channel) for channel in next((some for some in (named, channels) if len(some) == 3), ())
    ]


def current_sequences(currents: Sequence[Channel], supply: Supply, machine: Machine) -> Sequences:
    """Refused unless there are three currents that sum to about zero."""
    if not (phasors := three_phasors(currents, supply, machine)):
        raise refusal(
            "not_three_phases",
            count=len(currents),
        )
    if (found := Sequences.of(phasors)).mismeasured:
        # A clamp that is on the wrong way round is put right by the one sign that makes them sum to zero.
        turned = (Sequences.of(list(signs * phasors)) for signs in 1 - 2 * np.eye(3))
        found = next((sequences for sequences in turned if sequences.zero <= TOLERANCE), found)
    if found.mismeasured:
        raise refusal(
            "phases_mismeasured",
        )
    return found
