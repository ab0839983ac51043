"""From a recording to its rows of features, one row a window, reading a block at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from shaftwise.core.arrays import Floats
from shaftwise.core.errors import NotAssessableError, ShaftwiseError
from shaftwise.features.context import Columns, Context, FeatureFunction, FeatureSet
from shaftwise.features.layout import fill_slots
from shaftwise.features.needs import speed_channel, unmet
from shaftwise.features.plan import RATE_TOLERANCE, Plan, RatedSlot
from shaftwise.features.sets import function_name
from shaftwise.features.windows import window_blocks, window_times
from shaftwise.recording import Channel, Recording
from shaftwise.recording.quality import STOPPED, signal_fault
from shaftwise.recording.segments import running_segments


@dataclass(frozen=True, eq=False)
class Extracted:
    """`features` has a row for each window, which starts `starts` seconds into the running time.

    Where each channel is its own sample, a window has a row for each of `channels`, one after the other.
    """

    features: pd.DataFrame
    starts: Floats
    channels: tuple[Channel, ...]
    notices: tuple[str, ...]


def extract(recording: Recording, plan: Plan, functions: Sequence[FeatureFunction] = ()) -> Extracted:
    """Raises NotAssessableError for an unusable signal, and ShaftwiseError if the channels do not fit."""
    for choice in plan.features:
        if lack := unmet(choice.build().needs, recording):
            raise NotAssessableError(f"The feature set '{choice.set}' needs {lack}")
    if not plan.segments:
        return _extract_part(recording, plan, functions)
    parts, refusals = [], []
    for part in running_segments(recording):
        try:
            parts.append(_extract_part(part, plan, functions))
        except NotAssessableError as refusal:
            refusals.append(refusal)
    if not parts:
        raise refusals[0]
    left_out = (f"{len(refusals)} running stretch(es) were left out. {refusals[0]}",) if refusals else ()
    offsets = np.cumsum([0, *(part.channels[0].seconds for part in parts)])
    return Extracted(
        pd.concat([part.features for part in parts], ignore_index=True),
        np.concatenate([part.starts + offset for part, offset in zip(parts, offsets, strict=False)]),
        parts[0].channels,
        (*dict.fromkeys(notice for part in parts for notice in part.notices), *left_out),
    )


def _extract_part(recording: Recording, plan: Plan, functions: Sequence[FeatureFunction]) -> Extracted:
    pairs = _channels(recording, plan)
    shaft_hz = recording.stated_shaft_hz
    if shaft_hz == 0:
        raise NotAssessableError(STOPPED)
    for slot, channel in pairs:
        if fault := signal_fault(channel):
            raise NotAssessableError(fault)
        if not plan.any_rate and channel.rate < slot.sample_rate * (1 - RATE_TOLERANCE):
            raise NotAssessableError(
                f"Channel '{channel.name}' is sampled at {channel.rate:g} Hz, and the features need "
                f"{slot.sample_rate:g} Hz or more. Record faster, or train on recordings at this rate."
            )
    channels = tuple(channel for _, channel in pairs)
    sets: list[FeatureFunction] = [*(choice.build() for choice in plan.features), *functions]
    speed = speed_channel(recording) if any(map(_needs_speed, sets)) else None
    seconds, starts = window_times(channels if speed is None else (*channels, speed), plan)
    speeds = None if speed is None else _window_speeds(speed, seconds, starts)

    notices = [
        f"Channel '{channel.name}' was taken for '{slot.name}'."
        for slot, channel in pairs
        if len(recording.channels) > 1
        and not plan.each_channel
        and channel.name.casefold() != slot.name.casefold()
    ]
    tables = []
    for slot, channel in pairs:
        rate = channel.rate if plan.any_rate else slot.sample_rate
        context = Context(rate, channel.unit, channel.quantity, shaft_hz, recording.machine, channel.name)
        prefix = (slot.quantity or "signal") if plan.each_channel else slot.name
        blocks, done = [], 0
        for block in window_blocks(channel, rate, seconds, starts):
            windows, noticed = plan.filter.apply(block, context)
            notices += noticed
            own_speeds = None if speeds is None else speeds[done : done + len(windows)]
            blocks.append(_block_features(windows, context, sets, own_speeds, prefix))
            done += len(windows)
        tables.append(pd.concat(blocks, ignore_index=True))

    if plan.each_channel:
        # In time order, so that a split of one recording into stretches keeps a moment's channels together.
        features = pd.concat(tables).sort_index(kind="stable", ignore_index=True)
        starts = starts.repeat(len(tables))
    else:
        features = pd.concat(tables, axis=1)
    return Extracted(features, starts, channels, tuple(dict.fromkeys(notices)))


def _channels(recording: Recording, plan: Plan) -> list[tuple[RatedSlot, Channel]]:
    try:
        filled = fill_slots(plan.channels, recording, each_channel=plan.each_channel)
    except ShaftwiseError as error:
        raise ShaftwiseError(f"{recording.name}: {error}") from None
    pairs = [(plan.channels[position], channel) for position, channel in filled]
    if not plan.depends_on_gain:
        return pairs
    try:
        return [(slot, channel.in_unit(slot.unit)) for slot, channel in pairs]
    except ShaftwiseError as error:
        raise ShaftwiseError(
            f"{recording.name}: {error}, as the training recordings had it, and some features depend on gain."
            " State the same kind of unit for both, with `unit=` or in the manifest."
        ) from None


def _needs_speed(feature_set: FeatureFunction) -> bool:
    return isinstance(feature_set, FeatureSet) and "speed" in feature_set.needs


def _window_speeds(speed: Channel, seconds: float, starts: Floats) -> Floats:
    """The mean speed in each window, whichever way the shaft turns."""
    if fault := signal_fault(speed):
        raise NotAssessableError(fault)
    means = [block.mean(axis=-1) for block in window_blocks(speed, speed.rate, seconds, starts)]
    speeds = np.abs(np.concatenate(means))
    if not speeds.all():
        raise NotAssessableError(STOPPED)
    return speeds


def _block_features(
    windows: Floats, context: Context, sets: Sequence[FeatureFunction], speeds: Floats | None, prefix: str
) -> pd.DataFrame:
    # One set must not change what the next one sees.
    windows.flags.writeable = False
    columns: dict[str, Floats] = {}
    for feature_set in sets:
        if speeds is not None and _needs_speed(feature_set):
            found = _at_own_speeds(feature_set, windows, context, speeds)
        else:
            found = _named(feature_set(windows, context), feature_set)
        for name, values in found.items():
            if name in columns:
                raise ShaftwiseError(f"Two feature sets both give the column '{name}'. Remove or rename one.")
            columns[name] = np.asarray(values, dtype=np.float64)
            if columns[name].shape != (len(windows),):
                raise ShaftwiseError(
                    f"The feature '{name}' has shape {columns[name].shape} for {len(windows)} windows. "
                    "Return one value for each window, as with axis=-1."
                )
    return pd.DataFrame({f"{prefix}.{name}": values for name, values in columns.items()})


def _at_own_speeds(
    feature_set: FeatureFunction, windows: Floats, context: Context, speeds: Floats
) -> Columns:
    """A context has one speed, so windows whose speed is measured go through one at a time."""
    rows = [
        feature_set(window[None], replace(context, shaft_hz=float(hz)))
        for window, hz in zip(windows, speeds, strict=True)
    ]
    return {name: np.concatenate([row[name] for row in rows]) for name in rows[0]}


def _named(result: Columns | pd.DataFrame | Floats, function: FeatureFunction) -> Columns:
    """A user's function may also return a DataFrame, or an array, whose columns take its name."""
    if isinstance(result, pd.DataFrame):
        return {str(name): result[name].to_numpy() for name in result}
    if not isinstance(result, np.ndarray | np.generic):
        return result
    if result.ndim == 2:
        return {f"{function_name(function)}{number}": column for number, column in enumerate(result.T, 1)}
    return {function_name(function): result}
