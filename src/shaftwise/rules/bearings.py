"""Rolling bearings: impacts that repeat at a fault frequency show as a family of lines in the envelope."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from shaftwise.analysis.bearings.combs import CONFIRMED, HARMONICS, SURE, Match
from shaftwise.analysis.bearings.demodulation import Band, demodulate
from shaftwise.analysis.bearings.reach import shared_orders, shortfall
from shaftwise.analysis.bearings.search import SLIP_SPREAD, EnvelopeSearch, FaultFamily
from shaftwise.analysis.channel import ChannelAnalysis
from shaftwise.analysis.marks import expected_marks, found_marks
from shaftwise.analysis.pictures import shown
from shaftwise.analysis.recording import Analysis
from shaftwise.core.errors import refusal
from shaftwise.core.reasons import Reason
from shaftwise.core.units import Quantity
from shaftwise.dsp.lines import read_at
from shaftwise.machine.forcing import BEARING_FAULTS, BearingGroup, bearing_groups, harmonics
from shaftwise.results.diagnosis import SEVERITIES, Curve, Evidence, Line, Marks, Severity
from shaftwise.rules.bearing_naming import Naming, in_bursts, in_lines, is_plain, name_faults
from shaftwise.rules.growth import CHANGED, growth_grade
from shaftwise.rules.outcome import Outcome, found, grade, skipped, suspected, together
from shaftwise.rules.rule import Rule, speed

QUANTITIES: tuple[Quantity | None, ...] = ("acceleration", "velocity", "sound", None)
UNKNOWN = BearingGroup((), (), 1.0)
# Depths of modulation from which impacts stand about 10 dB and 20 dB over the rest of their band.
MODERATE_DEPTH = 0.6
SEVERE_DEPTH = 1.3
# The picture shows this share of the envelope spectrum: three harmonics of the fastest fault.
SHOWN_SHARE = 0.65
NO_GEOMETRY = "No bearing geometry is known. Pass `bearing=`, or add [[bearings]] to the machine file."
NO_ORDERS = "The orders{of} are not known. Give the bearing's geometry."
HIDDEN = (
    "The fault's lines{of} cannot be told from shaft, mesh or supply lines in so short a recording. Record for"
    " longer."
)
RATE = "{hz:.1f} Hz ({order:.3f} × shaft speed; the geometry gives {expected_order:.3f})"
HINT = (
    "Channel '{channel}' hints at {fault} in {component}, not clearly enough to name it. {evidence} Measure"
    " again soon."
)
UNEXPLAINED = (
    "Channel '{channel}' has strong impacts at {hz:.1f} Hz ({order:.2f} orders), which the machine file does not"
    " explain. Check the speed, and give the bearings, blades and supply."
)


def _channels(analysis: Analysis) -> list[ChannelAnalysis]:
    channels = analysis.select(*QUANTITIES)
    if not channels and (analysis.machine.bearings or not analysis.select("current")):
        text = (
            "Bearings need a channel of acceleration, velocity or sound. If there is one, pass `quantity=`."
        )
        raise refusal("no_vibration", text)
    return channels


def _check(analysis: Analysis, baseline: Analysis | None) -> Outcome:
    groups = bearing_groups(analysis.machine) or (UNKNOWN,)
    return together(_check_group(analysis, baseline, group) for group in groups)


def _check_group(analysis: Analysis, baseline: Analysis | None, group: BearingGroup) -> Outcome:
    of = f" of {' and '.join(group.names)}" if len(analysis.machine.bearings) > len(group.names) else ""
    known = [fault.kind for fault in group.faults]
    unknown = Reason("no_geometry", NO_ORDERS if known or of else NO_GEOMETRY, of=of)
    outcome = skipped([name for name in BEARING_FAULTS if name not in known], unknown)
    lacks = {each: shortfall(group, each.steady, analysis.known_speed.hz, of) for each in _channels(analysis)}
    if all(lacks.values()):
        return outcome + skipped(known, min(filter(None, lacks.values())), obstacle=bool(known))

    orders = shared_orders(group, analysis.machine)
    searches = {channel: channel.envelope_search(*orders) for channel, lack in lacks.items() if not lack}
    sought = [fault for fault in group.faults if any(search.can_show(fault) for search in searches.values())]
    hidden = [fault.kind for fault in group.faults if fault not in sought]
    outcome += Outcome(checked=tuple(fault.kind for fault in sought))
    outcome += skipped(
        hidden,
        Reason("lines_hidden", HIDDEN, of=of),
        obstacle="outer_race" in hidden or "inner_race" in hidden,
    )

    namings = {channel: name_faults(search, sought) for channel, search in searches.items()}
    if baseline:
        namings = {
            each: _only_new(namings[each], each, baseline.channel(each.name), orders) for each in namings
        }
    deepest: dict[str, tuple[ChannelAnalysis, FaultFamily]] = {}
    named = ((channel, family) for channel, naming in namings.items() for family in naming.named)
    for channel, family in sorted(named, key=lambda pair: -pair[1].match.depth):
        deepest.setdefault(family.fault.kind, (channel, family))
    for place, (channel, family) in enumerate(deepest.values()):
        outcome += _finding(channel, baseline, group, searches[channel], family, place)
    outcome += together(_remarks(channel, naming, quiet=bool(deepest)) for channel, naming in namings.items())
    best = (
        next(iter(deepest.values()))[0]
        if deepest
        else max(namings, key=lambda each: _interest(namings[each]))
    )
    return outcome + Outcome(curves=(_picture(best, namings[best]),))


def _only_new(
    naming: Naming, channel: ChannelAnalysis, before: ChannelAnalysis, orders: tuple[float, float]
) -> Naming:
    """The naming without the faint or unexplained families that the baseline has just as strongly."""

    def is_new(match: Match) -> bool:
        hz = match.hz * before.known_speed.hz / channel.known_speed.hz
        then = before.envelope_search(*orders).with_all.near(hz, SLIP_SPREAD, HARMONICS)
        return then.log_odds < CONFIRMED or match.depth >= CHANGED * then.depth

    new = [
        each for each in (*naming.named, naming.doubtful) if each and (is_plain(each) or is_new(each.match))
    ]
    return replace(
        naming,
        named=tuple(family for family in naming.named if family in new),
        doubtful=naming.doubtful if naming.doubtful in new else None,
        unexplained=naming.unexplained if naming.unexplained and is_new(naming.unexplained) else None,
    )


def _interest(naming: Naming) -> tuple[bool, bool, float]:
    return (
        bool(naming.named),
        naming.unexplained is not None,
        naming.leader.match.log_odds if naming.leader else 0.0,
    )


def _finding(
    channel: ChannelAnalysis,
    baseline: Analysis | None,
    group: BearingGroup,
    search: EnvelopeSearch,
    family: FaultFamily,
    place: int,
) -> Outcome:
    match, band, growth = family.match, family.match.band, None
    severity: Severity = grade(match.depth, MODERATE_DEPTH, SEVERE_DEPTH) if in_lines(family) else "slight"
    if baseline and (before := baseline.channel(channel.name)).steady.rate >= 2 * band.high_hz * 0.99:
        # Shaft harmonics would swamp a band that starts at 0 Hz.
        edges = max(band.low_hz, band.high_hz / 8), min(band.high_hz, before.steady.rate / 2)
        growth = channel.steady_spectrum().band_rms(*edges) / before.steady_spectrum().band_rms(*edges)
        severity = max(severity, growth_grade(growth), key=SEVERITIES.index)
    margin = (
        (match.log_odds - SURE) / 3 + 2 * match.depth if in_lines(family) else 2 * math.log2(family.bursts)
    )
    sensor_on = (channel.machine.sensor(channel.name).bearing or "").casefold()
    component = next((name for name in group.names if name.casefold() == sensor_on), family.fault.component)
    # A second fault is the less sure, since the first may have made its lines.
    margin = min(margin, 1) if place else margin
    return found(
        family.fault.kind, component, channel.name, margin, severity, _evidence(family, search, growth)
    )


def _evidence(family: FaultFamily, search: EnvelopeSearch, growth: float | None = None) -> Evidence:
    match, fault = family.match, family.fault
    facts: dict[str, Any] = {"growth": growth, "expected_order": fault.order / fault.shaft_order}
    if in_bursts(family):
        code, hz, lines_hz = "impact_bursts", family.burst_hz, family.burst_hz * np.array([1, 2])
        depths = read_at(search.burst_spectrum(), lines_hz)
        text = (
            "Bursts of impacts at "
            + RATE
            + " raise broad humps at its first two harmonics in the envelope spectrum."
        )
    else:
        code, hz, lines_hz = "impact_lines", match.hz, np.sort(match.lines_hz[match.visible])
        depths = read_at(search.envelopes.depths, lines_hz)[match.row]
        count = len(match.visible) if fault.kind == "cage" else len(HARMONICS)
        facts |= {"band": match.band, "depth": match.depth, "log_odds": match.log_odds, "sought": count}
        facts |= {
            "harmonics": int(match.visible[:count].sum()),
            "sidebands": int(match.visible[count:].sum()),
        }
        text = "The envelope of {band} shows {harmonics} of {sought} harmonics"
        text += (
            " and {sidebands} sidebands" * bool(facts["sidebands"])
            + " of "
            + RATE
            + ", with a depth of {depth:.2f}."
        )
    text += " The band is at {growth:.1f} times its level in the baseline." * (growth is not None)
    sizes = zip(lines_hz.tolist(), depths.tolist(), strict=True)
    lines = [Line(at, at / search.shaft_hz, depth, "depth") for at, depth in sizes]
    return Evidence(code, text, hz=hz, order=hz / search.own_shaft_hz, lines=lines, **facts)


def _remarks(channel: ChannelAnalysis, naming: Naming, *, quiet: bool) -> Outcome:
    outcome = Outcome()
    if (family := naming.doubtful) and not quiet:
        fault = "cage or rolling_element" if family.fault.kind == "cage" else family.fault.kind
        facts = {"component": family.fault.component, "evidence": _evidence(family, naming.search)}
        outcome += suspected("faint_impacts", HINT, channel=channel.name, fault=fault, **facts)
    if (match := naming.unexplained) and not quiet:
        order = match.hz / naming.search.shaft_hz
        outcome += suspected(
            "unexplained_impacts", UNEXPLAINED, channel=channel.name, hz=match.hz, order=order
        )
    if match := naming.interference:
        notice = f"Lines at {match.hz:.0f} Hz, strongest at very high frequency, were taken for a drive's interference."
        outcome += Outcome(notices=(notice,))
    return outcome


def telling_band(channel: ChannelAnalysis) -> Band:
    """The band that this rule shows for the channel or, with no speed, the most deeply modulated one."""
    if channel.speed is None:
        signal, rate = channel.steady.read(), channel.steady.rate
        envelopes = demodulate(
            signal, rate, top_hz=rate / 32, narrowest_hz=rate / 16, longest_seconds=len(signal) / rate
        )
        return envelopes.bands[envelopes.deepest]
    namings = []
    for group in bearing_groups(channel.machine) or (UNKNOWN,):
        search = channel.envelope_search(*shared_orders(group, channel.machine))
        namings.append(name_faults(search, list(filter(search.can_show, group.faults))))
    best = max(namings, key=_interest)
    return best.search.envelopes.bands[best.row]


def _picture(channel: ChannelAnalysis, naming: Naming) -> Curve:
    """The envelope spectrum that has the most to say, with the expected lines and those that were found."""
    search, top_hz = naming.search, SHOWN_SHARE * naming.search.top_hz
    hz = search.envelopes.depths.hz
    depths = search.envelopes.depths.values[naming.row]
    band = str(search.envelopes.bands[naming.row])
    if naming.leader and in_bursts(naming.leader):
        (hz, depths), band = search.burst_spectrum(), "all frequencies, whitened"
    marks = [*expected_marks(channel.machine, search.shaft_hz, top_hz)]
    marks += [found_marks(family.fault.kind, _evidence(family, search).lines) for family in naming.named]
    if naming.unexplained:
        marks.append(Marks("unexplained", tuple(harmonics(naming.unexplained.hz, top_hz)), found=True))
    title = f"Envelope spectrum of {channel.name}, {band}"
    return shown(Curve(title, "Frequency (Hz)", "Depth", hz, depths, tuple(marks)), top_hz)


RULE = Rule(BEARING_FAULTS, (_channels, speed), _check)
