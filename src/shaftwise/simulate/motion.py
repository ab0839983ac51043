"""The turning shaft that every simulated signal follows."""

from dataclasses import dataclass

import numpy as np

from shaftwise.core.arrays import Floats
from shaftwise.core.errors import ShaftwiseError
from shaftwise.machine.description import MAX_RPM
from shaftwise.recording import Channel

# Even under a steady load, an induction motor's speed wanders by about this share.
WANDER = 2e-4
# Simulation holds a dozen arrays of this length.
MAX_SAMPLES = 20_000_000
TACHOMETER_DUTY = 0.1


@dataclass(frozen=True, eq=False)
class Motion:
    """`turns` counts the revolutions of shaft 1 at each sample; `hz` is its speed at the start."""

    sample_rate: float
    hz: float
    times: Floats
    turns: Floats

    @classmethod
    def of(
        cls, rpm: float, seconds: float, sample_rate: float, rise: float, random: np.random.Generator
    ) -> "Motion":
        """The speed rises evenly by the share `rise` from start to end."""
        if not (
            0 < rpm * max(1, 1 + rise) <= MAX_RPM
            and rise > -1
            and sample_rate > 0
            and 16 <= seconds * sample_rate <= MAX_SAMPLES
        ):
            raise ShaftwiseError(
                f"A simulation needs a positive speed and rate, and from 16 to {MAX_SAMPLES:,} samples: "
                f"not {rpm:g} rpm and {seconds:g} s at {sample_rate:g} Hz."
            )
        times = np.arange(round(seconds * sample_rate), dtype=np.float64) / sample_rate
        wander = WANDER * np.sin(2 * np.pi * (random.uniform(0.1, 0.5) * times + random.random()))
        speed = rpm / 60 * (1 + rise * times / seconds + wander)
        return cls(sample_rate, rpm / 60, times, np.cumsum(speed) / sample_rate + random.random())

    def tone(self, order: float, phase: float = 0.0) -> Floats:
        """A unit cosine that is locked to the shaft; silence if a recorder would have filtered it out."""
        top_hz = (
            order * max(self.turns[1] - self.turns[0], self.turns[-1] - self.turns[-2]) * self.sample_rate
        )
        audible = top_hz < 0.48 * self.sample_rate
        return np.cos(2 * np.pi * (order * self.turns + phase)) if audible else np.zeros_like(self.turns)

    def tachometer(self) -> Channel:
        """One 5 V pulse a revolution."""
        return Channel(
            "tachometer", 5.0 * (self.turns % 1 < TACHOMETER_DUTY), self.sample_rate, "V", "tachometer"
        )
