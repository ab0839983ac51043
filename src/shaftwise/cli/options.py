"""The flags that several commands share."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

from shaftwise.cli.terminal import progress

if TYPE_CHECKING:
    from shaftwise.io.options import Options
    from shaftwise.training.data import StudyOptions

Inputs = Annotated[
    list[str], typer.Argument(metavar="INPUT...", help="Recordings, folders, manifests or feature tables.")
]
SampleRate = Annotated[
    float | None, typer.Option(metavar="HZ", help="The sample rate, if the file lacks it.")
]
Channels = Annotated[str | None, typer.Option(metavar="A|B", help="Names or 1-based positions, joined by |.")]
Unit = Annotated[str | None, typer.Option(help="The unit of the signal, such as g, m/s2, mm/s or A.")]
Quantity = Annotated[
    str | None, typer.Option(help="acceleration, velocity, displacement, current, voltage or sound.")
]
Sheet = Annotated[
    str | None, typer.Option(metavar="NAME", help="A workbook's sheet, by name or 1-based position.")
]
Healthy = Annotated[
    list[str] | None,
    typer.Option(
        metavar="LABEL", help="The label of sound parts, if it is no usual word. Repeat for several."
    ),
]
Rpm = Annotated[float | None, typer.Option(help="The speed of shaft 1.")]
MachineFile = Annotated[Path | None, typer.Option(metavar="M.toml", help="A machine file.")]
RecipeName = Annotated[str | None, typer.Option(help="A recipe's name or file. See: shaftwise recipes.")]
Segments = Annotated[
    str | None, typer.Option(metavar="auto", help="Keep only the stretches in which the machine runs.")
]
Data = Annotated[
    list[str], typer.Argument(metavar="DATA...", help="Manifests, label folders or feature tables.")
]
Target = Annotated[str, typer.Option(help="What to learn and score: label, severity or life.")]
MaxLife = Annotated[
    float | None, typer.Option(metavar="T", help="Cap the life that is learned, in the unit of the times.")
]
HoldOut = Annotated[str | None, typer.Option(metavar="COLUMN", help="Hold out its values, not specimens.")]
Test = Annotated[
    list[str] | None, typer.Option(metavar="DATA", help="Data that only the finished model sees.")
]
Folds = Annotated[int | None, typer.Option(help="By default 5, or fewer for few groups.")]
Repeats = Annotated[int | None, typer.Option(help="Splits to average; by default several on small data.")]
Seed = Annotated[int, typer.Option(help="Decides the folds and the fit.")]
Predictions = Annotated[
    Path | None, typer.Option(metavar="P.csv", help="Write each row's fold and prediction.")
]
Jobs = Annotated[int | None, typer.Option(min=1, help="Threads; by default one for each core.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object a line, and nothing else.")]
Report = Annotated[Path | None, typer.Option(metavar="R.html", help="Write a report that works offline.")]

SHARED = (
    "sample_rate",
    "channels",
    "unit",
    "quantity",
    "sheet",
    "rpm",
    "machine",
    "segments",
    "jobs",
    "scheduler",
)
PROTOCOL = ("target", "hold_out", "folds", "repeats", "seed", "reject", "false_alarms", "max_life", "healthy")


def shared_options(context: typer.Context) -> "Options":
    """The shared flags of the running command, as a workflow takes them."""
    return cast("Options", {name: context.params.get(name) for name in SHARED} | {"progress": progress})


def study_options(context: typer.Context) -> "StudyOptions":
    protocol = {name: context.params[name] for name in PROTOCOL if name in context.params}
    return cast("StudyOptions", {**shared_options(context), **protocol})


def check_outputs(context: typer.Context, inputs: Iterable[str], *others: str | Path | None) -> None:
    """Before any work, refuse an output that has the wrong extension, or would replace a file that the run reads.

    `inputs` may be folders and manifests, which stand for further files. `others` are single files.
    """
    from shaftwise.io import output
    from shaftwise.io.inputs import files_of
    from shaftwise.io.manifest import with_partners

    given = context.params
    outputs = {name: Path(given[name]) for name in ("output", "predictions", "report") if given.get(name)}
    output.check_extension(outputs.get("report"), "report")
    output.check_extension(outputs.get("predictions"), "table of predictions")
    single = with_partners(Path(path) for path in (given.get("machine"), *others) if path)
    output.check_outputs(outputs.values(), chain(single, files_of(inputs, given.get("sheet"))))
