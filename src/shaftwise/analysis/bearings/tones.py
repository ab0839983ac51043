"""A few steady tones that beat can pass for impacts, as do the sidebands of a drive's switching frequency."""

import numpy as np

from shaftwise.analysis.bearings.combs import Match
from shaftwise.analysis.spectrum import Spectrum

# So many bins, which are those of about six tones, hold this share of the band's power.
TONE_BINS = 20
TONE_SHARE = 0.6
# Impacts that keep exact time are tones too, but within this share of their rate of its multiples.
HARMONIC = 0.06


def only_beats(spectrum: Spectrum, match: Match) -> bool:
    """Whether the family's band holds little but a few tones, which are no harmonics of it."""
    inside = (spectrum.hz >= match.band.low_hz) & (spectrum.hz <= match.band.high_hz)
    power = spectrum.power[inside]
    number = spectrum.hz[inside][power.argmax()] / match.hz
    return bool(
        np.sort(power)[-TONE_BINS:].sum() >= TONE_SHARE * power.sum()
        and abs(number - round(number)) > HARMONIC
    )
