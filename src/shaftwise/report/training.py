"""The pages on a trained model and on a comparison."""

from shaftwise.learning.pictures import importance_chart
from shaftwise.report.meaning import training_meaning
from shaftwise.report.page import ReportFile
from shaftwise.results.charts import Chart, Trace
from shaftwise.results.figures import Figure, chart_figure, confusion_figure, curve_figure, transfer_figure
from shaftwise.training.results import Training
from shaftwise.workflows.compare import Comparison


def write_learning(result: Training | Comparison, file: ReportFile) -> None:
    """The page of a model of labels or severity, or of a comparison of them."""
    if isinstance(result, Training):
        file.write(
            "training.html",
            sentences=training_meaning(result),
            training=result,
            figures=_figures(result),
            examples=_examples(result),
        )
        return
    table = result.table()
    names = list(table["recipe"] + ", " + table["estimator"])

    def bars(name: str, column: str) -> Trace:
        return Trace(name, names, table[column].to_numpy(), "bars")

    score = result.results[0].measure
    charts = [
        Chart(
            "Held out and shuffled", "", score, (bars("held out", "held_out"), bars("shuffled", "shuffled"))
        ),
        Chart("Time to train", "", "Seconds for one fold", (bars("", "fit_seconds"),)),
        *map(importance_chart, result.importance.values()),
    ]
    file.write(
        "comparison.html",
        sentences=[result.conclusion, *training_meaning(result.ranked[0])],
        comparison=result,
        score=score,
        rows=table.to_dict("records"),
        figures=[chart_figure(chart) for chart in charts],
        details=[(training, _figures(training)) for training in result.ranked],
        examples=_examples(result.ranked[0]),
    )


def _figures(training: Training) -> list[Figure]:
    scored = training.protocols | (
        {"Severity": training.severity}
        if training.severity and training.severity.informs and training.target == "label"
        else {}
    )
    matrices = [
        confusion_figure(scores.confusion, name) for name, scores in scored.items() if scores.confusion
    ]
    charts = [chart for chart in training.charts if chart.series]
    if (by_value := training.by_value) is not None:
        bars = Trace("", list(by_value.index), by_value["score"].to_numpy(), "bars")
        charts.insert(
            0, Chart(f"Each {training.validation.held_out}, held out", "", training.measure, (bars,))
        )
    if (matrix := training.transfer) is not None:
        matrices.append(
            transfer_figure(matrix, training.measure, higher_is_better=training.target == "label")
        )
    return matrices + [chart_figure(chart) for chart in charts]


def _examples(training: Training) -> dict[str, list[Figure]]:
    return {label: [curve_figure(curve) for curve in curves] for label, curves in training.examples.items()}
