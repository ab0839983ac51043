"""The fleet as HTML. Its plots are plain SVG, so that a page of hundreds of assets can refresh every few seconds."""

from collections import Counter
from datetime import datetime
from typing import Any

import jinja2
import numpy as np

from shaftwise.diagnosis.history import span_text
from shaftwise.monitor.fleet import STATES
from shaftwise.monitor.plant import in_plant_terms
from shaftwise.monitor.times import seconds_of
from shaftwise.prognosis.results import Forecast
from shaftwise.view.server import page_templates

# The plot's own units, and the room over its highest value.
WIDTH, HEIGHT, HEADROOM = 280, 72, 1.1


def _plot(trend: dict[str, Any], onset: str | None) -> dict[str, Any]:
    """The axis starts at 0, so that noise looks as small as it is."""
    times, values, limit = np.array(trend["times"]), np.array(trend["values"]), trend["limit"]
    top = HEADROOM * max(values.max(), limit or 0) or 1.0
    span = times[-1] - times[0]

    def x(time: Any) -> Any:
        return np.round(WIDTH * np.clip((time - times[0]) / (span or 1), 0, 1), 1)

    def y(value: Any) -> Any:
        return np.round(HEIGHT * (1 - value / top), 1)

    return {
        "points": " ".join(map("{},{}".format, x(times).tolist(), y(values).tolist())),
        "limit": limit and y(limit),
        "onset": x(seconds_of(datetime.fromisoformat(onset))) if onset else None,
        "span": span,
    }


def fleet_templates(plant_name: str) -> jinja2.Environment:
    """Those of the fleet page, and of the workbench."""
    pages = page_templates(plant_name, in_plant_terms, "monitor")
    pages.filters |= {"span": lambda seconds: span_text(seconds, dated=True), "moment": Forecast.moment_text}
    return pages


def fleet_page(pages: jinja2.Environment, fleet: dict[str, Any]) -> str:
    """The page's HTML, from what `fleet.fleet` gives with the monitor's `troubles` added."""
    counts = Counter(asset["state"] for asset in fleet["assets"])
    counted = {state: counts[state] for state in STATES}
    return pages.get_template("fleet.html").render(
        **fleet, live=True, counts=counted, plot=_plot, width=WIDTH, height=HEIGHT
    )
