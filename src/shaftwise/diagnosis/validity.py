"""Values of an indicator that are no measurement: a logger's code, a zero, a gap, or a sensor that has stuck."""

import math

import numpy as np

from shaftwise.core.arrays import Booleans, Floats, Integers

SOUND, CODE, ZERO, EMPTY, STUCK = range(5)
CAUSES = {CODE: "code", ZERO: "zero", EMPTY: "empty", STUCK: "stuck"}
# What loggers write for "no value": nines, and the ends of 16 and 32 bits. Anything larger is an overflow.
CODES = (
    -99,
    -99.9,
    -999,
    -999.9,
    -999.25,
    -9999,
    -99999,
    999,
    999.9,
    9999,
    99999,
    -32768,
    -32767,
    32767,
    65535,
)
SCALED_CODES, HUGE = (655.35, 6553.5, 327.67, 3276.7, -327.68, -3276.8), 2.0**31 - 1
# What an open or shorted thermometer reads: the ends of a Pt100's and a type K's range, and a DS18B20's error.
THERMOMETER_CODES = (850, -200, 1372, -270, -127)
# An indicator is missed once it has been there in this share of the readings.
USUALLY_THERE = 0.8
# A value sticks if chance would repeat it so often once in a million, and for so many times its longest run so far.
STUCK_ODDS, STUCK_RUNS, STUCK_READINGS = math.log(1e6), 3, 5
# A vibration that has never changed at all is taken for stuck from this reading on.
NEVER_CHANGED = 20
# An indicator that has taken at most so many values is coarsely rounded, and sticks only after so many readings.
COARSE_VALUES, COARSE_READINGS = 5, 100


def faults_of(values: Floats, *, positive: bool, thermometer: bool = False) -> Integers:
    """For each reading, what is wrong with the value, from those before it alone. A vibration is always `positive`."""
    known = np.isfinite(values)
    usual = np.cumsum(known) - known >= np.maximum(USUALLY_THERE * np.arange(len(values)), 1)
    # It stays missed for as long as it stays away.
    last_there = np.maximum.accumulate(np.where(known, np.arange(len(values)), 0))
    missed = usual[np.minimum(last_there + 1, len(values) - 1)]
    faults = np.where(~known & missed, EMPTY, SOUND)
    odd = np.isin(values.round(2), (*CODES, *SCALED_CODES, *THERMOMETER_CODES * thermometer)) | (
        np.abs(values) >= HUGE
    )
    for rows, fault in ((odd, CODE), (values <= 0 if positive else values == 0, ZERO)):
        faults[(rows if positive and fault == ZERO else _leapt_to(values, rows)) & (faults == SOUND)] = fault
    return np.asarray(faults)


def _leapt_to(values: Floats, odd: Booleans) -> Booleans:
    """Those of the `odd` values that lie far from the last ordinary one. A true value may pass through them."""
    if not odd.any():
        return odd
    ordinary = np.isfinite(values) & ~odd
    last = np.maximum.accumulate(np.where(ordinary, np.arange(len(values)), -1))
    steps = np.abs(np.diff(values[ordinary], prepend=values[ordinary][:1]))
    largest = np.append(np.maximum.accumulate(steps), 0)[np.cumsum(ordinary) - 1]
    far = np.abs(values - values[last]) > np.maximum(2 * largest, np.abs(values[last]) / 2)
    # With no ordinary value before it, a zero is a count of none, and one that has come so before is one again.
    began_so = np.maximum.accumulate(odd & (last < 0) & (values == 0))
    return np.asarray(odd & ~(began_so & (values == 0)) & (far | (last < 0)))


def stuck(values: Floats, *, must_vary: bool) -> Booleans:
    """Which values go on repeating as the indicator never did before. `must_vary` holds for a vibration."""
    starts = np.flatnonzero(np.diff(values, prepend=np.nan) != 0)
    lengths = np.diff(starts, append=len(values))
    run = np.repeat(np.arange(len(starts)), lengths)
    so_far = np.arange(len(values)) - starts[run] + 1
    longest = np.append(0, np.maximum.accumulate(lengths))[run]
    # The share of repeats before the run, by Laplace's rule.
    repeats = (starts[run] - run + 1) / (starts[run] + 2)
    unlikely = (so_far - 1) * -np.log(repeats) >= STUCK_ODDS
    distinct = np.searchsorted(np.sort(np.unique(values, return_index=True)[1]), starts[run])
    least = np.where((distinct <= COARSE_VALUES) & (distinct < run), COARSE_READINGS, STUCK_READINGS)
    varied = (run > 1) & unlikely & (so_far >= np.maximum(least, STUCK_RUNS * longest))
    return np.asarray(varied | (must_vary & (run == 0) & (so_far >= NEVER_CHANGED)))
