"""One answer for each machine, from all its points and directions at its latest visit."""

import operator
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace

from shaftwise.core.reasons import Reason
from shaftwise.machine.points import read_point
from shaftwise.results.assets import AssetDiagnosis, place_of
from shaftwise.results.change import Change, time_text
from shaftwise.results.diagnosis import VERDICTS, Diagnosis, Failure, Finding, Verdict
from shaftwise.routes.visits import fault_changes, is_spoiled, ran_alike, same_visit, time_order
from shaftwise.rules.rivals import BEARINGS, FLOORS, as_rival, one_each, same_defect, strength

Result = Diagnosis | Failure

# Impacts fade from one bearing to the next. With this share of their strength, a second one may be damaged too.
TWIN_SHARE = 0.75
HEARD = "It hears the {fault} that is strongest at {point}, which could hide faint damage of its own."
MISSED = "{point} has not been measured since {time}, when its verdict was {verdict}. Measure it."
UNREAD = "{file} could not be used, so the machine is not cleared. {error}"


def by_asset(results: Iterable[Result]) -> list[AssetDiagnosis]:
    """In the order in which the machines first appear. A result with no asset stands for itself."""
    machines: dict[Hashable, list[Result]] = {}
    for place, result in enumerate(results):
        machines.setdefault(result.asset or place, []).append(result)
    return [_machine(each) for each in machines.values()]


def _position(result: Result) -> Hashable:
    """Equal for the recordings of one sensor's position. With no point, each stands for itself."""
    return read_point(result.point).place if result.point else id(result), result.direction


def _replaces(later: Result, earlier: Result) -> bool:
    """Whether it measures the same again, so that the earlier recording has nothing left to tell."""
    if (
        not isinstance(later, Diagnosis)
        or time_order(later.time) <= time_order(earlier.time)
        or is_spoiled(later)
    ):
        return False
    if isinstance(earlier, Failure) or is_spoiled(earlier):
        return True
    sensors = ([each.channel for each in one.levels] for one in (later, earlier))
    return ran_alike(later, earlier) and operator.eq(*sensors)


def _latest_visit(results: Sequence[Result]) -> tuple[list[Result], list[Result]]:
    """The recordings of the last round that no later one replaces, with any that have no time; and all the others."""
    last = max((each.time for each in results if each.time is not None), key=time_order, default=None)
    positions: dict[Hashable, list[Result]] = {}
    for each in sorted(results, key=lambda each: time_order(each.time), reverse=True):
        later = positions.setdefault(_position(each), [])
        if (
            last is None
            or each.time is None
            or (same_visit(each.time, last) and not any(_replaces(other, each) for other in later))
        ):
            later.append(each)
    kept = {id(each) for later in positions.values() for each in later}
    return [each for each in results if id(each) in kept], [each for each in results if id(each) not in kept]


def _joined(points: Sequence[Result]) -> tuple[tuple[Finding, ...], tuple[Finding, ...]]:
    done = [each for each in points if isinstance(each, Diagnosis)]
    # A model may have disputed a finding.
    faults = [finding for each in done if each.verdict == "fault" for finding in each.findings]
    disputed = [finding for each in done if each.verdict != "fault" for finding in each.findings]
    findings, signs = one_each(faults, [*disputed, *(sign for each in done for sign in each.suspected)])
    twins = {
        read_point(each.point or "").place: as_rival(each)
        for each in sorted(faults, key=strength)
        for source in findings
        if _is_echo(each, source) and strength(each) >= TWIN_SHARE * strength(source)
    }
    return findings, (*signs, *twins.values())


def _is_echo(finding: Finding, source: Finding) -> bool:
    """Impacts and noise carry to the next bearing."""
    elsewhere = read_point(source.point or "").place != read_point(finding.point or "").place
    return finding.fault in (*BEARINGS, *FLOORS) and same_defect(source, finding) and elsewhere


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
    """A point must not drop out of sight if its last answer was a fault, or was in doubt at the visit before."""
    told = [
        each
        for each in earlier
        if isinstance(each, Diagnosis) and each.point and each.verdict != "not_assessable"
    ]
    last = {_position(each): each for each in sorted(told, key=lambda each: time_order(each.time))}
    measured, before = set(map(_position, points)), set(map(id, _latest_visit(earlier)[0]))
    return [
        Reason("not_measured", MISSED, point=place_of(each), verdict=each.verdict, time=time_text(each.time))
        for position, each in last.items()
        if position not in measured
        and (each.verdict == "fault" or (each.verdict == "inconclusive" and id(each) in before))
    ]


def _without_echoes(point: Diagnosis, findings: Sequence[Finding]) -> Diagnosis:
    """A bearing that only hears another must not be condemned with it."""
    said = (*point.findings, *point.suspected)
    sources = {each: source for each in said for source in findings if _is_echo(each, source)}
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
        machine.worst and machine.worst.change,
    )
    if not own:
        return Change(since, verdict, None, None, **faults)
    return Change(own.since, verdict, own.velocity_before_mm_s, own.velocity_ratio, **faults)
