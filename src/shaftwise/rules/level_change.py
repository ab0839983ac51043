"""A rise in any octave is something, and a fall of the whole signal is a loose sensor or a stopped machine."""

import numpy as np

from shaftwise.analysis.baseline import octave_levels, octave_tops
from shaftwise.analysis.channel import ChannelAnalysis
from shaftwise.analysis.recording import Analysis
from shaftwise.analysis.reference import MUCH_CHANGED, Reference
from shaftwise.core.units import VIBRATION_OR_SOUND
from shaftwise.rules.outcome import Outcome, obstructed, suspicion, together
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


def _check(analysis: Analysis, baseline: Reference | None) -> Outcome:
    return together(_judged(each, baseline) for each in analysis.select(*VIBRATION_OR_SOUND) if baseline)


def _judged(channel: ChannelAnalysis, baseline: Reference) -> Outcome:
    tops = octave_tops(channel, *(each.channel(channel.name) for each in baseline.visits))
    now = octave_levels(channel, tops)
    before, allowed, _ = baseline.usual(channel.name, lambda earlier: octave_levels(earlier, tops))
    over = now / before / allowed.clip(MUCH_CHANGED) * (now**2 >= LEAST_SHARE * (now @ now))
    if over[at := over.argmax()] >= 1:
        return suspicion(
            "level_rose", RISEN, channel=channel.name, growth=now[at] / before[at], top_hz=tops[at]
        )
    if (share := np.sqrt(now @ now / (before @ before))) <= MUCH_CHANGED**-2:
        return obstructed("level_fell", FALLEN, channel=channel.name, share=share)
    return Outcome()


RULE = Rule((), (), _check)
