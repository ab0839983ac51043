"""From time to shaft angle: wandering lines and order tracking."""

from collections.abc import Iterator, Sequence

import numpy as np
import scipy
from scipy import ndimage

from shaftwise.core.arrays import Floats
from shaftwise.dsp import fft

# A cubic spline is true to 1 % up to a quarter of the rate, so the rate is doubled first.
OVERSAMPLING = 2


def resample_to_angle(signal: Floats, turns: Floats, *, samples_per_turn: float) -> Floats:
    """The signal at even steps of the angle. `turns` is the rising count of revolutions at each sample."""
    wanted = turns[0] + np.arange(int((turns[-1] - turns[0]) * samples_per_turn)) / samples_per_turn
    positions = np.interp(wanted, turns, np.arange(len(signal))) * OVERSAMPLING
    return ndimage.map_coordinates(
        scipy.signal.resample_poly(signal, OVERSAMPLING, 1, padtype="mean"), [positions], mode="nearest"
    )


def follow_lines(
    signal: Floats, sample_rate: float, bands: Sequence[tuple[float, float]]
) -> Iterator[tuple[Floats, Floats, Floats]]:
    """Times in seconds, the cycles made by then, and the magnitude, of each wandering line.

    `bands` holds each line's frequency and how far it may wander, in Hz.
    """
    # Padding keeps the end of the signal from wrapping round into its start.
    length = fft.next_fast_len(
        len(signal) + round(2 * sample_rate / min(width for _, width in bands)), real=True
    )
    lines, step = fft.rfft(signal - signal.mean(), length), sample_rate / length
    for hz, width in bands:
        bins = np.arange(
            max(int((hz - 2 * width) / step), 0), min(int((hz + 2 * width) / step) + 2, len(lines))
        )
        points = fft.next_fast_len(8 * len(bins))
        times = np.arange(int(points * len(signal) / length) + 1) / (points * step)
        line = fft.ifft(lines[bins] * np.exp(-((2 * (bins * step - hz) / width) ** 2)), points)[: len(times)]
        yield times, np.unwrap(np.angle(line)) / (2 * np.pi) + bins[0] * step * times, np.abs(line)


def repeating_power(signal: Floats, turns: Floats, *, samples_per_turn: int) -> float:
    """How much the even and the odd revolutions have in common, if `turns` counts them at each sample."""
    places, size = (turns * samples_per_turn).astype(np.int64) % (2 * samples_per_turn), 2 * samples_per_turn
    even, odd = (np.bincount(places, signal, size) / np.bincount(places, None, size).clip(1)).reshape(2, -1)
    return float(even @ odd)
