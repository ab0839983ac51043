"""Runs every check that has what it needs, and gathers one outcome for a recording."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from shaftwise.core.errors import NotAssessableError
from shaftwise.dsp.orders import resample_to_angle
from shaftwise.machine.kinematics import shaft_orders
from shaftwise.physics.baseline import SPEED_MATCH, aligned, check_levels, far_quieter
from shaftwise.physics.bearings import check_bearings
from shaftwise.physics.current import check_current
from shaftwise.physics.gears import check_gears
from shaftwise.physics.growth import NO_BASELINE
from shaftwise.physics.outcome import Outcome, skipped, together
from shaftwise.physics.pictures import marked_spectrum
from shaftwise.physics.rotor import check_rotor
from shaftwise.physics.signs_of_life import check_life
from shaftwise.physics.speed import given_speed, refined_speed
from shaftwise.physics.subject import VIBRATION, Speed, Subject
from shaftwise.physics.tracking import tracked_speed
from shaftwise.physics.zones import check_zones
from shaftwise.recording import Channel, Recording
from shaftwise.recording.quality import STEADY_QUANTITIES, signal_fault
from shaftwise.recording.segments import running_segments
from shaftwise.results.diagnosis import SEVERITIES, Finding

# A longer recording is checked in stretches of this many samples: at its start, middle and end.
STRETCH_SAMPLES = 1 << 20
# A slow shaft gets a stretch of this many revolutions, as far as that is this many times longer.
STRETCH_TURNS = 30
MOST_STRETCHING = 8
STRETCHES = 3
MOSTLY_RUNNING = 0.9


def assess(parts: Sequence[Recording], baseline: Recording | None = None, *, curves: bool = False) -> Outcome:
    """One outcome for the parts of a recording. Of many parts, the longest are checked."""
    longest = sorted(parts, key=lambda part: -part.seconds)[:STRETCHES]
    outcomes = [_assess_part(part, baseline, curves) for part in longest]
    if len(parts) > len(longest):
        outcomes.append(
            Outcome(notices=(f"The {len(longest)} longest of {len(parts)} running stretches were checked.",))
        )
    return _merged(outcomes)


def _assess_part(recording: Recording, baseline: Recording | None, curves: bool) -> Outcome:
    faults = {channel: signal_fault(channel) for channel in recording.channels}
    outcome = together(
        skipped([f"channel {channel.name}"], fault, obstacle=True)
        for channel, fault in faults.items()
        if fault
    )
    usable = replace(recording, channels=tuple(channel for channel, fault in faults.items() if not fault))
    if all(channel.quantity in STEADY_QUANTITIES for channel in usable.channels):
        return (
            outcome
            if outcome.obstacles
            else Outcome(
                obstacles=("The recording has no channel but speed. Pick a signal with `channels=`.",)
            )
        )
    stretches = list(_stretches(usable))
    if len(stretches) > 1:
        outcome += Outcome(
            notices=(
                (
                    f"The recording is long, so {len(stretches)} stretches of {stretches[0].seconds:.3g} s"
                    " were checked."
                ),
            )
        )
    return outcome + _merged([_assess_stretch(stretch, baseline, curves) for stretch in stretches])


def _stretches(recording: Recording) -> Iterator[Recording]:
    seconds = STRETCH_SAMPLES / max(channel.rate for channel in recording.channels)
    if shaft_hz := recording.stated_shaft_hz:
        slowest_hz = shaft_hz * min(shaft_orders(recording.machine))
        seconds = float(np.clip(STRETCH_TURNS / slowest_hz, seconds, MOST_STRETCHING * seconds))
    whole = min(
        channel.seconds for channel in recording.channels if channel.quantity not in STEADY_QUANTITIES
    )
    if recording.seconds <= seconds:
        yield recording
        return
    for start in np.linspace(0, max(whole - seconds, 0), min(STRETCHES, int(np.ceil(whole / seconds)))):
        yield recording.between(start, start + seconds)


def _assess_stretch(recording: Recording, baseline: Recording | None, curves: bool) -> Outcome:
    try:
        subject, notices = _subject(
            recording,
            [channel for channel in recording.channels if channel.quantity not in STEADY_QUANTITIES],
        )
    except NotAssessableError as error:
        return Outcome(obstacles=(str(error),))
    subject = replace(subject, curves=curves)
    outcome = Outcome(notices=tuple(notices))
    if sum(part.seconds for part in running_segments(recording)) < MOSTLY_RUNNING * recording.seconds:
        outcome += Outcome(
            obstacles=(
                (
                    "For part of the recording the level collapses: the machine rests, or a sensor is off."
                    " Pass `segments='auto'`."
                ),
            )
        )
    if speed := subject.speed:
        tracked = ", and varies, so the vibration was resampled to the shaft angle" if speed.turns else ""
        outcome += Outcome(measures=(("rpm", 60 * speed.hz), ("speed_source", speed.source + tracked)))
    if baseline:
        subject, mismatch = _with_baseline(subject, baseline)
        outcome += mismatch

    zone_outcome, zones = check_zones(subject) if subject.of(*VIBRATION) else (Outcome(), {})
    checks = (
        check_bearings(subject),
        check_gears(subject),
        check_rotor(subject, zones),
        zone_outcome,
        check_current(subject),
        check_levels(subject),
        check_life(subject),
    )
    # The pictures of a check that has something to say come first.
    outcome += together(sorted(checks, key=lambda check: (not check.findings, not check.suspicions)))
    if any(finding.fault.startswith("gear") for finding in outcome.findings):
        # Bad teeth raise many harmonics of their shaft, just as looseness does.
        outcome = replace(
            outcome, findings=tuple(finding for finding in outcome.findings if finding.fault != "looseness")
        )
    if baseline and not subject.baseline:
        outcome = replace(
            outcome, not_checked=tuple(check for check in outcome.not_checked if check.reason != NO_BASELINE)
        )
    if curves and speed and (vibration := subject.of(*VIBRATION)):
        named = [
            channel
            for finding in outcome.findings
            for channel in vibration
            if channel.name == finding.channel
        ]
        outcome += Outcome(
            curves=(marked_spectrum((*named, *vibration)[0], subject.machine, speed.hz, outcome.findings),)
        )
    return outcome


def _subject(recording: Recording, channels: Sequence[Channel]) -> tuple[Subject, list[str]]:
    """The channels in memory, with the vibration as it would be at a steady speed."""
    speed, notices = given_speed(recording)
    held = [replace(channel, samples=channel.read()) for channel in channels]
    if speed and speed.source == "stated":
        speed = tracked_speed(speed, _felt(held))
    held = [_steadied(channel, speed) if channel in _felt(held) else channel for channel in held]
    speed = refined_speed(speed, _felt(held), recording.machine)
    return Subject(tuple(held), recording.machine, speed), notices


def _felt(channels: Sequence[Channel]) -> list[Channel]:
    """Those of vibration or sound, in an order that does not depend on the file's."""
    return sorted(
        (each for each in channels if each.quantity in (*VIBRATION, "sound")), key=lambda each: each.name
    )


def _steadied(channel: Channel, speed: Speed | None) -> Channel:
    if speed is None or speed.turns is None:
        return channel
    turns = speed.turns(np.arange(len(channel), dtype=np.float64) / channel.rate)
    # The rate rises as far as the slowest moment needs, so that nothing aliases.
    rate = channel.rate * max(1.0, speed.hz / (float(np.percentile(np.diff(turns), 1)) * channel.rate))
    return replace(
        channel,
        samples=resample_to_angle(channel.read(), turns, samples_per_turn=rate / speed.hz),
        sample_rate=rate,
    )


def _with_baseline(subject: Subject, baseline: Recording) -> tuple[Subject, Outcome]:
    """A baseline that was asked for and cannot be compared is an obstacle: silence would pass for health."""
    excerpt = replace(next(_stretches(baseline)), machine=subject.machine)
    try:
        before, _ = _subject(excerpt, aligned(excerpt, subject.channels))
    except NotAssessableError as error:
        return subject, skipped(["baseline"], f"The baseline cannot be used. {error}", obstacle=True)
    if subject.speed and before.speed is None:
        # A baseline that states no speed is of the same duty, and its own spectrum tells the rest.
        assumed = Speed(subject.speed.hz, SPEED_MATCH, "taken from the recording")
        before = replace(
            before, speed=refined_speed(assumed, before.of(*VIBRATION, "sound"), subject.machine)
        )
    if subject.speed and before.speed and abs(before.speed.hz / subject.speed.hz - 1) > SPEED_MATCH:
        reason = (
            f"The baseline ran at {60 * before.speed.hz:.0f} rpm and this recording at"
            f" {60 * subject.speed.hz:.0f} rpm, so their levels do not compare. Record a baseline at this"
            " speed."
        )
        return subject, skipped(["baseline"], reason, obstacle=True)
    if far_quieter(before, subject):
        reason = (
            "The baseline is far quieter at every frequency. Check that the machine ran, with the same gain"
            " and unit."
        )
        return subject, skipped(["baseline"], reason, obstacle=True)
    return replace(subject, baseline=before), Outcome()


def _strength(finding: Finding) -> tuple[float, int]:
    return finding.confidence, SEVERITIES.index(finding.severity or "slight")


def _merged(outcomes: Sequence[Outcome]) -> Outcome:
    """Each thing once. The measures and pictures are those of the outcome with the most to show."""
    whole = together(outcomes)
    worst = max(
        outcomes,
        key=lambda outcome: (
            max(map(_strength, outcome.findings), default=(0, 0)),
            bool(outcome.suspicions),
            bool(outcome.checked),
        ),
    )
    findings: dict[tuple[str, str | None], Finding] = {}
    for finding in sorted(whole.findings, key=_strength, reverse=True):
        findings.setdefault((finding.fault, finding.component), finding)
    return Outcome(
        findings=tuple(findings.values()),
        suspicions=tuple(dict.fromkeys(whole.suspicions)),
        checked=tuple(dict.fromkeys(whole.checked)),
        not_checked=tuple(dict.fromkeys(whole.not_checked)),
        obstacles=tuple(dict.fromkeys(whole.obstacles)),
        measures=worst.measures,
        curves=worst.curves,
        notices=tuple(dict.fromkeys(whole.notices)),
    )
