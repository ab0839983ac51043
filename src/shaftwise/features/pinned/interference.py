"""A drive's interference, as the feature set `bearing` finds it."""

import numpy as np

from shaftwise.analysis.bearings.combs import (
    CONFIRMED,
    DEEP,
    DEPTH_HARMONICS,
    HARMONICS,
    EnvelopeLines,
    Match,
)
from shaftwise.analysis.bearings.demodulation import SPIKY
from shaftwise.core.arrays import Booleans
from shaftwise.dsp.lines import read_at

# Bearings strike from about twice a revolution up.
LOWEST_ORDER = 1.5
# A drive's switching gets into the sensor's cable above the range in which a mounted sensor feels the machine.
INTERFERENCE_HZ = 12_000


def _strongest_family(lines: EnvelopeLines, shaft_hz: float, top_hz: float, bands: Booleans) -> Match | None:
    candidates = lines.candidates(LOWEST_ORDER * shaft_hz, top_hz / 3, HARMONICS[:3])
    envelopes = lines.envelopes
    # The deep bands alone are searched: only a strong family is worth a user's attention.
    depths = envelopes.depths.values[:, lines.usable & (envelopes.spectra.hz >= candidates[0])]
    deep = depths.max(axis=1, initial=0) >= DEEP / 2
    if not (searched := deep & ((envelopes.spikiness >= SPIKY) | envelopes.whitened) & bands).any():
        return None
    match = lines.match(candidates, 1 / candidates, HARMONICS, searched)
    # Every second line of a family is a family too.
    half = lines.near(match.hz / 2, 0.002, HARMONICS, searched)
    match = half if half.visible[:3].all() and half.hz >= candidates[0] else match
    return match if match.log_odds >= CONFIRMED and match.visible[:3].all() and match.depth >= DEEP else None


def interference(lines: EnvelopeLines, shaft_hz: float, top_hz: float) -> Match | None:
    """The strongest family, if it is at its deepest at very high frequency."""
    high = np.array([band.low_hz >= INTERFERENCE_HZ for band in lines.envelopes.bands])
    if not high.any() or not (match := _strongest_family(lines, shaft_hz, top_hz, high)):
        return None
    depths = np.linalg.norm(read_at(lines.envelopes.depths, match.lines_hz[:DEPTH_HARMONICS]), axis=1)
    low = np.array([band.high_hz <= INTERFERENCE_HZ for band in lines.envelopes.bands])
    return match if depths[high].max() >= depths[low].max(initial=0) else None
