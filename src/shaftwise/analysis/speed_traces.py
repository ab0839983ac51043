"""Slow signals that hold all that follows the shaft: each channel's low end, and the envelopes of its octaves."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.fft import prev_fast_len

from shaftwise.core.arrays import Booleans, Complexes, Floats
from shaftwise.dsp import fft
from shaftwise.dsp.batches import percentiles
from shaftwise.dsp.lines import FLOOR_BINS, noise_floor
from shaftwise.dsp.spectra import squared_magnitude
from shaftwise.recording import Channel

TOP_ORDER = 32
# An octave narrower than this many orders holds too few harmonics of any impacts.
NARROWEST_ORDERS = 12
MOST_OCTAVES = 6
# The noise floor follows the spectrum over this many orders, which is wider than a drift smears a line.
FLOOR_ORDERS = 4
# What lies under this share of the tallest line's amplitude is its leakage, or rounding.
FAINTEST = 1e-4


@dataclass(frozen=True, eq=False)
class Traces:
    """`lines` are the spectra of rows that last `seconds`, each over its floor. The `raw` ones are no envelopes."""

    lines: Complexes
    raw: Booleans
    seconds: float
    shaft_hz: float

    @classmethod
    def of(cls, channels: Sequence[Channel], shaft_hz: float) -> Self:
        """Up to TOP_ORDER times a rough speed, which is in Hz."""
        rate, seconds = (
            max(channel.rate for channel in channels),
            min(channel.seconds for channel in channels),
        )
        # A length with a large prime factor takes ten times as long to transform, so a few samples are left off.
        seconds = prev_fast_len(max(1, round(seconds * rate))) / rate
        top = int(min(TOP_ORDER * shaft_hz, rate / 2) * seconds) + 2
        rows = [row for channel in channels for row in _spectra(channel, seconds, shaft_hz, top)]
        lines: NDArray[Any] = np.zeros((len(rows), top), dtype=np.complex64)
        for line, (row, _) in zip(lines, rows, strict=True):
            power = np.abs(row) ** 2
            floor = noise_floor(power, width=max(FLOOR_BINS, int(FLOOR_ORDERS * shaft_hz * seconds)))
            floor = np.maximum(floor, FAINTEST * power.max())
            np.divide(row, np.sqrt(floor), out=line[: len(row)], where=floor > 0)
        return cls(lines, np.array([raw for _, raw in rows]), seconds, shaft_hz)

    @property
    def samples(self) -> int:
        """The length of the `signals`."""
        return int(fft.next_fast_len(4 * self.lines.shape[-1], real=True))

    @property
    def per_turn(self) -> float:
        """The samples of the `signals` in a revolution."""
        return self.samples / (self.seconds * self.shaft_hz)

    def signals(self, gains: Booleans | float = 1.0) -> Floats:
        """The rows in time, with each line multiplied by its gain."""
        return np.asarray(fft.irfft(self.lines * gains, self.samples))


def _spectra(channel: Channel, seconds: float, shaft_hz: float, top: int) -> Iterator[tuple[Complexes, bool]]:
    """Each row up to bin `top`, and whether it is raw."""
    signal = channel.read()[: round(seconds * channel.rate)]
    lines = fft.rfft(((signal - signal.mean()) / (signal.std() or 1)).astype(np.float32))
    if channel.quantity == "current":
        # The shaft swells and shrinks the current as a whole.
        yield _envelope_lines(lines[: 2 * top], top), False
        return
    yield lines[:top], True
    least = FAINTEST * np.abs(lines).max(initial=1e-20)
    yield _envelope_lines(lines / np.maximum(np.abs(lines), least), top), False
    for octave in range(MOST_OCTAVES):
        if (width := len(lines) >> octave + 1) >= NARROWEST_ORDERS * shaft_hz * seconds:
            band = lines[width : 2 * width]
            yield _envelope_lines(band * (np.abs(band).max() >= least), top), False


def _envelope_lines(band: Complexes, top: int) -> Complexes:
    analytic = fft.ifft(band, fft.next_fast_len(max(len(band) * 5 // 4, 2 * top), real=True))
    squared = squared_magnitude(analytic)
    outline = np.log1p(
        squared / max(float(percentiles(squared[:: 1 + len(squared) // 1500], [50])[0]), 1e-30)
    )
    return np.asarray(fft.rfft(outline - outline.mean())[: min(top, len(band) * 3 // 4 + 1)])
