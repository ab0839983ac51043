"""A healthy recording of the same machine, made ready to stand beside others."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from shaftwise.analysis.channel import ChannelAnalysis
from shaftwise.analysis.recording import Analysis
from shaftwise.analysis.speed import STATED_TOLERANCE, Speed
from shaftwise.core.arrays import Floats
from shaftwise.core.caching import cached, cached_recent
from shaftwise.core.errors import NotAssessableError, ShaftwiseError, refusal
from shaftwise.core.units import VIBRATION
from shaftwise.machine import Machine
from shaftwise.recording import Recording
from shaftwise.recording.quality import STEADY_QUANTITIES
from shaftwise.recording.slots import Slot, match_channels

# Levels follow the speed too steeply to be compared over a wider gap.
SPEED_MATCH = 0.1
# A speed that is assumed for the baseline is rounded to this share, so that like recordings share its analysis.
SPEED_STEP = 0.004
# A fault raises some frequencies. Only a stopped machine or another gain differs this much at all of them: 16 dB.
FAR_QUIETER = 6.3
OCTAVES = 7


@dataclass(frozen=True, eq=False)
class Baseline:
    """It is analysed once, however many recordings it is compared with. `segments` takes its longest run.

    `analysed` is its analysis, where it has been diagnosed itself.
    """

    recording: Recording
    segments: bool = False
    analysed: Analysis | None = None

    def beside(self, analysis: Analysis) -> Analysis:
        """Its analysis, with channels under the names and in the units of that one. Refused if they do not compare."""
        before, speed = self._aligned(analysis.machine, _slots(analysis)), analysis.speed
        try:
            if speed and self.recording.rpm is None and not _has_own_speed(before, analysis):
                # A baseline that states no speed is of the same duty, and its own spectrum tells the rest.
                near = self._near(before, round(math.log(speed.hz) / SPEED_STEP))
                before = (
                    before if not near.known_speed.refined and before.speed and before.speed.refined else near
                )
            then = before.speed
        except NotAssessableError as error:
            raise refusal(
                "baseline_unusable", "The baseline cannot be used. {cause}", cause=error.reason
            ) from None
        if speed and then and abs(then.hz / speed.hz - 1) > SPEED_MATCH:
            raise refusal(
                "baseline_speed",
                "The baseline ran at {baseline_rpm:.0f} rpm and this recording at {rpm:.0f} rpm, so their levels"
                " do not compare. Record a baseline at this speed.",
                baseline_rpm=then.rpm,
                rpm=speed.rpm,
            )
        for channel in analysis.select(*VIBRATION):
            tops = octave_tops(channel, earlier := before.channel(channel.name))
            if (octave_levels(channel, tops) >= FAR_QUIETER * octave_levels(earlier, tops)).all():
                raise refusal(
                    "baseline_quiet",
                    "The baseline is far quieter at every frequency. Check that the machine ran, with the same gain"
                    " and unit.",
                )
        return before

    @cached
    def _excerpt(self) -> Analysis:
        run = Analysis(self.recording).longest_run(self.segments).recording
        return Analysis(next(Analysis(run, trusted=True).stretches()).recording)

    @cached_recent
    def _aligned(self, machine: Machine, slots: tuple[Slot, ...]) -> Analysis:
        known = self.analysed
        if known and known.machine == machine and _slots(known) == slots and next(known.stretches()) is known:
            return known
        excerpt = self._excerpt()
        try:
            matched = match_channels(slots, excerpt.recording.channels)
            if fault := next(filter(None, map(excerpt.fault, matched)), None):
                raise ShaftwiseError(fault)
            renamed = [
                replace(channel.in_unit(slot.unit), name=slot.name, quantity=slot.quantity)
                for channel, slot in zip(matched, slots, strict=True)
            ]
        except ShaftwiseError as error:
            raise ShaftwiseError(f"The baseline {self.recording.name} cannot be used: {error}") from None
        sensors = (each for each in excerpt.usable().channels if each.quantity in STEADY_QUANTITIES)
        return Analysis(
            replace(excerpt.recording, channels=(*renamed, *sensors), machine=machine), trusted=True
        )

    @cached_recent
    def _near(self, aligned: Analysis, step: int) -> Analysis:
        return replace(aligned, assumed=Speed(math.exp(step * SPEED_STEP), STATED_TOLERANCE, "assumed"))


def _slots(analysis: Analysis) -> tuple[Slot, ...]:
    return tuple(Slot(name=c.name, quantity=c.quantity, unit=c.unit) for c in analysis.signals)


def _has_own_speed(before: Analysis, now: Analysis) -> bool:
    """Whether a sensor tells it, or the machine file does and the recording has none other."""
    if given := before.given_speed()[0]:
        return given.source != "stated" or given == now.given_speed()[0]
    return not now.given_speed()[0] and bool(before.speed)


def octave_tops(*channels: ChannelAnalysis) -> Floats:
    """The upper edges in Hz of the highest octaves that all these channels have."""
    return 0.45 * min(each.steady.rate for each in channels) / 2.0 ** np.arange(OCTAVES)[::-1]


def octave_levels(channel: ChannelAnalysis, tops: Floats) -> Floats:
    """The channel's RMS in the octaves under these `tops`. The first reaches down to 0 Hz."""
    spectrum = channel.without_glitches().steady_spectrum()
    levels = np.array([spectrum.band_rms(*band) for band in pairwise([0, *tops])])
    return np.asarray(np.maximum(levels, 1e-6 * levels.max()))
