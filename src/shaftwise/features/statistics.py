"""Statistics of a batch of windows, by name. Work that several of them share is done once."""

from collections.abc import Callable, Collection, Iterable
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import AfterValidator, Field

from shaftwise.core.arrays import Floats
from shaftwise.core.caching import cached
from shaftwise.core.errors import suggestion
from shaftwise.dsp.batches import as_rows
from shaftwise.features.context import Columns, Context, FeatureSet, ratio

PERCENTS = {"median": (50,), "p5": (5,), "p25": (25,), "p75": (75,), "p95": (95,), "iqr": (25, 75)}


class Moments:
    """Of `[windows, samples]`. `names` are the statistics that will be asked for."""

    def __init__(self, values: Floats, names: Collection[str], remove_mean: bool) -> None:
        from shaftwise.dsp import kernels  # Numba is slow to import, and most commands do without.

        self._given, self._names, self._remove_mean = as_rows(values), names, remove_mean
        self._kernels = kernels
        found = kernels.moments(
            self._given, remove_mean, "margin_factor" in names, any("crossings" in name for name in names)
        )
        self.mean, self.variance, third, fourth, self.least, self.greatest = found[:6]
        self.magnitude, self.root_magnitude, self.zero_crossings, self.mean_crossings = found[6:]
        self.count = values.shape[-1]
        self.rms = np.sqrt(self.variance + self.mean**2)
        self.peak = np.maximum(self.greatest, -self.least)
        self.skewness, self.kurtosis = ratio(third, self.variance**1.5), ratio(fourth, self.variance**2)

    @property
    @cached
    def _values(self) -> Floats:
        return (
            as_rows(self._given - self._given.mean(axis=-1, keepdims=True))
            if self._remove_mean
            else self._given
        )

    @property
    @cached
    def entropies(self) -> Floats:
        """The entropies of each window."""
        return self._kernels.entropies(self._values)

    @property
    @cached
    def percentiles(self) -> dict[int, Floats]:
        """With straight lines between the ranks, as NumPy's."""
        wanted = {percent for name in self._names for percent in PERCENTS.get(name, ())}
        places = {percent: divmod(percent / 100 * (self.count - 1), 1) for percent in wanted}
        ranks = sorted(
            {min(int(rank) + step, self.count - 1) for rank, _ in places.values() for step in (0, 1)}
        )
        at = dict(zip(ranks, self._kernels.ranked_values(self._values, np.array(ranks)), strict=True))
        return {
            percent: at[int(rank)] + share * (at.get(int(rank) + 1, at[int(rank)]) - at[int(rank)])
            for percent, (rank, share) in places.items()
        }


class Statistic(NamedTuple):
    """How a statistic is computed, and whether it changes with the signal's scale."""

    of: Callable[[Moments], Floats]
    depends_on_gain: bool


STATISTICS = {
    "mean": Statistic(lambda m: m.mean, True),
    "std": Statistic(lambda m: np.sqrt(m.variance), True),
    "variance": Statistic(lambda m: m.variance, True),
    "rms": Statistic(lambda m: m.rms, True),
    "max": Statistic(lambda m: m.greatest, True),
    "min": Statistic(lambda m: m.least, True),
    "peak": Statistic(lambda m: m.peak, True),
    "peak_to_peak": Statistic(lambda m: m.greatest - m.least, True),
    "energy": Statistic(lambda m: m.rms**2 * m.count, True),
    "median": Statistic(lambda m: m.percentiles[50], True),
    "p5": Statistic(lambda m: m.percentiles[5], True),
    "p25": Statistic(lambda m: m.percentiles[25], True),
    "p75": Statistic(lambda m: m.percentiles[75], True),
    "p95": Statistic(lambda m: m.percentiles[95], True),
    "iqr": Statistic(lambda m: m.percentiles[75] - m.percentiles[25], True),
    "shannon_entropy": Statistic(lambda m: m.entropies[0], True),
    "log_energy_entropy": Statistic(lambda m: m.entropies[1], True),
    "skewness": Statistic(lambda m: m.skewness, False),
    "kurtosis": Statistic(lambda m: m.kurtosis, False),
    "excess_kurtosis": Statistic(lambda m: m.kurtosis - 3, False),
    "crest_factor": Statistic(lambda m: ratio(m.peak, m.rms), False),
    "form_factor": Statistic(lambda m: ratio(m.rms, m.mean), False),
    "shape_factor": Statistic(lambda m: ratio(m.rms, m.magnitude), False),
    "impulse_factor": Statistic(lambda m: ratio(m.peak, m.magnitude), False),
    "margin_factor": Statistic(lambda m: ratio(m.peak, m.root_magnitude**2), False),
    "zero_crossings": Statistic(lambda m: m.zero_crossings, False),
    "mean_crossings": Statistic(lambda m: m.mean_crossings, False),
}


def _known(name: str) -> str:
    if name not in STATISTICS:
        raise ValueError(f"there is no statistic named '{name}'. {suggestion(name, STATISTICS)}")
    return name


StatisticNames = Annotated[tuple[Annotated[str, AfterValidator(_known)], ...], Field(min_length=1)]


def statistics_of(
    values: Floats, names: Collection[str], prefix: str = "", *, remove_mean: bool = False
) -> dict[str, Floats]:
    """The named statistics of each window, as columns."""
    moments = Moments(values, names, remove_mean)
    return {prefix + name: STATISTICS[name].of(moments) for name in names}


def any_depends_on_gain(names: Iterable[str]) -> bool:
    """Whether any of the named statistics changes with the signal's scale."""
    return any(STATISTICS[name].depends_on_gain for name in names)


class TimeStatistics(FeatureSet):
    """Statistics of the samples themselves. `remove_mean` keeps a sensor's offset out of them."""

    statistics: StatisticNames = ("rms", "peak_to_peak", "skewness", "kurtosis", "crest_factor")
    remove_mean: bool = False

    @property
    def depends_on_gain(self) -> bool:
        """Whether any chosen statistic does."""
        return any_depends_on_gain(self.statistics)

    def __call__(self, windows: Floats, context: Context) -> Columns:
        return statistics_of(windows, self.statistics, remove_mean=self.remove_mean)
