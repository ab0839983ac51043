"""Impacts that come in short bursts, as when a ball's damage turns in and out of the contact.

A burst has no steady phase, so its harmonics are broad humps that a search for lines passes over.
"""

import numpy as np
from scipy.fft import prev_fast_len

from shaftwise.core.arrays import Floats
from shaftwise.dsp import fft
from shaftwise.dsp.batches import percentiles
from shaftwise.dsp.envelope import whitened
from shaftwise.dsp.spectra import RawSpectrum, amplitude_spectrum, squared_magnitude

HUMP_WIDTH = 0.015
SURROUNDINGS = 0.2
# The median of fewer bins is too unsteady.
MIN_HUMP_BINS = 12
# In amplitude, for the first two harmonics. Two knocks make a ripple that reaches √2. In 1200 searches of
# simulated healthy machines with knocks, the first ratio reached 1.8 at most.
HUMP_RATIOS = (2.0, 1.5)


def burst_spectrum(signal: Floats, sample_rate: float) -> RawSpectrum:
    """The spectrum of the squared envelope, in which rare strong impacts keep their weight."""
    length = prev_fast_len(len(signal), real=True)
    lines = fft.rfft(((signal[:length] - signal.mean()) / signal.std()).astype(np.float32))
    analytic = fft.ifft(whitened(lines[: length // 2]), length)
    squared = squared_magnitude(analytic)
    return amplitude_spectrum(squared / squared.mean(), sample_rate)


def hump_margin(spectrum: RawSpectrum, hz: float) -> float:
    """1 or more where both of the first two harmonics of `hz` are humps. Medians ignore single lines."""
    if 2 * HUMP_WIDTH * hz < MIN_HUMP_BINS * spectrum.hz[1]:
        return 0.0

    def level(centre: float, reach: float) -> float:
        start, stop = np.searchsorted(spectrum.hz, [centre - reach, centre + reach])
        return float(percentiles(spectrum.values[start:stop], [50])[0])

    margin = np.inf
    for number, ratio in enumerate(HUMP_RATIOS, 1):
        if margin >= 1:
            centre = number * hz
            margin = min(
                margin, level(centre, HUMP_WIDTH * centre) / level(centre, SURROUNDINGS * centre) / ratio
            )
    return margin
