"""The visits of one measuring point: which earlier ones are its baseline, and what has changed since the last."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from shaftwise.analysis.baseline import SPEED_MATCH, Baseline
from shaftwise.analysis.reference import Baselines
from shaftwise.core.reasons import Reason
from shaftwise.io.entry import Entry
from shaftwise.machine.points import read_point
from shaftwise.results.change import Change, Time, time_text
from shaftwise.results.diagnosis import Diagnosis, Finding
from shaftwise.rules.rivals import BEARINGS, grade_rank

# Recordings this close in time are of one round.
ONE_VISIT = timedelta(hours=12)
# Loads within this share of one another are alike.
LOAD_MATCH = 0.15
# The first so many sound visits at an operating point are its baseline, so that slow growth cannot move it.
BASELINE_VISITS = 5
# Each keeps its spectra in memory.
MOST_KEPT = 15
# These say that the signal was not the running machine's.
SPOILED = ("partly_at_rest", "false_level", "level_fell", "stopped")
UNNAMED = "Several recordings of one visit have no point, so earlier visits are not their baseline. Add a point column."
UNLIKE = "The baseline ran at another load, so more growth is asked of a fault."
UNMATCHED = "No earlier sound visit ran at this speed, so there is no baseline."
NOT_RECHECKED = (
    "The {fault} of {time} could not be checked again. Measure as on that visit, at the same speed."
)

Load = float | str | None


def like_loads(one: Load, other: Load) -> bool | None:
    """Whether two loads are alike, or None if either is not known."""
    if one is None or other is None:
        return None
    numbers = isinstance(one, float) and isinstance(other, float)
    return math.isclose(float(one), float(other), rel_tol=LOAD_MATCH) if numbers else one == other


def same_visit(one: Time, other: Time) -> bool:
    """Whether these times are of one round. Numbers have no unit, so they must be equal."""
    if isinstance(one, datetime) and isinstance(other, datetime):
        return abs(one - other) < ONE_VISIT
    return one == other


def time_order(time: Time | None) -> tuple[bool, float]:
    """Sorts times of any kind."""
    return isinstance(time, datetime), (
        time - datetime(2000, 1, 1, tzinfo=time.tzinfo)
    ).total_seconds() if isinstance(time, datetime) else time or 0.0


def series(entries: Sequence[Entry]) -> list[list[int]]:
    """The places of the entries, with the visits of each sensor's position together and in time order."""
    groups: dict[Hashable, list[int]] = {}
    for place, entry in enumerate(entries):
        key: Hashable = place
        if entry.asset and entry.time is not None and entry.stated:
            point = read_point(entry.point or "").place
            key = entry.asset, point, entry.direction, entry.stated.channels, isinstance(entry.time, datetime)
        groups.setdefault(key, []).append(place)
    return [sorted(places, key=lambda place: time_order(entries[place].time)) for places in groups.values()]


def ran_alike(one: Diagnosis, other: Diagnosis) -> bool:
    """Whether nothing says that two recordings were made at different speeds or loads."""
    speeds = [float(each.measures["rpm"]) for each in (one, other) if "rpm" in each.measures]
    apart = len(speeds) == 2 and not math.isclose(*speeds, rel_tol=SPEED_MATCH)
    return like_loads(one.load, other.load) is not False and not apart


def is_spoiled(result: Diagnosis) -> bool:
    """Whether its signal was not, or not all, the running machine's."""
    dead = any(each.check.startswith("channel ") for each in result.not_checked)
    return dead or any(each.code in SPOILED for each in result.obstacles)


def _rechecked(finding: Finding, later: Diagnosis) -> bool:
    """Whether the later visit would have found that fault again."""
    facts, checked = finding.evidence.facts, {*later.checked, *(each.fault for each in later.findings)}
    # What was found by the level, or by its pattern alone, needs no more than that to be found again.
    by_level = facts.get("level") and facts["level"].alarming and later.velocity_mm_s
    by_pattern = (
        finding.fault in BEARINGS and not facts.get("expected_order") and {"bearing", "outer_race"} & checked
    )
    unlisted = all(each.check != finding.fault for each in later.not_checked)
    return bool(
        finding.fault in checked or by_level or by_pattern or (unlisted and later.verdict != "not_assessable")
    )


class _Visit(NamedTuple):
    result: Diagnosis
    baseline: Baseline


class PointHistory:
    """Takes the `entries` of one series in time order: ask for `baselines`, diagnose, and give the result to `add`."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        times = [each.time for each in entries if each.time is not None and not each.point]
        # They may be of different bearings, and growth from one to another means nothing.
        self._mixed = any(same_visit(*pair) for pair in pairwise(times))
        self._sound, self._doubted, self._latest = list[_Visit](), list[_Visit](), list[Diagnosis]()
        self._open_faults: dict[Finding, Time | None] = {}

    def baselines(self, entry: Entry) -> Baselines | None:
        """The earlier sound visits at the entry's load or, if there are none, at any."""
        alike, like_load = self._alike(entry)
        return Baselines([each.baseline for each in alike], like_load, vouched=False) if alike else None

    def baseline_rows(self, entry: Entry) -> tuple[int, ...]:
        """The rows of those visits."""
        return tuple(each.result.row or 0 for each in self._alike(entry)[0])

    def _alike(self, entry: Entry) -> tuple[list[_Visit], bool | None]:
        earlier = [each for each in self._sound if each.result.time != entry.time]
        for wanted in (True, None, False):
            if alike := [each for each in earlier if like_loads(each.result.load, entry.load) is wanted]:
                return alike, wanted
        return [], None

    def add(self, result: Diagnosis, baseline: Baseline) -> Diagnosis:
        """The result with its change since the last visit. `baseline` is its recording, for later visits."""
        if self._mixed:
            return replace(result, notices=(*result.notices, UNNAMED))
        if is_spoiled(result):
            return result
        result = self._with_open_faults(result)
        last = next((each for each in reversed(self._latest) if each.time != result.time), None)
        self._latest = [*filter(None, [last]), replace(result, curves=())]
        if not self._open_faults:
            self._keep(_Visit(self._latest[-1], baseline))
        return replace(result, change=point_change(last, result)) if last else result

    def _with_open_faults(self, result: Diagnosis) -> Diagnosis:
        """A fault stays open until a visit could have found it again."""
        self._open_faults = {
            each: time for each, time in self._open_faults.items() if not _rechecked(each, result)
        }
        doubts = [
            Reason("not_rechecked", NOT_RECHECKED, fault=each.fault, time=time_text(time))
            for each, time in self._open_faults.items()
        ]
        self._open_faults |= dict.fromkeys(result.findings, result.time)
        if result.findings or not doubts:
            return result
        return replace(result, verdict="inconclusive", reasons=(*doubts, *result.reasons))

    def _keep(self, visit: _Visit) -> None:
        """A doubted rise belongs to the machine's scatter only once a later visit has come back from it."""
        alike = [each for each in self._sound if ran_alike(each.result, visit.result)]
        if alike and visit.result.verdict == "inconclusive":
            self._doubted = [*self._doubted, visit][:BASELINE_VISITS]
            return
        passed = [each for each in self._doubted if ran_alike(each.result, visit.result)]
        self._doubted = [each for each in self._doubted if each not in passed]
        # A first visit that was in doubt served only for want of a better one.
        if alike and alike[0].result.verdict == "inconclusive":
            self._sound, alike, passed = [each for each in self._sound if each not in alike], [], []
        joining = [*passed, visit][: max(BASELINE_VISITS - len(alike), 0)]
        self._sound = [*self._sound, *joining][:MOST_KEPT]


def baseline_notices(baselines: Baselines | None, result: Diagnosis) -> tuple[str, ...]:
    """What to bear in mind of the comparison that gave this result."""
    if not baselines:
        return ()
    if not baselines.vouched and any(
        each.reason.code == "no_baseline" and each.check == "imbalance" for each in result.not_checked
    ):
        return (UNMATCHED,)
    return (UNLIKE,) * (baselines.like_load is False)


def fault_changes(
    before: Sequence[Finding], now: Sequence[Finding], signs: Sequence[Finding]
) -> dict[str, tuple[str, ...]]:
    """The `new`, `worse` and `gone` of a `Change`. A fault that is still among the `signs` is not gone."""
    then, today = ({f.fault: grade_rank(f) for f in sorted(each, key=grade_rank)} for each in (before, now))
    return {
        "new": tuple(fault for fault in today if fault not in then),
        "worse": tuple(fault for fault, grade in today.items() if grade > then.get(fault, grade)),
        "gone": tuple(fault for fault in then if fault not in {*today, *(each.fault for each in signs)}),
    }


def point_change(before: Diagnosis, now: Diagnosis) -> Change:
    """From one visit of a point to the next."""
    assert before.time is not None
    earlier = {each.channel: each.velocity_rms_mm_s for each in before.levels}
    loudest = max(now.levels, key=lambda each: each.velocity_rms_mm_s or 0, default=None)
    # A lone channel is the same sensor, whatever the collector has named it.
    lone = len(earlier) == len(now.levels) == 1
    then = before.velocity_mm_s if lone else earlier.get(loudest.channel if loudest else "")
    faults = fault_changes(before.findings, now.findings, now.suspected)
    closed = {each.fault for each in before.findings if _rechecked(each, now)}
    faults["gone"] = tuple(fault for fault in faults["gone"] if fault in closed)
    ratio = now.velocity_mm_s / then if then and now.velocity_mm_s else None
    return Change(before.time, before.verdict, then, ratio, **faults)
