"""The samples themselves, for estimators that learn their own features."""

from shaftwise.core.arrays import Floats
from shaftwise.core.errors import ShaftwiseError
from shaftwise.features.context import Columns, Context, FeatureSet

# Every sample is a column. More than this is a recipe that forgot its window, and would fill the memory.
MAX_SAMPLES = 1 << 14


class RawSamples(FeatureSet):
    """`sample1` to `sample<N>`, in time order."""

    @property
    def depends_on_gain(self) -> bool:
        """The samples do."""
        return True

    def __call__(self, windows: Floats, context: Context) -> Columns:
        if windows.shape[-1] > MAX_SAMPLES:
            raise ShaftwiseError(
                f"A raw window has at most {MAX_SAMPLES:,} samples, not {windows.shape[-1]:,}."
                " Set samples under [window] in the recipe."
            )
        return {f"sample{number}": column for number, column in enumerate(windows.T, 1)}
