"""The current's spectrum under its supply line, and what stands out of its noise."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import scipy
from numpy.typing import ArrayLike
from scipy import ndimage

from shaftwise.analysis.current.supply import Supply
from shaftwise.core.arrays import Booleans, Floats, Integers
from shaftwise.dsp.lines import noise_floor
from shaftwise.dsp.spectra import hann, power_spectrum
from shaftwise.recording import Channel

# Four points to a bin read a line's level to within 0.1 dB.
PADDING = 4
# A Hann line is two bins wide on each side. Two lines three bins apart have a valley between them.
RESOLVED_BINS = 3
# The noise floor is the median of this many bins. Under a Hann window about every second one is independent.
# With half as many, the floor's own scatter would cost a decibel of sensitivity.
FLOOR_BINS = 81
# It is taken anew after this many bins, so that it follows the skirt of the supply line.
FLOOR_STEP = 4
# The chance that noise alone passes for a line, anywhere in one search.
FALSE_LINE = 1e-3
# No current sensor spans more than 100 dB, so what lies lower is rounding or leakage.
LOWEST_DB = -100.0
# The odd harmonics are strong, and the supply's wander widens each by up to this.
HARMONIC_SKIRT_HZ = 1.0
# A phase with less than this share of the strongest one's current is open, and holds only noise.
OPEN_PHASE = 0.1


def decibels(power: ArrayLike) -> Floats:
    """A ratio of powers in dB, and no less than LOWEST_DB."""
    return 10 * np.log10(np.maximum(power, 10 ** (LOWEST_DB / 10)))


@cache
def margin_db(cells: int = 1) -> float:
    """How far above the median floor the highest of `cells` bins of noise reaches, with chance FALSE_LINE.

    A bin exceeds T times the median of n others with chance ∏ j / (j + T), for j from n/2 + 1 to n.
    """
    others = np.arange(FLOOR_BINS // 4 + 1, FLOOR_BINS // 2 + 1)
    ratio = scipy.optimize.brentq(lambda t: cells * np.prod(others / (others + t)) - FALSE_LINE, 1, 1e4)
    return float(decibels(ratio))


@dataclass(frozen=True, eq=False)
class CurrentSpectrum:
    """Levels in dB relative to the supply line, averaged over the phases, at every `step_hz`.

    `db` lacks the supply line itself, whose leakage would cover its neighbours; `whole_db` has it.
    """

    supply_hz: float
    step_hz: float
    db: Floats
    whole_db: Floats
    floor_db: Floats
    phases: dict[str, Floats]

    @classmethod
    def of(cls, currents: Sequence[Channel], supply: Supply) -> "CurrentSpectrum":
        """Of those of the currents whose phase is not open."""
        amplitudes = [abs(supply.phasor(channel)) for channel in currents]
        spectra = {
            channel.name: _phase_spectra(channel, supply)
            for channel, amplitude in zip(currents, amplitudes, strict=True)
            if amplitude >= OPEN_PHASE * max(amplitudes)
        }
        points = min(both.shape[1] for both in spectra.values())
        whole_db, db = decibels(np.mean([both[:, :points] for both in spectra.values()], axis=0))
        # Lower sidebands fold at 0 Hz, and so does the noise around them.
        folded = np.pad(db[::PADDING], (FLOOR_BINS, 0), "reflect")
        floor_db = noise_floor(folded, width=FLOOR_BINS, step=FLOOR_STEP)[FLOOR_BINS:].repeat(PADDING)[
            :points
        ]
        phases = {name: both[1] for name, both in spectra.items()}
        return cls(supply.hz, 1 / (PADDING * supply.seconds), db, whole_db, floor_db, phases)

    @property
    def bin_hz(self) -> float:
        """One over the length of the recording."""
        return PADDING * self.step_hz

    @property
    def resolved_hz(self) -> float:
        """The least distance at which two lines are told apart."""
        return RESOLVED_BINS * self.bin_hz

    @property
    def top_hz(self) -> float:
        """Above this a recorder's filter bends the levels."""
        return 0.9 * self.step_hz * len(self.db)

    def index(self, hz: ArrayLike) -> Integers:
        """The nearest point to each frequency."""
        return np.minimum(np.rint(np.abs(hz) / self.step_hz), len(self.db) - 1).astype(np.int64)

    def sidebands(self, spacing_hz: ArrayLike) -> Floats:
        """The frequencies |supply - spacing| and supply + spacing, along a new first axis."""
        return np.abs(self.supply_hz + np.multiply.outer([-1.0, 1.0], spacing_hz))

    def in_view(self, hz: Floats) -> Booleans:
        """Whether a line there is within the band, and clear of 0 Hz and of the supply's harmonics."""
        harmonic = np.rint(hz / self.supply_hz)
        hidden = np.maximum(self.resolved_hz, HARMONIC_SKIRT_HZ * (harmonic % 2))
        return (np.abs(hz - harmonic * self.supply_hz) >= hidden) & (hz < self.top_hz)

    def level(self, hz: ArrayLike) -> Floats:
        """The level in dB at each frequency."""
        return self.db[self.index(hz)]

    def limit(self, hz: ArrayLike, cells: int = 1) -> Floats:
        """The least level at which a line is told from noise, in a search of `cells` bins."""
        return self.floor_db[self.index(hz)] + margin_db(cells)

    def grid(self, low_hz: float, high_hz: float, harmonic: float = 1) -> Floats:
        """Frequencies from low to high, so close that their `harmonic` skips no point of the spectrum."""
        return np.linspace(low_hz, high_hz, int((high_hz - low_hz) * harmonic / self.step_hz) + 2)

    def cells(self, grid: Floats) -> int:
        """The number of bins that a `grid` covers."""
        return len(grid) // PADDING + 1

    def strongest_phase(self, hz: ArrayLike) -> str:
        """The name of the channel that has the most power at these frequencies."""
        return max(sorted(self.phases), key=lambda name: self.phases[name][self.index(hz)].sum())


def _phase_spectra(channel: Channel, supply: Supply) -> Floats:
    """Power over that of the supply line, `[2, points]`: with that line, and without."""
    signal = channel.read(0, round(supply.seconds * channel.rate))
    samples = np.arange(len(signal))
    # Equal steps of supply phase keep the supply line sharp as it drifts, and the shaft's, which follow it.
    cycles = supply.cycles(samples / channel.rate) - supply.cycles(0)
    even = samples * (supply.hz / channel.rate)
    signal = ndimage.map_coordinates(
        signal - signal.mean(), [np.interp(even, cycles, samples)], mode="nearest"
    )

    ramp = np.linspace(-1, 1, len(signal))
    cosine, sine = np.cos(2 * np.pi * even), np.sin(2 * np.pi * even)
    basis = np.stack([cosine, sine, ramp * cosine, ramp * sine])
    weighted = basis * hann(len(signal))
    fit = np.linalg.solve(weighted @ basis.T, weighted @ signal)
    both = np.stack([signal, signal - fit @ basis])
    return power_spectrum(both, channel.rate, padding=PADDING).values / (fit[:2] @ fit[:2] / 2)
