"""The table of out-of-fold predictions, from which a user can compute the scores again."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from shaftwise.core.arrays import Floats
from shaftwise.io.entry import META
from shaftwise.learning.dataset import Dataset
from shaftwise.learning.splits import NEVER
from shaftwise.learning.validation import Trials


def prediction_table(all_trials: Sequence[Trials]) -> pd.DataFrame:
    """A row for each row of a manifest or a table, from the first repeat. Folds count from 1."""
    return pd.concat([_predictions(trials) for trials in all_trials], ignore_index=True)


def _predictions(trials: Trials) -> pd.DataFrame:
    data, cases = trials.data, trials.grouping.cases
    own = trials.outputs[0]
    pooled = pd.DataFrame(own).groupby(cases).transform("mean").to_numpy()
    of_windows = f"{META}start_s" in data.about
    shown = pooled if of_windows else own
    table = data.about.drop(columns=f"{META}fingerprints", errors="ignore")
    table = table.rename(columns=lambda name: name.removeprefix(META))
    table = table.loc[:, ~table.columns.duplicated()]
    table = table[sorted(table.columns, key=lambda name: name != "file")]
    if not of_windows:
        table = table.assign(row=data.about.index + 1)
    elif "row" in table:
        table = table.assign(row=pd.to_numeric(table["row"], errors="coerce").astype("Int64"))
    folds = pd.Series(trials.folds[0] + 1, index=table.index, dtype="Int64").mask(trials.folds[0] == NEVER)
    fold = "test" if trials.grouping.held_out == "test" else folds
    table = table.assign(fold=fold, prediction=_decided(data, shown))
    if not of_windows and "recording" in table:
        table = table.assign(recording_prediction=_decided(data, pooled))
    table = table.assign(**{f"p({label})": shown[:, column] for column, label in enumerate(data.classes)})
    return table[~pd.Series(cases).duplicated().to_numpy()] if of_windows else table


def _decided(data: Dataset, outputs: Floats) -> np.ndarray:
    if not data.classes:
        return outputs[:, 0]
    names = np.array([*data.classes, None])
    return names[np.where(np.isnan(outputs[:, 0]), -1, outputs.argmax(axis=1))]
