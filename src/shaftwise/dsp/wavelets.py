"""The discrete wavelet transform, as named bands."""

import numpy as np
import pywt

from shaftwise.core.arrays import Floats
from shaftwise.core.errors import ShaftwiseError, suggestion
from shaftwise.dsp.batches import as_rows

WAVELETS = pywt.wavelist(kind="discrete")


def wavelet_bands(signal: Floats, *, wavelet: str, levels: int) -> dict[str, Floats]:
    """The details `d1` (highest band) to `d<levels>`, and the approximation `a<levels>`.

    The ends are mirrored. Levels that are too deep for the signal's length are still computed, and then
    mostly reflect its ends.
    """
    if wavelet not in WAVELETS:
        raise ShaftwiseError(f"There is no wavelet named '{wavelet}'. {suggestion(wavelet, WAVELETS)}")
    from shaftwise.dsp.kernels import wavelet_step  # Numba is slow to import, and most commands do without.

    filters = pywt.Wavelet(wavelet)
    low_pass, high_pass = np.array(filters.dec_lo), np.array(filters.dec_hi)
    bands, approximation = {}, signal
    for level in range(1, levels + 1):
        approximation, bands[f"d{level}"] = wavelet_step(as_rows(approximation), low_pass, high_pass)
    return {
        name: band.reshape(*signal.shape[:-1], -1)
        for name, band in (bands | {f"a{levels}": approximation}).items()
    }
