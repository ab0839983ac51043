"""The table of feature sets, and how a recipe or a model names one."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field, model_validator

from shaftwise.core.errors import look_up
from shaftwise.core.schema import Schema
from shaftwise.features.bearing import BearingEvidence, BearingPatterns
from shaftwise.features.bearing_version1 import BearingEvidence1
from shaftwise.features.context import FeatureSet
from shaftwise.features.envelope import EnvelopeShape
from shaftwise.features.gears import AverageStatistics, GearStatistics
from shaftwise.features.kurtosis import SpectralKurtosis
from shaftwise.features.levels import RigLevels
from shaftwise.features.lines import CurrentLines, GearLines, ShaftLines
from shaftwise.features.peaks import BandBank, BandPeaks, ShaftHarmonics, SpectrumLevel
from shaftwise.features.raw import RawSamples
from shaftwise.features.spectral import SpectralShape
from shaftwise.features.statistics import TimeStatistics
from shaftwise.features.wavelet import WaveletStatistics

FEATURE_SETS: dict[str, type[FeatureSet]] = {
    "time": TimeStatistics,
    "spectral": SpectralShape,
    "wavelet": WaveletStatistics,
    "envelope": EnvelopeShape,
    "spectrum-level": SpectrumLevel,
    "harmonics": ShaftHarmonics,
    "band-peaks": BandPeaks,
    "band-bank": BandBank,
    "raw": RawSamples,
    "spectral-kurtosis": SpectralKurtosis,
    "synchronous-average": AverageStatistics,
    "gear-indicators": GearStatistics,
    "bearing": BearingEvidence,
    "bearing-patterns": BearingPatterns,
    "shaft-lines": ShaftLines,
    "gear-lines": GearLines,
    "current-lines": CurrentLines,
    "levels": RigLevels,
}
# The earlier versions that stored models use.
EARLIER_SETS: dict[tuple[str, int | None], type[FeatureSet]] = {
    ("bearing", 1): BearingEvidence1,
}


class FeatureChoice(Schema):
    """A feature set and its options, which a recipe writes beside `set`.

    An `optional` set is left out where the recordings cannot all supply what it needs.
    """

    set: str
    optional: bool = False
    options: dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _gather_options(cls, data: Any) -> Any:
        if not isinstance(data, Mapping) or "options" in data:
            return data
        own = {key: value for key, value in data.items() if key.casefold() in cls.model_fields}
        return own | {"options": {key: value for key, value in data.items() if key not in own}}

    @model_validator(mode="after")
    def _buildable(self) -> "FeatureChoice":
        self.build()
        return self

    def build(self, version: int | None = None) -> FeatureSet:
        """The set with its options: the present one, unless `version` names one that is kept for stored models."""
        kind = EARLIER_SETS.get((self.set, version)) or look_up(FEATURE_SETS, self.set, "feature set")
        return kind.parse(self.options, f"set '{self.set}'")

    def spelled_out(self) -> "FeatureChoice":
        """The choice with every default written down, so that a later change of default leaves it alone."""
        return FeatureChoice(set=self.set, options=self.build().model_dump(mode="json"))
