"""How a high band of the signal is modulated. Repeated impacts show here first."""

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from shaftwise.core.arrays import Floats
from shaftwise.core.errors import refusal
from shaftwise.dsp.envelope import envelope
from shaftwise.dsp.spectra import power_spectrum
from shaftwise.features.context import Columns, Context, FeatureSet, log_share, ratio
from shaftwise.features.spectral import band_shares
from shaftwise.features.statistics import statistics_of

# Without `low_hz`, the three octaves under half the sample rate are demodulated.
DEFAULT_LOW_SHARE = 1 / 16
# The lowest lines hold the window's leakage from 0 Hz and slow drift.
SKIPPED_LINES = 3


class EnvelopeShape(FeatureSet):
    """Depth and shape of the envelope of a band, and the strongest line and the bands of its spectrum."""

    low_hz: PositiveFloat | None = None
    high_hz: PositiveFloat | None = None
    max_modulation_hz: PositiveFloat = 1000
    bands: PositiveInt = 18

    def __call__(self, windows: Floats, context: Context) -> Columns:
        rate = context.sample_rate
        outline = envelope(
            windows, rate, low_hz=self.low_hz or rate * DEFAULT_LOW_SHARE, high_hz=self.high_hz
        )
        spectrum = power_spectrum(outline, rate)
        top_hz = min(self.max_modulation_hz, rate / 2)
        searched = slice(SKIPPED_LINES, max(SKIPPED_LINES + 1, int(np.searchsorted(spectrum.hz, top_hz))))
        lines = spectrum.values[:, searched]
        if not lines.size:
            raise refusal("too_few_samples.envelope", samples=windows.shape[-1])
        return {
            "envelope_depth": ratio(outline.std(axis=-1), outline.mean(axis=-1)),
            **statistics_of(outline, ("skewness", "kurtosis"), "envelope_"),
            "envelope_peak_hz": spectrum.hz[searched][lines.argmax(axis=-1)],
            "envelope_peak_share": log_share(lines.max(axis=-1), lines.sum(axis=-1)),
            **band_shares(spectrum, top_hz, self.bands, "envelope_"),
        }
