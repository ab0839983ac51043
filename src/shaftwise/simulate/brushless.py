"""The supply current and the speed of a brushless DC motor under six-step commutation."""

import numpy as np

from shaftwise.core.errors import ShaftwiseError, look_up
from shaftwise.machine import Machine, Motor
from shaftwise.recording import Channel, Recording
from shaftwise.simulate.motion import Motion

# The damage in each condition: `mechanical` is an imbalance, and `electrical` a partly demagnetised pole.
BRUSHLESS_CONDITIONS = {
    "healthy": (),
    "mechanical": ("mechanical",),
    "electrical": ("electrical",),
    "electrical+mechanical": ("electrical", "mechanical"),
}

POLE_PAIRS = 4
MACHINE = Machine(name="Simulated brushless motor", motor=Motor(kind="brushless", poles=2 * POLE_PAIRS))
DEFAULT_RPM = 3000.0
COMMUTATIONS = 6 * POLE_PAIRS
SWITCHING_HZ = 16000.0


def brushless(
    condition: str = "healthy",
    *,
    severity: float = 0.5,
    rpm: float | None = None,
    seconds: float = 4.0,
    sample_rate: float = 50000.0,
    specimen: int = 0,
    seed: int = 0,
) -> Recording:
    """A brushless motor's simulated current, in A, and speed, in rpm.

    Parameters
    ----------
    condition, severity
        One of `BRUSHLESS_CONDITIONS`, and its size, from 0 (faint) to 1.
    rpm, seconds, sample_rate
        The speed in revolutions a minute, the length, and the rate in Hz.
    specimen, seed
        The first picks the motor, its load and its sensors, and the second the noise.
    """
    parts = sorted(part.strip().casefold() for part in condition.split("+"))
    damage = look_up(BRUSHLESS_CONDITIONS, "+".join(parts), "brushless condition")
    if not 0 <= severity <= 1:
        raise ShaftwiseError(f"A simulated severity runs from 0 to 1, not {severity}.")
    imbalance, weakness = ((0.3 + 0.7 * severity) * (part in damage) for part in ("mechanical", "electrical"))
    chance, built = np.random.default_rng([specimen, seed, 1]), np.random.default_rng([specimen, 2])
    rpm = (DEFAULT_RPM if rpm is None else rpm) * built.uniform(0.98, 1.02)
    motion = Motion.of(rpm, seconds, sample_rate, 0, chance)

    # Ripple by shaft order, as a share of the mean. Each commutation cuts a notch into the current.
    notches = built.uniform(0.08, 0.12)
    ripple = [(k * COMMUTATIONS, notches / k, 0.25) for k in range(1, 6)]
    ripple += [
        (order, built.uniform(0.003, 0.01), built.random()) for order in (1, 2, POLE_PAIRS, 2 * POLE_PAIRS)
    ]
    # An imbalance loads the shaft once a turn. A weak pole draws a pulse of current as it passes each of
    # the three phases, and most as it passes the weakest.
    heavy, weak = built.random(2)
    ripple += [(1, 0.08 * imbalance, heavy), (2, 0.015 * imbalance, 2 * heavy)]
    ripple += [(k, weakness * (0.02 if k % 3 else 0.15) / np.sqrt(k), k * weak) for k in range(2, 10)]

    torque = np.zeros_like(motion.times)
    swing = np.zeros_like(motion.times)
    inertia = built.uniform(8, 12)
    for order, level, phase in ripple:
        torque += level * motion.tone(order, phase)
        # Inertia integrates the torque, so the speed keeps only its slow ripple.
        swing += level / (inertia * order) * motion.tone(order, phase - 0.25)
    switching = built.uniform(0.03, 0.05) * np.cos(2 * np.pi * SWITCHING_HZ * motion.times)
    torque += switching * (0.48 * sample_rate > SWITCHING_HZ)

    # Less flux needs more current for the same torque, and an imbalance adds friction.
    amperes = built.uniform(1.8, 2.2) * (1 + 0.12 * weakness + 0.04 * imbalance)
    current = amperes * (1 + torque + chance.normal(0, built.uniform(0.02, 0.03), len(torque)))
    speed = 60 * sample_rate * np.gradient(motion.turns) * (1 + swing + chance.normal(0, 0.002, len(swing)))
    channels = (Channel("current", current, sample_rate, "A"), Channel("speed", speed, sample_rate, "rpm"))
    return Recording(channels, f"simulated {condition}", rpm, MACHINE)
