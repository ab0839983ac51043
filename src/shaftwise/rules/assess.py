"""Applies every rule to a recording, and gathers one outcome."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from shaftwise.analysis.baseline import Baseline
from shaftwise.analysis.current.picture import current_picture
from shaftwise.analysis.pictures import marked_spectrum, whole_spectrum
from shaftwise.analysis.recording import STRETCHES, Analysis
from shaftwise.core.errors import NotAssessableError
from shaftwise.core.reasons import Reason
from shaftwise.core.units import VIBRATION
from shaftwise.machine.forcing import BEARING_FAULTS
from shaftwise.recording.mending import MENDABLE, mended
from shaftwise.results.diagnosis import SEVERITIES, Curve, Finding
from shaftwise.rules.growth import NO_BASELINE
from shaftwise.rules.outcome import Outcome, skipped, together
from shaftwise.rules.rivals import settled
from shaftwise.rules.table import RULES

ONLY_SPEED = Reason("only_speed", "The recording has no channel but speed. Pick a signal with `channels=`.")
RESAMPLED = ", and varies, so the vibration was resampled to the shaft angle"


def assess(
    analysis: Analysis, baseline: Baseline | None = None, *, segments: bool = False, curves: bool = False
) -> Outcome:
    """What the rules say. `segments` checks the longest parts in which the machine runs, and `curves` adds pictures."""
    runs = sorted(analysis.runs(segments), key=lambda run: -run.recording.seconds)
    count, outcomes = len(runs), list[Outcome]()
    while runs and len(outcomes) < STRETCHES:
        # One at a time, since each keeps its spectra.
        outcomes.append(_assess_run(runs.pop(0), baseline, curves))
    notices = (f"The {STRETCHES} longest of {count} running stretches were checked.",) if runs else ()
    return _merged(outcomes) + Outcome(notices=notices)


def _assess_run(run: Analysis, baseline: Baseline | None, curves: bool) -> Outcome:
    faults = ((channel.name, run.fault(channel)) for channel in run.recording.channels)
    outcome = together(skipped([f"channel {name}"], fault, obstacle=True) for name, fault in faults if fault)
    if any(each.code in MENDABLE for each in outcome.obstacles) and (whole := mended(run.recording)):
        run = Analysis(whole)
        notice = f"The longest unbroken {whole.seconds:.3g} s were searched for faults, across any missing samples."
        outcome += Outcome(notices=(notice,) * bool(run.signals))
    if not run.signals:
        return outcome if outcome.obstacles else Outcome(obstacles=(ONLY_SPEED,))
    outcomes = []
    for stretch in run.stretches():
        outcomes.append(_assess_stretch(stretch, baseline, curves))
    if (count := len(outcomes)) > 1:
        notice = (
            f"The recording is long, so {count} stretches of {stretch.recording.seconds:.3g} s were checked."
        )
        # One stretch cannot clear another that could not be checked.
        missed = (each.reason for one in outcomes if not one.checked for each in one.not_checked)
        outcome += Outcome(
            notices=(notice,), obstacles=tuple(missed) if any(o.checked for o in outcomes) else ()
        )
    return outcome + _merged(outcomes)


def _assess_stretch(analysis: Analysis, baseline: Baseline | None, curves: bool) -> Outcome:
    try:
        speed, outcome = analysis.speed, Outcome(notices=analysis.given_speed()[1])
    except NotAssessableError as error:
        return Outcome(obstacles=(error.reason,))
    if speed:
        outcome += Outcome(
            measures=(("rpm", speed.rpm), ("speed_source", speed.description + RESAMPLED * speed.varies)),
            notices=speed.notices,
        )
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
    kept = tuple(each for each in outcome.not_checked if not baseline or each.reason.code != NO_BASELINE.code)
    return replace(outcome, not_checked=kept, curves=tuple(_pictures(analysis, outcome)) if curves else ())


def _pictures(analysis: Analysis, outcome: Outcome) -> Iterator[Curve]:
    currents = [channel.name for channel in analysis.current().currents]
    in_current = [finding for finding in outcome.findings if finding.channel in currents]
    in_spectrum = [
        each
        for each in outcome.findings
        if each not in in_current and each.fault not in (*BEARING_FAULTS, "bearing")
    ]
    own = list(outcome.curves)
    with suppress(NotAssessableError):
        picture = current_picture(analysis.current().signature(), analysis.machine, in_current)
        own.insert(0 if in_current else len(own), picture)
    yield from own
    named = [
        analysis.channel(finding.channel)
        for finding in outcome.findings + outcome.suspected
        if finding.channel
    ]
    channels = [*named, *analysis.channels()]
    if analysis.speed and (shaken := [each for each in channels if each.recorded.quantity in VIBRATION]):
        yield marked_spectrum(shaken[0], in_spectrum)
    yield whole_spectrum(channels[0].spectrum())


def _strength(finding: Finding) -> tuple[float, int]:
    return finding.confidence, SEVERITIES.index(finding.severity or "slight")


def _merged(outcomes: Sequence[Outcome]) -> Outcome:
    """Each thing once. The measures and pictures are those of the outcome with the most to show."""
    whole = together(outcomes)
    worst = max(
        outcomes,
        key=lambda o: (
            max(map(_strength, o.findings), default=(0, 0)),
            bool(o.suspected or o.suspicions),
            bool(o.checked),
        ),
    )
    once = Outcome(*(tuple(dict.fromkeys(values)) for values in vars(whole).values()))
    findings = _strongest(whole.findings)
    suspected = (each for key, each in _strongest(whole.suspected).items() if key not in findings)
    return replace(
        once,
        findings=tuple(findings.values()),
        suspected=tuple(suspected),
        measures=worst.measures,
        curves=worst.curves,
    )


def _strongest(findings: Sequence[Finding]) -> dict[tuple[str, str | None], Finding]:
    best: dict[tuple[str, str | None], Finding] = {}
    for finding in sorted(findings, key=_strength, reverse=True):
        best.setdefault((finding.fault, finding.component), finding)
    return best
