"""Statistics of each band of the discrete wavelet transform."""

from typing import Annotated

import numpy as np
from pydantic import Field

from shaftwise.core.arrays import Floats
from shaftwise.dsp.wavelets import wavelet_bands
from shaftwise.features.context import Columns, Context, FeatureSet, log_share
from shaftwise.features.statistics import StatisticNames, any_depends_on_gain, statistics_of


class WaveletStatistics(FeatureSet):
    """`energy_shares` adds log10 of each band's share of the energy about the band's mean."""

    wavelet: str = "db4"
    levels: Annotated[int, Field(ge=1, le=30)] = 5
    statistics: StatisticNames = ("kurtosis",)
    energy_shares: bool = False

    @property
    def depends_on_gain(self) -> bool:
        """Whether any chosen statistic does."""
        return any_depends_on_gain(self.statistics)

    def __call__(self, windows: Floats, context: Context) -> Columns:
        bands = wavelet_bands(windows, wavelet=self.wavelet, levels=self.levels)
        columns: dict[str, Floats] = {}
        for name, band in bands.items():
            columns |= statistics_of(band, self.statistics, f"{self.wavelet}_{name}_")
        if self.energy_shares:
            energy = {
                name: statistics_of(band, ["variance"])["variance"] * band.shape[-1]
                for name, band in bands.items()
            }
            whole = np.sum(list(energy.values()), axis=0)
            columns |= {
                f"{self.wavelet}_{name}_share": log_share(part, whole) for name, part in energy.items()
            }
        return columns
