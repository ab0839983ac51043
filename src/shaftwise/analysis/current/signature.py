"""The search for a family of sidebands in the current."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shaftwise.analysis.current.slip import RotorSpeed
from shaftwise.analysis.current.spectrum import CurrentSpectrum
from shaftwise.core.arrays import Booleans, Floats
from shaftwise.results.diagnosis import Line

# Under this a clean spectrum is full of intermodulation, so such a line is no evidence of damage.
FAINT_DB = -70.0
# A check has run only if it could have seen its lines at this share of the speeds that are possible.
MIN_VIEW = 0.8


@dataclass(frozen=True, eq=False)
class Sidebands:
    """Lines at |supply ± k × spacing_hz|, as arrays `[side, k]`. Those that are not `seen` may be noise.

    `visible` is `[side, k, spacing]` over the whole search: where a line of the wanted level would show.
    """

    spacing_hz: float
    hz: Floats
    db: Floats
    seen: Booleans
    visible: Booleans


@dataclass(frozen=True, eq=False)
class CurrentSignature:
    """The current's spectrum, and the speed of the rotor, which together place every sideband."""

    spectrum: CurrentSpectrum
    rotor: RotorSpeed

    @property
    def poles(self) -> int:
        """The motor's number of poles."""
        return round(2 * self.spectrum.supply_hz / self.rotor.synchronous_hz)

    def bar_offsets(self) -> Floats:
        """Every distance from the supply, in Hz, at which a broken bar's sideband may lie: 2 × slip × supply."""
        spectrum, rotor = self.spectrum, self.rotor
        low, high = (2 * rotor.slip(hz) * spectrum.supply_hz for hz in (rotor.high_hz, rotor.low_hz))
        return spectrum.grid(low, high)

    def lines(self, hz: Floats) -> tuple[Line, ...]:
        """The lines at these frequencies, from the lowest up, in dB relative to the supply line."""
        return tuple(
            Line(at, at / self.rotor.hz, float(self.spectrum.level(at)), "dB") for at in sorted(hz.tolist())
        )

    def _lines(self, order: float, harmonics: Sequence[int], slack: float) -> tuple[Floats, Floats]:
        low, high = self.rotor.low_hz * (1 - slack), self.rotor.high_hz * (1 + slack)
        spacings = self.spectrum.grid(order * low, order * high, max(harmonics))
        return spacings, self.spectrum.sidebands(np.multiply.outer(harmonics, spacings))

    def near_orders(self, hz: Floats, orders: Sequence[float], *, carrier: int = 1) -> Booleans:
        """Whether a sideband of these shaft orders, about that harmonic of the supply, may lie at `hz`."""
        centre, near = carrier * self.spectrum.supply_hz, np.zeros(hz.shape, dtype=np.bool_)
        for order in orders:
            reach = order * (self.rotor.high_hz - self.rotor.hz) + self.spectrum.resolved_hz
            for line in (centre - order * self.rotor.hz, centre + order * self.rotor.hz):
                near |= np.abs(hz - abs(line)) < reach
        return near

    def family(
        self,
        order: float,
        harmonics: Sequence[int],
        *,
        wanted_db: float,
        slack: float = 0.0,
        aside: Sequence[tuple[int, Sequence[float]]] = (),
    ) -> Sidebands:
        """The strongest family whose spacing is `order` times the shaft speed, give or take `slack`.

        `aside` lists (supply harmonic, shaft orders) whose sidebands have another cause.
        """
        spacings, hz = self._lines(order, harmonics, slack)
        clear = self.spectrum.in_view(hz)
        for carrier, orders in aside:
            clear &= ~self.near_orders(hz, orders, carrier=carrier)
        db, limit = self.spectrum.level(hz), self.spectrum.limit(hz)
        heights = (db - limit.clip(FAINT_DB)).clip(0) * clear
        # The root lets several modest lines outweigh a single strong line of another cause.
        best = int(np.sqrt(heights).sum(axis=(0, 1)).argmax()) if heights.any() else len(spacings) // 2
        seen = heights[..., best] > 0
        return Sidebands(
            float(spacings[best]), hz[..., best], db[..., best], seen, clear & (limit <= wanted_db)
        )

    def ceiling(self, order: float, harmonics: Sequence[int], *, slack: float = 0.0) -> Floats:
        """The most that each line of a family can measure here, `[side, k]`: what a baseline vouches for."""
        _, hz = self._lines(order, harmonics, slack)
        return np.maximum(self.spectrum.level(hz), self.spectrum.floor_db[self.spectrum.index(hz)]).max(
            axis=-1
        )
