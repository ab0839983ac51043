"""Say what is wrong with each recording, or each row of a feature table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from shaftwise.analysis.baseline import Baseline
from shaftwise.analysis.pictures import waveform
from shaftwise.analysis.recording import Analysis
from shaftwise.core.caching import cached_recent
from shaftwise.core.errors import NotAssessableError, ShaftwiseError, calculating
from shaftwise.core.schema import checked
from shaftwise.features.extract import extract
from shaftwise.features.stored_tables import features_for
from shaftwise.io import collect, open_recording
from shaftwise.io.conditions import check_healthy, healthy_labels
from shaftwise.io.entry import Entry, FeatureTable, Stated
from shaftwise.io.options import Options, settle, undone, wants_segments
from shaftwise.machine import Machine
from shaftwise.model.archive import load_model
from shaftwise.model.life import LifeModel
from shaftwise.model.model import Model
from shaftwise.model.verdict import with_model, without_model
from shaftwise.recording import Recording
from shaftwise.recording.quality import STEADY_QUANTITIES
from shaftwise.results.diagnosis import Diagnosis, Failure
from shaftwise.rules.assess import assess

Result = Diagnosis | Failure


class DiagnoseOptions(Options, total=False):
    """The keywords of `diagnose`."""

    model: Model | str | PathLike[str] | None
    bearing: str | int | None
    baseline: Recording | str | PathLike[str] | None
    healthy: str | int | Sequence[str | int] | None
    curves: bool


def diagnose(inputs: Any, **options: Unpack[DiagnoseOptions]) -> list[Result]:
    """Say what is wrong in each recording, or each row of a feature table.

    Parameters
    ----------
    inputs
        One or several: `Recording`s, DataFrames, or paths of recordings, folders, manifests and feature tables.
    bearing
        A designation, such as `6205`, which takes the place of the machine file's bearings.
    baseline
        A healthy recording of the same machine, within 10 % of the same speed, or its path.
    model
        A `Model` or its path. The rules always run, and it adds its answer.
    healthy
        The model's label of sound parts, where it was trained without one.
    curves
        False leaves out the pictures, which only a report needs.
    **options
        `sample_rate` in Hz, `channels`, `unit`, `quantity`, `sheet`, `rpm` and `machine`, as for `read`.
        `segments="auto"` keeps only the stretches in which the machine runs. `jobs` is the number of threads, and
        `scheduler` the address of a Dask scheduler to use in their place.

    Returns
    -------
    list
        A `Diagnosis` for each, in input order, or a `Failure` for an input that cannot be read.

    Examples
    --------
    >>> from shaftwise.simulate import vibration
    >>> [result] = diagnose(vibration("inner_race", seconds=1))
    >>> result.verdict, result.findings[0].fault
    ('fault', 'inner_race')
    """
    return list(diagnoses(inputs, **options))


def diagnoses(inputs: Any, **options: Unpack[DiagnoseOptions]) -> Iterator[Result]:
    """As `diagnose`, with each result as soon as it is ready."""
    model, designation = options.pop("model", None), options.pop("bearing", None)
    baseline, curves = options.pop("baseline", None), options.pop("curves", True)
    healthy = healthy_labels(options.pop("healthy", None))
    stated, batch = settle(options)
    # A wrong designation stops the run, and not each recording.
    Machine().with_bearing(designation)
    stated = replace(stated, bearing=designation)
    loaded: object = load_model(model) if isinstance(model, str | PathLike) else model
    if isinstance(loaded, LifeModel):
        raise ShaftwiseError(
            f"{model if isinstance(model, str | PathLike) else 'The model'} predicts a remaining life, which"
            " takes a history. Use it with forecast."
        )
    if not (loaded is None or isinstance(loaded, Model)):
        raise ShaftwiseError(
            f"The model must be a path or a Model, such as training.model, not a {type(model).__name__}."
        )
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
    for _, run in groupby(items, type):
        alike = list(run)
        if entries := [item for item in alike if isinstance(item, Entry)]:
            yield from batch.map(diagnoser.of_entry, entries, "Diagnosing", undone)
        for table in alike:
            if isinstance(table, FeatureTable):
                yield from diagnoser.of_table(table)


@dataclass(frozen=True)
class Diagnoser:
    """The settings of one run of `diagnose`, which threads and a cluster's workers share."""

    model: Model | None = None
    baseline: Recording | Path | None = None
    stated: Stated = field(default_factory=Stated)
    segments: bool = False
    curves: bool = False

    @property
    def table_model(self) -> Model | None:
        """`features` writes the default recipe's own features, which are those of the fallback if there is one."""
        return self.model and (self.model.fallback or self.model)

    @property
    def by_segments(self) -> bool:
        """Whether only running stretches count, by request or as in the model's training."""
        plan = self.model and self.model.card.plan
        return self.segments or bool(plan and plan.segments)

    @cached_recent
    def _prepared(self, source: Recording | Path, like: Stated) -> Baseline:
        """The baseline, which is opened and analysed once. It is read `like` its recordings, but for their speed."""
        return Baseline(open_recording(source, like), self.by_segments)

    def of_entry(self, entry: Entry) -> Result:
        """The result for one of a run's inputs."""
        try:
            recording, source = entry.open(), self.baseline or entry.baseline
            baseline = (
                self._prepared(source, replace(entry.stated or self.stated, rpm=None)) if source else None
            )
            with calculating(entry.file):
                result = self.of_analysis(Analysis(recording), baseline)
        except ShaftwiseError as error:
            return Failure(entry.file, entry.row, str(error))
        return replace(result, file=entry.file, row=entry.row, asset=entry.asset, point=entry.point)

    def of_analysis(self, analysis: Analysis, baseline: Baseline | None = None) -> Diagnosis:
        """What the rules, and the model if there is one, say of a recording."""
        recording, segments = analysis.recording, self.by_segments
        if self.model and not self.model.card.plan:
            raise ShaftwiseError(
                f"{recording.name} is a recording, and the model was trained on a feature table. Pass a table"
                " with its columns."
            )
        blank = Diagnosis(recording.name, None, "not_assessable", notices=recording.notices)
        result = assess(analysis, baseline, segments=segments, curves=self.curves).diagnosis(blank)
        if self.model:
            result = _with_a_model(result, self.model, analysis, segments)
        named = [
            each
            for finding in result.findings + result.suspected
            for each in recording.channels
            if each.name == finding.channel
        ]
        shown = (*named, *recording.channels)[0]
        return replace(result, curves=(*result.curves, waveform(shown))) if self.curves else result

    def of_table(self, table: FeatureTable) -> Iterator[Result]:
        """The model's result for each row of a feature table."""
        try:
            if (model := self.table_model) is None:
                raise ShaftwiseError(
                    f"{table.name} is a feature table, which only a model can diagnose. Pass `model=`."
                )
            features = features_for(table, model.card.columns, model.card.plan)
        except ShaftwiseError as error:
            yield Failure(table.name, None, str(error))
            return
        for row in range(len(table)):
            blank = Diagnosis(table.name, row + 1, "not_assessable", notices=table.notices)
            try:
                yield with_model(blank, model, model.predict(features.iloc[row : row + 1]))
            except NotAssessableError as error:
                yield without_model(blank, error.reason)


def _with_a_model(physics: Diagnosis, model: Model, analysis: Analysis, segments: bool) -> Diagnosis:
    """The model's answer or, where the recording lacks what that needs, its fallback's."""
    assert model.card.plan
    try:
        extracted = extract(
            analysis, model.card.plan.model_copy(update={"segments": segments}), model.functions
        )
        read = {channel.name for channel in extracted.channels}
        unread = [
            each.name
            for each in analysis.recording.channels
            if each.name not in read and each.quantity not in STEADY_QUANTITIES
        ]
        noted = replace(physics, notices=physics.notices + extracted.notices)
        return with_model(noted, model, model.predict(extracted.features), unread)
    except NotAssessableError as error:
        if model.fallback is None:
            return without_model(physics, error.reason)
        second = _with_a_model(physics, model.fallback, analysis, segments)
        answered = second.model and second.model.prediction
        return (
            replace(second, notices=(*second.notices, f"The model fell back on general features. {error}"))
            if answered
            else second
        )
