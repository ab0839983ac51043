"""Say what is wrong with each recording, or each row of a feature table."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Unpack, overload

from shaftwise.core.errors import ShaftwiseError, look_up
from shaftwise.core.schema import checked
from shaftwise.io import collect
from shaftwise.io.conditions import check_healthy, healthy_labels
from shaftwise.io.entry import Entry, FeatureTable, Item
from shaftwise.io.manifest import identity
from shaftwise.io.options import Options, settle, undone, wants_segments
from shaftwise.machine import Machine
from shaftwise.parallel.batch import Batch
from shaftwise.recording import Recording
from shaftwise.results.assets import AssetDiagnosis
from shaftwise.routes.assets import by_asset
from shaftwise.routes.visits import series
from shaftwise.workflows.diagnoser import Diagnoser, Job, Result

if TYPE_CHECKING:
    from shaftwise.model.model import Model


class DiagnoseOptions(Options, total=False):
    """The keywords of `diagnose`."""

    model: "Model | str | PathLike[str] | None"
    bearing: str | int | None
    baseline: Recording | str | PathLike[str] | None
    healthy: str | int | Sequence[str | int] | None
    curves: bool


@overload
def diagnose(
    inputs: Any, *, by: Literal["recording"] = ..., **options: Unpack[DiagnoseOptions]
) -> list[Result]: ...
@overload
def diagnose(
    inputs: Any, *, by: Literal["asset"], **options: Unpack[DiagnoseOptions]
) -> list[AssetDiagnosis]: ...
def diagnose(
    inputs: Any, *, by: str = "recording", **options: Unpack[DiagnoseOptions]
) -> list[Result] | list[AssetDiagnosis]:
    """Say what is wrong in each recording, with each machine, or in each row of a feature table.

    Parameters
    ----------
    inputs
        One or several: `Recording`s, DataFrames, or paths of recordings, folders, manifests and feature tables.
    by
        `asset` joins the points and directions of each machine in a manifest, at its latest visit.
    bearing
        A designation, such as `6205`, which takes the place of the machine file's bearings.
    baseline
        A healthy recording of the same machine, within 10 % of the same speed, or its path. Without one, a
        manifest's earlier visits to the same `asset` and `point` serve.
    model
        A `Model` or its path. The rules always run, and it adds its answer.
    healthy
        The model's label of sound parts, where it was trained without one.
    curves
        False leaves out the pictures, which only a report needs.
    **options
        `sample_rate` in Hz, `channels`, `unit`, `quantity`, `sheet`, `rpm` and `machine`, as for `read`.
        `segments="auto"` keeps only the stretches in which the machine runs. `jobs` is the number of cores, and
        `scheduler` the address of a Dask scheduler to use in their place.

    Returns
    -------
    list
        A `Diagnosis` for each, in input order, or a `Failure` for an input that cannot be read. By asset, an
        `AssetDiagnosis` for each machine.

    Examples
    --------
    >>> from shaftwise.simulate import vibration
    >>> [result] = diagnose(vibration("inner_race", seconds=1))
    >>> result.verdict, result.findings[0].fault
    ('fault', 'inner_race')
    """
    joined = look_up({"recording": False, "asset": True}, str(by).casefold(), "value of `by=`")
    return by_asset(diagnoses(inputs, **options)) if joined else list(diagnoses(inputs, **options))


def diagnoses(inputs: Any, **options: Unpack[DiagnoseOptions]) -> Iterator[Result]:
    """As `diagnose`, with each result as soon as it is ready."""
    diagnoser, items, batch = prepare(inputs, **options)
    for _, run in groupby(items, type):
        alike = list(run)
        if entries := [item for item in alike if isinstance(item, Entry)]:
            yield from _of_entries(entries, diagnoser, batch)
        for table in alike:
            if isinstance(table, FeatureTable):
                yield from diagnoser.of_table(table)


def prepare(inputs: Any, **options: Unpack[DiagnoseOptions]) -> tuple[Diagnoser, Sequence[Item], Batch]:
    """Check the options of `diagnose`, and list its inputs. No recording is read yet."""
    model, designation = options.pop("model", None), options.pop("bearing", None)
    baseline, curves = options.pop("baseline", None), options.pop("curves", True)
    healthy = healthy_labels(options.pop("healthy", None))
    stated, batch = settle(options)
    # A wrong designation stops the run, and not each recording.
    Machine().with_bearing(designation)
    stated = replace(stated, bearing=designation)
    loaded = None if model is None else _model(model)
    if healthy and not loaded:
        raise ShaftwiseError(
            "`healthy=` names a label of a model. Pass `model=`, or give a healthy recording as `baseline=`."
        )
    if healthy and loaded:
        check_healthy(healthy, loaded.labels, "The model")
        loaded = loaded.with_healthy(healthy)
    if not (baseline is None or isinstance(baseline, Recording)):
        baseline = checked("baseline", baseline, Path)
        baseline = baseline.absolute() if stated.anchored else baseline
    diagnoser = Diagnoser(
        model=loaded,
        baseline=baseline,
        stated=stated,
        segments=wants_segments(options),
        curves=curves,
    )
    items = collect(
        inputs, stated, feature_names=diagnoser.table_model.card.columns if diagnoser.table_model else ()
    )
    if not items:
        raise ShaftwiseError("There are no recordings in the input. Pass a file, a folder or a manifest.")
    return diagnoser, items, batch


def _model(given: object) -> "Model":
    # Most runs have no model, and start sooner without all that one needs.
    from shaftwise.model.archive import load_model
    from shaftwise.model.life import LifeModel
    from shaftwise.model.model import Model

    loaded = load_model(given) if isinstance(given, str | PathLike) else given
    if isinstance(loaded, LifeModel):
        raise ShaftwiseError(
            f"{given if isinstance(given, str | PathLike) else 'The model'} predicts a remaining life, which"
            " takes a history. Use it with forecast."
        )
    if not isinstance(loaded, Model):
        raise ShaftwiseError(
            f"The model must be a path or a Model, such as training.model, not a {type(given).__name__}."
        )
    return loaded


def jobs_of(entries: Sequence[Entry], diagnoser: Diagnoser) -> list[Job]:
    """Each entry, with the one that lists its baseline."""
    rows = {entry.source: entry for entry in entries}

    def job(entry: Entry) -> Job:
        source = identity(baseline) if (baseline := diagnoser.baseline or entry.baseline) else ""
        return entry, entry if source == entry.source else rows.get(source)

    return list(map(job, entries))


def _of_entries(entries: Sequence[Entry], diagnoser: Diagnoser, batch: Batch) -> Iterator[Result]:
    """In their order, though the visits of a point are diagnosed together and in the order of time."""
    groups, each, done, following = series(entries), jobs_of(entries, diagnoser), dict[int, Result](), 0
    jobs = [[each[place] for place in places] for places in groups]
    portable = diagnoser.portable and all(entry.in_files for entry in entries)
    diagnosed = batch.map(diagnoser.of_visits, jobs, "Diagnosing", lost, portable=portable)
    for places, results in zip(groups, diagnosed, strict=True):
        done |= zip(places, results, strict=True)
        while following in done:
            yield done.pop(following)
            following += 1


def lost(visits: Sequence[Job], reason: str) -> list[Result]:
    """The results of visits that could not be got to."""
    return [undone(entry, reason) for entry, _ in visits]
