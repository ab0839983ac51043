"""The page on one life model, or on several side by side."""

from collections.abc import Sequence

import numpy as np

from shaftwise.diagnosis.history import SPANS, span_unit
from shaftwise.report.forecasts import SHOWN_INDICATORS, fan, line
from shaftwise.report.meaning import life_meaning
from shaftwise.report.page import ReportFile
from shaftwise.results.charts import Chart, Trace
from shaftwise.results.colours import FOUND
from shaftwise.results.figures import UNDER, Figure, chart_figure, figure
from shaftwise.training.life_results import LifeComparison, LifeTraining

SHOWN_SPECIMENS = 4
SHOWN_POINTS = 3000


def write_life_models(result: LifeTraining | LifeComparison, file: ReportFile) -> None:
    """The page of a life model, or of a comparison of them."""
    comparison = result if isinstance(result, LifeComparison) else LifeComparison((result,), ())
    file.write(
        "life.html",
        sentences=life_meaning(comparison.ranked[0]),
        comparison=comparison,
        details=[(training, _life_figures(training)) for training in comparison.ranked],
        ranking=comparison.ranked[0].ranking[:SHOWN_INDICATORS],
    )


def _life_figures(training: LifeTraining) -> Sequence[Figure]:
    table, cap = training.scored, training.model.life.max_life
    unit = span_unit(table["remaining_life"].max()) if training.model.card.dated else ""
    scale, suffix = SPANS.get(unit, 1.0), unit and f" ({unit})"
    truth = table["remaining_life"].clip(upper=cap).to_numpy() / scale
    predicted = table["prediction"].to_numpy() / scale
    ends, step = np.array([truth.min(), truth.max()]), -(-len(table) // SHOWN_POINTS)
    series = [
        Trace("held out", truth[::step], predicted[::step], "points"),
        Trace("exact", ends, ends, "dotted"),
    ]
    if np.ptp(truth):
        series.append(Trace("fitted line", ends, np.polyval(np.polyfit(truth, predicted, 1), ends)))
    shares = dict(list(training.reliance.items())[:SHOWN_INDICATORS])
    charts = [
        Chart("Predicted against actual life", f"Actual{suffix}", f"Predicted{suffix}", tuple(series)),
        Chart(
            "What the model rests on",
            "",
            "Share",
            (Trace("", list(shares), np.array([*shares.values()]), "bars"),),
        ),
    ]
    figures = [chart_figure(chart) for chart in charts]
    for specimen, own in list(table.groupby("specimen", sort=False))[:SHOWN_SPECIMENS]:
        age, low, median, high, left = (
            own[["age", "low", "prediction", "high", "remaining_life"]].to_numpy().T / scale
        )
        traces = [*fan(age, low, median, high), line("actual", age, left, FOUND)]
        figures.append(
            figure(
                f"{specimen}, held out",
                f"Age{suffix}",
                f"Life left{suffix}",
                *traces,
                height=320,
                legend=UNDER,
            )
        )
    return figures
