"""The page on a batch of diagnoses or on a route, most urgent first."""

from collections import Counter
from collections.abc import Sequence

from shaftwise.report.page import ReportFile
from shaftwise.results.assets import AssetDiagnosis, place_of
from shaftwise.results.change import time_text
from shaftwise.results.diagnosis import ACTIONS, Diagnosis, Failure
from shaftwise.results.faults import advice
from shaftwise.results.figures import curve_figure
from shaftwise.results.plan import plan
from shaftwise.results.shown_units import ShownUnits
from shaftwise.routes.assets import by_asset

# Each takes about 0.2 MB of the page. The rest still have their line in a table.
DETAILED = 100

Results = Sequence[Diagnosis | Failure | AssetDiagnosis]


def machines_of(results: Results) -> list[AssetDiagnosis]:
    """The machines among the results, and those that the recordings among them make up."""
    machines = [each for each in results if isinstance(each, AssetDiagnosis)]
    return machines + by_asset(each for each in results if not isinstance(each, AssetDiagnosis))


def write_diagnoses(results: Results, file: ReportFile, units: ShownUnits) -> None:
    """The page of some recordings or, where they name their machines, of a route at its latest visits."""
    rows = plan(machines_of(results), units) if any(each.asset for each in results) else []
    given = [each for each in results if not isinstance(each, AssetDiagnosis)]
    latest = [_ranked(row.machine.points) for row in rows]
    shown = [each for points in latest for each in points] if rows else _ranked(given)
    named = {(each.file, each.row) for each in shown}
    earlier = [each for each in _ranked(given) if (each.file, each.row) not in named]
    failures = (
        each
        for each in (*given, *(p for row in rows for p in row.machine.points))
        if isinstance(each, Failure)
    )
    counts = Counter(row.action for row in rows) if rows else Counter(each.action for each in shown)
    file.write(
        "diagnoses.html",
        advice=advice,
        place_of=place_of,
        time_text=time_text,
        units=units,
        machines=list(zip(rows, latest, strict=True)),
        ranked=shown,
        earlier=earlier,
        counts={action: counts[action] for action in reversed(ACTIONS)},
        failures=list(dict.fromkeys(failures)),
        level_names=lambda levels: list(
            dict.fromkeys(name for each in levels for name in units.levels(each))
        ),
        plots=[[curve_figure(units.curve(curve)) for curve in each.curves] for each in shown[:DETAILED]],
    )


def _ranked(results: Sequence[Diagnosis | Failure]) -> list[Diagnosis]:
    done = (result for result in results if isinstance(result, Diagnosis))
    return sorted(done, key=lambda result: result.urgency, reverse=True)
