"""The odds that a family of lines is really there, and is no coincidence.

Each place where the family should have a line is ranked among the bins around it, so a hit counts for little
where lines are dense, and no single line, however tall, counts for much. The likelihood ratios of the places
multiply, and are averaged over every band and frequency tried. That average is a Bayes factor: chance brings
it to K with a probability of at most about 1/K, however wide the search.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from shaftwise.analysis.bearings.demodulation import PADDING, VISIBLE, Band, Envelopes
from shaftwise.core.arrays import Booleans, Floats, Integers
from shaftwise.core.caching import cached

RANKED_BINS = 400
# A real line is taken to be as likely in any decade of rank, from this share of the bins up to the tallest.
FAINTEST_RANK = 0.03
BEST_RATIO = RANKED_BINS / (1 + np.log(FAINTEST_RANK * RANKED_BINS))
# A known line covers its Hann window's main lobe, and what an unsteady speed smears of it.
LOBE_BINS = 1.75
SMEAR = 5e-4
# How often each harmonic of a train of impacts shows: jitter smears the higher ones.
HARMONIC_CHANCES = (0.9, 0.7, 0.6, 0.5, 0.4)
NEAR_TIE = 8.0
# The depth of a family is that of its first harmonics together.
DEPTH_HARMONICS = 3
# Chance passes these log odds once in 10,000 searches, and once in 1,000.
SURE = float(np.log(1e4))
LIKELY = float(np.log(1e3))
# Whitening costs a faint family much of its odds, so these are enough to confirm one.
CONFIRMED = float(np.log(30))
# Modulation this deep, in a spiky band, is plain to see in the waveform.
DEEP = 0.3


class Place(NamedTuple):
    """A line at `multiple` × the family's frequency + `offset_hz`, which shows with probability `chance`."""

    multiple: float
    offset_hz: float
    chance: float


HARMONICS = tuple(Place(number, 0, chance) for number, chance in enumerate(HARMONIC_CHANCES, 1))


@dataclass(frozen=True, eq=False)
class Match:
    """The family at its best frequency and in its best band.

    `log_odds` is over all that were tried, and `whitened` over the whitened bands among them.
    """

    log_odds: float
    hz: float
    row: int
    band: Band
    lines_hz: Floats
    visible: Booleans
    depth: float
    whitened: float


@dataclass(frozen=True, eq=False)
class EnvelopeLines:
    """Envelope spectra as evidence. Only the `usable` bins count: the others hold lines with a known cause."""

    envelopes: Envelopes
    usable: Booleans

    @property
    @cached
    def ratio(self) -> Floats:
        """`[bins, bands]`: each one's likelihood with a real line over that without."""
        return _line_ratios(self.envelopes.spectra.values, self.usable)

    @classmethod
    def of(cls, envelopes: Envelopes, known_hz: Iterable[float], usable: Booleans | None = None) -> Self:
        """The known lines are explained, and count neither for a family nor against it."""
        hz = envelopes.spectra.hz
        usable = np.ones(len(hz), dtype=bool) if usable is None else usable.copy()
        known = np.array([0.0, *known_hz])
        reach = LOBE_BINS * envelopes.bin_hz + SMEAR * known
        for start, stop in zip(
            np.searchsorted(hz, known - reach), np.searchsorted(hz, known + reach), strict=True
        ):
            usable[start:stop] = False
        return cls(envelopes, usable)

    def without(self, known_hz: Iterable[float]) -> Self:
        """The same, with these frequencies explained too."""
        return self.of(self.envelopes, known_hz, self.usable)

    def _bins(self, candidates_hz: Floats, places: Sequence[Place]) -> tuple[Floats, Integers, Booleans]:
        """Each `[places, candidates]`. A place beyond the spectrum's end goes to 0 Hz, which is never usable."""
        multiples, offsets, _ = np.array(places, dtype=np.float64).T
        lines_hz = np.abs(multiples[:, None] * candidates_hz + offsets[:, None])
        index = np.rint(lines_hz / self.envelopes.spectra.hz[1]).astype(np.int64)
        index[index >= len(self.usable)] = 0
        return lines_hz, index, self.usable[index]

    def attainable(self, candidates_hz: Floats, places: Sequence[Place]) -> float:
        """The log odds that the family would get at a middling candidate, if its lines were the tallest."""
        usable = self._bins(candidates_hz, places)[2]
        return float(np.median(np.log([place.chance * BEST_RATIO for place in places]) @ usable))

    def match(
        self, candidates_hz: Floats, prior: Floats, places: Sequence[Place], bands: Booleans | None = None
    ) -> Match:
        """`prior` weighs the candidates for the family's frequency, and `bands` limits the search."""
        lines_hz, index, usable = self._bins(candidates_hz, places)
        rows = np.arange(len(self.envelopes.bands)) if bands is None else np.flatnonzero(bands)
        chances = np.array([place.chance for place in places], dtype=np.float32)
        odds = np.ones((len(candidates_hz), len(rows)), dtype=np.float32)
        ratio = self.ratio if bands is None else self.ratio[:, rows]
        for bins, chance in zip(index, chances[:, None] * usable, strict=True):
            factor = np.take(ratio, bins, axis=0)
            factor *= chance[:, None]
            factor += 1 - chance[:, None]
            odds *= factor
        weighed = odds.T * (prior / prior.sum())
        by_band, white = weighed.sum(axis=1), self.envelopes.whitened[rows]
        # The odds saturate, so the taller lines decide between near ties.
        positions, tied = np.nonzero(weighed >= weighed.max() * np.exp(-NEAR_TIE))
        heights = self.envelopes.spectra.values[rows[positions], index[:, tied]] * usable[:, tied]
        winner = int(np.argmax(np.log(weighed[positions, tied]) + np.log1p(heights).sum(axis=0) / 4))
        position, best = positions[winner], tied[winner]
        row = int(rows[position])
        visible = heights[:, winner] >= VISIBLE
        depths = self.envelopes.depths.values[row, index[:, best]] * visible
        return Match(
            log_odds=float(np.log(by_band.mean())),
            whitened=float(np.log(by_band[white].mean())) if white.any() else 0.0,
            hz=float(candidates_hz[best]),
            row=row,
            band=self.envelopes.bands[row],
            lines_hz=lines_hz[:, best],
            visible=visible,
            depth=float(np.linalg.norm(depths[:DEPTH_HARMONICS])),
        )

    def near(self, hz: float, share: float, places: Sequence[Place], bands: Booleans | None = None) -> Match:
        """The `match` of a family that is as likely anywhere within that `share` of `hz`."""
        candidates = self.candidates(hz - hz * share, hz + hz * share, places)
        return self.match(candidates, np.ones(len(candidates)), places, bands)

    def candidates(self, low_hz: float, high_hz: float, places: Sequence[Place]) -> Floats:
        """Frequencies so close that the highest line of the family steps from one bin to the next."""
        step = self.envelopes.spectra.hz[1] / max(place.multiple for place in places)
        return np.linspace(low_hz, high_hz, max(3, int((high_hz - low_hz) / step) + 1))


def _line_ratios(heights: Floats, usable: Booleans) -> Floats:
    """From each bin's rank: the share of the bins around it that are taller, or that noise would make so."""
    ratios = np.zeros(heights.shape[::-1], dtype=heights.dtype)
    bins = np.flatnonzero(usable)
    if not len(bins):
        return ratios
    for part in np.array_split(bins, max(1, round(len(bins) / (RANKED_BINS * PADDING)))):
        values = np.take(heights, part, axis=1)
        count = int(FAINTEST_RANK * len(part)) + 1
        tallest = np.argpartition(values, len(part) - count, axis=1)[:, -count:]
        tallest = np.take_along_axis(
            tallest, np.argsort(-np.take_along_axis(values, tallest, axis=1), axis=1), axis=1
        )
        rank = np.maximum(np.arange(count) / len(part), np.exp(-np.take_along_axis(values, tallest, axis=1)))
        density = BEST_RATIO / np.maximum(rank * RANKED_BINS, 1) * (rank <= FAINTEST_RANK)
        np.put_along_axis(ratios.T, part[tallest], density, axis=1)
    return ratios
