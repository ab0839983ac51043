"""The lines that a healthy machine has, which must not be taken for a fault."""

import numpy as np

from shaftwise.machine import Machine
from shaftwise.machine.kinematics import bearing_faults, blade_pass_orders, meshes, shaft_orders

# Hum gets into any measurement, whatever feeds the motor.
MAINS_HZ = (50.0, 60.0)
# All the harmonics of a slow shaft would cover the whole spectrum.
SLOW_SHAFT_HARMONICS = 12
MESH_SIDEBANDS = 3
SPEED_HARMONICS = 10
# Slip and an error in the stated speed can together bring lines this far apart onto one another.
CONFUSABLE = 0.035


def harmonics(hz: float, top_hz: float) -> list[float]:
    return (hz * np.arange(1, int(top_hz / hz) + 1)).tolist()


def supplies_hz(machine: Machine) -> set[float]:
    return {*MAINS_HZ, *filter(None, [machine.motor.supply_hz])}


def electrical_lines(machine: Machine, top_hz: float) -> list[float]:
    """Magnetic forces and a drive's sidebands beat at multiples of twice the supply frequency."""
    supply_hz = machine.motor.supply_hz
    # Where the supply is one kind of mains, the other is not in the building.
    supplies = {supply_hz} if supply_hz in MAINS_HZ else supplies_hz(machine)
    return [line for hz in supplies if hz for line in harmonics(2 * hz, top_hz)]


def shaft_lines(machine: Machine, shaft_hz: float, seen_from_hz: float, top_hz: float) -> list[float]:
    """The harmonics of every shaft, as a bearing on a shaft that turns at `seen_from_hz` meets them."""
    speeds = [order * shaft_hz for order in shaft_orders(machine)]
    return [
        line
        for hz in speeds
        for line in harmonics(hz, top_hz if hz >= seen_from_hz else min(top_hz, SLOW_SHAFT_HARMONICS * hz))
    ]


def passing_lines(machine: Machine, shaft_hz: float, top_hz: float) -> list[float]:
    """Blade pass, and gear mesh with its sidebands."""
    lines = [line for order in blade_pass_orders(machine) for line in harmonics(order * shaft_hz, top_hz)]
    for mesh in meshes(machine):
        steps = range(-MESH_SIDEBANDS, MESH_SIDEBANDS + 1)
        offsets = [step * order * shaft_hz for order in mesh.shaft_orders for step in steps]
        lines += [line + offset for line in harmonics(mesh.order * shaft_hz, top_hz) for offset in offsets]
    return lines


def clear_shaft_harmonics(machine: Machine) -> list[int]:
    """Those of the first harmonics of shaft 1 for which no line of a slipping bearing can be taken."""
    faults = [fault for bearing in machine.bearings for fault in bearing_faults(bearing, machine)]
    lines = np.array(
        [
            number * fault.order + step * fault.shaft_order
            for fault in faults
            if fault.fault != "cage"
            for number in range(1, 5)
            for step in (range(-2, 3) if fault.fault == "inner_race" else [0])
        ]
    )
    return [
        number
        for number in range(1, SPEED_HARMONICS + 1)
        if number == 1 or not (np.abs(lines / number - 1) < CONFUSABLE).any()
    ]
