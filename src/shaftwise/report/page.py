"""Fills a template and writes it, with the plotting library inside."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2

from shaftwise.io.output import atomic
from shaftwise.results.assets import place_of
from shaftwise.results.change import time_text
from shaftwise.results.faults import advice
from shaftwise.results.wording import plain


def _figure(value: float | None, digits: int = 2) -> str:
    return "–" if value is None else f"{value:.{digits}f}"


def templates(*layers: str, wording: Callable[[str], str] = str) -> jinja2.Environment:
    """Those of these `layers` and of the reports. Each value is escaped, and put in its reader's terms by `wording`.

    A value that has been escaped already, as by the filter `e`, keeps its own words.
    """
    loaders = [jinja2.PackageLoader(f"shaftwise.{layer}") for layer in (*layers, "report")]
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if hasattr(value, "__html__") else plain(wording(str(value))),
    )
    environment.filters["figure"] = _figure
    environment.globals |= {"advice": advice, "place_of": place_of, "time_text": time_text}
    return environment


def plotly_script() -> str:
    """The plotting library for the browser, as the Python package holds it."""
    return files("plotly").joinpath("package_data", "plotly.min.js").read_text("utf-8")


@dataclass(frozen=True)
class ReportFile:
    """Where a report goes. `note` stands under its title, and `wording` puts each text in its reader's terms."""

    path: Path
    note: str
    wording: Callable[[str], str]

    def write(self, template: str, **values: Any) -> None:
        """Fill the template with the values, and write it whole or not at all."""
        common = {"plotly": plotly_script(), "note": self.note, "today": date.today().isoformat()}
        page = templates(wording=self.wording).get_template(template).render(**common, **values)
        with atomic(self.path) as scratch:
            scratch.write_text(page, "utf-8", "replace")
