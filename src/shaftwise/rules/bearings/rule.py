"""Which bearings can be checked in which channels, and one answer for each from all of them."""

from collections.abc import Iterable
from dataclasses import replace

from shaftwise.analysis.bearings.demodulation import Band, band_depths, demodulate
from shaftwise.analysis.bearings.reach import (
    QUANTITIES,
    can_search,
    groups_or_unknown,
    shared_orders,
    shortfall,
)
from shaftwise.analysis.bearings.search import search_extent
from shaftwise.analysis.channel import FELT_HZ, ChannelAnalysis
from shaftwise.analysis.recording import Analysis
from shaftwise.analysis.reference import Reference
from shaftwise.core.errors import refusal
from shaftwise.core.reasons import Reason
from shaftwise.dsp.spectra import RawSpectrum
from shaftwise.machine.forcing import BEARING_FAULTS, BearingGroup, bearing_groups
from shaftwise.results.diagnosis import Finding
from shaftwise.rules.bearings.evidence import pictures
from shaftwise.rules.bearings.judgement import Judge
from shaftwise.rules.bearings.naming import Naming, name_faults
from shaftwise.rules.outcome import Outcome, skipped, together
from shaftwise.rules.rivals import one_each
from shaftwise.rules.rule import Rule, speed

NO_GEOMETRY = (
    "No bearing geometry is known, so only clear damage could be seen. Pass `bearing=`, or add [[bearings]] to the"
    " machine file."
)
NO_ORDERS = "The orders{of} are not known. Give the bearing's geometry."
# The first damage of a bearing often rings only above this frequency.
EARLY_HZ = 5000
NARROW = "The recording reaches {top_hz:.0f} Hz, and the earliest bearing damage often rings only higher."
FOREIGN = (
    "Impacts at {hz:.1f} Hz are too slow for a bearing and come from elsewhere, such as a drive. Only clear damage"
    " could be seen beside them. Check the sensor's cable and earth, or record at 25 kHz or more."
)
HIDDEN = "The fault's lines{of} cannot be told from mesh or blade lines in so short a recording. Record for longer."


def _channels(analysis: Analysis) -> list[ChannelAnalysis]:
    channels = analysis.select(*QUANTITIES)
    if not channels and (analysis.machine.bearings or not analysis.select("current")):
        text = (
            "Bearings need a channel of acceleration, velocity or sound. If there is one, pass `quantity=`."
        )
        raise refusal("no_vibration", text)
    return channels


def _check(analysis: Analysis, baseline: Reference | None) -> Outcome:
    outcome = together(
        _check_group(analysis, baseline, group) for group in groups_or_unknown(analysis.machine)
    )
    # Beside a fault, what is faint in the same channel is most likely its echo, whichever bearing it fits.
    loud = {each.channel for each in outcome.findings}
    return replace(outcome, suspected=tuple(each for each in outcome.suspected if each.channel not in loud))


def _check_group(analysis: Analysis, baseline: Reference | None, group: BearingGroup) -> Outcome:
    outcome = _coverage(analysis, group)
    judges = [
        Judge(group, channel, _naming(channel, group), baseline)
        for channel in _channels(analysis)
        if can_search(group, channel.steady, analysis.known_speed.hz)
    ]
    if not judges:
        return outcome
    if all(judge.naming.noise for judge in judges) and (noise := judges[0].naming.noise):
        outcome = _only_clear_damage(outcome, Reason("foreign_impacts", FOREIGN, hz=noise.hz))
    said = together(judge.outcome() for judge in judges)
    findings, signs = one_each(said.findings, said.suspected)
    said = replace(said, findings=_surest(findings), suspected=_surest(signs))
    said = replace(said, suspected=(), suspicions=()) if said.findings else said
    told = (*said.findings, *said.suspected)
    by_name = {judge.channel.name: judge for judge in judges}
    shown = [by_name[name] for name in dict.fromkeys(each.channel for each in told) if name]
    curves = (
        curve
        for judge in shown or [max(judges, key=lambda judge: _interest(judge.naming))]
        for curve in pictures(
            judge.channel, judge.naming, [each for each in told if each.channel == judge.channel.name]
        )
    )
    return outcome + said + Outcome(curves=tuple(curves))


def _coverage(analysis: Analysis, group: BearingGroup) -> Outcome:
    """What is checked, and why the rest is not. A check counts only if it would have found a moderate fault."""
    of = f" of {' and '.join(group.names)}" if len(analysis.machine.bearings) > len(group.names) else ""
    known = [fault.kind for fault in group.faults]
    unknown = Reason("no_geometry", NO_ORDERS if known or of else NO_GEOMETRY, of=of)
    lacks = {each: shortfall(group, each, of) for each in _channels(analysis)}
    outcome = skipped([name for name in BEARING_FAULTS if name not in known], unknown)
    if all(lacks.values()):
        return (
            skipped(known or ["bearing"], min(filter(None, lacks.values())), obstacle=bool(known)) + outcome
        )
    orders = shared_orders(group, analysis.machine)
    searches = [channel.envelope_search(*orders) for channel, lack in lacks.items() if not lack]
    hidden = [fault.kind for fault in group.faults if not any(each.can_show(fault) for each in searches)]
    races = "outer_race" in hidden or "inner_race" in hidden
    outcome += skipped(hidden, Reason("lines_hidden", HIDDEN, of=of), obstacle=races)
    if (top_hz := max(each.recorded.rate for each in lacks) / 2) < EARLY_HZ:
        outcome += Outcome(notices=(NARROW.format(top_hz=top_hz),))
    return outcome + Outcome(checked=tuple(name for name in known or ["bearing"] if name not in hidden))


def _only_clear_damage(coverage: Outcome, reason: Reason) -> Outcome:
    if not coverage.checked:
        return coverage
    elements = [name for name in coverage.checked if name != "bearing"]
    return replace(coverage, checked=("bearing",), notices=(*coverage.notices, reason)) + skipped(
        elements, reason
    )


def _naming(channel: ChannelAnalysis, group: BearingGroup) -> Naming:
    search = channel.envelope_search(*shared_orders(group, channel.machine))
    others = [
        fault
        for each in bearing_groups(channel.machine)
        if each != group
        for fault in (*each.faults, *each.variants)
    ]
    return name_faults(
        search, [*group.faults, *(each for each in group.variants if each.kind.endswith("_race"))], others
    )


def _surest(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """One for each fault: from the channel that is surest of it, and then the deepest."""
    best: dict[str, Finding] = {}
    for each in sorted(findings, key=lambda each: (-each.confidence, -each.evidence.facts.get("depth", 0))):
        best.setdefault(each.fault, each)
    return tuple(best.values())


def _interest(naming: Naming) -> tuple[bool, bool, float]:
    odds = naming.leader.match.log_odds if naming.leader else 0.0
    return bool(naming.families), bool(naming.unexplained or naming.irregular), odds


def telling_band(channel: ChannelAnalysis) -> Band:
    """The band that this rule shows for the channel or, with no speed, the most deeply modulated one."""
    if channel.speed is None:
        signal, rate = channel.steady.read(), channel.steady.rate
        envelopes = demodulate(
            signal, rate, top_hz=rate / 32, narrowest_hz=rate / 16, longest_seconds=len(signal) / rate
        )
        return envelopes.bands[envelopes.deepest]
    best = max((_naming(channel, group) for group in groups_or_unknown(channel.machine)), key=_interest)
    return best.search.envelopes.bands[best.row]


def depth_spectrum(channel: ChannelAnalysis, band: Band) -> RawSpectrum:
    """The envelope spectrum of any band in depths, as this rule measures them."""
    signal, rate, top_hz, seconds = channel.steady.read(), channel.steady.rate, 0.0, channel.steady.seconds
    if channel.speed:
        orders = shared_orders(groups_or_unknown(channel.machine)[0], channel.machine)
        top_hz, seconds = search_extent(channel.speed.hz, *orders)
    return band_depths(signal, rate, band, top_hz=max(top_hz, FELT_HZ), longest_seconds=seconds)


RULE = Rule(BEARING_FAULTS, (_channels, speed), _check)
