"""What every selector gives back."""

from typing import NamedTuple

from shaftwise.results.charts import Chart


class Selected(NamedTuple):
    """`columns` keep the table's order, which an estimator that reads them as a sequence relies on."""

    columns: list[str]
    charts: tuple[Chart, ...] = ()
