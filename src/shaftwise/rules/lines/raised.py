"""The lines that matter, and how much. Every healthy machine has lines, so being there is no fault.

A line is raised if it has grown beyond the point's own scatter, or if it carries a level that is too high.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shaftwise.analysis.baseline import octave_levels, octave_tops
from shaftwise.analysis.channel import ChannelAnalysis
from shaftwise.analysis.lines.sources import Tone, machine_lines
from shaftwise.analysis.lines.velocity import velocity_spectrum
from shaftwise.analysis.recording import Analysis
from shaftwise.analysis.reference import CHANGED, MUCH_CHANGED, Reference
from shaftwise.analysis.zones import OverallVelocity, overall_velocity
from shaftwise.core.arrays import Floats
from shaftwise.core.caching import cached
from shaftwise.core.units import VIBRATION
from shaftwise.results.diagnosis import SEVERITIES, Evidence, Line, Severity
from shaftwise.rules.growth import NO_BASELINE, growth_grade
from shaftwise.rules.level import false_level, level_grade
from shaftwise.rules.outcome import CARRIES, Outcome, found, skipped, suspected

# Of the tallest line's velocity, a line must have this share to be part of a pattern. Fractions of 1× may be fainter.
RELEVANT = 0.2
# Grown lines make a fault once they reach this share of the velocity of the baseline's tallest line.
LARGE = 0.75
# An unbalanced rotor's velocity grows with the cube of its speed.
SPEED_POWER = 3
# What a belt drives runs slower by up to this share under another load.
BELT_CREEP = 0.015
RIVAL = " The line at {rival_hz:.1f} Hz cannot be told from {rival}. Record for longer, or "
HUM_TEST = "see whether it ends at once when the power is cut."


class RaisedTone(NamedTuple):
    """A `tone` whose velocity is `usual` in the baseline, which it may exceed by the factor `allowed`."""

    tone: Tone
    usual: float = 0.0
    allowed: float = 1.0

    @property
    def rise(self) -> float:
        """The velocity that has been added to it."""
        return math.sqrt(max(self.tone.velocity**2 - self.usual**2, 0))


def rise(tones: Iterable[RaisedTone]) -> float:
    """The velocity that these tones add together."""
    return math.hypot(*(each.rise for each in tones))


@dataclass(frozen=True, eq=False)
class RaisedLines:
    """The raised `tones` of a `channel`. With a `tallest`, that of the baseline's lines, they have grown.

    `overall` is the growth of all its lines together, and `general` the least by which any frequency has risen.
    `doubt` says why the baseline may not be like this run.
    """

    channel: ChannelAnalysis
    tones: tuple[RaisedTone, ...]
    level: OverallVelocity | None
    tallest: float | None = None
    overall: float = 1.0
    general: float = 1.0
    doubt: str = ""

    def of(self, kind: str, part: int | None = None) -> list[RaisedTone]:
        """The tones of one kind of source, and of that shaft or stage."""
        sources = ((each, each.tone.source) for each in self.tones)
        return [each for each, source in sources if source.kind == kind and part in (None, source.part)]

    def weight(self, tones: Sequence[RaisedTone], margin: float = 1, least: float = LARGE) -> float:
        """From 1 on these tones are a fault, and from 0 on a sign of one.

        `margin` asks for that many times the usual growth, and `least` for that share of the baseline's tallest line.
        """
        if not tones:
            return -1
        velocity = math.hypot(*(each.tone.velocity for each in tones))
        if self.tallest is None:
            assert self.level
            return 1 + math.log2(velocity**2 / self.level.mm_s**2 / CARRIES)
        growth, size = velocity / math.hypot(*(each.usual for each in tones)), velocity / self.tallest / least
        allowed = margin * float(
            np.average([each.allowed for each in tones], weights=[each.rise**2 for each in tones])
        )
        # Each step is 4 dB. A sign falls short of a fault by one, in its growth or in its size.
        steps = math.log(growth / max(allowed, CHANGED * self.general), CHANGED), math.log(size, CHANGED)
        return 1 + (min(steps) if max(steps) >= 0 else sum(steps))

    def judged(
        self,
        fault: str,
        component: str,
        tones: Sequence[RaisedTone],
        weight: float,
        remark: str = "",
        *,
        sure: bool = True,
    ) -> Outcome:
        """A finding or a sign for tones of that `weight`, or nothing. Only what is `sure` can be a finding."""
        if weight < 0:
            return Outcome()
        evidence, main = self.evidence(tones, remark), max(tones, key=lambda each: each.rise)
        if weight < 1 or not sure or main.tone.rival or self.doubt:
            return suspected(fault, component, self.channel.name, min(weight, 1) / 2, evidence)
        return found(fault, component, self.channel.name, 1.5 * (weight - 1), self._grade(), evidence)

    def evidence(self, tones: Sequence[RaisedTone], remark: str = "") -> Evidence:
        """Of these tones, with a `remark` at its end."""
        spectrum, shaft_hz = velocity_spectrum(self.channel.without_glitches()), self.channel.known_speed.hz
        hz, velocities = np.array(sorted({(each.tone.hz, each.tone.velocity) for each in tones})).T
        amplitudes = velocities / np.interp(hz, spectrum.hz, spectrum.gain)
        unit, main = self.channel.steady.unit, max(tones, key=lambda each: each.rise).tone
        velocity = float(np.linalg.norm(velocities))
        facts = {
            "lines": [
                Line(at, at / shaft_hz, size, unit)
                for at, size in zip(hz.tolist(), amplitudes.tolist(), strict=True)
            ],
            "places": ", ".join(f"{at:.1f} Hz ({at / shaft_hz:.3g}×)" for at in hz),
            "strength": rise(tones),
            "source_hz": main.hz / main.source.number,
            "velocity_mm_s": velocity if spectrum.in_mm_s else None,
            "share": self.level and (velocity / self.level.mm_s) ** 2,
            "growth": self.tallest and velocity / math.hypot(*(each.usual for each in tones)),
            "level": self.level,
        }
        text = ("The line at {places} " + "has" if len(hz) == 1 else "The lines at {places} have") + (
            " {growth:.1f} times the baseline's velocity"
            if self.tallest
            else " {share:.0%} of the vibration's power"
        )
        text += ", with {velocity_mm_s:.2f} mm/s" * spectrum.in_mm_s + "."
        text += " The whole is {level}." * bool(self.level and self.level.alarming)
        if main.rival:
            facts |= {"rival": main.rival.name, "rival_hz": main.hz}
            electrical = {main.source.kind, main.rival.kind} & {"hum", "twice_supply"}
            text += RIVAL + (HUM_TEST if electrical else "measure on each part.")
        return Evidence("raised_lines", text + remark + self.doubt, **facts)

    def _grade(self) -> Severity:
        """A small line that has multiplied may still add little, so the grade is that of all the lines together."""
        grade = growth_grade(self.overall)
        if self.level and self.level.acceptable:
            return min(grade, "moderate", key=SEVERITIES.index)
        return max(grade, level_grade(self.level), key=SEVERITIES.index)


def raised_lines(analysis: Analysis, baseline: Reference | None) -> Iterator[RaisedLines]:
    """Of each channel of vibration: those that have grown, and those of a level that is too high."""
    for channel in analysis.select(*VIBRATION):
        level = overall_velocity(channel)
        if baseline:
            yield _grown(baseline, channel)
        if level and level.alarming and not false_level(channel):
            yield RaisedLines(channel, tuple(map(RaisedTone, _relevant(channel))), level)


def coverage(faults: Sequence[str], analysis: Analysis, baseline: Reference | None) -> Outcome:
    """These faults as checked, if a baseline or the limits of the machine's level would have shown them."""
    levels = map(overall_velocity, analysis.select(*VIBRATION))
    if baseline or any(each and each.whole and each.limits != "any_class" for each in levels):
        return Outcome(checked=tuple(faults))
    return skipped(faults, NO_BASELINE)


def _relevant(channel: ChannelAnalysis) -> list[Tone]:
    lines = machine_lines(channel)
    least = RELEVANT * lines.spectrum.tallest
    return [each for each in lines.tones if each.velocity >= least or each.source.number % 1]


@cached
def _grown(baseline: Reference, channel: ChannelAnalysis) -> RaisedLines:
    tones, speed, lines = _relevant(channel), channel.known_speed, machine_lines(channel)
    hz, now = np.array([each.hz for each in tones]), np.array([each.velocity for each in tones])
    turning = np.array([each.source.kind not in ("hum", "twice_supply") for each in tones], dtype=np.bool_)
    loose = max(tolerance for _, tolerance in lines.speeds)

    def velocities(before: ChannelAnalysis) -> Floats:
        """At the same frequencies or the same orders, whichever is the higher, and then the tallest line."""
        spectrum, then = velocity_spectrum(before.without_glitches()), before.known_speed
        reach_hz, faster = max(spectrum.bin_hz, lines.spectrum.bin_hz) / 2, speed.hz / then.hz
        slack = (
            then.tolerance + speed.tolerance + BELT_CREEP * any(s.pulleys_mm for s in channel.machine.stages)
        )
        ordered = (
            spectrum.highest(hz / faster, reach_hz + hz * max(slack, loose)) * max(faster, 1) ** SPEED_POWER
        )
        return np.append(np.maximum(spectrum.highest(hz, reach_hz), ordered * turning), spectrum.tallest)

    (*usual, tallest), allowed = baseline.usual(channel.name, velocities)
    grown = tuple(RaisedTone(*each) for each in zip(tones, usual, allowed, strict=False))
    tops = octave_tops(channel, *(each.channel(channel.name) for each in baseline.visits))
    octaves = baseline.usual(channel.name, lambda before: octave_levels(before, tops)).levels
    return RaisedLines(
        channel,
        tuple(each for each in grown if each.tone.velocity >= CHANGED * each.usual),
        overall_velocity(channel),
        tallest,
        float(np.linalg.norm(now) / max(float(np.linalg.norm(usual)), tallest)),
        float(np.min(octave_levels(channel, tops) / octaves)),
        _other_speed(channel, baseline.channel(channel.name)),
    )


def _other_speed(channel: ChannelAnalysis, before: ChannelAnalysis) -> str:
    """A fault adds lines. If the baseline's tallest fits no part and is gone, it ran at another speed."""
    main = max(machine_lines(before).tones, key=lambda each: each.velocity, default=None)
    if not main or main.source.kind != "other" or before.known_speed.confirmed:
        return ""
    spectrum = velocity_spectrum(channel.without_glitches())
    (left,) = spectrum.highest(np.array([main.hz]), main.hz * BELT_CREEP + spectrum.bin_hz)
    text = f" But the baseline's tallest line, at {main.hz:.1f} Hz, is gone. Check that it ran at this speed."
    return text * bool(left * MUCH_CHANGED <= main.velocity)
