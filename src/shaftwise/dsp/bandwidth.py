"""How much of its spectrum a signal fills. One that was upsampled or filtered has nothing over its old band."""

import numpy as np

from shaftwise.core.arrays import Floats

BANDS = 256
# Only a filter lowers all that follows by 30 dB, within about a tenth of the frequency.
CLIFF = 1e3
SLOPE_SHARE = 0.12
# A recorder's own filter leaves at least this share filled.
FULL = 0.85
# Under this share, a cliff cannot be told from the flank of a tone.
LEAST = 0.08
# Resamplers use simple ratios, and their edge is read up to 5 % too high.
RATIOS = (*(1 / factor for factor in range(2, 13)), 2 / 3, 3 / 4, 4 / 5)
EDGE_ERROR = 1.05


def filled_share(power: Floats) -> float:
    """The share of a power spectrum that lies under a filter's edge, or 1 if it has none.

    >>> round(filled_share(np.where(np.arange(4096) < 1024, 1.0, 1e-6)), 2), filled_share(np.ones(4096))
    (0.25, 1.0)
    """
    if (width := len(power) // BANDS) < 4:
        return 1.0
    # Medians pass over tones, which a resampler mirrors into the empty band. Each is of up to 32 bins.
    levels = np.median(power[: width * BANDS].reshape(BANDS, width)[:, :: max(width // 32, 1)], axis=1)
    beyond = np.maximum.accumulate(levels[::-1])[::-1]
    bands = np.arange(int(LEAST * BANDS), int(FULL * BANDS))
    reach = np.ceil(SLOPE_SHARE * bands).astype(np.int64)
    drops = levels[bands - reach] / np.maximum(beyond[bands + reach], 1e-300)
    if drops.max() < CLIFF:
        return 1.0
    # The edge is where the level has fallen by 6 dB, as a resampler's is at the old Nyquist frequency.
    start = int((bands - reach)[drops.argmax()])
    plateau = float(np.median(levels[start - 4 : start + 1]))
    edge = int(np.flatnonzero(levels >= plateau / 4).max()) + 1
    return edge * width / len(power) if edge < FULL * BANDS else 1.0


def native_share(filled: float) -> float:
    """The share of its rate that a signal had before it was upsampled, if it has `filled` that share of its band.

    >>> native_share(0.46), native_share(0.52), native_share(1)
    (0.5, 0.5, 1.0)
    """
    return min((ratio for ratio in RATIOS if ratio >= filled / EDGE_ERROR), default=1.0)
