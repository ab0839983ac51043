"""The low end of the spectrum, with the lines that the machine file leads one to expect."""

import numpy as np

from shaftwise.dsp.resampling import thin
from shaftwise.dsp.spectra import amplitude_spectrum
from shaftwise.machine import Machine
from shaftwise.machine.kinematics import bearing_faults, blade_pass_orders, meshes, shaft_orders
from shaftwise.physics.known_lines import harmonics
from shaftwise.recording import Channel
from shaftwise.results.diagnosis import Curve, Finding, Marks

SHOWN_ORDERS = 17
POINTS = 4000


def marked_spectrum(
    channel: Channel, machine: Machine, shaft_hz: float, findings: tuple[Finding, ...]
) -> Curve:
    found = {finding.fault for finding in findings}
    highest = max(
        [
            SHOWN_ORDERS,
            *(3.4 * mesh.order for mesh in meshes(machine)),
            *(2.2 * order for order in blade_pass_orders(machine)),
        ]
    )
    top_hz = min(highest * shaft_hz, channel.rate / 2)

    def marks(name: str, order: float, count: int, *faults: str) -> Marks:
        return Marks(name, tuple(harmonics(order * shaft_hz, top_hz)[:count]), bool(found & set(faults)))

    rotor_lines = (
        10 if "looseness" in found else 2 if "misalignment" in found else 1 if "imbalance" in found else 4
    )
    families = [marks("shaft 1", 1, rotor_lines, "imbalance", "misalignment", "looseness")]
    families += [
        marks(f"shaft {number}", order, 1) for number, order in enumerate(shaft_orders(machine)[1:], 2)
    ]
    families += [
        marks(f"mesh of stage {mesh.stage}", mesh.order, 3, "gear_tooth", "gear_wear")
        for mesh in meshes(machine)
    ]
    families += [marks("blade pass", order, 2) for order in blade_pass_orders(machine)]
    faults = dict.fromkeys(
        fault for bearing in machine.bearings for fault in bearing_faults(bearing, machine)
    )
    families += [marks(fault.fault, fault.order, 3) for fault in faults if fault.fault != "cage"]
    if machine.motor.supply_hz:
        families.append(marks("2 × supply", 2 * machine.motor.supply_hz / shaft_hz, 1))
    hz, amplitude = amplitude_spectrum(channel.read(), channel.rate, padding=2)
    count = int(np.searchsorted(hz, top_hz))
    unit = f"Peak ({channel.unit})" if channel.unit else "Peak"
    shown = thin(hz[:count], amplitude[:count], points=POINTS)
    return Curve(
        f"Spectrum of {channel.name}, with the expected lines",
        "Frequency (Hz)",
        unit,
        *shown,
        tuple(families),
    )
