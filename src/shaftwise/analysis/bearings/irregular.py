"""Impacts with no rhythm. A damaged ball strikes only when it happens to roll over its damage."""

from dataclasses import dataclass

import numpy as np

from shaftwise.analysis.bearings.combs import EnvelopeLines
from shaftwise.analysis.bearings.demodulation import PADDING, SPIKE_PERCENTILE, Band
from shaftwise.analysis.bearings.search import EnvelopeSearch
from shaftwise.dsp.envelope import envelope
from shaftwise.dsp.lines import SURE_LINE

# Noise has a spikiness of 4.3, and the rolling of sound bearings up to about twice that.
IMPULSIVE = 12.0
# A train of impacts has lines of a depth of about 0.35 × log(spikiness). Half of that is enough to explain a band.
EXPLAINED = 0.17
# Impacts in step with the shaft are worth a look too, from this spikiness.
KNOCKING = 30.0
# The impacts must go on: a level that rises, or a few knocks, leave most frames of so many revolutions calm.
FRAME_TURNS = 6


@dataclass(frozen=True)
class Impacts:
    """The `spikiness` of a `band`, which is `row` of the envelopes, and if they are `in_step`."""

    band: Band
    row: int
    spikiness: float
    in_step: bool


def irregular_impacts(search: EnvelopeSearch, lines: EnvelopeLines, in_step: bool) -> Impacts | None:
    """The spikiest band whose impacts go on.

    Where the lines that are not usable explain them they are `in_step`, and count only if that is asked for.
    """
    envelopes = search.envelopes
    known = ~lines.usable & (envelopes.spectra.hz >= search.own_shaft_hz / 2)
    depths = envelopes.depths.values[:, known] * (envelopes.spectra.values[:, known] >= SURE_LINE)
    # A line spans one and a half bins.
    explained = np.linalg.norm(depths, axis=1) / np.sqrt(1.5 * PADDING) >= EXPLAINED * np.log(
        envelopes.spikiness
    )
    excess = (
        envelopes.spikiness
        / np.where(explained, KNOCKING if in_step else np.inf, IMPULSIVE)
        * ~envelopes.whitened
    )
    if excess[row := int(excess.argmax())] < 1:
        return None
    band, channel = envelopes.bands[row], search.channel
    squared = envelope(channel.read(), channel.rate, low_hz=band.low_hz, high_hz=band.high_hz) ** 2
    count = max(1, int(channel.seconds * search.own_shaft_hz / FRAME_TURNS))
    frames = squared[: len(squared) // count * count].reshape(count, -1)
    typical, high = np.percentile(frames, [50, SPIKE_PERCENTILE], axis=1)
    lasting = float(np.median(high / np.maximum(typical, 1e-300)))
    return Impacts(band, row, lasting, bool(explained[row])) if lasting >= IMPULSIVE else None
