"""One method on one recipe's data: validated on held-out groups, then fitted to all the rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from shaftwise.core.errors import ShaftwiseError
from shaftwise.io.conditions import is_healthy
from shaftwise.learning.calibration import fit_calibration
from shaftwise.learning.dataset import Dataset
from shaftwise.learning.estimators import Estimator
from shaftwise.learning.familiarity import fit_familiarity, passing
from shaftwise.learning.method import Fit
from shaftwise.learning.scores import Cases, Scores, SeverityScores, score_labels
from shaftwise.learning.splits import Splitter
from shaftwise.learning.tasks import SeverityTask, labelling, validate_labels
from shaftwise.learning.validation import Trials, cross_validate, try_on
from shaftwise.model.calibration import Calibration
from shaftwise.model.familiarity import Familiarity
from shaftwise.model.model import ANOMALY
from shaftwise.parallel.batch import Batch
from shaftwise.recipes.learners import learner_of
from shaftwise.training.data import StudyProtocol, TrainingData
from shaftwise.training.labelled import Labelled

NEAREST_HEALTHY = "distance to the nearest healthy window"


@dataclass(frozen=True, eq=False)
class Scored:
    trials: Trials
    scores: Scores


@dataclass(frozen=True, eq=False)
class Study:
    """`held_out`, `shuffled` and `test` are of the target. `graded` is of a severity learned beside the label."""

    prepared: TrainingData
    estimator: str
    data: Dataset
    held_out: Scored
    shuffled: Scored
    familiarity: Familiarity
    test: Scored | None = None
    label: Fit | None = None
    calibration: Calibration | None = None
    severity: Mapping[str, Fit] = field(default_factory=dict)
    graded: Scored | None = None


def study(
    prepared: TrainingData,
    estimator: str | Estimator | None,
    protocol: StudyProtocol,
    batch: Batch,
    *,
    whole: bool = True,
) -> Study:
    """`whole` also learns whichever of label and severity is not the target, as a model for use needs."""
    rows = prepared.rows
    labels = rows.about["label"].dropna().unique().tolist() if rows.has("label") else []
    if protocol.target == "severity":
        found = _of_severity(prepared, estimator, protocol, batch)
        if whole and len(labels) > 1:
            named = _of_labels(replace(prepared, set_aside=None), None, replace(protocol, repeats=1), batch)
            found = replace(
                found, label=named.label, calibration=named.calibration, familiarity=named.familiarity
            )
        return found
    if len(labels) == 1 and is_healthy(labels[0], rows.healthy):
        if estimator is not None:
            raise ShaftwiseError(
                "The data are all healthy, which gives a pass-or-fail model. That takes no `estimator=`."
            )
        return _of_health(prepared, labels[0], protocol, batch)
    found = _of_labels(prepared, estimator, protocol, batch)
    return with_severity(found, protocol, batch) if whole else found


def _labelled(trials: Trials) -> Scored:
    return Scored(trials, score_labels(trials))


def _test_data(prepared: TrainingData, data: Dataset) -> Dataset | None:
    if prepared.set_aside is None:
        return None
    spellings = list(prepared.rows.about["label"].dropna().unique()) if prepared.rows.has("label") else []
    return Labelled.of(prepared.set_aside.table, prepared.rows.healthy, spellings).dataset(
        data.target, data.classes
    )


def _of_labels(
    prepared: TrainingData, estimator: str | Estimator | None, protocol: StudyProtocol, batch: Batch
) -> Study:
    recipe, data, splitter = prepared.recipe, prepared.rows.dataset("label"), protocol.splitter(prepared.rows)
    learner = learner_of(recipe, recipe.estimator if estimator is None else estimator, classifies=True)
    tested = _test_data(prepared, data)
    trials = validate_labels(learner, data, splitter, batch, importance=recipe.importance)
    fit = learner.fit(data, splitter, final=True)
    return Study(
        prepared,
        fit.name,
        data,
        _labelled(trials),
        _labelled(validate_labels(learner, data, protocol.shuffler(), batch)),
        fit_familiarity(data, splitter),
        None if tested is None else _labelled(try_on(labelling(fit), tested)),
        fit,
        fit_calibration(Cases.of(trials), protocol.reject),
    )


def _of_health(prepared: TrainingData, healthy: str, protocol: StudyProtocol, batch: Batch) -> Study:
    data, splitter = prepared.rows.dataset("label", (ANOMALY, healthy)), protocol.splitter(prepared.rows)

    def validated(splitter: Splitter) -> Scored:
        return _labelled(
            cross_validate(
                lambda part, inner: passing(fit_familiarity(part, inner, protocol.false_alarms)),
                data,
                splitter,
                batch,
            )
        )

    familiarity, test = fit_familiarity(data, splitter, protocol.false_alarms), None
    if tested := _test_data(prepared, data):
        labels = tested.about["label"].where(tested.about["label"] == healthy, ANOMALY)
        test = _labelled(
            try_on(passing(familiarity), replace(tested, about=tested.about.assign(label=labels)))
        )
    return Study(
        prepared,
        NEAREST_HEALTHY,
        data,
        validated(splitter),
        validated(protocol.shuffler()),
        familiarity,
        test,
    )


def _severity_task(prepared: TrainingData, estimator: str | Estimator | None) -> SeverityTask:
    settings, rows = prepared.recipe.severity, prepared.rows
    learner = learner_of(
        prepared.recipe,
        settings.estimator if estimator is None else estimator,
        classifies=settings.as_classes,
    )
    several_labels = rows.has("label") and rows.about["label"].nunique() > 1
    return SeverityTask(learner, settings.within_label and several_labels, settings.as_classes)


def _graded(trials: Trials, scores: SeverityScores | None) -> Scored:
    if scores is None:
        raise ShaftwiseError(
            "No held-out recording has a label whose severity the others teach. Add recordings."
        )
    return Scored(trials, scores)


def _of_severity(
    prepared: TrainingData, estimator: str | Estimator | None, protocol: StudyProtocol, batch: Batch
) -> Study:
    task, data, splitter = (
        _severity_task(prepared, estimator),
        prepared.rows.dataset("severity"),
        protocol.splitter(prepared.rows),
    )
    tested = _test_data(prepared, data)
    held_out = _graded(*task.validate(data, splitter, batch, importance=prepared.recipe.importance))
    fits = task.fit(data, splitter, final=True)
    return Study(
        prepared,
        task.learner.name,
        data,
        held_out,
        _graded(*task.validate(data, protocol.shuffler(), batch)),
        fit_familiarity(data, splitter),
        None if tested is None else _graded(*task.test(fits, data, tested)),
        severity=fits,
    )


def with_severity(found: Study, protocol: StudyProtocol, batch: Batch) -> Study:
    """The study of the labels, with their severities if the data have any."""
    rows = found.prepared.rows
    if not rows.has("severity") or found.label is None:
        return found
    task, data, splitter = (
        _severity_task(found.prepared, None),
        rows.dataset("severity"),
        protocol.splitter(rows),
    )
    graded = None
    if task.varies(data).any():
        trials, scores = task.validate(data, replace(splitter, repeats=1), batch)
        graded = Scored(trials, scores) if scores else None
    return replace(found, severity=task.fit(data, splitter, final=True), graded=graded)
