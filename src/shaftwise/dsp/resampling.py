"""Changing the sample rate, and cutting a signal into windows."""

from fractions import Fraction

import numpy as np
import scipy
from scipy.fft import prev_fast_len
from tsdownsample import MinMaxDownsampler

from shaftwise.core.arrays import Floats, Integers
from shaftwise.dsp import fft

# A ratio of rates is rounded to a fraction with at most this denominator: under 0.1 % off.
MAX_DENOMINATOR = 1000


def resample(signal: Floats, sample_rate: float, *, to_rate: float) -> Floats:
    """Polyphase resampling, with a low pass against aliasing."""
    ratio = Fraction(to_rate / sample_rate).limit_denominator(
        max(MAX_DENOMINATOR, int(sample_rate / to_rate))
    )
    if ratio == 1:
        return signal
    return np.asarray(
        scipy.signal.resample_poly(signal, ratio.numerator, ratio.denominator, axis=-1, padtype="mean")
    )


def low_end(signal: Floats, sample_rate: float, *, top_hz: float) -> tuple[float, Floats]:
    """A rate of a little over twice `top_hz`, and the signal at that rate, for a quicker look at its spectrum."""
    length = prev_fast_len(len(signal), real=True)
    kept = min(
        length, fft.next_fast_len(int(min(2.2 * top_hz * length / sample_rate, length)) + 2, real=True)
    )
    return sample_rate * kept / length, fft.irfft(
        fft.rfft(signal[:length], norm="forward"), kept, norm="forward"
    )


def windows_at(signal: Floats, starts: Integers, *, length: int) -> Floats:
    """A copy `[..., windows, length]` of the windows that begin at the samples `starts`."""
    return np.lib.stride_tricks.sliding_window_view(signal, length, axis=-1)[..., starts, :]


def extremes(values: Floats, *, parts: int) -> tuple[Integers, Integers]:
    """The places of the lowest and of the highest value in each of that many equal parts. NaN is passed over.

    There must be more than twice as many values as parts.
    """
    places = MinMaxDownsampler().downsample(np.ascontiguousarray(values), n_out=2 * parts).astype(np.int64)
    first, second = places.reshape(-1, 2).T
    rises = values[first] <= values[second]
    return np.where(rises, first, second), np.where(rises, second, first)
