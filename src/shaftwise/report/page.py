"""Fills a template and writes it, with the plotting library inside."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2

from shaftwise.io.output import atomic


def _figure(value: float | None, digits: int = 2) -> str:
    return "–" if value is None else f"{value:.{digits}f}"


@dataclass(frozen=True)
class ReportFile:
    """Where a report goes. `note` stands under its title, and `wording` puts each text in its reader's terms."""

    path: Path
    note: str
    wording: Callable[[str], str]

    def write(self, template: str, **values: Any) -> None:
        """Fill the template with the values, and write it whole or not at all."""
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader("shaftwise.report"),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            finalize=lambda value: value if hasattr(value, "__html__") else self.wording(str(value)),
        )
        environment.filters["figure"] = _figure
        plotly = files("plotly").joinpath("package_data", "plotly.min.js").read_text("utf-8")
        page = environment.get_template(template).render(plotly=plotly, note=self.note, **values)
        with atomic(self.path) as scratch:
            scratch.write_text(page, "utf-8", "replace")
