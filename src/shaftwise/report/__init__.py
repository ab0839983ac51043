"""Reports: each is one HTML file that works offline."""

from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, cast

from shaftwise.io.output import check_extension
from shaftwise.results.diagnosis import Diagnosis, Failure

if TYPE_CHECKING:
    from shaftwise.training.life_results import LifeComparison, LifeTraining
    from shaftwise.training.results import Training
    from shaftwise.workflows.compare import Comparison
    from shaftwise.workflows.forecast import Forecasts

Diagnoses = Diagnosis | Sequence[Diagnosis | Failure]


def write_report(
    result: "Training | Comparison | LifeTraining | LifeComparison | Forecasts | Diagnoses",
    path: str | PathLike[str],
    *,
    note: str = "",
    wording: Callable[[str], str] = str,
) -> None:
    """Write a result as one HTML page that works offline.

    Parameters
    ----------
    result
        What `diagnose`, `train`, `compare` or `forecast` returned.
    path
        The file to write, which ends in `.html`.
    note
        A line of text to stand under the title.
    wording
        Applied to each text on the page. The command names its flags in this way.
    """
    from shaftwise.report.page import ReportFile
    from shaftwise.workflows.forecast import Forecasts

    check_extension(Path(path), "report")
    file = ReportFile(Path(path), note, wording)
    result = [result] if isinstance(result, Diagnosis) else result
    if isinstance(result, Forecasts):
        from shaftwise.report.forecasts import write_forecasts

        write_forecasts(result, file)
    elif isinstance(result, Sequence):
        from shaftwise.report.diagnoses import write_diagnoses

        write_diagnoses(cast("Sequence[Diagnosis | Failure]", result), file)
    else:
        from shaftwise.report.life import write_life_models
        from shaftwise.report.training import write_learning
        from shaftwise.training.life_results import LifeComparison, LifeTraining

        if isinstance(result, LifeTraining | LifeComparison):
            write_life_models(result, file)
        else:
            write_learning(result, file)
