"""The page on forecasts."""

from typing import Any

import numpy as np

from shaftwise.core.arrays import Floats
from shaftwise.diagnosis.episodes import NONE
from shaftwise.diagnosis.history import SPANS, History, span_unit
from shaftwise.model.life import INTERVAL
from shaftwise.prognosis.forecast import Forecaster, Settings
from shaftwise.prognosis.results import Forecast
from shaftwise.report.meaning import forecast_meaning
from shaftwise.report.page import ReportFile
from shaftwise.results.colours import FOUND, INK
from shaftwise.results.figures import UNDER, Figure, figure, packed
from shaftwise.workflows.forecast import Forecasts

FAN = "rgba(36, 80, 122, 0.18)"
FAN_POINTS = 60
# Earlier forecasts are drawn at this many times.
PAST_FORECASTS = 60
SHOWN_INDICATORS = 12
# The fan runs off to infinity, so the axis ends this share of the data's range past the limit.
HEADROOM = 0.15


def write_forecasts(results: Forecasts, file: ReportFile) -> None:
    """The page of the forecasts, with each specimen's trend."""
    latest = {result.specimen: result for result in results}
    specimens = [(latest[one.specimen], _figures(one, results.settings)) for one in results.histories]
    specimens.sort(key=lambda specimen: specimen[0].urgency)
    file.write(
        "forecasts.html",
        sentences=forecast_meaning([last for last, _ in specimens]),
        results=results,
        specimens=specimens,
        ranking=results.ranking[:SHOWN_INDICATORS],
    )


def line(name: str, x: Floats, y: Floats, colour: str = INK, dash: str = "solid", **more: Any) -> Figure:
    """A Plotly trace of one line."""
    style = {"color": colour, "dash": dash, "width": 1.5}
    return {"name": name, "x": packed(x), "y": packed(y), "mode": "lines", "line": style} | more


def fan(x: Floats, low: Floats, median: Floats, high: Floats) -> list[Figure]:
    """The Plotly traces of a median and its interval."""
    band = line("80 % interval", np.r_[x, x[::-1]], np.r_[low, high[::-1]], FAN, fill="toself", fillcolor=FAN)
    return [band, line("forecast", x, median, dash="dash")]


def _rule(axis: str, at: float, label: str) -> Figure:
    across = "y" if axis == "x" else "x"
    return {
        "type": "line",
        **{f"{axis}0": at, f"{axis}1": at, f"{across}0": 0, f"{across}1": 1, f"{across}ref": "paper"},
        "line": {"color": FOUND, "width": 1, "dash": "dot"},
        "label": {"text": label, "textposition": "end" if axis == "x" else "start", "font": {"color": FOUND}},
    }


def _figures(history: History, settings: Settings) -> list[Figure]:
    forecaster = Forecaster(history, settings)
    rows = np.unique(np.linspace(0, len(history) - 1, PAST_FORECASTS).round().astype(int))
    past = [forecaster.at(row) for row in rows.tolist()]
    last, seen = past[-1], forecaster.track
    unit = span_unit(history.ages[-1]) if history.dated else ""
    scale, origin = SPANS.get(unit, 1.0), history.times[0] * history.dated
    x = (history.times - origin) / scale
    x_label = (
        f"Time since {Forecast.moment_text(history.moment(origin))} ({unit})" if history.dated else "Time"
    )
    onset = [] if seen.onset == NONE else [_rule("x", x[seen.onset], "onset")]

    def drawn(title: str, y_label: str, *traces: Figure, **layout: Any) -> Figure:
        return figure(title, x_label, y_label, *traces, height=320, legend=UNDER, **layout)

    figures = []
    named = [
        name
        for name in (*last.rests_on, forecaster.indicator, *seen.screened.names)
        if name in history.indicators
    ]
    if name := forecaster.indicator if forecaster.limit is not None else next(iter(named), None):
        values = history.indicators[name].mask(seen.screened.left_out & ~seen.screened.stopped).to_numpy()
        traces = [line("measured", x, values, mode="lines+markers", marker={"size": 4})]
        layout: dict[str, Any] = {"shapes": onset}
        if (limit := forecaster.limit) is not None:
            bottom, top = np.nanmin([*values, limit]), np.nanmax([*values, limit])
            room = HEADROOM * (top - bottom)
            layout = {
                "shapes": [*onset, _rule("y", limit, "limit")],
                "y": {"range": [bottom - room, top + room]},
            }
            if last.paths and last.remaining_life:
                ahead = history.times[-1] + np.linspace(0, last.remaining_life.high, FAN_POINTS)
                bounds = np.quantile(
                    last.paths.at(ahead).clip(bottom - 2 * room, top + 2 * room), INTERVAL, axis=1
                )
                traces += fan((ahead - origin) / scale, *bounds)
        figures.append(drawn("Trend", name, *traces, **layout))
    if np.isfinite(seen.trend.health).any():
        health = line("health index", x, np.where(seen.screened.stopped, np.nan, seen.trend.health))
        figures.append(drawn("Health index", "0 is normal", health, shapes=[*onset, _rule("y", 1, "alarm")]))
    grades = np.array([reading.severity for reading in history.readings], dtype=np.float64)
    if np.isfinite(grades).any():
        figures.append(drawn("Severity", "Severity", line("severity", x, grades, mode="lines+markers")))
    if lives := [
        (row, one.remaining_life) for row, one in zip(rows, past, strict=True) if one.remaining_life
    ]:
        at = x[[row for row, _ in lives]]
        traces = fan(at, *np.array([(life.low, life.median, life.high) for _, life in lives]).T / scale)
        if history.failed_at is not None:
            traces.append(line("actual", at, ((history.failed_at - origin) / scale - at).clip(0), FOUND))
        figures.append(
            drawn("Life left, as forecast at each time", f"Life left {unit and f'({unit})'}", *traces)
        )
    return figures
