"""Public data sets, as the bearing-datasets package loads them: one row of metadata for each signal."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from shaftwise.core.errors import ShaftwiseError, import_extra
from shaftwise.core.units import QUANTITIES, Quantity
from shaftwise.io.contents import Lazy
from shaftwise.io.entry import Entry, Stated
from shaftwise.io.reader import open_recording
from shaftwise.io.tables.body import spell
from shaftwise.machine import Bearing, Machine
from shaftwise.machine.description import BearingOrders
from shaftwise.recording import Channel, Recording

Signal = Mapping[Any, Any]

_COLUMNS = {"signal_id", "recording_id", "channel", "fs", "fault_type"}
_LABELS = {"normal": "healthy", "inner": "inner_race", "outer": "outer_race", "unbalance": "imbalance"}
_QUANTITIES: dict[str, Quantity] = {**QUANTITIES, "sound_pressure": "sound", "encoder": "tachometer"}
_ORDERS = {"outer": "bpfo", "inner": "bpfi", "cage": "ftf", "spin": "bsf"}
_NOT_GIVEN = ("", "none", "unknown")
# Channels of these quantities describe the test, and are read only when they are asked for.
_CONDITIONS = ("force", "torque", "temperature", "angle", "time")
_PER_SIGNAL = ("signal", "signal_id", "signal_file", "signal_row", "signal_row_group", "channel", "n_samples")


def is_dataset(given: object) -> bool:
    """Whether `given` is an object of the bearing-datasets package, or a DataFrame of its metadata."""
    if isinstance(given, pd.DataFrame):
        return _COLUMNS.issubset(given.columns)
    return any(kind.__module__.startswith("bearing_datasets.") for kind in type(given).__mro__)


def _text(signal: Signal, key: str) -> str | None:
    text = spell(signal.get(key))
    return None if text in _NOT_GIVEN else text


def _number(signal: Signal, key: str) -> float | None:
    value = signal.get(key)
    return float(value) if isinstance(value, int | float) and np.isfinite(value) else None


def _open_built(name: str) -> Any:
    try:
        return import_extra("bearing_datasets", "datasets", "Reading a public data set").open(name)
    except (ValueError, FileNotFoundError) as error:
        raise ShaftwiseError(
            f"The signals of {name} were not found ({error}). Pass dataset.with_signals(rows) instead."
        ) from error


def _fetch(dataset: Any, signal_id: str, start: int, stop: int) -> NDArray[Any]:
    return np.asarray(dataset.signal(signal_id, start, stop))


def _open(
    name: str, signals: Sequence[Signal], dataset_of: Callable[[str], Any], stated: Stated
) -> Recording:
    if not stated.channels:
        signals = [signal for signal in signals if signal.get("quantity") not in _CONDITIONS] or signals
    channels = []
    for signal in signals:
        samples = signal.get("signal")
        if samples is None:
            fetch = partial(_fetch, dataset_of(signal["dataset"]), signal["signal_id"])
            samples = Lazy(name, int(signal["n_samples"]), fetch)
        unit, quantity = _text(signal, "unit"), _QUANTITIES.get(signal.get("quantity", ""))
        unit = "rev/s" if (unit, quantity) == ("Hz", "speed") else unit
        channels.append(Channel(signal["channel"], samples, _number(signal, "fs") or None, unit, quantity))
    # A rig with several bearings gives each sensor the orders of the nearest.
    orders = dict.fromkeys(
        BearingOrders(**{part: _number(signal, key) or None for part, key in _ORDERS.items()})
        for signal in signals
    )
    machine = Machine(bearings=tuple(Bearing(orders=found) for found in orders if found != BearingOrders()))
    rpm = _number(signals[0], "speed_rpm")
    return open_recording(Recording(tuple(channels), name, abs(rpm) if rpm else None, machine), stated)


def entries(given: Any, stated: Stated) -> list[Entry]:
    """One entry for each recording of a `Dataset`, of rows of its `metadata()`, or of `with_signals()`."""
    is_frame = isinstance(given, pd.DataFrame)
    dataset_of = cache(_open_built) if is_frame else lambda _: given
    recordings: dict[tuple[str, str], list[Signal]] = {}
    for signal in (given if is_frame else given.metadata()).to_dict("records"):
        recordings.setdefault((signal.get("dataset", "dataset"), signal["recording_id"]), []).append(signal)
    found = []
    for row, ((dataset, recording), signals) in enumerate(recordings.items(), 1):
        first, name = signals[0], f"{dataset}/{recording}"
        fault, specimen = _text(first, "fault_type"), _text(first, "bearing_id") or _text(first, "run_id")
        time, remaining = _number(first, "time_s"), _number(first, "rul_s")
        shared = (
            key for key in first if key not in _PER_SIGNAL and all(s[key] == first[key] for s in signals)
        )
        found.append(
            Entry(
                name,
                partial(_open, name, signals, dataset_of, stated),
                name,
                row,
                label=fault and "+".join(_LABELS.get(part, part) for part in fault.split("+")),
                severity=_number(first, "fault_severity_level"),
                specimen=specimen and f"{dataset}/{specimen}",
                time=time,
                failed_at=None if time is None or remaining is None else time + remaining,
                meta={key: spell(first[key]) for key in shared},
            )
        )
    if not found:
        raise ShaftwiseError("The data set has no rows. Select some of its metadata.")
    return found
