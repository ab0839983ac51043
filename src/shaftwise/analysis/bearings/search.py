"""What one channel's envelopes hold for each fault of a bearing. Rules and learned models both rest on this."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shaftwise.analysis.bearings.bursts import burst_spectrum, hump_margin
from shaftwise.analysis.bearings.combs import (
    CONFIRMED,
    HARMONIC_CHANCES,
    HARMONICS,
    SURE,
    EnvelopeLines,
    Match,
    Place,
)
from shaftwise.analysis.bearings.demodulation import SPIKY, demodulate
from shaftwise.analysis.bearings.unexplained import interference
from shaftwise.analysis.known_lines import clear_shaft_harmonics, electrical_lines, passing_lines, shaft_lines
from shaftwise.analysis.speed import Speed
from shaftwise.core.arrays import Floats
from shaftwise.core.caching import cached
from shaftwise.dsp.spectra import RawSpectrum
from shaftwise.machine import Machine
from shaftwise.machine.forcing import ForcingFrequency, harmonics
from shaftwise.recording import Channel

# Slip moves a family by 1 to 2 %: the spread of the prior, and how far the search goes.
SLIP_SPREAD = 0.01
SLIP_REACH = 0.025
# In longer spectra an unsteady speed smears the lines, so they are averaged instead.
LONGEST_TURNS = 150
# A band narrower than this many fault frequencies holds too few of an impact's harmonics.
BAND_HARMONICS = 4
# How often the first and second sidebands show beside a harmonic that does.
SIDEBAND_CHANCES = {-2: 0.33, -1: 0.55, 1: 0.55, 2: 0.33}
# A cage that strikes has many harmonics. A damaged element only swells and fades at the cage's rate.
CAGE_HARMONICS = 7


def _places(fault: ForcingFrequency, shaft_hz: float) -> tuple[Place, ...]:
    """The harmonics, then the sidebands. Cage sidebands slip with their family; shaft sidebands do not."""
    if fault.kind == "cage":
        return HARMONICS + tuple(
            Place(number, 0, HARMONIC_CHANCES[-1]) for number in range(len(HARMONICS) + 1, CAGE_HARMONICS + 1)
        )
    slips = fault.kind == "rolling_element"
    return HARMONICS + tuple(
        Place(
            place.multiple + slips * step * spacing / fault.order,
            (not slips) * step * spacing * shaft_hz,
            place.chance * chance,
        )
        for spacing in fault.sidebands
        for place in HARMONICS[:3]
        for step, chance in SIDEBAND_CHANCES.items()
    )


@dataclass(frozen=True, eq=False)
class FaultFamily:
    """The lines that fit a fault best.

    `whitened` is their log odds in the whitened bands alone, and `main` those of the harmonics alone. `spiky` is
    whether their band is. `bursts` is 1 or more where the family shows as broad humps, at `burst_hz`.
    """

    fault: ForcingFrequency
    match: Match
    whitened: float
    main: float
    spiky: bool
    bursts: float
    burst_hz: float


class EnvelopeSearch:
    """A channel at a steady speed, demodulated for faults on the shaft at `shaft_order`, of up to `top_order`.

    `with_all` has all its lines but the supply's. `with_shafts` also lacks those of blades and gears, and `lines`
    those of the shafts too.
    """

    def __init__(
        self, channel: Channel, machine: Machine, speed: Speed, shaft_order: float, top_order: float
    ) -> None:
        self._channel, self.top_hz = channel, (len(HARMONICS) + 0.25) * top_order * speed.hz
        self.envelopes = demodulate(
            channel.read(),
            channel.rate,
            top_hz=self.top_hz,
            narrowest_hz=BAND_HARMONICS * top_order * speed.hz,
            longest_seconds=LONGEST_TURNS / (shaft_order * speed.hz),
        )
        self.with_all = EnvelopeLines.of(self.envelopes, electrical_lines(machine, self.top_hz))
        self.shaft_hz, self._tolerance = self._locked(speed, machine)
        self.own_shaft_hz = shaft_order * self.shaft_hz
        passing = passing_lines(machine, self.shaft_hz, self.top_hz)
        self._known = passing + shaft_lines(machine, self.shaft_hz, self.own_shaft_hz, self.top_hz)
        self.with_shafts = self.with_all.without(passing) if passing else self.with_all
        self.lines = self.with_all.without(self._known)

    def _locked(self, speed: Speed, machine: Machine) -> tuple[float, float]:
        """The speed and its tolerance by the shaft's harmonics in the envelope, lest they pass for a fault's."""
        chances = (*HARMONIC_CHANCES, *HARMONIC_CHANCES[-1:] * 10)
        places = [Place(number, 0, chances[number - 1]) for number in clear_shaft_harmonics(machine)]
        match = self.with_all.near(speed.hz, speed.tolerance, places)
        if match.log_odds >= CONFIRMED and match.visible[0]:
            return match.hz, min(speed.tolerance, self.envelopes.bin_hz / match.hz / 4)
        return speed.hz, speed.tolerance

    @cached
    def without_interference(
        self, *faults: ForcingFrequency
    ) -> tuple[Match | None, EnvelopeLines, EnvelopeLines]:
        """A drive's interference that is none of these faults, and `lines` and `with_shafts` without it."""
        match = interference(self.with_shafts, self.own_shaft_hz, self.top_hz) if faults else None
        # With no geometry, a bearing that rings as high cannot be told from a drive.
        if not match or any(abs(match.hz / each.hz(self.shaft_hz) - 1) < 2 * SLIP_REACH for each in faults):
            return None, self.lines, self.with_shafts
        switching = self.explained_by(match.hz, [0])
        return match, self.lines.without(switching), self.with_shafts.without(switching)

    def _search(self, fault: ForcingFrequency) -> tuple[Floats, Floats, tuple[Place, ...]]:
        places, nominal = _places(fault, self.shaft_hz), fault.hz(self.shaft_hz)
        reach = SLIP_REACH + self._tolerance * 0.8
        candidates = self.lines.candidates(nominal * (1 - reach), nominal * (1 + reach), places)
        spread = math.hypot(SLIP_SPREAD, self._tolerance / 2)
        return candidates, np.exp(-0.5 * ((candidates / nominal - 1) / spread) ** 2), places

    def can_show(self, fault: ForcingFrequency) -> bool:
        """Whether enough of the fault's harmonics lie clear of the known lines to reach the threshold."""
        candidates, _, places = self._search(fault)
        return self.lines.attainable(candidates, places[: len(HARMONICS)]) >= SURE

    @cached
    def family(self, fault: ForcingFrequency, lines: EnvelopeLines) -> FaultFamily:
        """The best fit to the fault among these lines."""
        candidates, prior, places = self._search(fault)
        match = lines.match(candidates, prior, places)
        whitened = lines.match(candidates, prior, places, self.envelopes.whitened)
        own_band = np.arange(len(self.envelopes.bands)) == match.row
        main = lines.match(candidates, prior, places[: len(HARMONICS)], own_band).log_odds
        # Where a known line covers the first harmonic, the sidebands must speak for it.
        if lines.attainable(np.array([match.hz]), places[:1]) == 0:
            main = max(main, match.log_odds - CONFIRMED)
        spiky = bool(self.envelopes.spikiness[match.row] >= SPIKY)
        return FaultFamily(fault, match, whitened.log_odds, main, spiky, *self._bursts(fault))

    @cached
    def burst_spectrum(self) -> RawSpectrum:
        """The spectrum in which bursts of impacts show."""
        hz, values = burst_spectrum(self._channel.read(), self._channel.rate)
        return RawSpectrum(hz[hz <= self.top_hz], values[hz <= self.top_hz])

    @cached
    def _bursts(self, fault: ForcingFrequency) -> tuple[float, float]:
        nominal = fault.hz(self.shaft_hz)
        # A drifting speed makes a hump of any shaft line.
        if fault.kind == "cage" or (np.abs(np.array(self._known) / nominal - 1) < 2 * SLIP_REACH).any():
            return 0.0, nominal
        tried = nominal * (1 + SLIP_SPREAD * np.linspace(-1.5, 1.5, 5))
        return max((hump_margin(self.burst_spectrum(), hz), float(hz)) for hz in tried)

    def explained_by(self, hz: float, spacings: Sequence[float]) -> list[float]:
        """Every line that a family at `hz` can make, with sidebands at these spacings in Hz."""
        centres = harmonics(hz, self.top_hz + hz)
        return [abs(centre + step * each) for centre in centres for each in spacings for step in range(-3, 4)]
