"""Dropping features that repeat another."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from shaftwise.core.schema import Schema
from shaftwise.learning.dataset import Dataset
from shaftwise.learning.selection.selected import Selected
from shaftwise.learning.splits import Splitter
from shaftwise.model.predictor import Scaling


class CorrelationFilter(Schema):
    """Drops each column whose correlation with any earlier one is above `threshold` in magnitude."""

    method: Literal["correlation"]
    threshold: Annotated[float, Field(gt=0, le=1)] = 0.9

    def select(self, data: Dataset, splitter: Splitter) -> Selected:
        """The columns that repeat no earlier one. It needs neither the target nor the `splitter`."""
        rows = Scaling.of(data.features)(data.features).astype(np.float64)
        correlation = np.abs(rows.T @ rows) / len(rows)
        redundant = np.triu(correlation, 1).max(axis=0) > self.threshold
        return Selected(list(data.features.columns[~redundant]))
