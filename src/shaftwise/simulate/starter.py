"""The current of a DC starter motor that cranks an engine, in amperes."""

import numpy as np

from shaftwise.core.arrays import Floats
from shaftwise.core.errors import ShaftwiseError, look_up
from shaftwise.machine import Machine, Motor
from shaftwise.recording import Channel, Recording
from shaftwise.simulate.motion import Motion

# The share that is lost of each damaged tooth, by its place on the pinion.
_LOST: dict[str, dict[int, float]] = {
    "healthy": {},
    "half_tooth": {0: 0.5},
    "one_tooth": {0: 1.0},
    "two_half_teeth": {0: 0.5, 1: 0.5},
    "two_teeth": {0: 1.0, 1: 1.0},
}
# A rank. Two half teeth lose as much metal as one whole one, but disturb two engagements in a row.
STARTER_CONDITIONS = {name: float(rank) for rank, name in enumerate(_LOST)}

MACHINE = Machine(name="Simulated starter motor", motor=Motor(kind="dc"))
PINION_TEETH = 10
RING_TEETH = 130
COMMUTATOR_BARS = 23
# A four-stroke engine of four cylinders compresses twice a revolution.
COMPRESSIONS = 2
DEFAULT_RPM = 2600.0
CRANK_SECONDS = 1.0
IDLE_SECONDS = 0.5
# The winding's inductance slows the current's rise, and the rotor's inertia the inrush's decay.
ELECTRICAL_SECONDS = 0.003
MECHANICAL_SECONDS = 0.05


def cranking(
    condition: str = "healthy",
    *,
    rpm: float | None = None,
    seconds: float = 12.5,
    sample_rate: float = 10000.0,
    specimen: int = 0,
    seed: int = 0,
) -> Recording:
    """A starter's simulated current, in A, over cranks of about 1 s with idle gaps between them: eight, by default.

    Parameters
    ----------
    condition
        One of `STARTER_CONDITIONS`.
    rpm, seconds, sample_rate
        The speed in revolutions a minute, the length, and the rate in Hz. The speed is the pinion's.
    specimen, seed
        The first picks the motor, its engine and its sensor; the second the noise, and each crank's length, speed and
        point of engagement.
    """
    lost = look_up(_LOST, condition.strip().casefold(), "starter condition")
    rpm = DEFAULT_RPM if rpm is None else rpm
    chance, built = np.random.default_rng([specimen, seed, 1]), np.random.default_rng([specimen, 2])
    samples = len(Motion.of(rpm, seconds, sample_rate, 0, chance).times)
    cranks = int((seconds - IDLE_SECONDS) / (CRANK_SECONDS + IDLE_SECONDS))
    if cranks < 1:
        raise ShaftwiseError(
            f"A crank and its idle gaps take {CRANK_SECONDS + 2 * IDLE_SECONDS:g} s, not {seconds:g}."
            " Simulate for longer."
        )

    amperes, rpm = built.uniform(110, 150), rpm * built.uniform(0.96, 1.04)
    signal = built.normal(0, 1) + chance.normal(0, built.uniform(0.3, 0.6), samples)
    for number in range(cranks):
        # The battery tires a little with each attempt.
        speed = rpm * (1 - 0.003 * min(number, 20)) * chance.uniform(0.99, 1.01)
        motion = Motion.of(speed, CRANK_SECONDS * chance.uniform(0.93, 1.07), sample_rate, 0, chance)
        start = round(sample_rate * (IDLE_SECONDS + number * (CRANK_SECONDS + IDLE_SECONDS)))
        crank = _crank(motion, lost, np.random.default_rng([specimen, 3]), chance)
        signal[start : start + len(crank)] += amperes * crank
    return Recording((Channel("current", signal, sample_rate, "A"),), f"simulated {condition}", rpm, MACHINE)


def _crank(
    motion: Motion, lost: dict[int, float], built: np.random.Generator, chance: np.random.Generator
) -> Floats:
    """One attempt, as a share of the mean cranking current, which follows the torque."""
    order = COMPRESSIONS * PINION_TEETH / RING_TEETH
    stroke = chance.random()
    compression = built.uniform(0.2, 0.3) * (
        motion.tone(order, stroke) + 0.25 * motion.tone(2 * order, 2 * stroke)
    )
    # The engine slows as it compresses, which smears every line of the pinion.
    turns = motion.turns - 0.2 * motion.hz * np.cumsum(compression) / motion.sample_rate
    pinion = Motion(motion.sample_rate, motion.hz, motion.times, turns)
    ripple = sum(
        level * built.uniform(0.7, 1.3) * pinion.tone(order, built.random())
        for order, level in (
            (1, 0.004),
            (PINION_TEETH, 0.015),
            (2 * PINION_TEETH, 0.006),
            (COMMUTATOR_BARS, 0.02),
        )
    )
    ringing_hz, strength = min(built.uniform(1300, 1700), 0.3 * motion.sample_rate), built.uniform(0.85, 1.15)
    for tooth, share in lost.items():
        # The load drops while the gap passes, and the next tooth lands with a knock that rings.
        passed = (turns - tooth / PINION_TEETH) % 1
        gap = np.exp(-0.5 * ((passed * PINION_TEETH - 1) / 0.3) ** 2)
        since = ((passed - 1.5 / PINION_TEETH) % 1) / motion.hz
        knock = np.exp(-since / 0.002) * np.sin(2 * np.pi * ringing_hz * since)
        ripple += strength * share * (0.1 * knock - 0.12 * gap)
    brushes = chance.normal(0, 0.008, len(turns))
    times = motion.times
    inrush = built.uniform(2.5, 3.5) * np.exp(-times / MECHANICAL_SECONDS)
    switch = (1 - np.exp(-times / ELECTRICAL_SECONDS)) * (
        1 - np.exp((times - times[-1]) / ELECTRICAL_SECONDS)
    )
    return switch * (inrush + (1 + compression) * (1 + ripple + brushes))
