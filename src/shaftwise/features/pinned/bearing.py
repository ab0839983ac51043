"""Version 1 of the feature set `bearing`, with the catalogue and the naming rule that it was released with."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from shaftwise.analysis.bearings.reach import shortfall, top_order
from shaftwise.analysis.bearings.search import EnvelopeSearch, FaultFamily
from shaftwise.analysis.speed import Speed
from shaftwise.analysis.speed_search import refined_speed
from shaftwise.core.arrays import Floats
from shaftwise.core.errors import NotAssessableError
from shaftwise.features.context import Columns, Context, FeatureSet
from shaftwise.features.needs import Need
from shaftwise.machine import Bearing
from shaftwise.machine.catalogue import basic_number
from shaftwise.machine.forcing import BearingGroup, bearing_groups
from shaftwise.recording import Channel

FAULTS = ("outer_race", "inner_race", "rolling_element", "cage")
MEASURES = ("odds", "whitened", "harmonics", "depth", "bursts", "named")
SPEED_TOLERANCE = 0.025
SURE, LIKELY, CONFIRMED = np.log([1e4, 1e3, 30])
SIZES = ("elements", "element_diameter_mm", "pitch_diameter_mm")
CATALOGUE = {
    "6203": (8, 6.746, 28.5),
    "6204": (8, 7.94, 34.57),
    "6205": (9, 7.94, 39.04),
    "6206": (9, 9.525, 46.0),
    "6207": (9, 11.0, 53.5),
    "6208": (9, 12.0, 60.0),
    "6309": (8, 17.462, 72.5),
    "6310": (8, 19.05, 80.0),
}


class BearingEvidence1(FeatureSet):
    """As the present version, but at the stated speed, and with a column `named`, which is 1 for a named fault."""

    any_rate: ClassVar[bool] = True

    @property
    def needs(self) -> tuple[Need, ...]:
        return "stated_speed", "bearing"

    def __call__(self, windows: Floats, context: Context) -> Columns:
        values = np.sqrt([_evidence(window, context) for window in windows]).reshape(len(windows), -1)
        return dict(zip((f"{fault}_{name}" for fault in FAULTS for name in MEASURES), values.T, strict=True))


def _as_released(bearing: Bearing) -> Bearing:
    sizes = None if bearing.elements else CATALOGUE.get(basic_number(bearing.designation or ""))
    return bearing.model_copy(update=dict(zip(SIZES, sizes, strict=True))) if sizes else bearing


def _evidence(window: Floats, context: Context) -> Floats:
    """`[faults, measures]`."""
    machine = context.machine.model_copy(
        update={"bearings": tuple(map(_as_released, context.machine.bearings))}
    )
    channel, values = (
        Channel(context.channel, window, context.sample_rate),
        np.zeros((len(FAULTS), len(MEASURES))),
    )
    stated = Speed(context.shaft_hz or 0.0, SPEED_TOLERANCE, "stated")
    groups = [group for group in bearing_groups(machine) if group.faults]
    if lack := next(filter(None, (shortfall(group, channel, stated.hz) for group in groups)), None):
        raise NotAssessableError(lack)
    if not np.ptp(window):
        return values
    speed = refined_speed(stated, [channel], machine) or stated
    for group in groups:
        search = EnvelopeSearch(channel, machine, speed, group.shaft_order, top_order(group))
        named = set(_named(search, group))
        for fault in group.faults:
            each, row = (
                search.family(fault, search.without_interference(*group.faults)[1]),
                FAULTS.index(fault.kind),
            )
            found = each.match.log_odds, each.whitened, each.main, each.match.depth, each.bursts - 1
            values[row] = np.maximum(values[row], (*found, fault.kind in named))
    return values


def _named(search: EnvelopeSearch, group: BearingGroup) -> Iterator[str]:
    lines, remaining, depth = search.without_interference(*group.faults)[1], group.faults, None
    spacings = [
        search.own_shaft_hz,
        *(fault.hz(search.shaft_hz) for fault in remaining if fault.kind == "cage"),
    ]
    while remaining:
        leader = max((search.family(fault, lines) for fault in remaining), key=_rank)
        plain, sure = _strength(leader)
        if not (
            sure or leader.bursts >= 1
            if depth is None
            else sure and plain and leader.match.depth >= depth / 2
        ):
            return
        yield leader.fault.kind
        depth = leader.match.depth if depth is None else depth
        lines = lines.without(search.explained_by(leader.match.hz, spacings))
        remaining = tuple(each for each in remaining if sure and each.kind not in ("cage", leader.fault.kind))


def _strength(each: FaultFamily) -> tuple[bool, bool]:
    """Whether the family is plain, and whether it is sure."""
    plain = each.match.depth >= 0.3 and (each.spiky or each.whitened >= SURE) and each.main >= LIKELY
    many = each.fault.kind != "cage" or each.match.visible.sum() >= 6
    return plain, each.match.log_odds >= SURE and each.main >= LIKELY and (
        plain or each.whitened >= CONFIRMED
    ) and many


def _rank(each: FaultFamily) -> tuple[int, float]:
    first = all(_strength(each)) and each.fault.kind != "cage"
    return (2, each.match.depth) if first else (int(each.bursts >= 1), each.match.log_odds)
