"""When a machine stood still, from its vibration. Each reading is judged by those before it alone."""

from statistics import median
from typing import NamedTuple

import numpy as np

from shaftwise.core.arrays import Booleans, Floats
from shaftwise.core.units import find_unit
from shaftwise.io.names import split_unit, words

# Under this share of its running level, a machine is not running.
STOPPED_SHARE = 0.2
# The running level is the median of the first so many readings, which damage has not yet raised.
RUNNING_READINGS = 30
# Damage hardly raises every level so many times within two readings, as a start does.
START = 15.0
# A leap is abrupt if the level two readings before it had not yet risen by more than this factor.
ABRUPT = 2.0
# Smaller leaps are starts once so many, of so many readings each, have ended as abruptly.
CYCLES, RUN_READINGS = 2, 3
# In m/s² and m/s: under the first of each a machine stands, and over the second it runs.
STILL = {"acceleration": (0.1, 0.3), "velocity": (1e-4, 4e-4)}


class Standstills(NamedTuple):
    """Which readings are of a `stopped` machine, and at which it turned out to have `started` only then."""

    stopped: Booleans
    started: Booleans


def still_bounds(name: str, unit: str | None) -> tuple[float, float] | None:
    """The levels under which a machine stands and over which it runs, if the column's name or `unit` tells its unit."""
    last = words(name)[-1:]
    typed = split_unit(name)[1] or ("mm/s" if name.casefold().endswith("mm_s") else unit or "".join(last))
    known = find_unit(typed)
    return (
        None
        if not known or known.quantity not in STILL
        else (STILL[known.quantity][0] / known.in_si, STILL[known.quantity][1] / known.in_si)
    )


def standstills(levels: Floats, speeds: Floats, bounds: tuple[float, float] | None) -> Standstills:
    """From the overall `levels`, the `speeds` where they are known, and the levels' `still_bounds`."""
    count = len(levels)
    stopped, started = np.zeros(count, dtype=np.bool_), np.zeros(count, dtype=np.bool_)
    still, runs = bounds or (0.0, np.inf)
    running, recent, usual, usual_rpm = list[float](), list[float](), 0.0, np.nan
    # Of a leap that was taken for damage: the level before it, and the readings since. And how many have passed.
    leapt_from, high, cycles = None, 0, 0
    for row, (level, rpm) in enumerate(zip(levels.tolist(), speeds.tolist(), strict=True)):
        if level != level:
            continue
        # A slower machine is quieter, with up to the square of its speed.
        slower = min(rpm / usual_rpm, 1) ** 2 if rpm > 0 and usual_rpm > 0 else 1
        if level <= 0 or (running and level < STOPPED_SHARE * usual * slower):
            stopped[row] = True
            continue
        # A machine that is said to turn does, and what follows is not its start.
        may_stand = bool(running) and usual < runs and not usual_rpm > 0
        leap = min(level / usual, ABRUPT * level / recent[0]) if may_stand else 0
        if leap >= START or (leap >= 1 / STOPPED_SHARE and usual < still and level >= runs):
            started[row], running, recent, leapt_from = True, [], [], None
        elif leapt_from and level <= ABRUPT * leapt_from:
            cycles += high >= RUN_READINGS and recent[0] >= level / STOPPED_SHARE
            if cycles >= CYCLES:
                # Damage does not come and go so abruptly. That was the machine running.
                stopped[row], started[row], running, usual = True, True, recent[:1], recent[0]
            leapt_from = None
            if stopped[row]:
                continue
        elif leap >= 1 / STOPPED_SHARE and not leapt_from:
            leapt_from, high = usual, 0
        high += 1
        recent = [*recent[-1:], level]
        if len(running) < RUNNING_READINGS and not leapt_from:
            running.append(level)
            usual, usual_rpm = median(running), rpm if len(running) == 1 else usual_rpm
    return Standstills(stopped, started)
