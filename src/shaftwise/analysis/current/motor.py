"""All that is computed from a motor's currents and voltages together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shaftwise.analysis.current.sequences import TOLERANCE, Sequences, current_sequences, three_phasors
from shaftwise.analysis.current.signature import CurrentSignature
from shaftwise.analysis.current.slip import find_rotor
from shaftwise.analysis.current.spectrum import CurrentSpectrum
from shaftwise.analysis.current.supply import Supply, find_supply
from shaftwise.analysis.speed import Speed
from shaftwise.analysis.speed_search import speed_bounds
from shaftwise.core.caching import cached
from shaftwise.core.errors import refusal
from shaftwise.machine import Machine
from shaftwise.recording import Channel

# A drive that changes its frequency by more than the mains ever does changes the slip too.
MAX_DRIFT = 0.02
# A shaft that strays this many turns from an even pace smears its first sidebands over several bins.
MAX_STRAY_TURNS = 0.5
# A voltage channel with less of its RMS at the supply frequency is some other sensor's output.
MIN_FUNDAMENTAL = 0.5


@dataclass(frozen=True, eq=False)
class CurrentAnalysis:
    """Of those of the `channels` that are currents or voltages. What they cannot give is refused, with the cause."""

    channels: Sequence[Channel]
    machine: Machine
    speed: Speed | None

    @property
    def currents(self) -> list[Channel]:
        """The channels of current."""
        return [channel for channel in self.channels if channel.quantity == "current"]

    @cached
    def supply(self) -> Supply:
        """The supply of an induction motor, as its current shows it."""
        if not self.currents:
            raise refusal("no_current")
        if (kind := self.machine.motor.kind) not in (None, "induction"):
            raise refusal("not_induction", kind=kind)
        return find_supply(self.currents, self.machine.motor)

    @cached
    def sequences(self) -> Sequences:
        """The symmetrical components of the currents."""
        return current_sequences(self.currents, self.supply(), self.machine)

    def voltage_unbalance(self) -> float | None:
        """The negative sequence of the supply as a share of the positive, if its three voltages were recorded."""
        supply = self.supply()
        voltages = (c for c in self.channels if c.quantity == "voltage" and c.seconds >= supply.seconds)
        phasors = three_phasors(
            [c for c in voltages if supply.share_of(c) > MIN_FUNDAMENTAL], supply, self.machine
        )
        return found.negative if phasors and (found := Sequences.of(phasors)).zero <= TOLERANCE else None

    @cached
    def signature(self) -> CurrentSignature:
        """The spectrum and the rotor's speed, in which sidebands are sought."""
        supply = self.supply()
        turns = self.speed.turns(np.linspace(0, supply.seconds, 64)) if self.speed else np.zeros(2)
        stray = np.abs(turns - np.linspace(turns[0], turns[-1], len(turns))).max()
        if supply.drift > MAX_DRIFT or stray > MAX_STRAY_TURNS:
            raise refusal("speed_varies")
        spectrum = CurrentSpectrum.of(self.currents, supply)
        rotor = find_rotor(spectrum, speed_bounds(self.speed, self.machine), self.machine.motor.poles)
        return CurrentSignature(spectrum, rotor)
