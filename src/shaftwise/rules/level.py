"""The overall velocity against its limits, whatever its cause. The rules of the lines may then name one."""

import math

from shaftwise.analysis.channel import ChannelAnalysis
from shaftwise.analysis.lines.sources import machine_lines
from shaftwise.analysis.recording import Analysis
from shaftwise.analysis.reference import Reference
from shaftwise.analysis.speed import NO_SPEED
from shaftwise.analysis.zones import (
    EDGE_LINES,
    RPM_RANGE,
    OverallVelocity,
    needed_seconds,
    overall_velocity,
    slow_lines,
    zone_boundaries,
)
from shaftwise.core.caching import cached
from shaftwise.core.reasons import Reason
from shaftwise.core.units import VIBRATION
from shaftwise.results.diagnosis import Evidence, Severity
from shaftwise.rules.outcome import LEVEL, Outcome, found, obstructed, skipped, suspicion, together
from shaftwise.rules.rule import Rule, vibration

ZONE = "iso20816"
# In mm/s: over this, three of the four classes are in zone C.
MOSTLY_HIGH = 4.5
NO_UNIT = Reason("no_unit", "A level needs acceleration or velocity in a known unit. Pass `unit=`.")
NO_CLASS = Reason(
    "no_machine_class",
    "The machine's class is not known. Give group and support under [iso20816] in the machine file.",
)
BEYOND = Reason("beyond_standard", "The standard covers {rpm[0]} to {rpm[1]:,} rpm only.", rpm=RPM_RANGE)
NO_BAND = (
    "A level needs {low_hz:.0f} to 1000 Hz. Record at 2000 Hz or more, for {needed_seconds:.2g} s or more."
)
DEPENDS = (
    "Channel '{channel}' is at {mm_s:.1f} mm/s, which is too high in some classes of ISO 20816-3. Give the machine's"
    " class or its own limits in the machine file."
)
SLOW_LINE = (
    "Channel '{channel}' has {mm_s:.1f} mm/s at {hz:.1f} Hz, under the band of its level. If a shaft turns at that"
    " speed, add its [[stages]] to the machine file."
)
FALSE_LEVEL = "Channel '{channel}' reads {mm_s:.1f} mm/s, but most of that is {cause}"
CAUSES = {
    "glitch": "from a few wild samples. Check the cable, and record again.",
    "drift": "drift from under the band, as a sensor gives before it has settled. Wait for it, and record again.",
    "hum": "at the mains frequency, as hum is. Check the sensor's cable and earth, and record again.",
}


def level_grade(level: OverallVelocity | None) -> Severity:
    """`moderate` over the alert limit, and `severe` over the danger limit."""
    return (
        "slight" if not (level and level.alarming) else "severe" if level.mm_s > level.danger else "moderate"
    )


@cached
def false_level(channel: ChannelAnalysis) -> str | None:
    """The one of `CAUSES` that makes over half of the power of a level, and without which it would be no fault."""
    if not ((level := overall_velocity(channel)) and level.alarming):
        return None
    spectrum, (low, high) = channel.spectrum().to("mm/s"), level.band
    tones = machine_lines(channel).tones if channel.speed else ()
    low_lines = [each.velocity for each in tones if each.source.kind == "shaft" and low <= each.hz <= 3 * low]
    slopes = 3 * low < high and spectrum.band_rms(low / 2, low) >= spectrum.band_rms(low, 3 * low)
    hum = math.hypot(*(each.velocity for each in tones if each.source.kind == "hum" and not each.rival))
    rests = {
        "glitch": channel.without_glitches().spectrum().to("mm/s").band_rms(low, high),
        "drift": math.hypot(spectrum.band_rms(3 * low, high), *low_lines) if slopes else math.inf,
        "hum": math.sqrt(max(level.mm_s**2 - hum**2, 0)),
    }
    return next(
        (cause for cause, rest in rests.items() if rest <= min(level.alert, level.mm_s / 2**0.5)), None
    )


def _check(analysis: Analysis, baseline: Reference | None) -> Outcome:
    channels = analysis.select(*VIBRATION)
    levels = {each: level for each in channels if (level := overall_velocity(each))}
    vouched = bool(baseline and baseline.vouched)
    said = together(_judged(channel, level, vouched) for channel, level in levels.items())
    return said + _coverage(analysis, levels)


def _judged(channel: ChannelAnalysis, level: OverallVelocity, vouched: bool) -> Outcome:
    """`vouched` says that a healthy baseline shows what is usual, where the class is not known."""
    if cause := false_level(channel):
        return obstructed(
            "false_level", FALSE_LEVEL, channel=channel.name, mm_s=level.mm_s, cause=CAUSES[cause]
        )
    if level.alarming:
        facts = {"level": level, "velocity_mm_s": level.mm_s, "strength": level.mm_s}
        evidence = Evidence("high_level", "The velocity is {level}.", **facts)
        margin = 4 * math.log2(level.mm_s / level.alert)
        return found(LEVEL, None, channel.name, margin, level_grade(level), evidence)
    hz, power = slow_lines(channel)
    slow = power**0.5 * channel.spectrum().to("mm/s").gain(hz) * (hz < level.band[0])
    if slow.max(initial=0) > level.alert:
        return suspicion("slow_line", SLOW_LINE, channel=channel.name, mm_s=slow.max(), hz=hz[slow.argmax()])
    if level.acceptable:
        return Outcome()
    depends = Reason("class_decides", DEPENDS, channel=channel.name, mm_s=level.mm_s)
    return (
        Outcome(suspicions=(depends,))
        if level.mm_s > MOSTLY_HIGH and not vouched
        else Outcome(notices=(depends,))
    )


def _coverage(analysis: Analysis, levels: dict[ChannelAnalysis, OverallVelocity]) -> Outcome:
    """A class or limits that were given and cannot be applied are an obstacle: silence would pass for health."""
    machine = analysis.machine
    own = machine.limits or any(machine.sensor(each.name).limits for each in analysis.select(*VIBRATION))
    asked, whole = bool(own or zone_boundaries(machine)), [each for each in levels.values() if each.whole]
    if not levels:
        return skipped([LEVEL, ZONE], NO_UNIT, obstacle=asked)
    if not whole:
        seconds = min(map(needed_seconds, levels))
        reason = Reason("band_not_recorded", NO_BAND, low_hz=EDGE_LINES / seconds, needed_seconds=seconds)
        return skipped([LEVEL, ZONE], reason, obstacle=asked)
    highest = max(whole, key=lambda level: level.mm_s)
    outcome = Outcome(measures=(("velocity_mm_s", highest.mm_s),))
    # With no speed, a slow shaft's line may lie under the band.
    if not analysis.speed:
        return outcome + skipped([LEVEL, ZONE], NO_SPEED)
    if not highest.zone:
        decided = all(each.acceptable or each.alarming for each in whole)
        outcome += Outcome(checked=(LEVEL,) * decided)
        return outcome + skipped([LEVEL, ZONE][decided:], BEYOND if zone_boundaries(machine) else NO_CLASS)
    return outcome + Outcome(checked=(LEVEL, ZONE), measures=(("iso_zone", highest.zone),))


RULE = Rule((LEVEL,), (vibration,), _check)
