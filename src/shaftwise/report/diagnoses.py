"""The page on a batch of diagnoses, most urgent first."""

from collections import Counter
from collections.abc import Sequence

from shaftwise.report.page import ReportFile
from shaftwise.results.diagnosis import VERDICTS, Diagnosis, Failure
from shaftwise.results.faults import advice
from shaftwise.results.figures import curve_figure

# Each takes about 0.2 MB of the page. The rest still have their line in the table.
DETAILED = 100


def write_diagnoses(results: Sequence[Diagnosis | Failure], file: ReportFile) -> None:
    """The page of one diagnosis, or of a route."""
    ranked = sorted(
        (result for result in results if isinstance(result, Diagnosis)),
        key=lambda result: result.urgency,
        reverse=True,
    )
    counts = Counter(result.verdict for result in ranked)
    file.write(
        "diagnoses.html",
        advice=advice,
        ranked=ranked,
        counts={verdict: counts[verdict] for verdict in reversed(VERDICTS)},
        failures=[result for result in results if isinstance(result, Failure)],
        detailed=[(result, [curve_figure(curve) for curve in result.curves]) for result in ranked[:DETAILED]],
    )
