"""From time to shaft angle: pulses, order tracking and the synchronous average."""

import numpy as np
from scipy import fft, ndimage
from scipy.signal import resample_poly

from shaftwise.core.arrays import Complexes, Floats

# A cubic spline is true to 1 % up to a quarter of the rate, so the rate is doubled first.
OVERSAMPLING = 2


def pulse_times(signal: Floats, sample_rate: float) -> Floats:
    """When the signal rises through the middle of its range. It must pass a third and two thirds to count."""
    low, high = np.percentile(signal, [0.02, 99.98])
    level = (signal - low) / ((high - low) or 1)
    decided = np.flatnonzero((level < 1 / 3) | (level > 2 / 3))
    is_high = level[decided] > 0.5
    rises = np.flatnonzero(is_high[1:] & ~is_high[:-1])
    before, after = decided[rises], decided[rises + 1]
    return (before + (after - before) * (0.5 - level[before]) / (level[after] - level[before])) / sample_rate


def resample_to_angle(signal: Floats, turns: Floats, *, samples_per_turn: float) -> Floats:
    """The signal at even steps of the angle. `turns` is the rising count of revolutions at each sample."""
    wanted = turns[0] + np.arange(int((turns[-1] - turns[0]) * samples_per_turn)) / samples_per_turn
    positions = np.interp(wanted, turns, np.arange(len(signal))) * OVERSAMPLING
    return ndimage.map_coordinates(
        resample_poly(signal, OVERSAMPLING, 1, padtype="mean"), [positions], mode="nearest"
    )


def line_near(signal: Floats, sample_rate: float, *, hz: float, width_hz: float) -> Complexes:
    """The analytic signal of the line near `hz`, which may wander by less than `width_hz`."""
    # Padding keeps the end of the signal from wrapping round into its start.
    length = fft.next_fast_len(len(signal) + round(2 * sample_rate / width_hz))
    offset = (fft.rfftfreq(length, 1 / sample_rate) - hz) / width_hz
    passed = fft.rfft(signal - signal.mean(), length) * np.exp(-((2 * offset) ** 2))
    return fft.ifft(passed, length)[: len(signal)]


def synchronous_average(signal: Floats, turns: Floats, *, samples_per_turn: int) -> tuple[Floats, Floats]:
    """The means over the even and over the odd revolutions.

    Their mean is the synchronous average, and half their difference is a sample of the noise left in it.
    """
    even = resample_to_angle(signal, turns, samples_per_turn=samples_per_turn)
    revolutions = even[: len(even) // samples_per_turn * samples_per_turn].reshape(-1, samples_per_turn)
    return revolutions[::2].mean(axis=0), revolutions[1::2].mean(axis=0)
