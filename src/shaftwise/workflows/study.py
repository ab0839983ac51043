"""One method on one material: validated on held-out groups, then fitted to all the rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from shaftwise.batch import Batch
from shaftwise.errors import ShaftwiseError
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
from shaftwise.recipes.learners import learner_of
from shaftwise.workflows.datasets import Labelled
from shaftwise.workflows.material import Material, Rules

NEAREST_HEALTHY = "distance to the nearest healthy window"


@dataclass(frozen=True, eq=False)
class Scored:
    trials: Trials
    scores: Scores


@dataclass(frozen=True, eq=False)
class Study:
    """`held_out`, `shuffled` and `test` are of the target. `graded` is of a severity learned beside the label."""

    material: Material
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
    material: Material, estimator: str | Estimator | None, rules: Rules, batch: Batch, *, whole: bool = True
) -> Study:
    """`whole` also learns whichever of label and severity is not the target, as a model for use needs."""
    rows = material.rows
    labels = rows.about["label"].dropna().unique().tolist() if rows.has("label") else []
    if rules.target == "severity":
        found = _of_severity(material, estimator, rules, batch)
        if whole and len(labels) > 1:
            named = _of_labels(replace(material, set_aside=None), None, replace(rules, repeats=1), batch)
            found = replace(
                found, label=named.label, calibration=named.calibration, familiarity=named.familiarity
            )
        return found
    if len(labels) == 1 and is_healthy(labels[0], rows.healthy):
        if estimator is not None:
            raise ShaftwiseError(
                "The data are all healthy, which gives a pass-or-fail model. That takes no --estimator."
            )
        return _of_health(material, labels[0], rules, batch)
    found = _of_labels(material, estimator, rules, batch)
    return with_severity(found, rules, batch) if whole else found


def _labelled(trials: Trials) -> Scored:
    return Scored(trials, score_labels(trials))


def _test_data(material: Material, data: Dataset) -> Dataset | None:
    if material.set_aside is None:
        return None
    spellings = list(material.rows.about["label"].dropna().unique()) if material.rows.has("label") else []
    return Labelled.of(material.set_aside.table, material.rows.healthy, spellings).dataset(
        data.target, data.classes
    )


def _of_labels(material: Material, estimator: str | Estimator | None, rules: Rules, batch: Batch) -> Study:
    recipe, data, splitter = material.recipe, material.rows.dataset("label"), rules.splitter(material.rows)
    learner = learner_of(recipe, recipe.estimator if estimator is None else estimator, classifies=True)
    tested = _test_data(material, data)
    trials = validate_labels(learner, data, splitter, batch, importance=recipe.importance)
    fit = learner.fit(data, splitter, final=True)
    return Study(
        material,
        fit.name,
        data,
        _labelled(trials),
        _labelled(validate_labels(learner, data, rules.shuffler(), batch)),
        fit_familiarity(data, splitter),
        None if tested is None else _labelled(try_on(labelling(fit), tested)),
        fit,
        fit_calibration(Cases.of(trials), rules.reject),
    )


def _of_health(material: Material, healthy: str, rules: Rules, batch: Batch) -> Study:
    data, splitter = material.rows.dataset("label", (ANOMALY, healthy)), rules.splitter(material.rows)

    def validated(splitter: Splitter) -> Scored:
        return _labelled(
            cross_validate(
                lambda part, inner: passing(fit_familiarity(part, inner, rules.false_alarms)),
                data,
                splitter,
                batch,
            )
        )

    familiarity, test = fit_familiarity(data, splitter, rules.false_alarms), None
    if tested := _test_data(material, data):
        labels = tested.about["label"].where(tested.about["label"] == healthy, ANOMALY)
        test = _labelled(
            try_on(passing(familiarity), replace(tested, about=tested.about.assign(label=labels)))
        )
    return Study(
        material, NEAREST_HEALTHY, data, validated(splitter), validated(rules.shuffler()), familiarity, test
    )


def _severity_task(material: Material, estimator: str | Estimator | None) -> SeverityTask:
    settings, rows = material.recipe.severity, material.rows
    learner = learner_of(
        material.recipe,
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


def _of_severity(material: Material, estimator: str | Estimator | None, rules: Rules, batch: Batch) -> Study:
    task, data, splitter = (
        _severity_task(material, estimator),
        material.rows.dataset("severity"),
        rules.splitter(material.rows),
    )
    tested = _test_data(material, data)
    held_out = _graded(*task.validate(data, splitter, batch, importance=material.recipe.importance))
    fits = task.fit(data, splitter, final=True)
    return Study(
        material,
        task.learner.name,
        data,
        held_out,
        _graded(*task.validate(data, rules.shuffler(), batch)),
        fit_familiarity(data, splitter),
        None if tested is None else _graded(*task.test(fits, data, tested)),
        severity=fits,
    )


def with_severity(found: Study, rules: Rules, batch: Batch) -> Study:
    """The study of the labels, with their severities if the data have any."""
    rows = found.material.rows
    if not rows.has("severity") or found.label is None:
        return found
    task, data, splitter = (
        _severity_task(found.material, None),
        rows.dataset("severity"),
        rules.splitter(rows),
    )
    graded = None
    if task.varies(data).any():
        trials, scores = task.validate(data, replace(splitter, repeats=1), batch)
        graded = Scored(trials, scores) if scores else None
    return replace(found, severity=task.fit(data, splitter, final=True), graded=graded)
