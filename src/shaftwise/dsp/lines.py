"""Lines in a spectrum: how far they stand over the noise around them."""

import numpy as np
from scipy import special

from shaftwise.core.arrays import Floats
from shaftwise.dsp.batches import percentiles
from shaftwise.dsp.spectra import RawSpectrum

# The noise floor is the median of this many bins: enough to be steady, and few enough to follow a resonance.
FLOOR_BINS = 60
# Noise reaches this prominence in one bin of 150,000.
SURE_LINE = 12.0


def noise_floor(power: Floats, *, width: int, step: int | None = None) -> Floats:
    """The median of `width` lines, which a few strong ones do not move.

    It is taken every `step` lines, by default half the width, and joined by straight lines.
    """
    count = power.shape[-1]
    width = max(1, min(width, count))
    step = step or max(1, width // 2)
    starts = np.unique([*range(0, count - width, step), count - width])
    medians = percentiles(
        np.lib.stride_tricks.sliding_window_view(power, width, axis=-1)[..., starts, :], [50]
    )[0]
    place = np.interp(np.arange(count), starts + (width - 1) / 2, np.arange(len(starts)))
    below = place.astype(np.int64)
    above = np.minimum(below + 1, len(starts) - 1)
    low, high = np.take(medians, below, axis=-1), np.take(medians, above, axis=-1)
    return low + (high - low) * (place - below).astype(power.dtype)


def prominence(power: Floats, *, width: int, averages: int = 1) -> Floats:
    """Power over the local noise, scaled so that noise alone exceeds x with probability exp(-x).

    `averages` is the number of independent spectra whose mean `power` is.
    """
    floor = noise_floor(power, width=width)
    over = np.divide(power, floor, out=np.zeros_like(power), where=floor > 0) * float(
        special.gammaincinv(averages, 0.5)
    )
    if averages == 1:
        return over
    # The tail underflows near 700, by when it has long been a straight line.
    table = np.linspace(0, 600, 2400)
    excess = np.interp(over, table, table + np.log(special.gammaincc(averages, table)))
    return np.maximum(over - excess, 0).astype(power.dtype)


def read_at(spectrum: RawSpectrum, hz: Floats) -> Floats:
    """The values `[..., *hz.shape]` at the nearest lines, and NaN beyond the end."""
    index = np.rint(hz / spectrum.hz[1]).astype(np.int64)
    inside = (index >= 0) & (index < len(spectrum.hz))
    return np.where(inside, spectrum.values[..., np.where(inside, index, 0)], np.nan)


def peak_near(spectrum: RawSpectrum, hz: float, within_hz: float) -> tuple[float, float]:
    """The frequency and value of the highest line near `hz`."""
    step = spectrum.hz[1]
    low = min(max(round((hz - within_hz) / step), 0), len(spectrum.hz) - 1)
    index = low + int(spectrum.values[low : max(low, round((hz + within_hz) / step)) + 1].argmax())
    return float(spectrum.hz[index]), float(spectrum.values[index])
