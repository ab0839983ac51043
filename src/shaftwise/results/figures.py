"""Plotly figures, as plain dictionaries. Plotly reads some HTML in text, so all text is escaped."""

import base64
import html
from collections.abc import Callable, Mapping
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np

from shaftwise.core.arrays import Floats
from shaftwise.results.charts import Chart, Trace
from shaftwise.results.colours import FOUND, INK, PALETTE, colour_of
from shaftwise.results.curves import Curve, Marks
from shaftwise.results.wording import plain

if TYPE_CHECKING:
    from pandas import DataFrame

Figure = dict[str, Any]

# An outline is paler than a curve, and all of one colour, so that its edges draw no signal.
OUTLINE = "#6f8fb0"
OUTLINED = "Outline: the highest and lowest of many points"
MARKS_AXIS = {"overlaying": "y", "range": [0, 1], "visible": False, "fixedrange": True}
# A legend beside the plot would leave a phone no room for it.
UNDER = {"orientation": "h", "yref": "container", "y": 0, "yanchor": "bottom", "font": {"size": 11}}
CORNER = {"xref": "paper", "yref": "paper", "x": 0, "y": 1, "yanchor": "bottom", "showarrow": False}
CORNER |= {"font": {"size": 11, "color": "#5b6b7b"}}


def text(value: object) -> str:
    """A value in plain words, as text in which Plotly reads no HTML."""
    return html.escape(plain(str(value)), quote=False)


def packed(values: Floats) -> dict[str, str]:
    """An array in Plotly's binary form, which is a quarter as long as its JSON."""
    return {"dtype": "f4", "bdata": base64.b64encode(values.astype("<f4").tobytes()).decode()}


def figure(
    title: str,
    x_label: str,
    y_label: str,
    *traces: Figure,
    x: Figure | None = None,
    y: Figure | None = None,
    **layout: Any,
) -> Figure:
    """The traces in the common frame. `x` and `y` add to the axes, and `layout` to the rest."""

    def axis(label: str, extra: Figure | None) -> Figure:
        return {
            "title": {"text": text(label), "standoff": 8},
            "automargin": True,
            "gridcolor": "#eceff3",
            "zeroline": False,
            "exponentformat": "e",
            "minexponent": 6,
        } | (extra or {})

    frame = {
        "title": {"text": text(title), "x": 0.01, "font": {"size": 14}},
        "font": {"family": "system-ui, sans-serif", "size": 12},
        "margin": {"l": 60, "r": 16, "t": 46, "b": 44},
        "height": 270,
        "xaxis": axis(x_label, x),
        "yaxis": axis(y_label, y),
    }
    return {"data": list(traces), "layout": frame | layout}


def curve_traces(
    curve: Curve,
    pack: Callable[[Floats], object] = packed,
    colours: tuple[str, str] = (INK, OUTLINE),
    **more: Any,
) -> list[Figure]:
    """A line in the first of the `colours` or, for an outline, a band in the second. `more` adds to its settings."""
    style = {"color": colours[curve.low is not None], "width": 1}
    line = {
        "x": pack(curve.x),
        "mode": "lines",
        "line": style,
        "zorder": 1,
        "name": "",
        "showlegend": False,
    } | more
    if curve.low is None:
        return [line | {"y": pack(curve.y)}]
    around = {"x": pack(np.r_[curve.x, curve.x[::-1]]), "y": pack(np.r_[curve.y, curve.low[::-1]])}
    band = around | {"fill": "toself", "fillcolor": style["color"], "hoverinfo": "skip", "showlegend": False}
    return [line | {"y": pack(curve.y)}, line | band]


def marks_trace(marks: Marks) -> Figure:
    """Lines over the whole height of `MARKS_AXIS`, through which a peak shows. A click on the legend hides them."""
    style = {"width": 8} if marks.found else {"width": 1, "dash": "dot"}
    return {
        "name": text(marks.name),
        "x": [value for position in marks.positions for value in (position, position, None)],
        "y": [0, 1, None] * len(marks.positions),
        "yaxis": "y2",
        "mode": "lines",
        "hoverinfo": "name",
        "opacity": 0.25 if marks.found else 0.65,
        "line": {"color": colour_of(marks.kind)} | style,
    }


def curve_figure(curve: Curve, pack: Callable[[Floats], object] = packed) -> Figure:
    """The curve with its marks. `pack` gives arrays their form."""
    traces = [*curve_traces(curve, pack), *map(marks_trace, curve.marks)]
    span = {"range": [float(curve.x[0]), float(curve.x[-1])]} if len(curve.x) > 1 else {}
    drawn = figure(curve.title, curve.x_label, curve.y_label, *traces, x=span, showlegend=bool(curve.marks))
    if curve.marks:
        drawn["layout"] |= {"yaxis2": MARKS_AXIS, "legend": UNDER, "height": 320}
    if curve.low is not None:
        drawn["layout"]["annotations"] = [CORNER | {"text": OUTLINED}]
    return drawn


def confusion_figure(confusion: Mapping[str, Mapping[str, float]], title: str) -> Figure:
    """Shaded by the share of each true class, and labelled with the count."""
    predicted = list(next(iter(confusion.values())))
    counts = np.array([list(row.values()) for row in confusion.values()])
    cells = [[f"{round(count, 1):g}" for count in row] for row in counts]
    shares, hover = counts / counts.sum(axis=1, keepdims=True), "%{y} taken for %{x}: %{z:.0%}"
    return _matrix_figure(title, ("Predicted", predicted), ("True", list(confusion)), shares, cells, hover)


def transfer_figure(scores: "DataFrame", title: str, *, higher_is_better: bool) -> Figure:
    """Trained-on against tried-on, the darker the better."""
    values = scores.to_numpy()
    cells = [["–" if np.isnan(score) else f"{score:.2f}" for score in row] for row in values]
    shades = np.nan_to_num(values if higher_is_better else 1 - values / np.nanmax(values, initial=1e-300))
    sides = ("Tried on", list(scores.columns)), ("Trained on", list(scores.index))
    return _matrix_figure(title, *sides, shades, cells, "Trained on %{y}, tried on %{x}: %{text}")


def _matrix_figure(
    title: str,
    across: tuple[str, list[str]],
    down: tuple[str, list[str]],
    shades: np.ndarray,
    cells: list[list[str]],
    hover: str,
) -> Figure:
    heat = {
        "type": "heatmap",
        "x": [text(label) for label in across[1]],
        "y": [text(label) for label in down[1]],
        "z": shades.tolist(),
        "text": cells,
        "texttemplate": "%{text}",
        "hovertemplate": f"{hover}<extra></extra>",
        "colorscale": [[0, "#f7fafd"], [1, INK]],
        "zmin": 0,
        "zmax": 1,
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }
    names = {"type": "category", "showgrid": False}
    return figure(
        title,
        across[0],
        down[0],
        heat,
        x=names,
        y=names | {"autorange": "reversed"},
        height=190 + 45 * len(cells),
    )


def _trace(series: Trace, colour: str) -> Figure:
    named = not isinstance(series.x, np.ndarray)
    x = [text(name) for name in series.x] if named else packed(np.asarray(series.x))
    common = {"name": text(series.name), "x": x, "y": packed(series.y), "marker": {"color": colour}}
    match series.kind:
        case "bars":
            return common | {"type": "bar", "orientation": "h", "x": common["y"], "y": x}
        case "box":
            return common | {"type": "box"}
        case "points":
            return common | {"mode": "markers", "opacity": 0.65}
    return common | {
        "mode": "lines",
        "line": {"color": colour, "dash": "dot" if series.kind == "dotted" else "solid"},
    }


def chart_figure(chart: Chart) -> Figure:
    """A chart's figure. Bars lie on their side, so that their names can be read."""
    traces = [
        _trace(series, colour)
        for series, colour in zip(chart.series, cycle((INK, *PALETTE, FOUND, "#17becf")))
    ]
    values: Figure = {"type": "log", "dtick": 1} if chart.log_y else {}
    values |= {"range": chart.y_range} if chart.y_range else {}
    legend: Figure = {"showlegend": any(series.name for series in chart.series), "legend": UNDER}
    if bars := max((len(series.y) for series in chart.series if series.kind == "bars"), default=0):
        names = {"type": "category", "autorange": "reversed", "dtick": 1}
        height = max(320, 110 + bars * (8 + 12 * len(traces)))
        return figure(
            chart.title, chart.y_label, chart.x_label, *traces, x=values, y=names, height=height, **legend
        )
    boxes = {"type": "category"} if any(series.kind == "box" for series in chart.series) else {}
    return figure(chart.title, chart.x_label, chart.y_label, *traces, x=boxes, y=values, height=340, **legend)
