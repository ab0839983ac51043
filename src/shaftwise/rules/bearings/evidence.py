"""The sentences, facts and picture behind what the bearing rule says."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from shaftwise.analysis.bearings.combs import HARMONICS
from shaftwise.analysis.bearings.demodulation import Band
from shaftwise.analysis.bearings.irregular import Impacts
from shaftwise.analysis.bearings.late_signs import LateSigns
from shaftwise.analysis.bearings.search import EnvelopeSearch, FaultFamily
from shaftwise.analysis.channel import ChannelAnalysis
from shaftwise.analysis.marks import expected_marks, found_marks
from shaftwise.analysis.pictures import shown
from shaftwise.dsp.lines import peak_near, read_at
from shaftwise.dsp.spectra import RawSpectrum
from shaftwise.machine.catalogue import CATALOGUE
from shaftwise.machine.description import Bearing
from shaftwise.machine.forcing import BEARING_LINES, BEARING_SLIP, BearingGroup, harmonics
from shaftwise.machine.kinematics import bearing_variants
from shaftwise.results.curves import Curve, Marks
from shaftwise.results.diagnosis import Evidence, Finding, Line
from shaftwise.rules.bearings.naming import Naming
from shaftwise.rules.bearings.weight import has_late_lines, has_raised_floor, in_bursts

# Of all the elements, this share passes the outer race in a revolution, and the rest the inner.
RACE_SHARES = {"outer_race": 0.41, "inner_race": 0.59}
EXAMPLES = 3
# The grade rests on the deepest band, which is named too if it is so much deeper than the surest.
DEEPER = 1.1
PATTERNS = {
    "outer_race": " Its pattern is an outer race's, though a belt or another machine could make it too.",
    "inner_race": " Its sidebands at the shaft speed point to an inner race.",
    "rolling_element": " Its sidebands at a cage's rate point to a rolling element.",
}
RIVALS = {
    None: "",
    "harmonic": " It cannot be told from a harmonic of the shaft or the supply, which blades or a drive could make."
    " Give the impeller's blades, or record for longer.",
    "tones": " A few tones that beat make it, as a drive's do. Give supply_hz in the machine file.",
    "drive": " A motor on a drive buzzes at that rate too. Give its poles and supply_hz, or change the load and see"
    " whether the order moves.",
    "pickup": " It rings no resonance, so it may be electrical. Check the sensor's cable and earth.",
}
IRREGULAR = (
    "The band {band} holds impacts with no rhythm, at {spikiness:.0f} times its usual power, where noise reaches 4. A"
    " damaged ball does that, and so do dirt, poor lubrication and cavitation."
)


def family_evidence(
    family: FaultFamily,
    search: EnvelopeSearch,
    group: BearingGroup,
    signs: LateSigns | None,
    growth: tuple[float, float] | None,
) -> Evidence:
    """Of a family. `growth` is that of its depth and of its band's level over the baseline's."""
    match, fault = family.match, family.fault
    facts: dict[str, Any] = {
        "growth": None,
        "expected_order": fault.order / fault.shaft_order if fault.component else None,
    }
    rate = "{hz:.1f} Hz ({order:.3f} × shaft speed" + "; the geometry gives {expected_order:.3f}" * bool(
        fault.component
    )
    if in_bursts(family):
        code, hz, lines_hz = "impact_bursts", family.burst_hz, family.burst_hz * np.array([1, 2])
        depths = read_at(search.burst_spectrum(), lines_hz)
        text = f"Bursts of impacts at {rate}) raise broad humps at its first two harmonics in the envelope spectrum."
    else:
        code, hz, lines_hz = "impact_lines", match.hz, np.sort(match.lines_hz[match.visible])
        # Each line is read at its top, as a cursor would.
        own = RawSpectrum(search.envelopes.depths.hz, search.envelopes.depths.values[match.row])
        depths = np.array([peak_near(own, at, search.envelopes.bin_hz)[1] for at in lines_hz])
        count = len(match.visible) if fault.kind == "cage" else len(HARMONICS)
        facts |= {"band": match.band, "depth": family.size, "sought": count}
        facts |= {"log_odds": match.log_odds, "whitened_log_odds": family.match.whitened}
        facts |= {
            "harmonics": int(match.visible[:count].sum()),
            "sidebands": int(match.visible[count:].sum()),
        }
        text = "The envelope of {band} shows {harmonics} of {sought} harmonics"
        text += " and {sidebands} sidebands" * bool(facts["sidebands"])
        facts["band_depth"] = float(np.nanmax(depths, initial=0))
        text += f" of {rate}), with a depth of up to {{band_depth:.2f}}"
        text += " ({depth:.2f} in another band)" * (family.size > DEEPER * facts["band_depth"]) + "."
    order = hz / search.own_shaft_hz
    if not fault.component:
        facts["would_fit"] = would_fit(fault.kind, order)
        text += " The stated geometry gives no such line." * bool(group.faults) + PATTERNS.get(fault.kind, "")
        text += " It would fit {would_fit}." * bool(facts["would_fit"])
    if fault.component and not (search.confirmed or family.placed):
        facts["implied_rpm"] = 60 * hz / fault.order
        text += " No line confirms the speed, and this fault would put it at {implied_rpm:.0f} rpm."
    text += RIVALS[family.rival]
    if signs and has_late_lines(signs):
        facts |= (
            {"velocity_lines_mm_s": signs.lines, "velocity_floor_mm_s": signs.floor} if signs.in_mm_s else {}
        )
        text += (
            " Its lines show in the velocity spectrum too"
            + ", at {velocity_lines_mm_s:.2f} mm/s" * signs.in_mm_s
        )
        text += ", over a raised floor of {velocity_floor_mm_s:.1f} mm/s" * has_raised_floor(signs) + "."
    if growth:
        facts["depth_growth"], facts["growth"] = growth
        text += (
            " The depth is {depth_growth:.1f} times the baseline's, and the band's level {growth:.1f} times."
        )
    sizes = zip(lines_hz.tolist(), depths.tolist(), strict=True)
    lines = [Line(at, at / search.shaft_hz, depth, "depth") for at, depth in sizes]
    return Evidence(code, text, hz=hz, order=order, lines=lines, **facts)


def impacts_evidence(impacts: Impacts, growth: float | None) -> Evidence:
    """Of irregular impacts. `growth` is that of their band's level over the baseline's."""
    text = IRREGULAR + " The band is at {growth:.1f} times its level in the baseline." * (growth is not None)
    return Evidence("irregular_impacts", text, band=impacts.band, spikiness=impacts.spikiness, growth=growth)


def would_fit(kind: str, order: float) -> str:
    """The number of elements that would put that fault at this order, with the nearest sizes of the catalogue."""
    if kind not in PATTERNS:
        return ""
    name, multiple = BEARING_LINES[kind]
    misses = {
        code: min(
            abs(multiple * each[name] / order - 1) for each in bearing_variants(Bearing(designation=code))
        )
        for code in CATALOGUE
        if code.startswith(("60", "62", "63", "NU"))
    }
    codes = sorted(
        sorted((code for code in misses if misses[code] <= BEARING_SLIP / 2), key=misses.__getitem__)[
            :EXAMPLES
        ]
    )
    count = (
        f"a bearing of about {order / RACE_SHARES[kind]:.0f} elements" if kind in RACE_SHARES else "a bearing"
    )
    return f"{count}, such as a {' or '.join(codes)}" if codes else count * (kind in RACE_SHARES)


def envelope_curve(channel: ChannelAnalysis, search: EnvelopeSearch, band: Band | None) -> Curve:
    """The depths of one of the search's bands, or of its bursts, with the machine's expected lines."""
    envelopes = search.envelopes
    hz, depths = envelopes.depths.hz, envelopes.depths.values[envelopes.bands.index(band) if band else 0]
    hz, depths = (hz, depths) if band else search.burst_spectrum()
    title = f"Envelope spectrum of {channel.name}, {band or 'all frequencies, whitened'}"
    marks = expected_marks(channel.machine, search.shaft_hz, search.top_hz)
    return Curve(title, "Frequency (Hz)", "Depth", hz, depths, marks)


def pictures(channel: ChannelAnalysis, naming: Naming, said: Sequence[Finding]) -> list[Curve]:
    """An envelope spectrum of each band that what is `said` of the channel rests on, or else of the most telling."""
    search, marks = naming.search, dict[Band | None, list[Marks]]()
    for each in said:
        found = marks.setdefault(each.evidence.facts.get("band"), [])
        found += [found_marks(each.fault, each.lines)] if each.lines else []
    if odd := naming.unexplained:
        lines = tuple(harmonics(odd.match.hz, search.top_hz))
        marks.setdefault(odd.match.band, []).append(Marks("unexplained", lines, found=True))
    curves = (
        (envelope_curve(channel, search, band), found)
        for band, found in (marks or {search.envelopes.bands[naming.row]: []}).items()
    )
    return [shown(replace(curve, marks=(*curve.marks, *found))) for curve, found in curves]
