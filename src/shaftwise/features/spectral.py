"""The shape of the spectrum."""

import numpy as np
from pydantic import PositiveInt
from scipy.special import entr

from shaftwise.core.arrays import Floats
from shaftwise.dsp.spectra import RawSpectrum, power_density
from shaftwise.features.context import Columns, Context, FeatureSet, log_share, ratio

# Bands are spaced evenly in log frequency over this many octaves, down from the top.
OCTAVES = 9


def band_shares(spectrum: RawSpectrum, top_hz: float, bands: int, prefix: str) -> dict[str, Floats]:
    """log10 of each band's share of the power up to `top_hz`. Band 1 reaches down to 0 Hz."""
    tops = top_hz * 2.0 ** np.linspace(-OCTAVES, 0, bands + 1)[1:]
    stops = np.searchsorted(spectrum.hz, tops * (1 + 1e-9))
    power = [band.sum(axis=-1) for band in np.split(spectrum.values, stops, axis=-1)[:-1]]
    # NumPy would add the bands of a single window in another order than those of many.
    whole = sum(power[1:], power[0])
    return {f"{prefix}band{number}": log_share(part, whole) for number, part in enumerate(power, 1)}


class SpectralShape(FeatureSet):
    """Centroid and spread in Hz, flatness, entropy from 0 to 1, and the share of the power in each band."""

    bands: PositiveInt = 18

    def __call__(self, windows: Floats, context: Context) -> Columns:
        spectrum = power_density(windows, context.sample_rate)
        hz, power = spectrum
        whole = power.sum(axis=-1, keepdims=True)
        shares = ratio(power, whole)
        centroid = (shares * hz).sum(axis=-1)
        return {
            "spectral_centroid": centroid,
            "spectral_spread": np.sqrt((shares * (hz - centroid[:, None]) ** 2).sum(axis=-1)),
            "spectral_flatness": 10 ** log_share(power, whole / len(hz)).mean(axis=-1),
            "spectral_entropy": entr(shares).sum(axis=-1) / np.log(len(hz)),
            **band_shares(spectrum, context.sample_rate / 2, self.bands, ""),
        }
