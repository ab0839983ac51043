"""One method on one recipe's data: validated on held-out groups, then fitted to all the rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from shaftwise.core.errors import ShaftwiseError
from shaftwise.io.conditions import is_healthy
from shaftwise.learning.calibration import fit_calibration
from shaftwise.learning.dataset import Dataset
from shaftwise.learning.estimators import Estimator
from shaftwise.learning.familiarity import fit_familiarity, pass_or_fail
from shaftwise.learning.method import Fit
from shaftwise.learning.scores import Cases, Scores, SeverityScores, score_labels
from shaftwise.learning.splits import Splitter
from shaftwise.learning.tasks import SeverityTask, learned_labels, validate_labels
from shaftwise.learning.validation import Learned, Trials, cross_validate, predict_test_data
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
    """Predictions for rows that the fit did not see, and their scores."""

    trials: Trials
    scores: Scores


@dataclass(frozen=True, eq=False)
class Study:
    """The fits of one method, and their scores.

    `held_out`, `shuffled` and `test` are of the target. `graded` is of a severity learned beside the label.
    """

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
    """Validate and fit the recipe's estimator, or the one given. Healthy data alone give a pass-or-fail model.

    `whole` also learns whichever of label and severity is not the target, as a model for use needs.
    """
    rows, labels = prepared.rows, prepared.rows.labels
    if protocol.target == "severity":
        found = _severity_study(prepared, estimator, protocol, batch)
        if whole and len(labels) > 1:
            named = _label_study(replace(prepared, set_aside=None), None, replace(protocol, repeats=1), batch)
            found = replace(
                found, label=named.label, calibration=named.calibration, familiarity=named.familiarity
            )
        return found
    if len(labels) == 1 and is_healthy(labels[0], rows.healthy):
        if estimator is not None:
            raise ShaftwiseError(
                "The data are all healthy, which gives a pass-or-fail model. That takes no `estimator=`."
            )
        return _pass_or_fail_study(prepared, labels[0], protocol, batch)
    found = _label_study(prepared, estimator, protocol, batch)
    return with_severity(found, protocol, batch) if whole else found


def _label_scores(trials: Trials) -> Scored:
    return Scored(trials, score_labels(trials))


def _test_data(prepared: TrainingData, data: Dataset) -> Dataset | None:
    if prepared.set_aside is None:
        return None
    rows = Labelled.of(prepared.set_aside.table, prepared.rows.healthy, spellings=prepared.rows.labels)
    return rows.dataset(data.target, data.classes)


def _label_study(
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
        _label_scores(trials),
        _label_scores(validate_labels(learner, data, protocol.shuffler(), batch)),
        fit_familiarity(data, splitter),
        None if tested is None else _label_scores(predict_test_data(learned_labels(fit), tested)),
        fit,
        fit_calibration(Cases.of(trials), protocol.reject),
    )


def _pass_or_fail_study(prepared: TrainingData, healthy: str, protocol: StudyProtocol, batch: Batch) -> Study:
    data, splitter = prepared.rows.dataset("label", (ANOMALY, healthy)), protocol.splitter(prepared.rows)

    def learn(part: Dataset, inner: Splitter) -> Learned:
        return pass_or_fail(fit_familiarity(part, inner, protocol.false_alarms))

    familiarity, test = fit_familiarity(data, splitter, protocol.false_alarms), None
    if tested := _test_data(prepared, data):
        labels = tested.about["label"].where(tested.about["label"] == healthy, ANOMALY)
        tested = replace(tested, about=tested.about.assign(label=labels))
        test = _label_scores(predict_test_data(pass_or_fail(familiarity), tested))
    held_out = _label_scores(cross_validate(learn, data, splitter, batch))
    shuffled = _label_scores(cross_validate(learn, data, protocol.shuffler(), batch))
    return Study(prepared, NEAREST_HEALTHY, data, held_out, shuffled, familiarity, test)


def _severity_task(prepared: TrainingData, estimator: str | Estimator | None) -> SeverityTask:
    settings = prepared.recipe.severity
    wanted = settings.estimator if estimator is None else estimator
    learner = learner_of(prepared.recipe, wanted, classifies=settings.as_classes)
    several_labels = len(prepared.rows.labels) > 1
    return SeverityTask(learner, settings.within_label and several_labels, settings.as_classes)


def _severity_scores(trials: Trials, scores: SeverityScores | None) -> Scored:
    if scores is None:
        raise ShaftwiseError(
            "No held-out recording has a label whose severity the others teach. Add recordings."
        )
    return Scored(trials, scores)


def _severity_study(
    prepared: TrainingData, estimator: str | Estimator | None, protocol: StudyProtocol, batch: Batch
) -> Study:
    task = _severity_task(prepared, estimator)
    data, splitter = prepared.rows.dataset("severity"), protocol.splitter(prepared.rows)
    tested = _test_data(prepared, data)
    held_out = _severity_scores(*task.validate(data, splitter, batch, importance=prepared.recipe.importance))
    fits = task.fit(data, splitter, final=True)
    return Study(
        prepared,
        task.learner.name,
        data,
        held_out,
        _severity_scores(*task.validate(data, protocol.shuffler(), batch)),
        fit_familiarity(data, splitter),
        None if tested is None else _severity_scores(*task.test(fits, data, tested)),
        severity=fits,
    )


def with_severity(found: Study, protocol: StudyProtocol, batch: Batch) -> Study:
    """The study of the labels, with their severities if the data have any."""
    rows = found.prepared.rows
    if not rows.has("severity") or found.label is None:
        return found
    task = _severity_task(found.prepared, None)
    data, splitter = rows.dataset("severity"), protocol.splitter(rows)
    graded = None
    if task.varies(data).any():
        trials, scores = task.validate(data, replace(splitter, repeats=1), batch)
        graded = Scored(trials, scores) if scores else None
    return replace(found, severity=task.fit(data, splitter, final=True), graded=graded)
