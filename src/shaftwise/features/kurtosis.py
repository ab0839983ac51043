"""Spectral kurtosis: at which frequencies a signal comes in impacts."""

from typing import Annotated

import numpy as np
from pydantic import Field, PositiveInt

from shaftwise.core.arrays import Floats
from shaftwise.core.errors import refusal
from shaftwise.dsp.spectra import spectral_kurtosis
from shaftwise.features.context import Columns, Context, FeatureSet

# A kurtosis of fewer frames says little.
FEWEST_FRAMES = 16


class SpectralKurtosis(FeatureSet):
    """Over frames of `frame` samples: its highest value, where that lies, its mean, and the highest in equal bands."""

    frame: Annotated[int, Field(ge=8)] = 64
    bands: PositiveInt = 8

    def __call__(self, windows: Floats, context: Context) -> Columns:
        if windows.shape[-1] < FEWEST_FRAMES * self.frame:
            raise refusal("too_few_samples.kurtosis", samples=FEWEST_FRAMES * self.frame)
        hz, values = spectral_kurtosis(windows, context.sample_rate, frame=self.frame)
        bands = np.array_split(values, min(self.bands, len(hz)), axis=-1)
        return {
            "spectral_kurtosis_max": values.max(axis=-1),
            "spectral_kurtosis_peak_hz": hz[values.argmax(axis=-1)],
            "spectral_kurtosis_mean": values.mean(axis=-1),
            **{f"spectral_kurtosis_band{number}": band.max(axis=-1) for number, band in enumerate(bands, 1)},
        }
