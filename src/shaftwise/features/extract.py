"""From a recording to its rows of features, one row a window, reading a block at a time."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd

from shaftwise.analysis.recording import Analysis, analysed
from shaftwise.core.arrays import Floats
from shaftwise.core.errors import NotAssessableError, ShaftwiseError, refusal
from shaftwise.features.context import (
    AnalysisFeatures,
    Columns,
    Context,
    FeatureFunction,
    FeatureSet,
    as_columns,
)
from shaftwise.features.filtering import Filter
from shaftwise.features.layout import fill_slots
from shaftwise.features.needs import speed_channel, unmet
from shaftwise.features.pinned.speeds import window_speeds
from shaftwise.features.plan import RATE_TOLERANCE, Plan, RatedSlot
from shaftwise.features.sets import function_name
from shaftwise.features.windows import window_blocks, window_times
from shaftwise.recording import Channel, Recording
from shaftwise.recording.quality import STOPPED


@dataclass(frozen=True, eq=False)
class Extracted:
    """`features` has a row for each window, which starts `starts` seconds into the running time.

    Where each channel is its own sample, a window has a row for each of `channels`, one after the other.
    """

    features: pd.DataFrame
    starts: Floats
    channels: tuple[Channel, ...]
    notices: tuple[str, ...]


def extract(
    recording: Recording | Analysis, plan: Plan, functions: Sequence[FeatureFunction] = ()
) -> Extracted:
    """The features that the plan and the user's own `functions` give for a recording, or for its analysis.

    Raises NotAssessableError for an unusable signal, and ShaftwiseError if the channels do not fit.
    """
    analysis = analysed(recording)
    for choice, built in zip(plan.features, plan.sets, strict=True):
        if lack := unmet(built.needs, analysis.recording):
            raise refusal("features_lack", "The feature set '{set}' needs {lack}", set=choice.set, lack=lack)
    parts, refusals = [], []
    for part in analysis.runs(plan.segments):
        try:
            parts.append(_extract_part(part, plan, functions))
        except NotAssessableError as error:
            refusals.append(error)
    if not parts:
        raise refusals[0]
    if len(parts) == 1 and not refusals:
        return parts[0]
    left_out = (f"{len(refusals)} running stretch(es) were left out. {refusals[0]}",) if refusals else ()
    offsets = np.cumsum([0, *(part.channels[0].seconds for part in parts)])
    return Extracted(
        pd.concat([part.features for part in parts], ignore_index=True),
        np.concatenate([part.starts + offset for part, offset in zip(parts, offsets, strict=False)]),
        parts[0].channels,
        (*dict.fromkeys(notice for part in parts for notice in part.notices), *left_out),
    )


def _extract_part(analysis: Analysis, plan: Plan, functions: Sequence[FeatureFunction]) -> Extracted:
    recording = analysis.recording
    pairs, shaft_hz = _channels(recording, plan), recording.stated_shaft_hz
    if shaft_hz == 0:
        raise NotAssessableError(STOPPED)
    for slot, channel in pairs:
        if fault := analysis.fault(channel):
            raise NotAssessableError(fault)
        if not plan.any_rate and channel.rate < slot.sample_rate * (1 - RATE_TOLERANCE):
            text = (
                "Channel '{channel}' is sampled at {rate_hz:g} Hz, and the features need {needed_hz:g} Hz or"
                " more. Record faster, or train on recordings at this rate."
            )
            raise refusal(
                "rate_too_low", text, channel=channel.name, rate_hz=channel.rate, needed_hz=slot.sample_rate
            )
    pairs = _in_units(pairs, recording) if plan.depends_on_gain else pairs
    channels = tuple(channel for _, channel in pairs)
    sets: list[FeatureFunction] = [*plan.sets, *functions]
    speed = speed_channel(recording) if any(map(_needs_speed, sets)) else None
    seconds, starts = window_times(channels if speed is None else (*channels, speed), plan)
    # Windows that pass no filter are the recording's own, and have an analysis that the rules may have begun.
    shared = [each for each in sets if isinstance(each, AnalysisFeatures) and plan.filter == Filter()]
    found = _from_analyses(analysis, shared, channels, seconds, starts)
    at_speed = any(_needs_speed(each) for each in sets if each not in shared)
    speeds = window_speeds(analysis, seconds, starts) if at_speed else None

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
            rows = slice(done, done + len(windows))
            # One set must not change what the next one sees.
            windows.flags.writeable = False
            results = (
                as_columns(found[id(each), channel.name][rows])
                if each in shared
                else _computed(each, windows, context, None if speeds is None else speeds[rows])
                for each in sets
            )
            blocks.append(_table(results, len(windows), prefix))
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
    return [(plan.channels[position], channel) for position, channel in filled]


def _in_units(
    pairs: Sequence[tuple[RatedSlot, Channel]], recording: Recording
) -> list[tuple[RatedSlot, Channel]]:
    try:
        return [(slot, channel.in_unit(slot.unit)) for slot, channel in pairs]
    except ShaftwiseError as error:
        raise ShaftwiseError(
            f"{recording.name}: {error}, as the training recordings had it, and some features depend on gain."
            " State the same kind of unit for both, with `unit=` or in the manifest."
        ) from None


def _needs_speed(feature_set: FeatureFunction) -> bool:
    return isinstance(feature_set, FeatureSet) and not {"speed", "stated_speed"}.isdisjoint(feature_set.needs)


def _from_analyses(
    analysis: Analysis,
    sets: Sequence[AnalysisFeatures],
    channels: Sequence[Channel],
    seconds: float,
    starts: Floats,
) -> dict[tuple[int, str], list[dict[str, float]]]:
    """Each window's values, by the identity of the set and the name of the channel."""
    found = defaultdict(list)
    for window in (analysis.between(start, start + seconds) for start in starts if sets):
        for each, name in product(sets, dict.fromkeys(channel.name for channel in channels)):
            found[id(each), name].append(each.of_channel(window.channel(name)))
    return found


def _computed(
    feature_set: FeatureFunction, windows: Floats, context: Context, speeds: Floats | None
) -> Columns:
    if speeds is None or not _needs_speed(feature_set) or (speeds == context.shaft_hz).all():
        return _named(feature_set(windows, context), feature_set)
    # A context has one speed, so windows whose speed is measured go through one at a time.
    own = zip(windows, speeds.tolist(), strict=True)
    return as_columns([feature_set(window[None], replace(context, shaft_hz=hz)) for window, hz in own])


def _table(results: Iterable[Columns], windows: int, prefix: str) -> pd.DataFrame:
    columns: dict[str, Floats] = {}
    for name, values in (column for result in results for column in result.items()):
        if name in columns:
            raise ShaftwiseError(f"Two feature sets both give the column '{name}'. Remove or rename one.")
        columns[name] = np.asarray(values, dtype=np.float64)
        if columns[name].shape != (windows,):
            raise ShaftwiseError(
                f"The feature '{name}' has shape {columns[name].shape} for {windows} windows. "
                "Return one value for each window, as with axis=-1."
            )
    return pd.DataFrame({f"{prefix}.{name}": values for name, values in columns.items()})


def _named(result: Columns | pd.DataFrame | Floats, function: FeatureFunction) -> Columns:
    """A user's function may also return a DataFrame, or an array, whose columns take its name."""
    if isinstance(result, pd.DataFrame):
        return {str(name): result[name].to_numpy() for name in result}
    if not isinstance(result, np.ndarray | np.generic):
        return result
    if result.ndim == 2:
        return {f"{function_name(function)}{number}": column for number, column in enumerate(result.T, 1)}
    return {function_name(function): result}
