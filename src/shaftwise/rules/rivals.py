"""Where several findings rest on the same vibration, which one explains it. No rule decides this for another."""

from collections.abc import Sequence
from dataclasses import replace

from shaftwise.core.reasons import Reason
from shaftwise.machine.forcing import BEARING_FAULTS
from shaftwise.results.diagnosis import SEVERITIES, Finding
from shaftwise.rules.outcome import CARRIES, LEVEL, Outcome, skipped

BEARINGS = (*BEARING_FAULTS, "bearing")
GEARS = ("gear_tooth", "gear_wear")
ROTORS = ("imbalance", "misalignment", "looseness", "rub")
FLOORS = ("lubrication", "cavitation")
# Between two recordings of one visit, a defect's rate moves by up to this share.
SAME_RATE = 0.02
# A rival cause is worth a word if it adds this share of what the leading one does. Less is a side effect.
RIVAL_SHARE = 0.5
# No rival is surer than this.
RIVALLED = 0.45
# A buffer that repeats has lines of its own, unless it is as long as a recording, in seconds.
WHOLE_BUFFER = 1.0
NO_MACHINE = ("only_hum", "sensor_noise")
HIDDEN_BY_TOOTH = Reason(
    "hidden_by_tooth",
    "The damaged tooth on the motor's shaft raises the same lines. Measure again after its repair.",
)


def settled(outcome: Outcome) -> Outcome:
    """The outcome of one recording, without what a dead sensor made or another of its findings explains."""
    findings, signs = (
        [each for each in said if not any(_made_by(reason, each) for reason in outcome.obstacles)]
        for said in (outcome.findings, outcome.suspected)
    )
    if any(
        each.fault == "gear_tooth" and each.evidence.facts.get("sideband_order") == 1 for each in findings
    ):
        findings = [each for each in findings if each.fault != "eccentricity"]
        outcome = replace(outcome, checked=tuple(name for name in outcome.checked if name != "eccentricity"))
        outcome += skipped(["eccentricity"], HIDDEN_BY_TOOTH)
    kept, suspected = one_each(findings, signs)
    dead = {
        each.facts["channel"]
        for each in outcome.obstacles
        if each.code in (*NO_MACHINE, "repeats", "false_level")
    }
    doubts = tuple(each for each in outcome.suspicions if each.facts.get("channel") not in dead)
    return replace(outcome, findings=kept, suspected=suspected, suspicions=doubts)


def one_each(
    findings: Sequence[Finding], signs: Sequence[Finding]
) -> tuple[tuple[Finding, ...], tuple[Finding, ...]]:
    """One finding for each defect, at the place where it is strongest, and the signs and rival causes that remain.

    They may come from any channels, stretches and points of one machine. Both come back surest first.
    """
    kept, demoted = _strongest(findings), list[Finding]()
    kept = [each for each in kept if not any(_explains(other, each) for other in kept if other is not each)]
    for each in [each for each in kept if any(_leads(other, each) for other in kept if other is not each)]:
        kept.remove(each)
        demoted.append(as_rival(each))
    signs = _strongest([*demoted, *signs])
    left = [
        each
        for each in signs
        if not any(same_defect(other, each) or _explains(other, each) for other in kept)
        and not any(_overshadows(other, each) for other in (*kept, *signs))
    ]
    return _surest_first(kept), _surest_first(left)


def same_defect(one: Finding, other: Finding) -> bool:
    """Whether both tell of one defect, as two sensors or two stretches of time show it."""
    if (
        one.fault in BEARINGS
        and other.fault in BEARINGS
        and (one.channel, one.point) != (other.channel, other.point)
    ):
        # A bearing is heard next door at the same rate, whatever the geometry there would call it.
        rates = one.evidence.facts.get("hz"), other.evidence.facts.get("hz")
        if all(rates):
            return _same_rate(*rates)
        if "irregular_impacts" in (one.evidence.code, other.evidence.code):
            return True
    if one.fault != other.fault:
        return False
    rates = one.evidence.facts.get("source_hz"), other.evidence.facts.get("source_hz")
    return one.component == other.component and (
        one.point == other.point or not all(rates) or _same_rate(*rates)
    )


def _same_rate(one: float | None, other: float | None) -> bool:
    return bool(one and other and abs(one / other - 1) <= SAME_RATE)


def as_rival(finding: Finding) -> Finding:
    """The finding as a cause that fits too."""
    return replace(finding, confidence=min(finding.confidence, RIVALLED), severity="slight")


def strength(finding: Finding) -> float:
    """How strongly its sensor feels it. This compares only findings of one kind."""
    return float(finding.evidence.facts.get("strength", 0))


def grade_rank(finding: Finding) -> int:
    """The place of its grade in `SEVERITIES`. One without a grade counts as slight."""
    return SEVERITIES.index(finding.severity or "slight")


def _surest_first(findings: Sequence[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(findings, key=lambda each: (each.confidence, grade_rank(each)), reverse=True))


def _strongest(findings: Sequence[Finding]) -> list[Finding]:
    """Each defect as the strongest place shows it, and as sure and as bad as any place that names it alike."""
    groups: list[list[Finding]] = []
    for each in sorted(
        findings, key=lambda each: (strength(each), each.confidence, grade_rank(each)), reverse=True
    ):
        if group := next((group for group in groups if same_defect(group[0], each)), None):
            group.append(each)
        else:
            groups.append([each])
    best = []
    for group in groups:
        # Impacts with a rate say more than those without.
        first = next((each for each in group if each.evidence.code != "irregular_impacts"), group[0])
        alike = [each for each in group if each.fault == first.fault]
        confidence, worst = max(each.confidence for each in alike), max(alike, key=grade_rank)
        best.append(replace(first, confidence=confidence, severity=worst.severity))
    return best


def _one_rotor(one: Finding, other: Finding) -> bool:
    rates = (each.evidence.facts.get("source_hz") for each in (one, other))
    # The many lines of one loose shaft fall on another's harmonics and fractions too.
    crowded = {one.fault, other.fault} <= {"looseness", "rub"} and (one.channel, one.point) == (
        other.channel,
        other.point,
    )
    return one.fault in ROTORS and other.fault in ROTORS and (crowded or _same_rate(*rates))


def _leads(leader: Finding, finding: Finding) -> bool:
    """One rotor, or one raised floor, gets one name."""
    rivals = _one_rotor(leader, finding) or (leader.fault in FLOORS and finding.fault in FLOORS)
    return rivals and (strength(leader), leader.fault) > (strength(finding), finding.fault)


def _overshadows(leader: Finding, sign: Finding) -> bool:
    if sign.fault in FLOORS and leader.fault in BEARINGS and leader.point == sign.point:
        return leader.evidence.code != "irregular_impacts" and leader.confidence > sign.confidence
    return _one_rotor(leader, sign) and strength(sign) < RIVAL_SHARE * strength(leader)


def _explains(cause: Finding, finding: Finding) -> bool:
    if finding.evidence.code == "uneven_mesh" and cause.evidence.code in ("uneven_mesh", "peak_each_turn"):
        # A bad gear shakes the whole box, and so also reads as wear in the averages of the other shafts.
        return cause.fault == "gear_tooth" or _wear(cause) > _wear(finding)
    if finding.fault == LEVEL:
        facts = cause.evidence.facts
        carries = (
            (facts.get("share") or 0) >= CARRIES or cause.fault in GEARS or "velocity_lines_mm_s" in facts
        )
        return carries and grade_rank(cause) >= grade_rank(finding)
    # Impacts raise the floor. Bad teeth also raise many harmonics of their shaft, just as looseness does.
    if finding.fault in FLOORS:
        return cause.fault in (*GEARS, *BEARINGS) and cause.point == finding.point
    return finding.fault in ("looseness", "rub") and cause.fault in GEARS


def _wear(finding: Finding) -> tuple[float, int]:
    return finding.confidence, -finding.evidence.facts["shaft_number"]


def _made_by(obstacle: Reason, finding: Finding) -> bool:
    """Whether the finding rests on what a dead sensor or a false level has put into its channel."""
    if obstacle.facts.get("channel") != finding.channel:
        return False
    if obstacle.code == "repeats":
        return bool(obstacle.facts["seconds"] < WHOLE_BUFFER)
    return obstacle.code in NO_MACHINE and finding.fault not in BEARINGS
