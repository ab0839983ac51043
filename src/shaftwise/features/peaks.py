"""Levels of the amplitude spectrum: as a whole, at the peak of chosen bands, and at shaft harmonics."""

from itertools import pairwise
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from shaftwise.core.arrays import Floats
from shaftwise.core.errors import refusal
from shaftwise.dsp.spectra import RawSpectrum, amplitude_spectrum
from shaftwise.features.context import Columns, Context, FeatureSet, ratio
from shaftwise.features.needs import Need

# With four lines for each one, a peak that falls between lines reads at most 1 % low.
PADDING = 4
# Far under any sensor's noise in any unit. It keeps the level of a flat window finite.
LEAST_AMPLITUDE = 1e-20
USUAL_BANDS, MOST_BANDS = {"orders": 24, "hz": 12}, 200


def _amplitudes(windows: Floats, context: Context, padding: int = 1) -> RawSpectrum:
    # A slowly logged speed may have one sample in a window, which no taper fits.
    if windows.shape[-1] == 1:
        return RawSpectrum(np.zeros(1), np.zeros_like(windows))
    return amplitude_spectrum(windows, context.sample_rate, padding=padding)


class SpectrumLevel(FeatureSet):
    """The centroid of the amplitude spectrum in Hz, and the area under it in the signal's unit times Hz."""

    @property
    def depends_on_gain(self) -> bool:
        """The area does."""
        return True

    def __call__(self, windows: Floats, context: Context) -> Columns:
        hz, amplitudes = _amplitudes(windows, context)
        total = amplitudes.sum(axis=-1)
        return {
            "spectrum_centroid": ratio((amplitudes * hz).sum(axis=-1), total),
            "spectrum_area": total * context.sample_rate / windows.shape[-1],
        }


class ShaftHarmonics(FeatureSet):
    """The highest amplitude within `tolerance` of each order of shaft 1; 0 above half the sample rate."""

    orders: Annotated[tuple[PositiveFloat, ...], Field(min_length=1)] = (1.0, 2.0, 3.0)
    # A stated speed is often a nameplate's, which slip puts off by about this share.
    tolerance: Annotated[float, Field(ge=0, lt=0.5)] = 0.03

    @property
    def needs(self) -> tuple[Need, ...]:
        """The speed."""
        return ("speed",)

    @property
    def depends_on_gain(self) -> bool:
        """The amplitudes do."""
        return True

    def __call__(self, windows: Floats, context: Context) -> Columns:
        assert context.shaft_hz
        hz, amplitudes = _amplitudes(windows, context, PADDING)
        spacing = context.sample_rate / (PADDING * windows.shape[-1])
        columns = {}
        for order in self.orders:
            centre = order * context.shaft_hz
            near = np.abs(hz - centre) <= max(self.tolerance * centre, spacing)
            columns[f"amplitude_{order:g}x"] = amplitudes[:, near].max(axis=-1, initial=0)
        return columns


class BandPeaks(FeatureSet):
    """For each band, the level of its highest line in dB, that line's frequency, and the bandwidth.

    `bands` are in Hz, in orders of shaft 1 or in fractions of the sample rate, as `unit` says. The
    frequency and the bandwidth are in orders where the bands are, and else in Hz. The bandwidth is the
    standard deviation of frequency, weighted by the band's power: the half-power width of a steady line
    would only measure the window's length.
    """

    bands: Annotated[tuple[tuple[NonNegativeFloat, PositiveFloat], ...], Field(min_length=1)] = (
        (0.1, 0.2),
        (0.2, 0.3),
    )
    unit: Literal["hz", "orders", "rate"] = "rate"

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if any(low >= high for low, high in self.bands):
            raise ValueError("write each band as [lowest, highest].")
        if self.unit == "rate" and any(high > 0.5 for _, high in self.bands):
            raise ValueError('a fraction of the sample rate is at most 0.5. Set unit = "hz" or "orders".')
        return self

    @property
    def needs(self) -> tuple[Need, ...]:
        """The speed, for bands in orders."""
        return ("speed",) if self.unit == "orders" else ()

    @property
    def depends_on_gain(self) -> bool:
        """The levels do."""
        return True

    def edges_hz(self, context: Context) -> Floats:
        """`[bands, 2]`."""
        scale = {"hz": 1, "orders": context.shaft_hz, "rate": context.sample_rate}[self.unit]
        assert scale
        return np.array(self.bands) * scale

    def __call__(self, windows: Floats, context: Context) -> Columns:
        spectrum = _amplitudes(windows, context, PADDING)
        columns: dict[str, Floats] = {}
        for number, (low, high) in enumerate(self.edges_hz(context), 1):
            inside = (spectrum.hz >= low) & (spectrum.hz <= high)
            facts = {"low_hz": low, "high_hz": high, "rate_hz": context.sample_rate}
            if high > context.sample_rate / 2:
                raise refusal("rate_too_low.peaks", needed_hz=2 * high, **facts)
            if inside.sum() < PADDING:
                raise refusal("too_short.peaks", needed_seconds=1 / (high - low), **facts)
            per = (self.unit == "orders" and context.shaft_hz) or 1
            peak = _peak(spectrum.hz[inside] / per, spectrum.values[:, inside])
            columns |= {f"band{number}_{name}": values for name, values in peak.items()}
        return columns


class BandBank(FeatureSet):
    """The columns of `BandPeaks` for many bands of every channel, of which the selector `bands` keeps a few.

    In `orders` there is a band about each whole order of shaft 1, and in `hz` each is half an octave, down from half
    the sample rate. Levels are over the channels' mean RMS, which keeps their differences and depends on no gain.
    """

    all_channels: ClassVar[bool] = True

    unit: Literal["hz", "orders"] = "hz"
    count: Annotated[int, Field(ge=1, le=MOST_BANDS)] | None = None

    @property
    def needs(self) -> tuple[Need, ...]:
        """The speed, for bands in orders."""
        return ("speed",) if self.unit == "orders" else ()

    def __call__(self, windows: Floats, context: Context) -> Columns:
        count = self.count or USUAL_BANDS[self.unit]
        if self.unit == "orders":
            edges, per = np.arange(count + 1) + 0.5, context.shaft_hz or 1
            names = [f"{order}x" for order in range(1, count + 1)]
        else:
            edges, per = context.sample_rate / 2 * 2 ** (np.arange(-count, 1) / 2), 1
            names = [f"from_{float(f'{low:.3g}'):g}_hz" for low in edges[:-1]]
        level = np.sqrt(np.square(windows).mean(axis=-1)).mean(axis=-1)[:, None, None]
        hz, amplitudes = _amplitudes(ratio(windows, level), context, PADDING)
        # A band that is narrower than a line, or lies too high, has the nearest line.
        firsts = np.searchsorted(hz, edges * per).clip(max=len(hz) - 1)
        columns: dict[str, Floats] = {}
        for at, channel in enumerate(context.channels):
            for band, (first, last) in zip(names, pairwise(firsts), strict=True):
                inside = slice(first, max(last, first + 1))
                peak = _peak(hz[inside] / per, amplitudes[:, at, inside])
                columns |= {f"{channel}.band_{band}_{name}": values for name, values in peak.items()}
        return columns


def _peak(places: Floats, lines: Floats) -> dict[str, Floats]:
    """Of `[windows, places]`: the highest line's level in dB and its place, and the spread of the power."""
    shares = ratio(lines**2, (lines**2).sum(axis=-1, keepdims=True))
    offsets = places - (shares * places).sum(axis=-1, keepdims=True)
    return {
        "amplitude": 20 * np.log10(lines.max(axis=-1, initial=LEAST_AMPLITUDE)),
        "frequency": places[lines.argmax(axis=-1)],
        "bandwidth": np.sqrt((shares * offsets**2).sum(axis=-1)),
    }
