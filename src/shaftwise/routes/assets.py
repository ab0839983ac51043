"""One answer for each machine, from all its points and directions at its latest visit."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace

from shaftwise.core.reasons import Reason
from shaftwise.machine.points import read_point
from shaftwise.results.assets import AssetDiagnosis, place_of
from shaftwise.results.change import Change, time_text
from shaftwise.results.diagnosis import VERDICTS, Diagnosis, Failure, Finding, Verdict
from shaftwise.routes.visits import fault_changes, same_visit, time_order
from shaftwise.rules.rivals import BEARINGS, FLOORS, one_each, same_defect

Result = Diagnosis | Failure

HEARD = "It hears the {fault} that is strongest at {point}, which could hide faint damage of its own."
MISSED = "{point} had a fault on {time} and was not measured since. Measure it."
UNREAD = "{file} could not be read, so the machine is not cleared. {error}"


def by_asset(results: Iterable[Result]) -> list[AssetDiagnosis]:
    """In the order in which the machines first appear. A result with no asset stands for itself."""
    machines: dict[Hashable, list[Result]] = {}
    for place, result in enumerate(results):
        machines.setdefault(result.asset or place, []).append(result)
    return [_machine(each) for each in machines.values()]


def _position(result: Result) -> Hashable:
    """Equal for the recordings of one sensor's position. With no point, each stands for itself."""
    channels = tuple(each.channel for each in result.levels) if isinstance(result, Diagnosis) else ()
    return read_point(result.point).place if result.point else id(result), result.direction, channels


def _latest_visit(results: Sequence[Result]) -> tuple[list[Result], list[Result]]:
    """The last recordings of each position in the last round, with any that have no time; and the earlier rounds."""
    times = [each.time for each in results if each.time is not None]
    if not times:
        return list(results), []
    last = max(times, key=time_order)
    visit = [each for each in results if each.time is None or same_visit(each.time, last)]
    newest = {_position(each): each.time for each in sorted(visit, key=lambda each: time_order(each.time))}
    kept = [each for each in visit if each.time in (None, newest[_position(each)])]
    return kept, [each for each in results if not any(each is other for other in kept)]


def _joined(points: Sequence[Result]) -> tuple[tuple[Finding, ...], tuple[Finding, ...]]:
    done = [each for each in points if isinstance(each, Diagnosis)]
    # A model may have disputed a finding.
    faults = [finding for each in done if each.verdict == "fault" for finding in each.findings]
    disputed = [finding for each in done if each.verdict != "fault" for finding in each.findings]
    return one_each(faults, [*disputed, *(sign for each in done for sign in each.suspected)])


def _machine(results: Sequence[Result]) -> AssetDiagnosis:
    points, earlier = _latest_visit(results)
    findings, signs = _joined(points)
    gaps = [
        Reason("unread", UNREAD, file=each.file, error=each.error)
        for each in points
        if isinstance(each, Failure)
    ]
    gaps += _missed(points, earlier)
    done = [each for each in points if isinstance(each, Diagnosis)]
    verdicts: list[Verdict] = [
        *(each.verdict for each in done),
        "not_assessable" if gaps else "no_fault_found",
    ]
    verdict = max(verdicts, key=VERDICTS.index)
    reasons = [
        Reason(reason.code, "{point}: {reason}", point=place_of(each), reason=reason)
        if len(points) > 1
        else reason
        for each in done
        if each.verdict == verdict != "fault"
        for reason in each.reasons
        if reason.code != "early_sign"
    ]
    machine = AssetDiagnosis(
        results[0].asset or results[0].file,
        max((each.time for each in points if each.time is not None), key=time_order, default=None),
        verdict,
        findings,
        signs,
        (*reasons, *gaps),
        tuple(_without_echoes(each, findings) if isinstance(each, Diagnosis) else each for each in points),
    )
    return replace(machine, change=_change(machine, earlier))


def _missed(points: Sequence[Result], earlier: Sequence[Result]) -> list[Reason]:
    """A point whose last result was a fault must not drop out of sight."""
    in_order = sorted(
        (each for each in earlier if isinstance(each, Diagnosis) and each.point),
        key=lambda each: time_order(each.time),
    )
    measured = {(read_point(each.point or "").place, each.direction) for each in points}
    last = {(read_point(each.point or "").place, each.direction): each for each in in_order}
    return [
        Reason("not_measured", MISSED, point=place_of(each), time=time_text(each.time))
        for position, each in last.items()
        if each.verdict == "fault" and position not in measured
    ]


def _without_echoes(point: Diagnosis, findings: Sequence[Finding]) -> Diagnosis:
    """Impacts and noise carry to the next bearing, which must not be condemned with their source."""
    sources = {
        each: source
        for each in (*point.findings, *point.suspected)
        for source in findings
        if each.fault in (*BEARINGS, *FLOORS) and same_defect(source, each) and source.point != each.point
    }
    if not sources:
        return point
    own, signs = (
        tuple(each for each in said if each not in sources) for said in (point.findings, point.suspected)
    )
    heard = dict.fromkeys(
        Reason("heard", HEARD, fault=each.fault, point=each.point) for each in sources.values()
    )
    if own:
        return replace(point, findings=own, suspected=signs, notices=(*point.notices, *heard))
    return replace(point, verdict="inconclusive", findings=(), suspected=signs, reasons=tuple(heard))


def _change(machine: AssetDiagnosis, earlier: Sequence[Result]) -> Change | None:
    before = [each for each in _latest_visit(earlier)[0] if isinstance(each, Diagnosis)]
    if not before:
        return None
    since = max((each.time for each in before if each.time is not None), key=time_order)
    faults = fault_changes(_joined(before)[0], machine.findings, machine.suspected)
    changes = [each.change for each in machine.points if isinstance(each, Diagnosis) and each.change]
    faults["gone"] = tuple(fault for fault in faults["gone"] if any(fault in each.gone for each in changes))
    verdict, own = (
        max((each.verdict for each in before), key=VERDICTS.index),
        machine.loudest and machine.loudest.change,
    )
    if not own:
        return Change(since, verdict, None, None, **faults)
    return Change(own.since, verdict, own.velocity_before_mm_s, own.velocity_ratio, **faults)
