"""What one channel's envelopes hold for each fault of a bearing. Findings and learned models both rest on this."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shaftwise.core.arrays import Floats
from shaftwise.dsp.spectra import Spectrum
from shaftwise.machine import Machine
from shaftwise.machine.kinematics import BearingFault
from shaftwise.physics.bearings.bursts import burst_spectrum, hump_margin
from shaftwise.physics.bearings.combs import HARMONIC_CHANCES, HARMONICS, Lines, Match, Place
from shaftwise.physics.bearings.demodulation import demodulate
from shaftwise.physics.known_lines import (
    clear_shaft_harmonics,
    electrical_lines,
    harmonics,
    passing_lines,
    shaft_lines,
)
from shaftwise.physics.subject import Speed

# Slip moves a family by 1 to 2 %: the spread of the prior, and how far the search goes.
SLIP_SPREAD = 0.01
SLIP_REACH = 0.025
# Chance passes these odds once in 10,000 searches, and once in 1,000.
SURE = math.log(1e4)
LIKELY = math.log(1e3)
# Whitening costs a faint family much of its odds, so these are enough to confirm one.
CONFIRMED = math.log(30)
# Modulation this deep, in a band this spiky, is plain to see in the waveform. Noise has a spikiness of 4.3.
DEEP = 0.3
SPIKY = 6.0
# In longer spectra an unsteady speed smears the lines, so they are averaged instead.
LONGEST_TURNS = 150
# A band narrower than this many fault frequencies holds too few of an impact's harmonics.
BAND_HARMONICS = 4
# How often the first and second sidebands show beside a harmonic that does.
SIDEBAND_CHANCES = {-2: 0.33, -1: 0.55, 1: 0.55, 2: 0.33}
# A cage that strikes has many harmonics. A damaged element only swells and fades at the cage's rate.
CAGE_HARMONICS = 7
CAGE_VISIBLE = 6


def family(fault: BearingFault, shaft_hz: float) -> tuple[Place, ...]:
    """The harmonics, then the sidebands. Cage sidebands slip with their family; shaft sidebands do not."""
    if fault.fault == "cage":
        return HARMONICS + tuple(
            Place(number, 0, HARMONIC_CHANCES[-1]) for number in range(len(HARMONICS) + 1, CAGE_HARMONICS + 1)
        )
    if not (spacing := fault.sideband_order):
        return HARMONICS
    slips = fault.fault == "rolling_element"
    return HARMONICS + tuple(
        Place(
            place.multiple + slips * step * spacing / fault.order,
            (not slips) * step * spacing * shaft_hz,
            place.chance * chance,
        )
        for place in HARMONICS[:3]
        for step, chance in SIDEBAND_CHANCES.items()
    )


@dataclass(frozen=True, eq=False)
class Evidence:
    """`whitened` is the log odds in the whitened bands alone, and `main` those of the harmonics alone.

    `bursts` is 1 or more where the family shows as broad humps, at `burst_hz`.
    """

    fault: BearingFault
    match: Match
    whitened: float
    main: float
    spiky: bool
    bursts: float
    burst_hz: float

    @property
    def plain(self) -> bool:
        """Strong impacts, that no reading of the odds can argue away."""
        return self.match.depth >= DEEP and (self.spiky or self.whitened >= SURE) and self.main >= LIKELY

    @property
    def in_lines(self) -> bool:
        """Tones beat with one another and mimic a family, but whitening removes them, and they are not spiky."""
        many = self.fault.fault != "cage" or self.match.visible.sum() >= CAGE_VISIBLE
        real = self.whitened >= CONFIRMED or self.plain
        return self.match.log_odds >= SURE and self.main >= LIKELY and real and many


class Survey:
    """One signal at a steady speed, demodulated for faults whose shaft turns at `shaft_order` × shaft 1."""

    def __init__(
        self,
        signal: Floats,
        sample_rate: float,
        machine: Machine,
        speed: Speed,
        shaft_order: float,
        top_order: float,
    ) -> None:
        self._signal, self._sample_rate, self.machine = signal, sample_rate, machine
        self.top_hz = (len(HARMONICS) + 0.25) * top_order * speed.hz
        envelopes = demodulate(
            signal,
            sample_rate,
            top_hz=self.top_hz,
            narrowest_hz=BAND_HARMONICS * top_order * speed.hz,
            longest_seconds=LONGEST_TURNS / (shaft_order * speed.hz),
        )
        self._electrical = electrical_lines(machine, self.top_hz)
        self.shaft_hz, self._tolerance = speed.hz, speed.tolerance
        self.unsorted = Lines.of(envelopes, self._electrical)
        self._lock_onto_shaft()
        self._passing = passing_lines(machine, self.shaft_hz, self.top_hz)
        self._shafts = shaft_lines(machine, self.shaft_hz, shaft_order * self.shaft_hz, self.top_hz)
        self.lines = self.unsorted.without([*self._passing, *self._shafts])

    def _lock_onto_shaft(self) -> None:
        """Shaft harmonics in the envelope tell the speed, lest they pass for a fault's."""
        places = [
            Place(number, 0, HARMONIC_CHANCES[min(number, len(HARMONICS)) - 1])
            for number in clear_shaft_harmonics(self.machine)
        ]
        reach = self.shaft_hz * self._tolerance
        candidates = self.unsorted.candidates(self.shaft_hz - reach, self.shaft_hz + reach, places)
        match = self.unsorted.match(candidates, np.ones(len(candidates)), places)
        if match.log_odds >= CONFIRMED and bool(match.visible[0]):
            self.shaft_hz, self._tolerance = (
                match.hz,
                min(self._tolerance, self.unsorted.envelopes.bin_hz / match.hz / 4),
            )

    def unnamed_lines(self) -> Lines:
        """Shaft harmonics stay in: a fault can slip into step with one, and impacts need a cause in any case."""
        return self.unsorted.without(self._passing) if self._passing else self.unsorted

    def _search(self, fault: BearingFault) -> tuple[Floats, Floats, tuple[Place, ...]]:
        places, nominal = family(fault, self.shaft_hz), fault.order * self.shaft_hz
        reach = SLIP_REACH + self._tolerance * 0.8
        candidates = self.lines.candidates(nominal * (1 - reach), nominal * (1 + reach), places)
        spread = math.hypot(SLIP_SPREAD, self._tolerance / 2)
        return candidates, np.exp(-0.5 * ((candidates / nominal - 1) / spread) ** 2), places

    def can_show(self, fault: BearingFault) -> bool:
        """Whether enough of the fault's harmonics lie clear of the known lines to reach the threshold."""
        candidates, _, places = self._search(fault)
        return self.lines.attainable(candidates, places[: len(HARMONICS)]) >= SURE

    def evidence(self, fault: BearingFault, lines: Lines) -> Evidence:
        candidates, prior, places = self._search(fault)
        envelopes = lines.envelopes
        match = lines.match(candidates, prior, places)
        whitened = lines.match(
            candidates, prior, places, np.array([band.whitened for band in envelopes.bands])
        )
        main = lines.match(
            candidates, prior, places[: len(HARMONICS)], np.arange(len(envelopes.bands)) == match.row
        )
        # Where a known line covers the first harmonic, the sidebands must speak for it.
        covered = lines.attainable(np.array([match.hz]), places[:1]) == 0
        main_odds = max(main.log_odds, match.log_odds - CONFIRMED) if covered else main.log_odds
        spiky = bool(envelopes.spikiness[match.row] >= SPIKY)
        return Evidence(fault, match, whitened.log_odds, main_odds, spiky, *self._bursts(fault))

    @cached_property
    def burst_spectrum(self) -> Spectrum:
        return burst_spectrum(self._signal, self._sample_rate)

    def _bursts(self, fault: BearingFault) -> tuple[float, float]:
        nominal = fault.order * self.shaft_hz
        # A drifting speed makes a hump of any shaft line.
        near_known = (np.abs(np.array(self._shafts + self._passing) / nominal - 1) < 2 * SLIP_REACH).any()
        if fault.fault == "cage" or near_known:
            return 0.0, nominal
        tried = nominal * (1 + SLIP_SPREAD * np.linspace(-1.5, 1.5, 5))
        return max((hump_margin(self.burst_spectrum, hz), float(hz)) for hz in tried)

    def explained_by(self, hz: float, spacings: Sequence[float]) -> list[float]:
        """Every line that a family at `hz` can make, with sidebands at these spacings."""
        steps = np.arange(-3, 4)
        centres = harmonics(hz, self.top_hz + hz)
        return [abs(centre + step * spacing) for centre in centres for spacing in spacings for step in steps]
