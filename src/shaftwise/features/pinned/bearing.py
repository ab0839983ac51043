"""Version 1 of the feature set `bearing`, with the catalogue and the naming rule that it was released with."""

import math
import re
from collections.abc import Callable, Iterator
from typing import ClassVar

import numpy as np

from shaftwise.analysis.bearings.combs import EnvelopeLines
from shaftwise.analysis.bearings.reach import top_order
from shaftwise.analysis.bearings.search import EnvelopeSearch, FaultFamily, family_places
from shaftwise.analysis.channel import ChannelAnalysis
from shaftwise.analysis.speed import Speed
from shaftwise.core.arrays import Floats
from shaftwise.core.errors import refusal
from shaftwise.features.context import Columns, Context, FeatureSet, as_columns
from shaftwise.features.needs import Need
from shaftwise.features.pinned.interference import interference
from shaftwise.features.pinned.speed_search import refined_speed
from shaftwise.machine import Bearing
from shaftwise.machine.forcing import BearingGroup, ForcingFrequency, bearing_groups
from shaftwise.recording import Channel

FAULTS = ("outer_race", "inner_race", "rolling_element", "cage")
MEASURES = ("odds", "whitened", "harmonics", "depth", "bursts", "named")
SPEED_TOLERANCE = 0.025
SLIP_SPREAD, SLIP_REACH = 0.01, 0.025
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
    """The columns of `evidence`, at the stated speed as each window and channel refines it."""

    any_rate: ClassVar[bool] = True

    @property
    def needs(self) -> tuple[Need, ...]:
        """A stated speed or a speed channel, and the geometry."""
        return "stated_speed", "bearing"

    def __call__(self, windows: Floats, context: Context) -> Columns:
        bearings = tuple(map(_as_released, context.machine.bearings))
        machine, rows = context.machine.model_copy(update={"bearings": bearings}), []
        stated = Speed(context.shaft_hz or 0.0, SPEED_TOLERANCE, "stated")
        for channel in (Channel(context.channel, window, context.sample_rate) for window in windows):
            speed = refined_speed(stated, channel, machine)
            rows.append(evidence(ChannelAnalysis(channel, channel, machine, speed), stated.hz, top_order))
        return as_columns(rows)


def _basic_number(designation: str) -> str:
    """The designation without a maker before it, and seal or clearance codes after it."""
    basic = re.search(r"(?<!\d)\d{3,5}(?!\d)", designation)
    return basic[0] if basic else ""


def _as_released(bearing: Bearing) -> Bearing:
    sizes = None if bearing.elements else CATALOGUE.get(_basic_number(bearing.designation or ""))
    return bearing.model_copy(update=dict(zip(SIZES, sizes, strict=True))) if sizes else bearing


def evidence(
    channel: ChannelAnalysis, shaft_hz: float, reach: Callable[[BearingGroup], float]
) -> dict[str, float]:
    """For each fault, the most that any bearing of the machine shows. Each column is 0 for no evidence.

    `odds`, `whitened` and `harmonics` are log odds of the whole family, of it in the whitened bands, and of its
    harmonics alone. `named` is 1 for a fault that is sure and no ghost of a stronger one. All are square roots, so that
    the step from none to faint counts beside that from strong to overwhelming. The channel must be fit for `shaft_hz`,
    and `reach` gives the top order of a group's search.
    """
    values = {fault: np.zeros(len(MEASURES)) for fault in FAULTS}
    for group in (group for group in bearing_groups(channel.machine) if group.faults):
        _require_reach(group, channel.steady, shaft_hz)
        if np.ptp(channel.steady.read()):
            search = channel.envelope_search(group.shaft_order, reach(group))
            lines = _without_interference(search, group)
            families = [_family(search, fault, lines) for fault in group.faults]
            named = set(_named(search, lines, families))
            for each in families:
                found = each.match.log_odds, each.match.whitened, each.main, each.match.depth, each.bursts - 1
                values[each.fault.kind] = np.maximum(
                    values[each.fault.kind], (*found, each.fault.kind in named)
                )
    return {
        f"{fault}_{name}": values[fault][at] ** 0.5 for fault in FAULTS for at, name in enumerate(MEASURES)
    }


def _require_reach(group: BearingGroup, channel: Channel, shaft_hz: float) -> None:
    if channel.rate < (needed_hz := math.ceil(max(2000, 16 * top_order(group) * shaft_hz))):
        text = "The sample rate is too low for the bearing checks. Record at {needed_hz} Hz or more."
        raise refusal("rate_too_low", text, needed_hz=needed_hz)
    if channel.seconds < (least := 8 / (group.shaft_order * shaft_hz)):
        text = "The recording is too short for the bearing checks. Record for {needed_seconds:.2g} s or more."
        raise refusal("too_short", text, needed_seconds=4 * least)


def _without_interference(search: EnvelopeSearch, group: BearingGroup) -> EnvelopeLines:
    match = interference(search.with_all.without(search.passing), search.own_shaft_hz, search.top_hz)
    if not match or any(
        abs(match.hz / each.hz(search.shaft_hz) - 1) < 2 * SLIP_REACH for each in group.faults
    ):
        return search.lines
    return search.lines.without(search.explained_by(match.hz, [0]))


def _family(search: EnvelopeSearch, fault: ForcingFrequency, lines: EnvelopeLines) -> FaultFamily:
    places, nominal = family_places(fault, search.shaft_hz), fault.hz(search.shaft_hz)
    reach, spread = SLIP_REACH + search.tolerance * 0.8, math.hypot(SLIP_SPREAD, search.tolerance / 2)
    candidates = lines.candidates(nominal * (1 - reach), nominal * (1 + reach), places)
    return search.fit(
        fault, lines, (candidates, np.exp(-0.5 * ((candidates / nominal - 1) / spread) ** 2), places)
    )


def _named(search: EnvelopeSearch, lines: EnvelopeLines, families: list[FaultFamily]) -> Iterator[str]:
    remaining, depth = tuple(each.fault for each in families), None
    spacings = [
        search.own_shaft_hz,
        *(fault.hz(search.shaft_hz) for fault in remaining if fault.kind == "cage"),
    ]
    while families:
        leader = max(families, key=_rank)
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
        families = [_family(search, fault, lines) for fault in remaining]


def _strength(each: FaultFamily) -> tuple[bool, bool]:
    """Whether the family is plain, and whether it is sure."""
    plain = each.match.depth >= 0.3 and (each.spiky or each.match.whitened >= SURE) and each.main >= LIKELY
    many = each.fault.kind != "cage" or each.match.visible.sum() >= 6
    return plain, each.match.log_odds >= SURE and each.main >= LIKELY and (
        plain or each.match.whitened >= CONFIRMED
    ) and many


def _rank(each: FaultFamily) -> tuple[int, float]:
    first = all(_strength(each)) and each.fault.kind != "cage"
    return (2, each.match.depth) if first else (int(each.bursts >= 1), each.match.log_odds)
