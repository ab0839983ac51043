"""What our own estimators share: the checks of their input, and the folds that they hold out."""

from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from shaftwise.core.arrays import Floats
from shaftwise.learning.splits import Fold

# Anything that keeps scikit-learn's estimator contract.
Estimator = Any
# A number of folds, or the (training rows, test rows) of each.
Folds = int | list[Fold]

# The seeds that an estimator hands on lie under this.
SEEDS = np.iinfo(np.int32).max

# scikit-learn has no types, and strict checking refuses a base class without them.
if TYPE_CHECKING:

    class Untyped:
        def __getattr__(self, name: str) -> Any: ...

    class BaseEstimator(Untyped): ...

    class ClassifierMixin(Untyped): ...

    class RegressorMixin(Untyped): ...

    class TransformerMixin(Untyped): ...

else:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin  # noqa: F401 (for others)


class MemberEstimator(BaseEstimator):
    """An estimator whose answer is the mean of one or more members, such as draws of its weights.

    A subclass gives `_fit` and `_members`, and is joined with `Classifier` or `Regressor`.
    """

    # Rows of any other type are converted to the first.
    dtypes: tuple[type, ...] = (np.float64,)

    def fit(self, X: Any, y: Any) -> Estimator:
        """Fit to `X`, which is `[rows, features]`, and each row's label or number `y`. Returns the estimator."""
        rows, y = validate_data(self, X, y, dtype=list(self.dtypes), y_numeric=not is_classifier(self))
        self._fit(rows, self._encoded(y))
        return self

    def predict_members(self, X: Any) -> Floats:
        """`[members, rows, outputs]`: each member's probabilities, or its number."""
        check_is_fitted(self)
        return self._decoded(self._members(validate_data(self, X, dtype=list(self.dtypes), reset=False)))


class Classifier(ClassifierMixin):
    """The model is fitted to the numbers of the classes, and its members give probabilities."""

    def _encoded(self, y: Any) -> Any:
        check_classification_targets(y)
        self.classes_, target = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("The rows hold only one class.")
        return target

    def _decoded(self, members: Floats) -> Floats:
        return members

    def predict_proba(self, X: Any) -> Floats:
        """`[rows, classes]`: the mean of the members' probabilities, in the order of `classes_`."""
        return self.predict_members(X).mean(axis=0)

    def predict(self, X: Any) -> Any:
        """The most probable class of each row."""
        chosen = self.predict_proba(X).argmax(axis=1)
        return self.classes_[chosen]


class Regressor(RegressorMixin):
    """The model is fitted to a standardised target, so that its settings suit a target in any unit."""

    def _encoded(self, y: Any) -> Floats:
        target = np.asarray(y, dtype=np.float64)
        self.centre_, self.scale_ = float(target.mean()), float(target.std()) or 1.0
        return (target - self.centre_) / self.scale_

    def _decoded(self, members: Floats) -> Floats:
        return members * self.scale_ + self.centre_

    def predict(self, X: Any) -> Floats:
        """The mean of the members' numbers for each row, in the unit of the target."""
        return self.predict_members(X).mean(axis=0)[:, 0]


def with_ones(rows: Floats) -> Floats:
    """The rows with a last column of ones, so that the last row of a matrix of weights acts as the biases."""
    return np.column_stack([rows, np.ones(len(rows))])


def target_matrix(estimator: Estimator, target: Any) -> Floats:
    """`[rows, outputs]`: a one in the column of each row's class, or its number."""
    return np.eye(len(estimator.classes_))[target] if is_classifier(estimator) else target[:, None]


def folds_of(estimator: Estimator, target: Any) -> list[Fold]:
    """The estimator's `cv` as row numbers. A mere count deals the rows out evenly over the target."""
    if not isinstance(estimator.cv, int):
        return [(np.asarray(train), np.asarray(test)) for train, test in estimator.cv]
    order = np.lexsort((check_random_state(estimator.random_state).permutation(len(target)), target))
    tests = [order[start :: estimator.cv] for start in range(min(estimator.cv, len(order)))]
    return [(np.setdiff1d(order, test), test) for test in tests if len(test) < len(order)]


def stopping_split(estimator: Estimator, target: Any) -> Fold:
    """Rows to train on, and rows that say when to stop. There may be none of the latter."""
    folds = folds_of(estimator, target)
    if not folds:
        return np.arange(len(target)), np.arange(0)
    train, test = folds[0]
    if not is_classifier(estimator):
        return train, test
    # A class that is wholly held out would never be learned.
    known = np.isin(target[test], target[train])
    return np.concatenate([train, test[~known]]), test[known]
