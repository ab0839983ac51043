"""Zero-phase filters. A filter that the sample rate cannot hold is refused, never changed."""

import math
from functools import lru_cache

import numpy as np
import scipy

from shaftwise.core.arrays import Floats
from shaftwise.core.errors import refusal
from shaftwise.dsp.batches import as_rows
from shaftwise.dsp.spectra import KEPT_WINDOW, hann

BUTTERWORTH_ORDER = 4
# The samples by which SciPy mirrors each end for a second-order filter.
MIRRORED = 9


def require_below_nyquist(hz: float, sample_rate: float) -> None:
    """Refuse a frequency in Hz that the sample rate in Hz cannot hold."""
    if not hz < sample_rate / 2:
        raise refusal("rate_too_low.filters", hz=hz, needed_hz=2 * hz, rate_hz=sample_rate)


def band_pass(
    signal: Floats, sample_rate: float, *, low_hz: float | None = None, high_hz: float | None = None
) -> Floats:
    """A Butterworth filter run forward and back. Leave out one edge for a low or high pass."""
    edges = [edge for edge in (low_hz, high_hz) if edge]
    if not edges:
        return signal
    require_below_nyquist(edges[-1], sample_rate)
    if len(edges) == 2:
        sections = scipy.signal.butter(BUTTERWORTH_ORDER, edges, "bandpass", fs=sample_rate, output="sos")
    else:
        sections = scipy.signal.butter(
            BUTTERWORTH_ORDER, edges[0], "highpass" if low_hz else "lowpass", fs=sample_rate, output="sos"
        )
    settling = min(signal.shape[-1] - 1, round(3 * sample_rate / edges[0]))
    return np.asarray(scipy.signal.sosfiltfilt(sections, signal, padlen=settling))


def notch(signal: Floats, sample_rate: float, *, hz: float, quality: float = 30) -> Floats:
    """A second-order notch of width `hz / quality`, run forward and back.

    So narrow a filter rings for about quality / hz seconds, which is much of a window. The sine at `hz` is
    therefore fitted and subtracted first: the steady response is the same, and little is left to ring.
    """
    require_below_nyquist(hz, sample_rate)
    from shaftwise.dsp import kernels  # Numba is slow to import, and most commands do without.

    samples = signal.shape[-1]
    sine = (_sine if samples <= KEPT_WINDOW else _sine.__wrapped__)(samples, hz / sample_rate)
    rest, means = kernels.without_sine(as_rows(signal), *sine)
    kernels.there_and_back(
        rest, *scipy.signal.iirnotch(hz, quality, fs=sample_rate), min(MIRRORED, samples - 1)
    )
    rest += means[:, None]
    return rest.reshape(signal.shape)


@lru_cache(2)
def _sine(samples: int, cycles: float) -> tuple[Floats, Floats]:
    """A cosine and a sine of so many cycles a sample, and what fits them to a signal under a Hann window."""
    # The products of two short series cost far less than a cosine of every sample.
    side = math.isqrt(samples) + 1
    coarse, fine = (np.exp(2j * np.pi * cycles * step * np.arange(side)) for step in (side, 1))
    turning = np.outer(coarse, fine).ravel()[:samples]
    basis = np.array([turning.real, turning.imag])
    weighted = basis * hann(samples)
    return basis, np.linalg.pinv(weighted @ basis.T) @ weighted
