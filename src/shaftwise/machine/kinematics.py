"""Where a machine's parts put their lines: speeds and fault frequencies, in orders of shaft 1."""

import math
from dataclasses import dataclass

from shaftwise.machine.catalogue import find_geometry
from shaftwise.machine.description import Bearing, Machine, Stage


@dataclass(frozen=True)
class BearingFault:
    """A fault strikes at `order`, and the strength of its strikes varies at `sideband_order`."""

    fault: str
    order: float
    sideband_order: float | None
    shaft_order: float


@dataclass(frozen=True)
class Mesh:
    """The gear pair of stage `stage`: (driving, driven) teeth and shaft orders."""

    stage: int
    teeth: tuple[int, int]
    shaft_orders: tuple[float, float]

    @property
    def order(self) -> float:
        return self.teeth[0] * self.shaft_orders[0]


def _speed_gain(stage: Stage) -> float:
    driving, driven = stage.teeth or stage.pulleys_mm or (1, stage.ratio or 1)
    return driving / driven


def shaft_orders(machine: Machine) -> tuple[float, ...]:
    """The speed of each shaft over that of shaft 1."""
    orders = [1.0]
    for stage in machine.stages:
        orders.append(orders[-1] * _speed_gain(stage))
    return tuple(orders)


def meshes(machine: Machine) -> tuple[Mesh, ...]:
    shafts = shaft_orders(machine)
    return tuple(
        Mesh(index + 1, stage.teeth, (shafts[index], shafts[index + 1]))
        for index, stage in enumerate(machine.stages)
        if stage.teeth
    )


def blade_pass_orders(machine: Machine) -> tuple[float, ...]:
    shafts = shaft_orders(machine)
    return tuple(impeller.blades * shafts[impeller.shaft - 1] for impeller in machine.impellers)


def bearing_name(bearing: Bearing, machine: Machine) -> str:
    number = next(number for number, known in enumerate(machine.bearings, 1) if known is bearing)
    return bearing.name or f"bearing {bearing.designation or number}"


def bearing_orders(bearing: Bearing) -> dict[str, float]:
    """The known ones of `outer`, `inner`, `cage` and `spin`, in orders of the bearing's own shaft.

    With n elements and r = element diameter / pitch diameter × cos(contact angle): outer n/2 (1 - r),
    inner n/2 (1 + r), cage (1 - r)/2, spin pitch/(2 × element) × (1 - r²). Stated orders beat these.

    >>> round(bearing_orders(Bearing(designation="6205"))["outer"], 3)
    3.585
    """
    orders: dict[str, float] = {}
    size = bearing if bearing.elements else find_geometry(bearing.designation or "")
    if size and size.elements and size.element_diameter_mm and size.pitch_diameter_mm:
        slimness = size.element_diameter_mm / size.pitch_diameter_mm
        r = slimness * math.cos(math.radians(bearing.contact_angle_deg))
        orders = {
            "outer": size.elements / 2 * (1 - r),
            "inner": size.elements / 2 * (1 + r),
            "cage": (1 - r) / 2,
            "spin": (1 - r * r) / (2 * slimness),
        }
    if bearing.orders:
        orders |= bearing.orders.model_dump(exclude_none=True)
    if "cage" not in orders and {"outer", "inner"} <= orders.keys():
        orders["cage"] = orders["outer"] / (orders["outer"] + orders["inner"])
    return orders


def bearing_faults(bearing: Bearing, machine: Machine) -> tuple[BearingFault, ...]:
    """The faults of a bearing whose frequency is known, for a turning inner ring."""
    shaft = shaft_orders(machine)[bearing.shaft - 1]
    orders = {name: order * shaft for name, order in bearing_orders(bearing).items()}
    faults = (
        ("outer_race", orders.get("outer"), None),
        ("inner_race", orders.get("inner"), shaft),
        ("rolling_element", 2 * orders.get("spin", 0), orders.get("cage")),
        ("cage", orders.get("cage"), None),
    )
    return tuple(BearingFault(fault, order, sidebands, shaft) for fault, order, sidebands in faults if order)
