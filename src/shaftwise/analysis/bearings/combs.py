"""The odds that a family of lines is really there, and is no coincidence.

Each place where the family should have a line is ranked among the bins around it, so a hit counts for little
where lines are dense, and no single line, however tall, counts for much. The likelihood ratios of the places
multiply, and are averaged over every band and frequency tried. That average is a Bayes factor: chance brings
it to K with a probability of at most about 1/K, however wide the search.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from shaftwise.analysis.bearings.demodulation import PADDING, VISIBLE, Band, Envelopes
from shaftwise.core.arrays import Booleans, Floats, Integers
from shaftwise.core.caching import cached
from shaftwise.dsp.batches import percentiles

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
class Odds:
    """A family's odds at each of `candidates_hz` in each of these `rows` of the envelopes: `ratios` × `weights`.

    `lines_hz`, their bins in `index`, and whether those are `usable`, are `[places, candidates]`.
    """

    envelopes: Envelopes
    candidates_hz: Floats
    rows: Integers
    ratios: Floats
    weights: Floats
    lines_hz: Floats
    index: Integers
    usable: Booleans

    @cached
    def _by_band(self) -> Floats:
        return np.asarray(self.weights.astype(np.float32) @ self.ratios, dtype=np.float64)

    @property
    def log_odds(self) -> float:
        """Over all that were tried."""
        return math.log(self._by_band().sum() / len(self.rows))

    def best(self) -> Match:
        """The likeliest frequency and band. The odds saturate, so the taller lines decide between near ties."""
        weighed = (self.ratios * self.weights.astype(np.float32)[:, None]).ravel()
        close = np.flatnonzero(weighed >= weighed.max() * math.exp(-NEAR_TIE))
        tied, positions = np.divmod(close, len(self.rows))
        values, usable = self.envelopes.spectra.values, self.usable.take(tied, axis=1)
        heights = values.take(self.index.take(tied, axis=1) + self.rows[positions] * values.shape[1]) * usable
        winner = int(np.argmax(np.log(weighed[close]) + np.log1p(heights).sum(axis=0) / 4))
        row, best, visible = int(self.rows[positions[winner]]), tied[winner], heights[:, winner] >= VISIBLE
        depths = (
            self.envelopes.depths.values[row, self.index[:DEPTH_HARMONICS, best]] * visible[:DEPTH_HARMONICS]
        )
        white = self._by_band()[self.envelopes.whitened[self.rows]]
        return Match(
            log_odds=self.log_odds,
            whitened=math.log(white.sum() / len(white)) if len(white) else 0.0,
            hz=float(self.candidates_hz[best]),
            row=row,
            band=self.envelopes.bands[row],
            lines_hz=self.lines_hz[:, best],
            visible=visible,
            depth=math.hypot(*depths),
        )


@dataclass(frozen=True, eq=False)
class EnvelopeLines:
    """Envelope spectra as evidence. Only the `usable` bins count: the others hold lines with a known cause."""

    envelopes: Envelopes
    usable: Booleans

    @property
    @cached
    def ratio(self) -> Floats:
        """`[bins, bands]`: each one's likelihood with a real line over that without."""
        return _line_ratios(self.envelopes, self.usable)

    @classmethod
    def of(cls, envelopes: Envelopes, known_hz: Iterable[float], usable: Booleans | None = None) -> Self:
        """The known lines are explained, and count neither for a family nor against it."""
        hz = envelopes.spectra.hz
        usable = np.ones(len(hz), dtype=bool) if usable is None else usable.copy()
        known = np.array([0.0, *known_hz])
        reach = LOBE_BINS * envelopes.bin_hz + SMEAR * known
        for start, stop in np.searchsorted(hz, [known - reach, known + reach]).T.tolist():
            usable[start:stop] = False
        return cls(envelopes, usable)

    def without(self, known_hz: Iterable[float]) -> Self:
        """The same, with these frequencies explained too."""
        return self.of(self.envelopes, known_hz, self.usable)

    def _bins(self, candidates_hz: Floats, places: Sequence[Place]) -> tuple[Floats, Integers, Booleans]:
        """Each `[places, candidates]`. A place beyond the spectrum's end goes to 0 Hz, which is never usable."""
        multiples, offsets, _ = np.array(list(zip(*places, strict=True)), dtype=np.float64)
        lines_hz = np.abs(multiples[:, None] * candidates_hz + offsets[:, None])
        index = np.rint(lines_hz / self.envelopes.spectra.hz[1]).astype(np.int64)
        index[index >= len(self.usable)] = 0
        return lines_hz, index, self.usable.take(index)

    def attainable(self, candidates_hz: Floats, places: Sequence[Place]) -> float:
        """The log odds that the family would get at a middling candidate, if its lines were the tallest."""
        usable = self._bins(candidates_hz, places)[2]
        return float(percentiles(np.log([place.chance * BEST_RATIO for place in places]) @ usable, [50])[0])

    def weigh(
        self, candidates_hz: Floats, prior: Floats, places: Sequence[Place], bands: Booleans | None = None
    ) -> "Odds":
        """`prior` weighs the candidates for the family's frequency, and `bands` limits the search."""
        lines_hz, index, usable = self._bins(candidates_hz, places)
        rows = np.arange(len(self.envelopes.bands)) if bands is None else np.flatnonzero(bands)
        ratio = self.ratio if bands is None else self.ratio[:, rows]
        # A place that counts gives 1 - chance + chance × ratio. Its 1 - chance is the same in every band.
        odds: NDArray[Any] = np.ones((len(candidates_hz), len(rows)), dtype=np.float32)
        for bins, place in zip(index, places, strict=True):
            factor = ratio.take(bins, axis=0)
            factor *= place.chance / (1 - place.chance)
            factor += 1
            odds *= factor
        weights = np.exp(np.log1p([-place.chance for place in places]) @ usable) * (prior / prior.sum())
        return Odds(self.envelopes, candidates_hz, rows, odds, weights, lines_hz, index, usable)

    def match(
        self, candidates_hz: Floats, prior: Floats, places: Sequence[Place], bands: Booleans | None = None
    ) -> Match:
        """The best of the candidates and bands that `weigh` tries."""
        return self.weigh(candidates_hz, prior, places, bands).best()

    def near(self, hz: float, share: float, places: Sequence[Place], bands: Booleans | None = None) -> Match:
        """The `match` of a family that is as likely anywhere within that `share` of `hz`."""
        candidates = self.candidates(hz - hz * share, hz + hz * share, places)
        return self.match(candidates, np.ones(len(candidates)), places, bands)

    def candidates(self, low_hz: float, high_hz: float, places: Sequence[Place]) -> Floats:
        """Frequencies so close that the highest line of the family steps from one bin to the next."""
        step = self.envelopes.spectra.hz[1] / max(place.multiple for place in places)
        return np.linspace(low_hz, high_hz, max(3, int((high_hz - low_hz) / step) + 1))


@cached
def tall_bins(envelopes: Envelopes) -> tuple[Integers, Integers, Floats]:
    """The row, the bin and the height of all that noise reaches in under FAINTEST_RANK of the bins, tallest first."""
    heights = envelopes.spectra.values
    tall = np.flatnonzero(heights >= -math.log(FAINTEST_RANK))
    tall = tall[np.argsort(-heights.take(tall))]
    return *np.divmod(tall, heights.shape[1]), heights.take(tall)


def _line_ratios(envelopes: Envelopes, usable: Booleans) -> Floats:
    """From each bin's rank: the share of the bins around it that are taller, or that noise would make so."""
    ratios: NDArray[Any] = np.zeros(envelopes.spectra.values.shape[::-1], dtype=np.float32)
    bands, count = len(envelopes.bands), int(np.count_nonzero(usable))
    parts = max(1, round(count / (RANKED_BINS * PADDING)))
    sizes = count // parts + (np.arange(parts) < count % parts)
    # The bins that are not usable form one more part, which is left out.
    part_of = np.full(len(usable), parts)
    part_of[usable] = np.arange(parts).repeat(sizes)
    rows, bins, heights = tall_bins(envelopes)
    groups = part_of.take(bins) * bands + rows
    order = np.argsort(groups.astype(np.min_scalar_type(bands * (parts + 1))), kind="stable")
    members = np.bincount(groups, minlength=parts * bands)[: parts * bands]
    order = order[: members.sum()]
    taller = np.arange(len(order)) - (members.cumsum() - members).repeat(members)
    rank = np.maximum(taller / sizes.repeat(bands).repeat(members), np.exp(-heights.take(order)))
    density = BEST_RATIO / np.maximum(rank * RANKED_BINS, 1) * (rank <= FAINTEST_RANK)
    ratios.put(bins.take(order) * bands + rows.take(order), density)
    return ratios
