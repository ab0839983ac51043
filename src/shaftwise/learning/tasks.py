"""What can be learned, a label or a severity, and how each is fitted and scored."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from shaftwise.core.errors import ShaftwiseError
from shaftwise.learning.dataset import Dataset
from shaftwise.learning.method import Fit, Learner, Method
from shaftwise.learning.scores import SeverityScores, score_severity
from shaftwise.learning.splits import Splitter
from shaftwise.learning.validation import Learned, Trials, cross_validate, plain_answers, predict_test_data
from shaftwise.model.model import ANY_LABEL
from shaftwise.model.predictor import Answers
from shaftwise.parallel.batch import Batch

# The best constant, against which a severity model is judged: a tree that never splits.
MEDIAN = Method("median", DecisionTreeRegressor(criterion="absolute_error", min_samples_split=2**31 - 1))


def learned_labels(fit: Fit) -> Learned:
    """A fitted classifier in the form that validation takes."""
    return Learned(lambda data: fit.predictor.answers(data.features), fit.inner_loss)


def validate_labels(
    learner: Learner, data: Dataset, splitter: Splitter, batch: Batch, *, importance: bool = False
) -> Trials:
    """Cross-validate a learner of labels. `importance` also measures each feature's, by shuffling it."""
    return cross_validate(
        lambda *given: learned_labels(learner.fit(*given)), data, splitter, batch, importance=importance
    )


@dataclass(frozen=True)
class SeverityTask:
    """How a severity is learned and scored.

    `within_label` learns each label's severity apart: 2 mm of misalignment says nothing of 2 g of imbalance.

    The score is then that for a label that was named rightly. It leaves out labels with a single grade,
    which the label alone tells. `as_classes` takes the grades for classes.
    """

    learner: Learner
    within_label: bool
    as_classes: bool = False

    def fit(self, data: Dataset, splitter: Splitter, *, final: bool = False) -> dict[str, Fit]:
        """A fit for each label, or else one under `ANY_LABEL`. Rows of a single severity get that constant."""
        keys, fits = self._keys(data), {}
        for key in np.unique(keys):
            part = data.take(keys == key)
            if not np.ptp(part.truth):
                fits[str(key)] = MEDIAN.fit(part, splitter)
            else:
                part = _grades_as_classes(part) if self.as_classes else part
                fits[str(key)] = self.learner.fit(part, splitter, final=final)
        return fits

    def validate(
        self, data: Dataset, splitter: Splitter, batch: Batch, *, importance: bool = False
    ) -> tuple[Trials, SeverityScores | None]:
        """The held-out predictions and their scores, which are None if no held-out recording could be predicted."""
        data = data.take(self.varies(data))
        if not len(data):
            raise ShaftwiseError(
                "No label has more than one severity, so there is none to learn. Train on the label."
            )
        trials = cross_validate(self._learn, data, splitter, batch, importance=importance)
        constant = cross_validate(self._constant()._learn, data, splitter, Batch(1))
        return trials, score_severity(trials, constant, within_label=self.within_label)

    def test(
        self, fits: Mapping[str, Fit], train: Dataset, test: Dataset
    ) -> tuple[Trials, SeverityScores | None]:
        """The predictions of the finished `fits` for `test`, and their scores. `train` gives the constant to beat."""
        trials = predict_test_data(self._learned_severity(fits), test)
        constant = predict_test_data(self._constant()._learn(train, Splitter()), test)
        return trials, score_severity(trials, constant, within_label=self.within_label)

    def varies(self, data: Dataset) -> np.ndarray:
        """For each row, whether the rows that it is learned with have more than one severity."""
        return (data.about[data.target].groupby(self._keys(data)).transform("nunique") > 1).to_numpy()

    def _constant(self) -> "SeverityTask":
        return replace(self, learner=MEDIAN, as_classes=False)

    def _keys(self, data: Dataset) -> np.ndarray:
        return data.labels.to_numpy() if self.within_label else np.full(len(data), ANY_LABEL)

    def _learn(self, data: Dataset, splitter: Splitter) -> Learned:
        return self._learned_severity(self.fit(data, splitter))

    def _learned_severity(self, fits: Mapping[str, Fit]) -> Learned:
        def answer(data: Dataset) -> Answers:
            """NaN where training had no severity for the row's label."""
            keys, values = self._keys(data), np.full((len(data), 1), np.nan)
            for key in fits.keys() & set(keys):
                values[keys == key, 0] = fits[key].predictor.values(data.take(keys == key).features)
            return plain_answers(values)

        return Learned(answer)


def _grades_as_classes(data: Dataset) -> Dataset:
    grades = data.about[data.target].map(lambda grade: repr(float(grade)))
    classes = tuple(sorted(set(grades), key=float))
    return replace(data, about=data.about.assign(grade=grades), target="grade", classes=classes)
