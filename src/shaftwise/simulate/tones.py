"""The lines of rotors, belts and the stator, which are set as peak velocities in mm/s and given as accelerations."""

import numpy as np

from shaftwise.core.arrays import Floats
from shaftwise.machine import Machine
from shaftwise.machine.kinematics import shaft_orders
from shaftwise.simulate.motion import Motion

# A belt of unknown length is this many times the sum of its pulleys' diameters long.
USUAL_BELT = 4.1


def _tones(motion: Motion, orders: Floats, velocities: Floats, phases: Floats) -> Floats:
    peaks = velocities * 1e-3 * 2 * np.pi * motion.hz * orders
    return np.sum(
        [
            peak * motion.tone(order, phase)
            for peak, order, phase in zip(peaks, orders, phases, strict=True)
            if peak
        ],
        axis=0,
    )


def rotor(
    motion: Motion,
    damage: dict[str, float],
    built: np.random.Generator,
    *,
    axial: bool,
    factors: Floats | float = 1,
) -> Floats:
    """The half and whole harmonics of shaft 1. Every machine has some, which the load multiplies by 20 `factors`."""
    orders = np.arange(1, 21) / 2
    whole = orders % 1 == 0
    first = built.uniform(0.6, 1.4) * (0.4 if axial else 1)
    velocity = (
        first * whole * np.where(orders == 1, 1, built.uniform(0.3, 1.2, len(orders)) / orders**2) * factors
    )
    phases, scatter = built.random(len(orders)), built.uniform(0.6, 1.4, len(orders))
    if "imbalance" in damage and not axial:
        velocity[orders == 1] *= 2 * 6 ** damage["imbalance"]
    if "misalignment" in damage:
        growth = 0.6 * 15 ** damage["misalignment"]
        velocity += growth * ((orders == 2) + 0.2 * (orders == 3) + 0.6 * axial * (orders == 1))
    if "looseness" in damage and not axial:
        velocity += (
            0.6 * 10 ** damage["looseness"] * scatter * np.where(whole, 1, 0.3) / np.sqrt(orders.clip(1))
        )
    signal = _tones(motion, orders, velocity, phases)
    if "rub" in damage and not axial:
        # The rotor touches at every second or third turn, and each touch has harmonics.
        numbers = np.arange(1.0, 16.0)
        sizes = 0.6 * 10 ** damage["rub"] * scatter[:15] / numbers
        signal = signal + _tones(motion, numbers / built.integers(2, 4), sizes, phases[:15])
    return signal


def belt_drives(
    motion: Motion, machine: Machine, severity: float | None, built: np.random.Generator
) -> Floats:
    """The 1× of each driven pulley, and each belt's lines, of which the second is the largest. The first is damaged."""
    signal, numbers = np.zeros_like(motion.times), np.arange(1.0, 5.0)
    for stage, order in zip(machine.stages, shaft_orders(machine), strict=False):
        if stage.pulleys_mm:
            creep, length = (
                built.uniform(0.98, 0.998),
                stage.belt_length_mm or USUAL_BELT * sum(stage.pulleys_mm),
            )
            sizes = built.uniform(0.05, 0.2) if severity is None else 0.8 * 8**severity
            orders = (
                order * np.append(numbers * np.pi * stage.pulleys_mm[0] / length, stage.speed_gain) * creep
            )
            velocities = np.append(
                sizes * built.uniform(0.7, 1, 4) * [0.6, 1, 0.5, 0.3], built.uniform(0.4, 1.2)
            )
            signal, severity = signal + _tones(motion, orders, velocities, built.random(5)), None
    return signal


def stator(motion: Motion, supply_hz: float, severity: float, built: np.random.Generator) -> Floats:
    """The pull of an uneven air gap, at twice the supply frequency and a little at four times."""
    peak = 1.5 * 8**severity * 1e-3 * 2 * np.pi * 2 * supply_hz
    first, second = (np.cos(2 * np.pi * (k * supply_hz * motion.times + built.random())) for k in (2, 4))
    return np.asarray(peak * (first + 0.3 * second * (4 * supply_hz < 0.48 * motion.sample_rate)))
