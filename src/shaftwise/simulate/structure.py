"""The housing between a fault and the sensor: its resonances, its noise, and how it rings."""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from shaftwise.core.arrays import Complexes, Floats
from shaftwise.simulate.motion import Motion


@dataclass(frozen=True, eq=False)
class Structure:
    """`ringing` is the response to an impact, and `colour` shapes the noise, both per line of the spectrum."""

    motion: Motion
    ringing: Complexes
    colour: Floats

    @classmethod
    def of(cls, motion: Motion, random: np.random.Generator) -> "Structure":
        """A simulated housing, with resonances of its own."""
        hz = fft.rfftfreq(len(motion.times), 1 / motion.sample_rate)
        top = min(0.4 * motion.sample_rate, 8000)
        ringing = np.zeros(len(hz), dtype=np.complex128)
        for strength in (1.0, random.uniform(0.1, 0.6)):
            tuning = hz / (top * random.uniform(0.3, 1))
            damping = random.uniform(0.02, 0.06)
            ringing += strength * 2j * damping * tuning / (1 - tuning**2 + 2j * damping * tuning)
        # Rolling noise falls off below some hundreds of Hz, has a bumpy floor, and rings the housing too.
        knots = np.linspace(0, hz[-1], 8)
        bumps = 10 ** (np.interp(hz, knots, random.normal(0, 4, len(knots))) / 20)
        colour = bumps * (0.2 + hz / np.hypot(hz, 300)) * (1 + random.uniform(0, 2) * np.abs(ringing))
        return cls(motion, ringing, colour)

    def _shaped(self, signal: Floats, response: Floats | Complexes) -> Floats:
        shaped = fft.irfft(fft.rfft(signal) * response, len(signal))
        return np.asarray(shaped / (shaped.std() or 1))

    def noise(self, random: np.random.Generator) -> Floats:
        """Coloured noise of RMS 1."""
        return self._shaped(random.standard_normal(len(self.motion.times)), self.colour)

    def hiss(self, random: np.random.Generator) -> Floats:
        """Noise of RMS 1 that lies mostly above 1 kHz, as that of friction and of bubbles does."""
        hz = fft.rfftfreq(len(self.motion.times), 1 / self.motion.sample_rate)
        return self._shaped(
            random.standard_normal(len(self.motion.times)), self.colour * hz**2 / (hz**2 + 1500**2)
        )

    def struck(self, turns: Floats, strengths: Floats) -> Floats:
        """The ringing, of RMS 1, from impacts at these shaft angles."""
        angles = self.motion.turns
        inside = (turns >= angles[0]) & (turns <= angles[-1])
        impacts = np.bincount(np.searchsorted(angles, turns[inside]), strengths[inside], len(angles))
        return self._shaped(impacts.astype(np.float64), self.ringing)
