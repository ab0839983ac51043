"""How each line of the velocity spectrum stands beside the same line at earlier visits."""

import math
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from shaftwise.analysis.baseline import octave_levels, octave_tops
from shaftwise.analysis.channel import ChannelAnalysis
from shaftwise.analysis.known_lines import MAINS_HZ
from shaftwise.analysis.lines.sources import Tone, machine_lines
from shaftwise.analysis.lines.velocity import velocity_spectrum
from shaftwise.analysis.recording import Analysis
from shaftwise.analysis.reference import CHANGED, MUCH_CHANGED, Reference
from shaftwise.analysis.speed import STATED_REACH
from shaftwise.core.arrays import Floats
from shaftwise.core.caching import cached
from shaftwise.core.units import VIBRATION
from shaftwise.machine.points import read_point

# Of the tallest line's velocity, a line must have this share to be part of a pattern. Fractions of 1× may be fainter.
RELEVANT = 0.2
# An unbalanced rotor's velocity grows with the cube of its speed.
SPEED_POWER = 3
# Load moves a line that is not locked to shaft 1 by up to this share of its order: a belt creeps, and a motor slips.
SLIP = 0.03


class GrownTone(NamedTuple):
    """A `tone` whose velocity is `usual` in the baseline, which it may exceed by the factor `allowed`.

    `around` is its growth in all the radial directions at the sensor's point together.
    """

    tone: Tone
    usual: float = 0.0
    allowed: float = 1.0
    around: float = math.inf

    @property
    def rise(self) -> float:
        """The velocity that has been added to it."""
        return math.sqrt(max(self.tone.velocity**2 - self.usual**2, 0))


@dataclass(frozen=True)
class LineGrowth:
    """The `tones` of a channel that have surely grown, and stand clear of the highest that any visit had.

    Attributes
    ----------
    tallest
        The velocity of the baseline's tallest line.
    overall, general
        The growth of all the lines together, and the least by which any octave has grown.
    gone_hz
        Where the baseline's tallest line fits no part and is gone, its frequency. A fault only adds lines, so the
        baseline may have run at another speed.
    """

    tones: tuple[GrownTone, ...]
    tallest: float
    overall: float
    general: float
    gone_hz: float | None


def relevant_tones(channel: ChannelAnalysis) -> list[Tone]:
    """Those of the channel that are large enough to be part of a pattern."""
    lines = machine_lines(channel)
    least = RELEVANT * lines.spectrum.tallest
    return [each for each in lines.tones if each.velocity >= least or each.source.number % 1]


def general_growth(baseline: Reference, channel: ChannelAnalysis) -> float:
    """The least by which any octave has grown. What rises at every frequency alike is the gain or the load."""
    tops = octave_tops(channel, *(each.channel(channel.name) for each in baseline.visits))
    usual = baseline.usual(channel.name, lambda before: octave_levels(before, tops)).levels
    return float(np.min(octave_levels(channel, tops) / usual))


@cached
def line_growth(baseline: Reference, analysis: Analysis, channel: ChannelAnalysis) -> LineGrowth:
    """Of a channel of vibration in the analysis, whose speed is known."""
    tones, speed = relevant_tones(channel), channel.known_speed
    hz, now = np.array([each.hz for each in tones]), np.array([each.velocity for each in tones])
    slack, bin_hz = np.array([_slack(each, channel) for each in tones]), 1 / channel.steady.seconds

    def velocities(other: ChannelAnalysis) -> Floats:
        """At the same frequencies or the same orders, whichever is the higher, and then the tallest line."""
        spectrum, then = velocity_spectrum(other.without_glitches()), other.known_speed
        reach_hz, faster = max(spectrum.bin_hz, bin_hz) / 2, speed.hz / then.hz
        # A speed that no line bears out may be as far off as a nameplate's.
        placed = then.confirmed or spectrum.tallest_near(then.hz, then.hz * then.tolerance) is not None
        doubt = np.nan_to_num(slack) + speed.tolerance + (then.tolerance if placed else STATED_REACH)
        ordered = spectrum.highest(hz / faster, reach_hz + hz * doubt)
        ordered *= np.isfinite(slack) * max(faster, 1) ** SPEED_POWER
        return np.append(np.maximum(spectrum.highest(hz, reach_hz), ordered), spectrum.tallest)

    levels, allowed, highest = baseline.usual(channel.name, velocities)
    others = _other_directions(analysis, channel)
    today = np.array([velocities(each)[:-1] for each in others] + [now])
    usual = np.array([baseline.usual(each.name, velocities).levels for each in others] + [levels])
    around = np.linalg.norm(today, axis=0) / np.linalg.norm(usual[:, :-1], axis=0)
    grown = now >= np.maximum(CHANGED * levels, CHANGED**0.5 * highest)[:-1]
    each_tone = zip(tones, levels.tolist(), allowed.tolist(), around.tolist(), strict=False)
    return LineGrowth(
        tuple(GrownTone(*each) for each in compress(each_tone, grown)),
        # What is small beside the other directions' lines matters less, even where it is its own channel's tallest.
        math.sqrt(levels[-1] * usual[:, -1].max()),
        float(np.linalg.norm(now) / max(float(np.linalg.norm(levels[:-1])), levels[-1])),
        general_growth(baseline, channel),
        _gone_hz(channel, baseline.channel(channel.name)),
    )


def _slack(tone: Tone, channel: ChannelAnalysis) -> float:
    """The share by which the tone's order may differ in another run; NaN for one that stays at its frequency."""
    source, machine = tone.source, channel.machine
    if source.kind in ("hum", "twice_supply"):
        return math.nan if machine.motor.supply_hz in (None, *MAINS_HZ) else SLIP
    locked = source.kind != "other" and source.kind != "belt"
    return 0 if locked and all(stage.teeth for stage in machine.stages[: source.part - 1]) else SLIP


def _other_directions(analysis: Analysis, channel: ChannelAnalysis) -> list[ChannelAnalysis]:
    """A rotating force shows in every radial direction. What only shifts between them is the structure's answer."""

    def kind(each: ChannelAnalysis) -> object:
        sensor = analysis.machine.sensor(each.name)
        place = read_point(sensor.point or "").place
        return each.recorded.quantity, each.recorded.unit, place, sensor.bearing, sensor.direction == "axial"

    return [
        each for each in analysis.select(*VIBRATION) if each is not channel and kind(each) == kind(channel)
    ]


def _gone_hz(channel: ChannelAnalysis, before: ChannelAnalysis) -> float | None:
    if before.known_speed.confirmed:
        return None
    main = max(machine_lines(before).tones, key=lambda each: each.velocity, default=None)
    if not main or main.source.kind != "other":
        return None
    spectrum = velocity_spectrum(channel.without_glitches())
    (left,) = spectrum.highest(np.array([main.hz]), main.hz * SLIP + spectrum.bin_hz)
    return main.hz if left * MUCH_CHANGED <= main.velocity else None
