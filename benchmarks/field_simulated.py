"""Simulated machines with gears, blades, a drive and knocks. Every second one has a damaged bearing."""

from dataclasses import replace

import numpy as np

from shaftwise import Machine
from shaftwise.machine.kinematics import bearing_orders
from shaftwise.simulate import vibration

FAULTS = ("outer_race", "inner_race", "rolling_element")


def random_machine(number):
    """A geared drive with an impeller, whose machine file may leave the supply out: as built, as told, and settings."""
    random = np.random.default_rng(number)
    machine = {"bearings": [{"designation": random.choice(["6203", "6205", "6208"]).item()}]}
    machine["stages"] = [{"teeth": [int(random.integers(17, 40)), int(random.integers(41, 90))]}]
    machine["impellers"] = [{"shaft": int(random.integers(1, 3)), "blades": int(random.integers(3, 12))}]
    settings = {
        "rpm": random.uniform(900, 3500),
        "sample_rate": random.choice([12800, 25600]),
        "seconds": random.uniform(2, 5),
    }
    supply = {
        "motor": {"supply_hz": settings["rpm"] / 60 * random.choice([1, 2]) * random.uniform(1.005, 1.04)}
    }
    built = Machine.parse(machine | supply, "")
    return (
        built,
        built if number % 2 else Machine.parse(machine, ""),
        settings | {"specimen": number, "knocks": number % 5, "inverter": True},
    )


def case(error=0.0, told=None, outer=None, **changes):
    """The speed is stated off by up to `error`. `told` replaces the machine file, and `outer` that race's order."""

    def make(number):
        built, stated, settings = random_machine(20_000 + number)
        random, fault = np.random.default_rng(number), "healthy" if number // 2 % 2 else FAULTS[number % 3]
        if outer:
            orders = bearing_orders(built.bearings[0])
            real, given = outer(orders["outer"], settings["rpm"] / 60, random)
            built, stated = (
                each.model_copy(
                    update={"bearings": Machine(bearings=[{"orders": orders | {"outer": order}}]).bearings}
                )
                for each, order in ((built, real), (stated, given))
            )
            fault = fault if fault == "healthy" else "outer_race"
        recording = vibration(fault, severity=random.uniform(0.4, 1), machine=built, **settings | changes)
        rpm = recording.rpm * (1 + random.uniform(-error, error))
        return fault, replace(recording, machine=told or stated, rpm=rpm)

    return make


SIMULATED = {
    "speed stated up to 10 % off": case(error=0.1),
    "speed rises by 10 %": case(error=0.03, speed_rise=0.1),
    "nothing known but the speed": case(error=0.03, told=Machine()),
    "slip of 4 %": case(outer=lambda order, hz, random: (order * random.choice([0.96, 1.04]), order)),
    "outer race on a shaft harmonic": case(outer=lambda order, hz, random: (round(order),) * 2),
    "outer race on 100 Hz": case(rpm=1680, outer=lambda order, hz, random: (100 / 28,) * 2),
    "8,192 samples at 5,120 Hz": case(error=0.03, sample_rate=5120, seconds=1.6),
    "60 rpm at 1,024 Hz": case(error=0.03, rpm=60, sample_rate=1024, seconds=40),
}
