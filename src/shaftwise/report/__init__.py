"""Reports: each is one HTML file that works offline."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, cast

from shaftwise.diagnosis import Diagnosis, Failure
from shaftwise.io.output import check_extension

if TYPE_CHECKING:
    from shaftwise.workflows.compare import Comparison
    from shaftwise.workflows.forecast import Forecasts
    from shaftwise.workflows.life_results import LifeComparison, LifeTraining
    from shaftwise.workflows.training import Training

Diagnoses = Diagnosis | Sequence[Diagnosis | Failure]


def write_report(
    result: "Training | Comparison | LifeTraining | LifeComparison | Forecasts | Diagnoses",
    path: str | PathLike[str],
    *,
    note: str = "",
) -> None:
    """Write what `diagnose`, `train`, `compare` or `forecast` returned as a page. `note` stands under its title."""
    from shaftwise.workflows.forecast import Forecasts

    check_extension(Path(path), "report")
    result = [result] if isinstance(result, Diagnosis) else result
    if isinstance(result, Forecasts):
        from shaftwise.report.forecasts import write_forecasts

        write_forecasts(result, Path(path), note)
    elif isinstance(result, Sequence):
        from shaftwise.report.diagnoses import write_diagnoses

        write_diagnoses(cast("Sequence[Diagnosis | Failure]", result), Path(path), note)
    else:
        from shaftwise.report.life import write_life_models
        from shaftwise.report.training import write_learning
        from shaftwise.workflows.life_results import LifeComparison, LifeTraining

        if isinstance(result, LifeTraining | LifeComparison):
            write_life_models(result, Path(path), note)
        else:
            write_learning(result, Path(path), note)
