"""The low end of a channel's spectrum as velocity, in which a machine's forces can be compared with one another."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d

from shaftwise.analysis.channel import FELT_HZ, PADDING, ChannelAnalysis
from shaftwise.core.arrays import Floats
from shaftwise.core.caching import cached
from shaftwise.core.units import MOTIONS, find_unit
from shaftwise.dsp.lines import FLOOR_BINS, noise_floor

# Noise reaches this many times its median amplitude in one bin of 60,000.
OVER_NOISE = 4.0
# Nearer to 0 Hz, in bins and in Hz, drift cannot be told from a line.
LOWEST_BINS, LOWEST_HZ = 3, 1.0
# A line stands this many times over the valleys within so many bins of it. A bump on a slope or a hump does not.
OVER_VALLEYS, VALLEY_BINS = 3.0, 8
HIGHEST_ORDER = 10


@dataclass(frozen=True, eq=False)
class VelocitySpectrum:
    """RMS `values` at `hz`, over their `noise`: in mm/s where the unit is known, and else in one of their own.

    `gain` turns a recorded peak amplitude into such a value. The lines that stand out lie at `peaks_hz`, which are read
    between the points, and have the values `peaks`.
    """

    hz: Floats
    values: Floats
    noise: Floats
    gain: Floats
    peaks_hz: Floats
    peaks: Floats
    bin_hz: float
    in_mm_s: bool

    @property
    def tallest(self) -> float:
        """The value of the tallest line or, where none stands out, the least that would."""
        noise = float(np.median(self.noise[self.gain > 0])) if self.gain.any() else 0.0
        return max(float(self.peaks.max(initial=0)), OVER_NOISE * noise)

    def highest(self, hz: Floats, reach_hz: Floats | float) -> Floats:
        """The highest value within reach of each frequency, and no less than noise could hide there."""
        edges = np.rint(np.array([hz - reach_hz, hz + reach_hz]) / self.hz[1]).clip(0, len(self.hz) - 1)
        tops = [self.values[low : high + 1].max() for low, high in edges.astype(np.int64).T]
        return np.asarray(np.maximum(tops, 2 * np.interp(hz, self.hz, self.noise)))

    def tallest_near(self, hz: float, reach_hz: float) -> int | None:
        """The place in `peaks` of the tallest line within reach, if there is one."""
        low, high = np.searchsorted(self.peaks_hz, [hz - reach_hz, hz + reach_hz])
        return int(low + self.peaks[low:high].argmax()) if high > low else None


@cached
def velocity_spectrum(channel: ChannelAnalysis) -> VelocitySpectrum:
    """Of a channel of vibration at a steady speed, which must be known."""
    (hz, amplitudes), bin_hz = channel.fine_spectrum(), 1 / channel.steady.seconds
    unit, quantity = find_unit(channel.steady.unit), channel.steady.quantity
    in_mm_s = bool(unit and unit.quantity == quantity and quantity in MOTIONS)
    felt = (hz >= max(LOWEST_BINS * bin_hz, min(LOWEST_HZ, channel.known_speed.hz / 4))) & (
        hz <= max(FELT_HZ, HIGHEST_ORDER * channel.known_speed.hz)
    )
    gain = felt * (2 * np.pi * hz.clip(bin_hz)) ** (1 - MOTIONS.get(quantity or "", 1)) / math.sqrt(2)
    gain *= 1000 * unit.in_si if unit and in_mm_s else 1
    floor = noise_floor(amplitudes, width=PADDING * FLOOR_BINS)
    tops = (amplitudes >= OVER_NOISE * floor) & (amplitudes == maximum_filter1d(amplitudes, 2 * PADDING + 1))
    places = np.flatnonzero((tops & felt)[1:-1]) + 1
    side = np.arange(1, VALLEY_BINS * PADDING)
    for around in (places[:, None] - side, places[:, None] + side):
        valleys = np.percentile(amplitudes[around.clip(0, len(hz) - 1)], 25, axis=1) if len(places) else 0
        tops[places] &= amplitudes[places] >= OVER_VALLEYS * valleys
    places = places[tops[places]]
    before, top, after = (amplitudes[places + step] for step in (-1, 0, 1))
    between = 0.5 * (before - after) / np.minimum(before - 2 * top + after, -1e-300)
    values = amplitudes * gain
    return VelocitySpectrum(
        hz, values, floor * gain, gain, (places + between) * hz[1], values[places], bin_hz, in_mm_s
    )
