"""The inputs of a life model: how each indicator has moved so far. None needs a later reading, or the total life."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from shaftwise.core.arrays import Booleans
from shaftwise.core.errors import ShaftwiseError, listing
from shaftwise.diagnosis.history import History, in_unit
from shaftwise.diagnosis.measure.values import VALUES_VERSION
from shaftwise.model.life import LifeCard

AGE = "age"
# A specimen's start is the mean of this many readings.
START_READINGS = 20
# The spans, in readings, of three moving averages. Their differences are slopes at three scales.
SPANS = (10, 40, 120)
# Straight lines are fitted over this many readings. Together they tell how the course bends.
WINDOWS = (30, 60, 120)
STEPS = 5

# These compare a specimen with its own past, and so carry over to another mounting or gain.
CHANGES = ("unusual", "over_lowest", "fast", "slow", "slower")
COURSE = ("smooth", "start", "risen", "slower")
TRENDS = tuple(dict.fromkeys(CHANGES + COURSE))
LINES = tuple(f"{kind}{window}" for window in WINDOWS for kind in ("slope", "line"))
SEQUENCE = tuple(f"step{number}" for number in range(1, STEPS + 1))
LATEST = SEQUENCE[-1:]


def trends(history: History, values: pd.DataFrame, logged: Collection[str]) -> pd.DataFrame:
    """Columns `indicator:trend`, and the age, for the rows of `values`."""
    values = values.copy()
    values[list(logged)] = np.log(values[list(logged)].where(values[list(logged)] > 0))
    values = values.ffill()
    # The median of three passes over a single knock.
    now = values.rolling(3, min_periods=1).median()
    short, middle, long = (now.ewm(span=span).mean() for span in SPANS)
    start = values.iloc[:START_READINGS].expanding().mean().reindex(values.index).ffill()
    kinds = {
        "unusual": now - values.expanding().median(),
        "over_lowest": now - short.cummin(),
        "fast": now - short,
        "slow": short - middle,
        "slower": middle - long,
        "smooth": short,
        "start": start,
        "risen": short - start,
    } | {
        kind: values.iloc[(np.arange(len(values)) - lag).clip(0)].set_axis(values.index)
        for lag, kind in enumerate(reversed(SEQUENCE))
    }
    ages = pd.Series(history.ages[values.index], index=values.index)
    for window in WINDOWS:
        recent, times = values.rolling(window, min_periods=1), ages.rolling(window, min_periods=1)
        kinds[f"slope{window}"] = slope = recent.cov(ages).div(times.var(), axis=0).fillna(0)
        kinds[f"line{window}"] = recent.mean() + slope.mul(ages - times.mean(), axis=0)
    columns = {f"{name}:{kind}": frame[name] for kind, frame in kinds.items() for name in values}
    return pd.DataFrame(columns | {AGE: ages}, index=values.index)


def usable_values(
    history: History, names: Sequence[str], unit: str | None, stopped: Booleans
) -> pd.DataFrame:
    """The rows of a running machine that have more than half of the named indicators or features."""
    readings = (in_unit(reading, unit) for reading in history.comparable)
    rows = [{} if reading.unusable else {**reading.indicators, **reading.features} for reading in readings]
    frame = pd.DataFrame(rows, index=range(len(history)), dtype=np.float64)
    present = {str(name).casefold(): name for name in frame}
    found = [name if name in frame else present.get(name.casefold(), name) for name in names]
    frame = frame.reindex(columns=found).set_axis(list(names), axis=1)
    frame = frame.where(np.isfinite(frame))
    return frame[(frame.notna().mean(axis=1) > 0.5) & ~stopped]


def model_inputs(history: History, card: LifeCard, stopped: Booleans) -> pd.DataFrame:
    """The trends from the first reading at which every one of the model's indicators has been seen."""
    if card.dated != history.dated:
        kinds = ("dates", "numbers") if card.dated else ("numbers", "dates")
        raise ShaftwiseError(
            f"The model learned from times that are {kinds[0]}, and those of {history.specimen} are"
            f" {kinds[1]}, so the unit of life is in doubt. Write both alike."
        )
    if card.version not in (None, VALUES_VERSION):
        raise ShaftwiseError("The model's indicators are of another version of Shaftwise. Train it again.")
    values = usable_values(history, card.indicators, card.unit, stopped)
    missing = list(values.columns[values.isna().all()])
    if missing and any(reading.indicators for reading in history.readings) and not stopped.all():
        raise ShaftwiseError(
            f"{history.specimen} lacks indicators of the model, or has them in a unit that does not convert:"
            f" {listing(missing)}. Pass data like those that it was trained on."
        )
    return trends(history, values, card.logged)[values.ffill().notna().all(axis=1)]
