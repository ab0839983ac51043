"""Members for an estimator that has none: fits to resamples of whole groups."""

from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier
from sklearn.utils import check_random_state

from shaftwise.core.arrays import Floats, Integers
from shaftwise.learning.estimators.base import SEEDS, Classifier, Estimator, MemberEstimator, Regressor
from shaftwise.learning.estimators.members import FORESTS, outputs_of
from shaftwise.learning.splits import NEVER, Fold


class Bootstrap(MemberEstimator):
    """Fits `estimator` to all the rows, and to `members` resamples of whole groups.

    `groups` holds each row's group number; without it, rows are resampled.

    Rows of the group `NEVER`, which is never held out, are in every resample. The members are shifted so
    that their mean is the fit to all the rows: they add the doubt, and change no answer.
    """

    has_members = True

    def __init__(
        self,
        estimator: Estimator,
        members: int = 20,
        groups: Integers | None = None,
        random_state: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.members = members
        self.groups = groups
        self.random_state = random_state

    def _fit(self, rows: Floats, target: Any) -> None:
        groups = np.arange(len(rows)) if self.groups is None else np.asarray(self.groups)
        if len(groups) != len(rows):
            raise ValueError(f"There are {len(rows)} rows, but groups has {len(groups)} entries.")
        random = check_random_state(self.random_state)
        self.estimators_, self.places_ = [], []
        for _ in range(self.members):
            picked = _resample(groups, random)
            member = _member(self.estimator, picked, random.randint(SEEDS))
            places, wanted = np.zeros(1, dtype=np.int64), target[picked]
            if is_classifier(self):
                # XGBoost takes only classes that are numbered without a gap.
                places, wanted = np.unique(wanted, return_inverse=True)
                member = member if len(places) > 1 else DummyClassifier()
            self.estimators_.append(member.fit(rows[picked], wanted))
            self.places_.append(places)
        self.width_ = len(self.classes_) if is_classifier(self) else 1
        self.whole_ = _member(self.estimator, np.arange(len(rows)), random.randint(SEEDS)).fit(rows, target)
        self.charts_ = getattr(self.whole_, "charts_", ())
        self.diagnostics_ = getattr(self.whole_, "diagnostics_", {})

    def _members(self, rows: Floats) -> Floats:
        members = np.zeros((len(self.estimators_), len(rows), self.width_))
        for outputs, member, places in zip(members, self.estimators_, self.places_, strict=True):
            outputs[:, places] = outputs_of(member, rows)
        return members - members.mean(axis=0) + outputs_of(self.whole_, rows)


class BootstrapClassifier(Classifier, Bootstrap):
    """A classifier with members that were fitted to resamples."""


class BootstrapRegressor(Regressor, Bootstrap):
    """A regressor with members that were fitted to resamples."""

    def _encoded(self, y: Any) -> Floats:
        """The wrapped estimator's settings may be in the target's own unit."""
        self.centre_, self.scale_ = 0.0, 1.0
        return np.asarray(y, dtype=np.float64)


def bootstrapped(estimator: Estimator, members: int) -> Estimator:
    """Give an estimator members, whose disagreement is its epistemic uncertainty.

    Each member is fitted to a resample of the training data. Their mean is shifted to the fit to all the rows, so
    that they change no answer.

    Parameters
    ----------
    estimator
        An unfitted scikit-learn classifier or regressor.
    members
        The number of resamples. Each costs one more fit.

    Returns
    -------
    Estimator
        One to pass to `train` as `estimator`, which then resamples whole groups, such as specimens. It is the
        estimator itself if that has members of its own, as a forest has.
    """
    if isinstance(estimator, FORESTS) or getattr(estimator, "has_members", False):
        return estimator
    return (BootstrapClassifier if is_classifier(estimator) else BootstrapRegressor)(estimator, members)


def _resample(groups: Integers, random: np.random.RandomState) -> Integers:
    names, group_of_row = np.unique(groups, return_inverse=True)
    free = np.flatnonzero(names != NEVER)
    draws = np.bincount(random.choice(free, len(free)), minlength=len(names)) + (names == NEVER)
    return np.repeat(np.arange(len(groups)), draws[group_of_row])


def _member(prototype: Estimator, picked: Integers, seed: int) -> Estimator:
    """A copy with a seed of its own, whose folds count the rows of the resample."""
    member = clone(prototype)
    for key, value in member.get_params().items():
        name = key.rpartition("__")[2]
        if name == "random_state":
            member.set_params(**{key: seed})
        elif name == "cv" and isinstance(value, list):
            member.set_params(**{key: _renumbered(value, picked)})
    return member


def _renumbered(folds: list[Fold], picked: Integers) -> list[Fold]:
    moved = [[np.flatnonzero(np.isin(picked, rows)) for rows in fold] for fold in folds]
    return [(train, test) for train, test in moved if len(train) and len(test)]
