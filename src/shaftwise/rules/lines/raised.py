"""The lines that matter, and how much. Every healthy machine has lines, so being there is no fault.

A line is raised if it has grown beyond the point's own scatter, or if it carries a level that is too high.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from shaftwise.analysis.channel import ChannelAnalysis
from shaftwise.analysis.lines.growth import GrownTone, LineGrowth, line_growth, relevant_tones
from shaftwise.analysis.lines.velocity import velocity_spectrum
from shaftwise.analysis.recording import Analysis
from shaftwise.analysis.reference import CHANGED, Reference
from shaftwise.analysis.zones import OverallVelocity, overall_velocity
from shaftwise.core.units import VIBRATION
from shaftwise.results.diagnosis import SEVERITIES, Evidence, Line, Severity
from shaftwise.rules.growth import NO_BASELINE, growth_grade
from shaftwise.rules.level import false_level, level_grade
from shaftwise.rules.outcome import CARRIES, Outcome, found, skipped, suspected

# Grown lines make a fault once they reach this share of the velocity of the baseline's tallest line.
LARGE = 0.75
RIVAL = " The line at {rival_hz:.1f} Hz cannot be told from {rival}. Record for longer, or "
POWER_TEST = "see whether it ends at once when the power is cut."
SHIFTED = " But it has not grown in the other directions. Check the load, and the sensor's mounting."
GONE = " But the baseline's tallest line, at {gone_hz:.1f} Hz, is gone. Check that it ran at this speed."


def rise(tones: Iterable[GrownTone]) -> float:
    """The velocity that these tones add together."""
    return math.hypot(*(each.rise for each in tones))


@dataclass(frozen=True, eq=False)
class RaisedLines:
    """The raised `tones` of a `channel`: by their `growth` or, with none, in a `level` that is too high."""

    channel: ChannelAnalysis
    tones: tuple[GrownTone, ...]
    level: OverallVelocity | None
    growth: LineGrowth | None = None

    def of(self, kind: str, part: int | None = None) -> list[GrownTone]:
        """The tones of one kind of source, and of that shaft or stage."""
        sources = ((each, each.tone.source) for each in self.tones)
        return [each for each, source in sources if source.kind == kind and part in (None, source.part)]

    def weight(self, tones: Sequence[GrownTone], margin: float = 1, least: float = LARGE) -> float:
        """From 1 on these tones are a fault, and from 0 on a sign of one.

        `margin` asks for that many times the usual growth, and `least` for that share of the baseline's tallest line.
        """
        if not tones:
            return -1
        velocity = math.hypot(*(each.tone.velocity for each in tones))
        if self.growth is None:
            assert self.level
            return 1 + math.log2(velocity**2 / self.level.mm_s**2 / CARRIES)
        allowed = np.average([each.allowed for each in tones], weights=[each.rise**2 for each in tones])
        needed = max(margin * float(allowed), CHANGED * self.growth.general)
        # Each step is 4 dB. A sign falls short of a fault by one, in its growth and its size together.
        steps = [
            math.log(each, CHANGED)
            for each in (_growth(tones) / needed, velocity / self.growth.tallest / least)
        ]
        return 1 + (min(steps) if max(steps) >= 0 else sum(steps))

    def judged(
        self,
        fault: str,
        component: str,
        tones: Sequence[GrownTone],
        weight: float,
        remark: str = "",
        *,
        sure: bool = True,
    ) -> Outcome:
        """A finding or a sign for tones of that `weight`, or nothing. Only what is `sure` can be a finding."""
        if weight < 0:
            return Outcome()
        evidence = self.evidence(tones, remark)
        if weight < 1 or not sure or evidence.facts["doubted"]:
            return suspected(fault, component, self.channel.name, 0.2 + min(weight, 1) / 4, evidence)
        return found(fault, component, self.channel.name, 1.5 * (weight - 1), self._grade(), evidence)

    def evidence(self, tones: Sequence[GrownTone], remark: str = "") -> Evidence:
        """Of these tones, with a `remark` at its end. Its fact `doubted` says that they may have another cause."""
        spectrum, shaft_hz = velocity_spectrum(self.channel.without_glitches()), self.channel.known_speed.hz
        hz, velocities = np.array(sorted({(each.tone.hz, each.tone.velocity) for each in tones})).T
        sizes = zip(
            hz.tolist(), (velocities / np.interp(hz, spectrum.hz, spectrum.gain)).tolist(), strict=True
        )
        main, velocity = max(tones, key=lambda each: each.rise), float(np.linalg.norm(velocities))
        rival, gone_hz = main.tone.rival, self.growth and self.growth.gone_hz
        doubt = GONE if gone_hz else SHIFTED if main.around < CHANGED else ""
        if rival:
            electrical = {main.tone.source.kind, rival.kind} & {"hum", "twice_supply"}
            doubt += RIVAL + (POWER_TEST if electrical else "measure on each part.")
        facts = {
            "lines": [Line(at, at / shaft_hz, size, self.channel.steady.unit) for at, size in sizes],
            "places": ", ".join(f"{at:.1f} Hz ({at / shaft_hz:.3g}×)" for at in hz),
            "source_hz": main.tone.hz / main.tone.source.number,
            "strength": rise(tones),
            "velocity_mm_s": velocity if spectrum.in_mm_s else None,
            "share": self.level and min((velocity / self.level.mm_s) ** 2, 1),
            "growth": self.growth and _growth(tones),
            "level": self.level,
            "doubted": bool(doubt),
        }
        text = "The line at {places} has" if len(hz) == 1 else "The lines at {places} have"
        text += (
            " {growth:.1f} times the baseline's velocity"
            if self.growth
            else " {share:.0%} of the vibration's power"
        )
        text += (", with {velocity_mm_s:.2f} mm/s" + " together" * (len(hz) > 1)) * spectrum.in_mm_s + "."
        text += " The whole is {level}." * bool(self.level and self.level.alarming) + doubt + remark
        return Evidence(
            "raised_lines", text, rival=rival and rival.name, rival_hz=main.tone.hz, gone_hz=gone_hz, **facts
        )

    def _grade(self) -> Severity:
        """A small line that has multiplied may still add little, so the grade is that of all the lines together."""
        grade = growth_grade(self.growth.overall if self.growth else 1)
        if self.level and self.level.acceptable:
            return min(grade, "moderate", key=SEVERITIES.index)
        return max(grade, level_grade(self.level), key=SEVERITIES.index)


def _growth(tones: Sequence[GrownTone]) -> float:
    return math.hypot(*(each.tone.velocity for each in tones)) / math.hypot(*(each.usual for each in tones))


def raised_lines(analysis: Analysis, baseline: Reference | None) -> Iterator[RaisedLines]:
    """Of each channel of vibration: those that have grown, and those of a level that is too high."""
    for channel in analysis.select(*VIBRATION):
        level = overall_velocity(channel)
        if baseline:
            growth = line_growth(baseline, analysis, channel)
            yield RaisedLines(channel, growth.tones, level, growth)
        if level and level.alarming and not false_level(channel):
            yield RaisedLines(channel, tuple(map(GrownTone, relevant_tones(channel))), level)


def coverage(faults: Sequence[str], analysis: Analysis, baseline: Reference | None) -> Outcome:
    """These faults as checked, if a baseline or the limits of the machine's level would have shown them."""
    levels = map(overall_velocity, analysis.select(*VIBRATION))
    if baseline or any(each and each.whole and each.limits != "any_class" for each in levels):
        return Outcome(checked=tuple(faults))
    return skipped(faults, NO_BASELINE)
