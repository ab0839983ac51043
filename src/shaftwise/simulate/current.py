"""The three phase currents of an induction motor, in amperes."""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from shaftwise.core.arrays import Complexes, Floats
from shaftwise.core.errors import ShaftwiseError
from shaftwise.machine import Bearing, Machine, Motor
from shaftwise.machine.forcing import BEARING_FAULTS
from shaftwise.machine.kinematics import meshes, shaft_orders
from shaftwise.recording import Channel, Recording
from shaftwise.simulate.motion import Motion
from shaftwise.simulate.vibration import GEAR_FAULTS, SLIP, bearing_fault, damage_of

MOTOR_FAULTS = ("broken_rotor_bar", "current_unbalance", "eccentricity")
CURRENT_FAULTS = {name: name for name in ("healthy", *MOTOR_FAULTS, *BEARING_FAULTS, *GEAR_FAULTS)}

DEFAULT_MACHINE = Machine(
    name="Simulated induction motor",
    motor=Motor(kind="induction", supply_hz=50, poles=4),
    bearings=(Bearing(name="drive end", designation="6205"),),
)
DEFAULT_SLIP = 0.035
PHASES = ("a", "b", "c")
# Each phase lags the one before by a third of a cycle.
LAGS = np.exp(-2j * np.pi * np.arange(3) / 3)[:, None]
PEAK_VOLTS = 325.0
# The negative sequence meets the locked-rotor impedance, about a sixth of that at full load.
CURRENT_PER_VOLTAGE = 6.0


def current(
    fault: str = "healthy",
    *,
    severity: float = 0.5,
    machine: Machine = DEFAULT_MACHINE,
    rpm: float | None = None,
    seconds: float = 10.0,
    sample_rate: float = 5000.0,
    specimen: int = 0,
    seed: int = 0,
    speed_rise: float = 0.0,
    tachometer: bool = False,
    voltages: bool = False,
) -> Recording:
    """The simulated phase currents, in A, of the `machine`'s induction motor, first bearing and first gear pair.

    Parameters
    ----------
    fault, severity
        One of `CURRENT_FAULTS`, or several joined by `+`; and its size, from 0 (faint) to 1. `current_unbalance` is
        that of shorted turns.
    rpm, seconds, sample_rate
        The speed in revolutions a minute, the length, and the rate in Hz.
    specimen, seed
        The first picks the healthy sidebands, the supply's quality and the sensors, and the second the noise.
    speed_rise
        The share by which a drive raises frequency and speed from start to end.
    tachometer, voltages
        Add such channels.
    """
    damage = damage_of(fault, severity, CURRENT_FAULTS, machine)
    supply_hz, pairs, rpm = _operating_point(machine, rpm)

    def built(part: int) -> np.random.Generator:
        """Each part draws from its own stream, so that a fault leaves the rest of a specimen as it was."""
        return np.random.default_rng([specimen, part])

    chance = np.random.default_rng([specimen, seed, 1])
    motion = Motion.of(rpm, seconds, sample_rate, speed_rise, chance)
    if sample_rate <= 2 * supply_hz * max(1, 1 + speed_rise):
        raise ShaftwiseError(
            f"A rate of {sample_rate:g} Hz cannot hold a supply of {supply_hz:g} Hz. Raise it."
        )
    # The shaft follows the supply, so that both wander and rise together at a steady slip.
    field = _Field(motion, supply_hz / motion.hz)
    shaft = _shaft_lines(field, machine, damage, built(2))
    vector = field.line(0) * (1 + _load_noise(motion, built(3), chance)) + shaft
    vector += _bar_lines(field, pairs, damage.get("broken_rotor_bar"), built(4))
    for name in sorted(damage.keys() & BEARING_FAULTS):
        own = built(5)
        order = bearing_fault(machine, name).order * (1 + own.uniform(-SLIP, SLIP))
        vector += sum(field.pair(k * order, -56 + 22 * severity - 4 * (k - 1), own) for k in (1, 2, 3))

    grid = built(6)
    supply_unbalance = grid.uniform(0, 0.008) * np.exp(2j * np.pi * grid.random())
    negative = CURRENT_PER_VOLTAGE * supply_unbalance
    for harmonic, db in ((-5, -32), (7, -38), (-11, -50), (13, -54)):
        vector += field.line((harmonic - 1) * field.order, db + grid.uniform(-6, 6), grid.random())
    if "current_unbalance" in damage:
        # At right angles to the supply's share, so that the sum grows with the damage in every specimen.
        negative += (0.11 + 0.22 * severity) * 1j * np.exp(1j * np.angle(negative))
    vector += negative * field.line(0).conj()

    sensors = built(7)
    amperes, noise = sensors.uniform(5, 30), 10 ** (sensors.uniform(-56, -44) / 20)
    phases = (vector * LAGS).real * sensors.normal(1, 0.005, (3, 1)) + sensors.normal(0, 0.005, (3, 1))
    phases += noise * chance.standard_normal(phases.shape)
    channels = [
        Channel(f"i{name}", amperes * row, sample_rate, "A") for name, row in zip(PHASES, phases, strict=True)
    ]
    if voltages:
        leading = field.line(0, phase=0.09)
        volts = ((leading + supply_unbalance * leading.conj()) * LAGS).real
        volts += noise * chance.standard_normal(volts.shape)
        channels += [
            Channel(f"u{name}", PEAK_VOLTS * row, sample_rate, "V")
            for name, row in zip(PHASES, volts, strict=True)
        ]
    if tachometer:
        channels.append(motion.tachometer())
    stated = None if tachometer else rpm * (1 + speed_rise / 2)
    return Recording(tuple(channels), f"simulated {fault}", stated, machine)


def _operating_point(machine: Machine, rpm: float | None) -> tuple[float, int, float]:
    """The supply frequency, the pole pairs and the speed, with usual values for those not given."""
    supply_hz, poles = machine.motor.supply_hz or 50.0, machine.motor.poles
    if rpm is None:
        rpm = machine.rpm or (sum(machine.rpm_range) / 2 if machine.rpm_range else None)
    pairs = poles // 2 if poles else max(1, int(60 * supply_hz / rpm)) if rpm else 2
    synchronous = 60 * supply_hz / pairs
    if rpm is not None and rpm >= synchronous:
        raise ShaftwiseError(
            f"An induction motor of {2 * pairs} poles on {supply_hz:g} Hz turns slower than {synchronous:g}"
            f" rpm, not at {rpm:g}. Lower the speed, or give [motor] supply_hz and poles in a machine file."
        )
    return supply_hz, pairs, synchronous * (1 - DEFAULT_SLIP) if rpm is None else rpm


@dataclass(frozen=True)
class _Field:
    """Lines of the current's space vector. The supply is at `order` times the shaft speed."""

    motion: Motion
    order: float

    def line(self, offset: float, db: float = 0.0, phase: float = 0.0) -> Complexes:
        """A line `offset` shaft orders above the supply. One below 0 Hz turns backward."""
        order = self.order + offset
        sine = np.sign(order) * self.motion.tone(abs(order), phase - 0.25)
        return 10 ** (db / 20) * (self.motion.tone(abs(order), phase) + 1j * sine)

    def pair(self, offset: float, db: float, built: np.random.Generator) -> Complexes:
        lower, upper = (
            self.line(side * offset, db + built.uniform(-2, 2), built.random()) for side in (-1, 1)
        )
        return lower + upper


def _load_noise(motion: Motion, built: np.random.Generator, chance: np.random.Generator) -> Floats:
    """The load's slow random swings, which give the supply line a skirt."""
    hz = fft.rfftfreq(len(motion.times), 1 / motion.sample_rate)
    swings = fft.rfft(chance.standard_normal(len(motion.times))) / (1 + 1j * hz / built.uniform(0.2, 2))
    noise = fft.irfft(swings, len(motion.times))
    return 10 ** built.uniform(-3.3, -2.2) * noise / noise.std()


def _bar_lines(field: _Field, pairs: int, severity: float | None, built: np.random.Generator) -> Complexes:
    """No cage is even, so a sound one has these lines too. The upper one falls with the load's inertia."""
    sound, inertia = built.uniform(-68, -52), built.uniform(2, 10)
    db = sound if severity is None else -39 + 14 * severity
    twice_slip = 2 * (field.order - pairs)
    levels = {-1: db, 1: db - inertia, -2: db - 16, 2: db - 16 - inertia}
    return np.sum([field.line(k * twice_slip, level, built.random()) for k, level in levels.items()], axis=0)


def _shaft_lines(
    field: _Field, machine: Machine, damage: dict[str, float], built: np.random.Generator
) -> Complexes:
    """The air gap's unevenness, and the ripple of each shaft and mesh. Gear damage is on the first pair."""

    def growth(fault: str) -> float:
        return 14 + 22 * damage[fault] if fault in damage else 0

    gap = built.uniform(-64, -52) + growth("eccentricity")
    lines = field.pair(1, gap, built) + field.pair(2, gap - 10, built)
    for order in shaft_orders(machine)[1:]:
        lines += field.pair(order, built.uniform(-66, -52), built)
    for number, mesh in enumerate(meshes(machine)):
        db = built.uniform(-66, -58) + (0 if number else growth("gear_wear"))
        lines += field.pair(mesh.order, db, built) + field.pair(2 * mesh.order, db - 6, built)
    if "gear_tooth" in damage:
        order = meshes(machine)[0].shaft_orders[0]
        lines += sum(field.pair(k * order, -68 + growth("gear_tooth") - k, built) for k in range(1, 9))
    return lines
