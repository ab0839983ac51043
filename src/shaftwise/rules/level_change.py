"""A rise in any octave is something, and a fall of the whole signal is a loose sensor or a stopped machine."""

import numpy as np

from shaftwise.analysis.baseline import octave_levels
from shaftwise.analysis.recording import Analysis
from shaftwise.core.units import VIBRATION_OR_SOUND
from shaftwise.rules.growth import MUCH_CHANGED
from shaftwise.rules.outcome import Outcome, obstructed, suspicion
from shaftwise.rules.rule import Rule

# An octave with less of the power than this is too near the noise to speak for the machine.
LEAST_SHARE = 0.02
RISEN = (
    "Channel '{channel}' is at {growth:.1f} times the baseline's level in the octave up to {top_hz:.0f} Hz. Check"
    " the load and the sensor, and look for the cause."
)
FALLEN = (
    "Channel '{channel}' is at {share:.0%} of the baseline's level. Check that the machine runs and that the"
    " sensor is fixed."
)


def _check(analysis: Analysis, baseline: Analysis | None) -> Outcome:
    outcome = Outcome()
    if baseline is None:
        return outcome
    for channel in analysis.select(*VIBRATION_OR_SOUND):
        tops, now, before = octave_levels(channel, baseline.channel(channel.name))
        growth = now / before * (now**2 >= LEAST_SHARE * (now @ now))
        share = np.sqrt(now @ now / (before @ before))
        if growth.max() >= MUCH_CHANGED:
            top_hz = tops[growth.argmax()]
            outcome += suspicion(
                "level_rose", RISEN, channel=channel.name, growth=growth.max(), top_hz=top_hz
            )
        elif share <= MUCH_CHANGED**-2:
            outcome += obstructed("level_fell", FALLEN, channel=channel.name, share=share)
    return outcome


RULE = Rule((), (), _check)
