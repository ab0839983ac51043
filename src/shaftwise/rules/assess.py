"""Applies every rule to all of a recording, and gathers one outcome."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import reduce

from shaftwise.analysis.current.picture import current_picture
from shaftwise.analysis.levels import measured_levels
from shaftwise.analysis.pictures import velocity_picture, whole_spectrum
from shaftwise.analysis.recording import Analysis
from shaftwise.analysis.reference import Baselines
from shaftwise.core.errors import NotAssessableError
from shaftwise.core.reasons import Reason
from shaftwise.core.units import VIBRATION
from shaftwise.recording.mending import MENDABLE, mended
from shaftwise.results.curves import Curve
from shaftwise.results.levels import ChannelLevels, highest_levels
from shaftwise.rules.growth import NO_BASELINE
from shaftwise.rules.outcome import Outcome, skipped, together
from shaftwise.rules.rivals import BEARINGS, grade_rank, one_each, settled
from shaftwise.rules.table import RULES

ONLY_SPEED = Reason("only_speed", "The recording has no channel but speed. Pick a signal with `channels=`.")
RESAMPLED = ", and varies, so the vibration was resampled to the shaft angle"
STRETCHED = "The recording is long, so all of it was checked in {count} stretches of {seconds:.3g} s."
PASSING = " {fault} shows in {seen} of them, from about {start:.0f} s to {end:.0f} s."
GLITCHES = (
    "Channel '{channel}' has lone wild samples. They count in its levels, and were bridged for comparisons."
)
# A run under this share of the longest one's length may show a fault, but cannot keep the others from being cleared.
BRIEF_RUN = 0.5
# The sidebands of a current crowd about the supply.
CURRENT_POINTS = 16_000


def assess(
    analysis: Analysis, baseline: Baselines | None = None, *, segments: bool = False, curves: bool = False
) -> Outcome:
    """What the rules say. `segments` checks only the parts in which the machine runs, and `curves` adds pictures."""
    longest = analysis.longest_run(segments).recording.seconds

    def of_run(run: Analysis) -> Outcome:
        outcome = _assess_run(run, baseline, curves)
        return (
            outcome
            if run.recording.seconds >= BRIEF_RUN * longest
            else replace(outcome, obstacles=(), not_checked=())
        )

    # One at a time, since each keeps its spectra.
    outcome = reduce(_merged, map(of_run, analysis.runs(segments)), Outcome())
    shaken = (ChannelLevels(each.name) for each in analysis.recording.channels if each.quantity in VIBRATION)
    findings, signs = (
        tuple(replace(each, point=analysis.machine.sensor(each.channel or "").point) for each in said)
        for said in (outcome.findings, outcome.suspected)
    )
    return replace(
        outcome, findings=findings, suspected=signs, levels=highest_levels((*shaken, *outcome.levels))
    )


def _assess_run(run: Analysis, baseline: Baselines | None, curves: bool) -> Outcome:
    faults = ((channel.name, run.fault(channel)) for channel in run.recording.channels)
    outcome = together(skipped([f"channel {name}"], fault, obstacle=True) for name, fault in faults if fault)
    if any(each.code in MENDABLE for each in outcome.obstacles) and (whole := mended(run.recording)):
        run = Analysis(whole)
        notice = f"The longest unbroken {whole.seconds:.3g} s were searched for faults, across any missing samples."
        outcome += Outcome(notices=(notice,) * bool(run.signals))
    if not run.signals:
        return outcome if outcome.obstacles else Outcome(obstacles=(ONLY_SPEED,))
    merged, missed, seen, count = Outcome(), Outcome(), dict[str, list[int]](), 0
    for count, stretch in enumerate(run.stretches(brief=True), 1):
        one = _assess_stretch(stretch, baseline, curves)
        one = one if stretch is run else _of_stretch(one, stretch)
        merged = _merged(merged, one)
        if not one.checked:
            missed = _merged(missed, Outcome(obstacles=tuple(each.reason for each in one.not_checked)))
        for fault in {each.fault for each in one.findings}:
            seen.setdefault(fault, []).append(count - 1)
    if count > 1:
        seconds = stretch.recording.seconds
        step = (run.recording.seconds - seconds) / (count - 1)
        notice = STRETCHED.format(count=count, seconds=seconds) + "".join(
            PASSING.format(fault=fault, seen=len(at), start=at[0] * step, end=at[-1] * step + seconds)
            for fault, at in seen.items()
            if len(at) < count and any(each.fault == fault for each in merged.findings)
        )
        # One stretch cannot clear another that could not be checked.
        outcome += Outcome(notices=(notice,), obstacles=missed.obstacles if merged.checked else ())
    return outcome + merged


def _of_stretch(outcome: Outcome, stretch: Analysis) -> Outcome:
    """Each finding tells the `seconds` that it was found in."""
    seconds = stretch.start, stretch.start + stretch.recording.seconds
    findings, signs = (
        tuple(replace(each, evidence=each.evidence.adding(seconds=seconds)) for each in said)
        for said in (outcome.findings, outcome.suspected)
    )
    return replace(outcome, findings=findings, suspected=signs)


def _assess_stretch(analysis: Analysis, baseline: Baselines | None, curves: bool) -> Outcome:
    try:
        speed, outcome = analysis.speed, Outcome(notices=analysis.given_speed()[1])
    except NotAssessableError as error:
        return Outcome(obstacles=(error.reason,))
    if speed:
        outcome += Outcome(
            measures=(("rpm", speed.rpm), ("speed_source", speed.description + RESAMPLED * speed.varies)),
            notices=speed.notices,
        )
    shaken = analysis.select(*VIBRATION)
    glitches = (GLITCHES.format(channel=each.name) for each in shaken if each.without_glitches() is not each)
    outcome += Outcome(levels=tuple(map(measured_levels, shaken)), notices=tuple(glitches))
    try:
        before = baseline.beside(analysis) if baseline else None
    except NotAssessableError as error:
        # A baseline that was asked for and cannot be compared is an obstacle: silence would pass for health.
        before, outcome = None, outcome + skipped(["baseline"], error.reason, obstacle=True)
    # The pictures of a rule that has something to say come first.
    outcomes = [rule.apply(analysis, before) for rule in RULES]
    outcomes.sort(key=lambda each: (not each.findings, not each.suspected, not each.suspicions))
    outcome = settled(outcome + together(outcomes))
    # Nobody is asked for a baseline who gave one.
    given = baseline and baseline.vouched
    kept = tuple(each for each in outcome.not_checked if not given or each.reason.code != NO_BASELINE.code)
    return replace(outcome, not_checked=kept, curves=tuple(_pictures(analysis, outcome)) if curves else ())


def _pictures(analysis: Analysis, outcome: Outcome) -> Iterator[Curve]:
    said, currents = outcome.findings + outcome.suspected, [each.name for each in analysis.current().currents]
    in_current = [finding for finding in outcome.findings if finding.channel in currents]
    own = list(outcome.curves)
    with suppress(NotAssessableError):
        picture = current_picture(analysis.current().signature(), analysis.machine, in_current)
        picture = picture.within(CURRENT_POINTS)
        own.insert(0 if in_current else len(own), picture)
    loudest = sorted(outcome.levels, key=lambda each: -(each.velocity_rms_mm_s or 0))
    names = [*(each.channel for each in said if each.channel), *(each.channel for each in loudest)]
    channels = [*map(analysis.channel, names), *analysis.channels()]
    if shaken := next((each for each in channels if each.recorded.quantity in VIBRATION), None):
        marked = [
            each
            for each in outcome.findings or said
            if each.channel == shaken.name and each.fault not in BEARINGS
        ]
        leads = said and said[0] in marked and said[0].evidence.code in ("raised_lines", "high_level")
        own.insert(0 if leads else len(own), velocity_picture(shaken, marked))
    yield from own
    yield whole_spectrum(channels[0].spectrum())


def _interest(outcome: Outcome) -> tuple[object, ...]:
    strongest = max(((grade_rank(each), each.confidence) for each in outcome.findings), default=(-1, 0))
    return (
        strongest,
        bool(outcome.suspected or outcome.suspicions),
        bool(outcome.checked),
        bool(outcome.measures),
    )


def _merged(one: Outcome, other: Outcome) -> Outcome:
    """Each thing once. The measures, notices and pictures are those of the outcome with the most to show."""
    whole = one + other
    worst = other if one == Outcome() else max(one, other, key=_interest)
    findings, signs = one_each(whole.findings, whole.suspected)
    return replace(
        worst,
        findings=findings,
        suspected=signs,
        suspicions=_once(one.suspicions, other.suspicions),
        obstacles=_once(one.obstacles, other.obstacles),
        checked=tuple(dict.fromkeys(whole.checked)),
        not_checked=tuple(
            dict.fromkeys(
                (
                    *one.not_checked,
                    *(each for each in other.not_checked if (each.check, each.reason.code) not in _keys(one)),
                )
            )
        ),
        notices=tuple(dict.fromkeys(worst.notices)),
        levels=highest_levels(whole.levels),
    )


def _keys(outcome: Outcome) -> set[tuple[str, str]]:
    return {(each.check, each.reason.code) for each in outcome.not_checked}


def _once(earlier: Iterable[Reason], later: Iterable[Reason]) -> tuple[Reason, ...]:
    """A later reason is left out if an earlier one of its kind and channel differs from it only in its figures."""
    told = {(each.code, each.facts.get("channel")) for each in earlier}
    return tuple(
        dict.fromkeys(
            (*earlier, *(each for each in later if (each.code, each.facts.get("channel")) not in told))
        )
    )
