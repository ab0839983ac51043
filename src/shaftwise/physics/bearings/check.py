"""The bearing checks of a recording: every bearing, on every channel that feels vibration."""

import math
from dataclasses import replace

import numpy as np

from shaftwise.dsp.envelope import envelope
from shaftwise.physics.bearings.combs import HARMONICS, Match
from shaftwise.physics.bearings.evidence import CONFIRMED, SLIP_SPREAD, SURE, Evidence, Survey
from shaftwise.physics.bearings.groups import FAULTS, Group, groups
from shaftwise.physics.bearings.naming import Reading, read_survey
from shaftwise.physics.bearings.picture import envelope_curve
from shaftwise.physics.growth import CHANGED, growth_grade
from shaftwise.physics.outcome import Outcome, confidence, grade, skipped, together
from shaftwise.physics.subject import NO_SPEED, Speed, Subject
from shaftwise.recording import Channel
from shaftwise.results.diagnosis import SEVERITIES, Finding, Severity

NO_GEOMETRY = "No bearing geometry is known. Pass `bearing=`, or add [[bearings]] to the machine file."
# Depths of modulation from which impacts stand about 10 dB and 20 dB over the rest of their band.
MODERATE_DEPTH = 0.6
SEVERE_DEPTH = 1.3


def check_bearings(subject: Subject) -> Outcome:
    channels = subject.of("acceleration", "velocity", "sound", None)
    if not channels:
        reason = (
            "Bearings need a channel of acceleration, velocity or sound. If there is one, pass `quantity=`."
        )
        return skipped(FAULTS, reason) if subject.machine.bearings or not subject.of("current") else Outcome()
    if subject.speed is None:
        return skipped(FAULTS, NO_SPEED)
    return together(
        _check_group(subject, subject.speed, group, channels) for group in groups(subject.machine)
    )


def _check_group(subject: Subject, speed: Speed, group: Group, channels: tuple[Channel, ...]) -> Outcome:
    of = f" of {' and '.join(group.names)}" if len(subject.machine.bearings) > len(group.names) else ""
    known = [fault.fault for fault in group.faults]
    outcome = skipped(
        [name for name in FAULTS if name not in known],
        (
            NO_GEOMETRY
            if not known and not of
            else f"The orders{of} are not known. Give the bearing's geometry."
        ),
    )
    shortfalls = {
        channel: group.shortfall(speed.hz, channel.rate, channel.seconds, of) for channel in channels
    }
    fit = [channel for channel in channels if not shortfalls[channel]]
    if not fit:
        reason = min(filter(None, shortfalls.values()))
        return outcome + skipped(known, reason, obstacle=bool(known))

    surveys = {
        channel: _survey(channel, subject, speed, group)
        for channel in sorted(fit, key=lambda channel: channel.name)
    }
    shown = [fault for fault in group.faults if any(survey.can_show(fault) for survey in surveys.values())]
    hidden = [fault.fault for fault in group.faults if fault not in shown]
    reason = (
        f"The fault's lines{of} cannot be told from shaft, mesh or supply lines in so short a recording."
        " Record for longer."
    )
    outcome += Outcome(checked=tuple(fault.fault for fault in shown)) + skipped(
        hidden, reason, obstacle=bool({"outer_race", "inner_race"} & set(hidden))
    )

    readings = {channel: read_survey(survey, shown, group.shaft_order) for channel, survey in surveys.items()}
    readings = {channel: _news(subject, group, channel, reading) for channel, reading in readings.items()}
    strongest: dict[str, tuple[Channel, Evidence]] = {}
    for channel, reading in readings.items():
        for evidence in reading.named:
            rival = strongest.get(evidence.fault.fault)
            if rival is None or evidence.match.depth > rival[1].match.depth:
                strongest[evidence.fault.fault] = channel, evidence
    ranked = sorted(strongest.values(), key=lambda found: -found[1].match.depth)
    findings = together(
        _finding(subject, group, channel, surveys[channel], evidence, place)
        for place, (channel, evidence) in enumerate(ranked)
    )
    outcome += findings + together(
        _remarks(channel, surveys[channel], reading, group, quiet=bool(ranked))
        for channel, reading in readings.items()
    )
    if subject.curves:
        channel = ranked[0][0] if ranked else max(readings, key=lambda channel: _interest(readings[channel]))
        outcome += Outcome(curves=(envelope_curve(channel, surveys[channel], readings[channel], group),))
    return outcome


def _survey(channel: Channel, subject: Subject, speed: Speed, group: Group) -> Survey:
    return Survey(channel.read(), channel.rate, subject.machine, speed, group.shaft_order, group.top_order)


def _news(subject: Subject, group: Group, channel: Channel, reading: Reading) -> Reading:
    """The reading without the faint or unexplained families that the baseline has just as strongly."""
    baseline, before = subject.baseline, subject.baseline_of(channel)
    faint = [evidence for evidence in (*reading.named, reading.doubtful) if evidence and not evidence.plain]
    if not (baseline and baseline.speed and before and subject.speed and (faint or reading.stranger)):
        return reading
    lines = _survey(before, baseline, baseline.speed, group).unsorted
    scale = baseline.speed.hz / subject.speed.hz

    def is_new(match: Match) -> bool:
        candidates = lines.candidates(
            match.hz * scale * (1 - SLIP_SPREAD), match.hz * scale * (1 + SLIP_SPREAD), HARMONICS
        )
        then = lines.match(candidates, np.ones(len(candidates)), HARMONICS)
        return then.log_odds < CONFIRMED or match.depth >= CHANGED * then.depth

    old = [evidence for evidence in faint if not is_new(evidence.match)]
    return replace(
        reading,
        named=tuple(evidence for evidence in reading.named if evidence not in old),
        doubtful=None if reading.doubtful in old else reading.doubtful,
        stranger=reading.stranger if reading.stranger and is_new(reading.stranger) else None,
    )


def _interest(reading: Reading) -> tuple[bool, float]:
    return reading.stranger is not None, reading.leader.match.log_odds if reading.leader else 0.0


def _finding(
    subject: Subject, group: Group, channel: Channel, survey: Survey, evidence: Evidence, place: int
) -> Outcome:
    match, text = evidence.match, _describe(evidence, survey, group)
    severity: Severity = grade(match.depth, MODERATE_DEPTH, SEVERE_DEPTH) if evidence.in_lines else "slight"
    if (before := subject.baseline_of(channel)) and before.rate >= 2 * match.band.high_hz * 0.99:
        growth = _band_level(channel, match) / _band_level(before, match)
        text += f" The band is at {growth:.1f} times its level in the baseline."
        severity = max(severity, growth_grade(growth), key=SEVERITIES.index)
    margin = (
        (match.log_odds - SURE) / 3 + 2 * match.depth if evidence.in_lines else 2 * math.log2(evidence.bursts)
    )
    sensor_on = (subject.machine.sensor(channel.name).bearing or "").casefold()
    component = next((name for name in group.names if name.casefold() == sensor_on), " or ".join(group.names))
    # A second fault is the less sure, since the first may have made its lines.
    sureness = confidence(margin if place == 0 else min(margin, 1))
    return Outcome(
        findings=(
            Finding(evidence.fault.fault, component, channel.name, "physics", sureness, severity, text),
        )
    )


def _band_level(channel: Channel, match: Match) -> float:
    # Shaft harmonics would swamp a band that starts at 0 Hz.
    low_hz = max(match.band.low_hz, match.band.high_hz / 8)
    return float(
        np.sqrt(
            np.mean(envelope(channel.read(), channel.rate, low_hz=low_hz, high_hz=match.band.high_hz) ** 2)
        )
    )


def _describe(evidence: Evidence, survey: Survey, group: Group) -> str:
    match, fault = evidence.match, evidence.fault
    shaft_hz = group.shaft_order * survey.shaft_hz
    in_bursts = evidence.bursts >= 1 and not evidence.in_lines
    hz = evidence.burst_hz if in_bursts else match.hz
    rate = (
        f"{hz:.1f} Hz ({hz / shaft_hz:.3f} × shaft speed; the geometry gives"
        f" {fault.order / group.shaft_order:.3f})"
    )
    if in_bursts:
        return (
            f"Bursts of impacts at {rate} raise broad humps at its first two harmonics in the envelope"
            " spectrum."
        )
    count = len(match.visible) if fault.fault == "cage" else len(HARMONICS)
    sidebands = f" and {match.visible[count:].sum()} sidebands" if match.visible[count:].any() else ""
    return (
        f"The envelope of {match.band} shows {match.visible[:count].sum()} of {count} harmonics{sidebands} of"
        f" {rate}, with a depth of {match.depth:.2f}."
    )


def _remarks(channel: Channel, survey: Survey, reading: Reading, group: Group, *, quiet: bool) -> Outcome:
    suspicions, notices = [], []
    if (doubtful := reading.doubtful) and not quiet:
        fault = "cage or rolling_element" if doubtful.fault.fault == "cage" else doubtful.fault.fault
        suspicions.append(
            f"Channel '{channel.name}' hints at {fault} in {' or '.join(group.names)}, not clearly enough to"
            f" name it. {_describe(doubtful, survey, group)} Measure again soon."
        )
    if (stranger := reading.stranger) and not quiet:
        suspicions.append(
            f"Channel '{channel.name}' has strong impacts at {stranger.hz:.1f} Hz"
            f" ({stranger.hz / survey.shaft_hz:.2f} orders), which the machine file does not explain. Check"
            " the speed, and give the bearings, blades and supply."
        )
    if switching := reading.interference:
        notices.append(
            f"Lines at {switching.hz:.0f} Hz, strongest at very high frequency, were taken for a drive's"
            " interference."
        )
    return Outcome(suspicions=tuple(suspicions), notices=tuple(notices))
