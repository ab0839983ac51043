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
from shaftwise.learning.validation import Learned, Trials, cross_validate, plain_answers, try_on
from shaftwise.model.model import ANY_LABEL
from shaftwise.model.predictor import Answers
from shaftwise.parallel.batch import Batch

# The best constant, against which a severity model is judged: a tree that never splits.
MEDIAN = Method("median", DecisionTreeRegressor(criterion="absolute_error", min_samples_split=2**31 - 1))


def labelling(fit: Fit) -> Learned:
    return Learned(lambda data: fit.predictor.answers(data.features), fit.inner_loss)


def validate_labels(
    learner: Learner, data: Dataset, splitter: Splitter, batch: Batch, *, importance: bool = False
) -> Trials:
    return cross_validate(
        lambda *given: labelling(learner.fit(*given)), data, splitter, batch, importance=importance
    )


@dataclass(frozen=True)
class SeverityTask:
    """`within_label` learns each label's severity apart: 2 mm of misalignment says nothing of 2 g of imbalance.

    The score is then that for a label that was named rightly. It leaves out labels with a single grade,
    which the label alone tells. `as_classes` takes the grades for classes.
    """

    learner: Learner
    within_label: bool
    as_classes: bool = False

    def fit(self, data: Dataset, splitter: Splitter, *, final: bool = False) -> dict[str, Fit]:
        keys, fits = self._keys(data), {}
        for key in np.unique(keys):
            part = data.take(keys == key)
            if not np.ptp(part.truth):
                fits[str(key)] = MEDIAN.fit(part, splitter)
            else:
                fits[str(key)] = self.learner.fit(
                    _graded(part) if self.as_classes else part, splitter, final=final
                )
        return fits

    def validate(
        self, data: Dataset, splitter: Splitter, batch: Batch, *, importance: bool = False
    ) -> tuple[Trials, SeverityScores | None]:
        data = data.take(self.varies(data))
        if not len(data):
            raise ShaftwiseError(
                "No label has more than one severity, so there is none to learn. Train on the label."
            )
        trials = cross_validate(self._learn, data, splitter, batch, importance=importance)
        return trials, score_severity(
            trials,
            cross_validate(self._constant()._learn, data, splitter, Batch(1)),
            within_label=self.within_label,
        )

    def test(
        self, fits: Mapping[str, Fit], train: Dataset, test: Dataset
    ) -> tuple[Trials, SeverityScores | None]:
        trials = try_on(self._grading(fits), test)
        return trials, score_severity(
            trials, try_on(self._constant()._learn(train, Splitter()), test), within_label=self.within_label
        )

    def varies(self, data: Dataset) -> np.ndarray:
        return (data.about[data.target].groupby(self._keys(data)).transform("nunique") > 1).to_numpy()

    def _constant(self) -> "SeverityTask":
        return replace(self, learner=MEDIAN, as_classes=False)

    def _keys(self, data: Dataset) -> np.ndarray:
        return data.labels.to_numpy() if self.within_label else np.full(len(data), ANY_LABEL)

    def _learn(self, data: Dataset, splitter: Splitter) -> Learned:
        return self._grading(self.fit(data, splitter))

    def _grading(self, fits: Mapping[str, Fit]) -> Learned:
        def answer(data: Dataset) -> Answers:
            """NaN where training had no severity for the row's label."""
            keys, values = self._keys(data), np.full((len(data), 1), np.nan)
            for key in fits.keys() & set(keys):
                values[keys == key, 0] = fits[key].predictor.values(data.take(keys == key).features)
            return plain_answers(values)

        return Learned(answer)


def _graded(data: Dataset) -> Dataset:
    grades = data.about[data.target].map(lambda grade: repr(float(grade)))
    return replace(
        data,
        about=data.about.assign(grade=grades),
        target="grade",
        classes=tuple(sorted(set(grades), key=float)),
    )
