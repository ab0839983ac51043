"""From what one channel names to faults and early signs: by their size, and by their growth over a baseline."""

from dataclasses import dataclass, replace

import numpy as np

from shaftwise.analysis.bearings.combs import CONFIRMED, DEEP, HARMONICS, Match
from shaftwise.analysis.bearings.demodulation import Band
from shaftwise.analysis.bearings.late_signs import late_signs
from shaftwise.analysis.bearings.reach import can_search, shared_orders
from shaftwise.analysis.bearings.search import SLIP_SPREAD, EnvelopeSearch, FaultFamily
from shaftwise.analysis.bearings.tones import only_beats
from shaftwise.analysis.channel import ChannelAnalysis
from shaftwise.analysis.reference import CHANGED, MUCH_CHANGED, Reference
from shaftwise.core.units import find_unit
from shaftwise.machine.forcing import BearingGroup, bearing_groups
from shaftwise.results.diagnosis import SEVERITIES, Evidence, Finding, Severity
from shaftwise.rules.bearings.evidence import family_evidence, impacts_evidence
from shaftwise.rules.bearings.naming import Naming
from shaftwise.rules.bearings.weight import (
    MODERATE_DEPTH,
    confidence,
    has_sidebands,
    in_bursts,
    is_large,
    is_sure,
    severity,
)
from shaftwise.rules.growth import growth_grade
from shaftwise.rules.outcome import Outcome, suspicion, together

# What has a likely rival cause is no surer than this, and what has grown so much no less sure than that.
RIVALLED, GROWN = 0.5, 0.8
# The strength of impacts is sought among so many of the bands that they modulate most deeply.
STRONG_BANDS = 12
USUAL_POLES, USUAL_MOTOR_SLIP = (2, 4, 6, 8), 0.04
UNEXPLAINED = (
    "Channel '{channel}' has strong impacts at {hz:.1f} Hz ({order:.2f} orders), which are like no bearing's. They"
    " may come from a belt, a drive or another machine, and can hide faint damage. A baseline that has them sets"
    " them aside."
)
KNOCKS = (
    "Channel '{channel}' has hard impacts in step with the shaft or the supply, in {band}. Look for a rub, a loose"
    " part, a damaged tooth or a cracked inner ring. A baseline that has them sets them aside."
)
AS_BEFORE = (
    "The baseline has the impacts at {hz:.1f} Hz in channel '{name}' as strongly, so they were set aside. If it is not"
    " of a sound machine, diagnose without it."
)
PICKUP = "Impacts at {hz:.0f} Hz, as strong at every frequency, were taken for a drive's interference."


@dataclass(frozen=True, eq=False)
class Judge:
    """For a `group`'s `naming` in a `channel`."""

    group: BearingGroup
    channel: ChannelAnalysis
    naming: Naming
    baseline: Reference | None

    @property
    def before(self) -> ChannelAnalysis | None:
        """The baseline's channel."""
        return self.baseline.channel(self.channel.name) if self.baseline else None

    @property
    def earlier(self) -> EnvelopeSearch | None:
        """The baseline's search."""
        return self._search_of(self.before) if self.before else None

    def _search_of(self, channel: ChannelAnalysis) -> EnvelopeSearch:
        return channel.envelope_search(*shared_orders(self.group, self.channel.machine))

    def outcome(self) -> Outcome:
        """The channel's faults, early signs and remarks."""
        outcome = together(map(self._of_family, self.naming.families)) + self._of_irregular_impacts()
        if (odd := self.naming.unexplained) and self._depth_growth(odd.match, odd.size) >= CHANGED:
            hz, order = odd.match.hz, odd.match.hz / self.naming.search.shaft_hz
            outcome += suspicion(
                "unexplained_impacts", UNEXPLAINED, channel=self.channel.name, hz=hz, order=order
            )
        if match := self.naming.pickup:
            outcome += Outcome(notices=(PICKUP.format(hz=match.hz),))
        return outcome

    def _of_family(self, family: FaultFamily) -> Outcome:
        match, kind, foretold = family.match, family.fault.kind, bool(family.fault.component)
        large = is_large(family)
        # Sidebands are no harmonics either, and a band from 0 Hz holds the tones of the shaft.
        unconfirmed = family.match.whitened < CONFIRMED and not has_sidebands(family) and match.band.low_hz
        if large and unconfirmed and only_beats(self.channel.steady_spectrum(), match):
            family = replace(family, rival="tones")
        elif self._may_be_a_drives(family):
            family = replace(family, rival="drive")
        deeper, louder = self._depth_growth(match, family.size), self._level_growth(match.band)
        # Depth saturates, so of a deep family the level tells more.
        least_louder = CHANGED if family.size >= MODERATE_DEPTH else MUCH_CHANGED
        changed = deeper >= CHANGED or (louder or 0) >= least_louder
        # What the baseline has just as strongly is how this machine is, unless the geometry names it and it is large.
        # An earlier visit that nobody vouched for may have had the damage already.
        excused = (self.baseline and self.baseline.vouched) or family.rival or family.size < DEEP
        if excused and not (changed or (large and foretold and not family.rival) or in_bursts(family)):
            return Outcome(
                notices=(AS_BEFORE.format(hz=match.hz, name=self.channel.name),) * (family.size >= DEEP)
            )
        grown = is_sure(family) and deeper >= MUCH_CHANGED and self._deeper_than_ever(family)
        signs = (
            late_signs(self.channel.steady_spectrum(), self.channel.recorded.quantity, match.hz)
            if large
            else None
        )
        evidence = family_evidence(
            family, self.naming.search, self.group, signs, (deeper, louder) if louder else None
        ).adding(strength=self._strength(family))
        # A second fault is the less sure, since the first may have made its lines.
        sure = max(confidence(family), GROWN * grown) * (
            1 if match is self.naming.families[0].match else GROWN
        )
        if family.rival or not (large or grown or in_bursts(family)):
            sure = min(sure, RIVALLED) if family.rival else sure
            return Outcome(suspected=(self._finding(kind, sure, "slight", evidence),))
        grades = severity(family, signs) if signs else "slight", growth_grade(louder or 1)
        return Outcome((self._finding(kind, sure, max(grades, key=SEVERITIES.index), evidence),))

    def _may_be_a_drives(self, family: FaultFamily) -> bool:
        """A motor buzzes at twice the frequency that it is fed, which is its poles times a little over its speed."""
        motor, shaft_hz = self.channel.machine.motor, self.naming.search.shaft_hz
        if has_sidebands(family):
            return False
        if not motor.poles:
            return not family.fault.component and any(
                _slips(family.match.hz / shaft_hz / poles) for poles in USUAL_POLES
            )
        # Twice a supply that fits the speed is a known line, and was set aside.
        supply_known = motor.supply_hz and _slips(2 * motor.supply_hz / motor.poles / shaft_hz)
        return not supply_known and _slips(family.match.hz / shaft_hz / motor.poles)

    def _of_irregular_impacts(self) -> Outcome:
        if not (impacts := self.naming.irregular):
            return Outcome()
        louder = self._level_growth(impacts.band)
        evidence = impacts_evidence(impacts, louder).adding(strength=self._level(impacts.band))
        if self.earlier and louder:
            spikier = (
                impacts.spikiness
                / self.earlier.envelopes.spikiness[self._earlier_row(self.earlier, impacts.band)]
            )
            if max(spikier, louder) < CHANGED:
                return Outcome()
            if min(spikier, louder) >= MUCH_CHANGED and not impacts.in_step:
                return Outcome((self._finding("bearing", GROWN, growth_grade(louder), evidence),))
        if impacts.in_step:
            return suspicion("knocks", KNOCKS, channel=self.channel.name, band=impacts.band)
        return Outcome(suspected=(self._finding("bearing", RIVALLED, "slight", evidence),))

    def _finding(self, fault: str, sure: float, grade: Severity, evidence: Evidence) -> Finding:
        sensor_on = (self.channel.machine.sensor(self.channel.name).bearing or "").casefold()
        under = [name for name in self.group.names if name.casefold() == sensor_on]
        # What no geometry foretold may be in any of several bearings.
        any_one = (
            evidence.facts.get("expected_order") is None and len(bearing_groups(self.channel.machine)) > 1
        )
        component = " or ".join(under or (() if any_one else self.group.names)) or None
        return Finding(fault, component, self.channel.name, "physics", sure, grade, evidence)

    def _depth_growth(self, match: Match, depth: float, before: ChannelAnalysis | None = None) -> float:
        """Over the depth that the baseline has there, of lines or of noise. With no baseline everything is new."""
        if not (before := before or self.before):
            return float("inf")
        hz, earlier = match.hz * before.known_speed.hz / self.channel.known_speed.hz, self._search_of(before)
        lines = earlier.everything
        then = lines.near(hz, SLIP_SPREAD, HARMONICS)
        found = earlier.depths(then.hz, lines).max() if then.log_odds >= CONFIRMED else 0
        there = earlier.depths(hz, lines, visible=0)[self._earlier_row(earlier, match.band)]
        return depth / max(float(found), float(there), 1e-3)

    def _deeper_than_ever(self, family: FaultFamily) -> bool:
        """A sound bearing's faint lines come and go with the load, and move from one direction to another."""
        visits, quantity = self.baseline.visits if self.baseline else (), self.channel.recorded.quantity
        channels = (each for visit in visits for each in visit.select(quantity))
        return bool(visits) and all(
            self._depth_growth(family.match, family.size, each) >= MUCH_CHANGED
            for each in channels
            if can_search(self.group, each.steady, each.known_speed.hz)
        )

    def _strength(self, family: FaultFamily) -> float:
        """The size of its impacts in whichever band holds most of them, so that channels compare."""
        search = self.naming.search
        depths, bands = search.depths(family.match.hz, search.everything), search.envelopes.bands
        rows = [row for row in np.argsort(-depths) if not bands[row].whitened][:STRONG_BANDS]
        sizes = (self._level(bands[row]) * float(depths[row]) ** 0.5 for row in rows)
        return max(sizes, default=0) or self._level(family.match.band) * family.size**0.5

    def _level(self, band: Band) -> float:
        """The RMS of a band, in SI units where the channel's is known."""
        unit = find_unit(self.channel.steady.unit)
        return self.channel.steady_spectrum().band_rms(*_edges(band, self.channel)) * (
            unit.in_si if unit else 1
        )

    def _level_growth(self, band: Band) -> float | None:
        if not self.before or self.before.steady.rate < 2 * band.high_hz * 0.9:
            return None
        edges = _edges(band, self.before)
        now, then = (each.steady_spectrum().band_rms(*edges) for each in (self.channel, self.before))
        return now / then

    @staticmethod
    def _earlier_row(earlier: EnvelopeSearch, band: Band) -> int:
        apart = [
            (
                each.whitened != band.whitened,
                abs(each.low_hz - band.low_hz) + abs(each.high_hz - band.high_hz),
            )
            for each in earlier.envelopes.bands
        ]
        return apart.index(min(apart))


def _edges(band: Band, channel: ChannelAnalysis) -> tuple[float, float]:
    """Shaft harmonics would swamp a band that starts at 0 Hz."""
    top_hz = min(band.high_hz, channel.steady.rate / 2)
    return min(max(band.low_hz, band.high_hz / 8), top_hz * 0.9), top_hz


def _slips(synchronous_over_speed: float) -> bool:
    return 1 <= synchronous_over_speed <= 1 + USUAL_MOTOR_SLIP
