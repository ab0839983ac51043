"""The half and whole harmonics of one shaft, as velocities."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from shaftwise.analysis.channel import FELT_HZ, PADDING, ChannelAnalysis
from shaftwise.core.arrays import Booleans, Floats
from shaftwise.core.units import MOTIONS
from shaftwise.dsp.lines import FLOOR_BINS, noise_floor, peak_near
from shaftwise.machine.forcing import forcing_frequencies

ORDERS = np.arange(1, 21, dtype=np.float64) / 2
# The harmonics of other sources that may lie on a shaft's. Only a stated supply is sure to be there; a rotor at
# 3000 or 3600 rpm must keep its 2× otherwise.
OTHER_HARMONICS = {"shaft": (1,), "mesh": (1, 2, 3), "blade_pass": (1, 2, 3), "supply": (2,)}


@dataclass(frozen=True, eq=False)
class ShaftLines:
    """The lines at ORDERS of a shaft: their peak `amplitudes`, and the same as `velocities` in a unit of their own.

    `noise` is the floor under each velocity, and `clear` is false where another source has a line. `largest` is the
    tallest line of the whole velocity spectrum, whatever its source.
    """

    hz: Floats
    amplitudes: Floats
    velocities: Floats
    noise: Floats
    clear: Booleans
    largest: float

    @classmethod
    def of(cls, channel: ChannelAnalysis, shaft_order: float) -> Self:
        """For the shaft that turns at `shaft_order` × shaft 1."""
        spectrum, speed = channel.fine_spectrum(), channel.known_speed
        lines_hz, bin_hz = ORDERS * shaft_order * speed.hz, 1 / channel.steady.seconds
        reach = np.minimum(lines_hz * speed.tolerance + bin_hz / 2, lines_hz[0] / 4)
        amplitudes = np.array([peak_near(spectrum, *place)[1] for place in zip(lines_hz, reach, strict=True)])
        floor = np.interp(lines_hz, spectrum.hz, noise_floor(spectrum.values, width=PADDING * FLOOR_BINS))
        others = [
            number * source.hz(speed.hz)
            for source in forcing_frequencies(channel.machine, *OTHER_HARMONICS)
            for number in OTHER_HARMONICS[source.kind]
            if (source.kind, source.order) != ("shaft", shaft_order)
        ]
        distances = np.abs(lines_hz[:, None] - np.array([*others, math.inf])).min(axis=1)
        clear = (distances > reach + 1.5 * bin_hz) & (lines_hz < 0.45 * channel.steady.rate) | (ORDERS == 1)
        power = 1 - MOTIONS.get(channel.steady.quantity or "", 1)
        felt = (spectrum.hz >= 0.9 * shaft_order * speed.hz) & (spectrum.hz <= max(FELT_HZ, lines_hz[-1]))
        largest, weights = float((spectrum.values[felt] * spectrum.hz[felt] ** power).max()), lines_hz**power
        return cls(lines_hz, amplitudes, amplitudes * weights, floor * weights, clear, largest)
