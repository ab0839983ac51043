"""The page on a batch of diagnoses or on a route, most urgent first."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from shaftwise.diagnosis.answers import by_asset
from shaftwise.report.page import ReportFile
from shaftwise.results.assets import AssetDiagnosis
from shaftwise.results.diagnosis import ACTIONS, Diagnosis, Failure
from shaftwise.results.figures import Figure, curve_figure
from shaftwise.results.plan import plan
from shaftwise.results.shown_units import ShownUnits

# Each takes about 0.2 MB of the page. The rest still have their line in a table.
DETAILED = 100

Results = Sequence[Diagnosis | Failure | AssetDiagnosis]


class Sheet(NamedTuple):
    """A recording on the page. One that has only its line in a table has no `plots`."""

    result: Diagnosis
    number: int = 0
    plots: list[Figure] | None = None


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
    # Each machine that needs work shows its worst point, before any shows a second.
    leading = [
        id(points[0]) for row, points in zip(rows, latest, strict=True) if points and row.action != "none"
    ]
    drawn = set(list(dict.fromkeys((*leading, *map(id, shown))))[:DETAILED])
    sheets = {
        id(each): Sheet(each, number, _plots(each, units) if id(each) in drawn else None)
        for number, each in enumerate(shown, 1)
    }
    file.write(
        "diagnoses.html",
        units=units,
        machines=[(row, [sheets[id(each)] for each in own]) for row, own in zip(rows, latest, strict=True)],
        sheets=list(sheets.values()),
        earlier=list(map(Sheet, earlier)),
        counts={action: counts[action] for action in reversed(ACTIONS)},
        failures=list(dict.fromkeys(failures)),
    )


def _plots(result: Diagnosis, units: ShownUnits) -> list[Figure]:
    return [curve_figure(units.curve(curve)) for curve in result.curves]


def _ranked(results: Sequence[Diagnosis | Failure]) -> list[Diagnosis]:
    done = (result for result in results if isinstance(result, Diagnosis))
    return sorted(done, key=lambda result: result.urgency, reverse=True)
