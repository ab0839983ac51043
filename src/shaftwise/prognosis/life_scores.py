"""A life model on specimens that it has not seen, beside two baselines that read no indicator."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from shaftwise.core.arrays import Floats
from shaftwise.learning.splits import DEFAULT_FOLDS, fold_rows
from shaftwise.model.life import INTERVAL, LifePredictor, interval
from shaftwise.parallel.batch import Batch
from shaftwise.prognosis.life_fit import ROWS_EACH, Candidate, LifeLearner
from shaftwise.prognosis.lives import Lives, censored_quantiles

# Up to this many failures are held out one at a time.
ONE_AT_A_TIME = 20
LATE_SHARE = 0.2
SHUFFLED_SHARE = 0.2
BASELINES = {"constant": "the best constant", "by_age": "the median life left at that age"}
MEDIAN = np.array([0.5])


@dataclass(frozen=True)
class Errors:
    """`log_error` is the mean of |ln(predicted / true)|, averaged over specimens, and `late_log_error` that in
    the last fifth of life. `rmse` and `mae` are over rows. With a cap, the truth is capped too.
    """

    log_error: float
    late_log_error: float | None
    rmse: float
    mae: float


@dataclass(frozen=True)
class LifeScores(Errors):
    """`coverage` is the share of true, uncapped lives within the 80 % interval, averaged over specimens.

    `beats` names the baselines that do worse by `measure`.
    """

    held_out: str
    groups: int
    folds: int
    coverage: float
    measure: str
    baselines: dict[str, Errors]
    beats: tuple[str, ...]


def answers(life: LifePredictor, train: Lives, test: Lives) -> pd.DataFrame:
    """A row for each of `test`. `remaining_life` is the truth, and is empty for a specimen that has not failed.

    Such a one has lived `at_least` so long. `held` is 1 if the interval holds the truth, and for a survivor the chance
    that it will.
    """
    lives = life.lives(test.trends)
    low, median, high = interval(lives).T
    passed = (lives <= test.left[:, None]).mean(axis=1)
    chance = (INTERVAL[2] - passed.clip(INTERVAL[0])).clip(0) / (1 - passed).clip(1e-9)
    constant, by_age = _baselines(train, test.ages, life.max_life)
    return test.about[["specimen", "time"]].assign(
        age=test.ages,
        remaining_life=np.where(test.failed, test.left, np.nan),
        at_least=test.left,
        held=np.where(test.failed, (low <= test.left) & (test.left <= high), chance),
        prediction=median,
        low=low,
        high=high,
        constant=constant,
        by_age=by_age,
    )


def _baselines(train: Lives, ages: Floats, max_life: float | None) -> tuple[float, Floats]:
    even = train.take(train.even_rows(ROWS_EACH))
    if max_life is None:
        constant = censored_quantiles(even.left, even.failed, MEDIAN)[0]
    else:
        shares = np.linspace(0, 1, ROWS_EACH + 1)[1:] - 0.5 / ROWS_EACH
        constant = censored_quantiles(train.left, train.failed, shares).clip(max=max_life).mean()
    each = train.take(train.even_rows(1))
    totals = each.ages + each.left
    ends = np.unique(totals)
    lasted = (totals >= end for end in ends)
    medians = np.array([censored_quantiles(totals[these], each.failed[these], MEDIAN)[0] for these in lasted])
    # A specimen that has outlived all the others is given as long as the last of them had at the end.
    left = medians[np.searchsorted(ends, ages, side="right").clip(max=len(ends) - 1)] - ages
    return float(constant), left.clip(train.left[train.failed].min(), max_life)


def cross_validate(learner: LifeLearner, lives: Lives, folds: int | None, batch: Batch) -> pd.DataFrame:
    """The `answers` for every row, with its fold. The choice of estimator and the interval are made inside it."""
    failures = lives.failed_groups
    count = folds or (failures if failures <= ONE_AT_A_TIME else DEFAULT_FOLDS)
    splits = fold_rows(lives.folds(count, learner.seed))

    def held_out(number: int) -> pd.DataFrame:
        train, test = map(lives.take, splits[number])
        return answers(learner.fit(train)[0], train, test).assign(fold=number + 1)

    return pd.concat(batch.map(held_out, range(len(splits)), "Validating")).sort_index()


def shuffled_errors(learner: LifeLearner, candidate: Candidate, lives: Lives) -> Errors:
    """On a fifth of the rows, drawn without regard to specimens, as many papers do."""
    lives = lives.take(lives.failed)
    tested = np.random.default_rng(learner.seed).permutation(len(lives)) < SHUFFLED_SHARE * len(lives)
    train, test = lives.take(~tested), lives.take(tested)
    return _errors(answers(learner.fit_median(candidate, train), train, test), "prediction", learner.max_life)


def score(table: pd.DataFrame, held_out: str, groups: int, max_life: float | None) -> LifeScores:
    """The scores of a table of `answers` with a `fold` column, over the failures and the survivors.

    `held_out` names what was held out, and `groups` counts them. `max_life` is the cap, in the unit of the times.
    """
    table = table[table["at_least"] > 0]
    own = _errors(table, "prediction", max_life)
    baselines = {name: _errors(table, name, max_life) for name in BASELINES}
    measure = "log_error" if max_life is None else "rmse"
    return LifeScores(
        **vars(own),
        held_out=held_out,
        groups=groups,
        folds=table["fold"].nunique(),
        coverage=float(table["held"].groupby(table["specimen"]).mean().mean()),
        measure=measure,
        baselines=baselines,
        beats=tuple(name for name in baselines if getattr(own, measure) < getattr(baselines[name], measure)),
    )


def _errors(table: pd.DataFrame, column: str, max_life: float | None) -> Errors:
    left, failed = table["at_least"], table["remaining_life"].notna()
    # A survivor's life is at least what it was seen to be, so only a shorter answer is known to be wrong.
    truth = left.where(failed, np.maximum(left, table[column])).clip(upper=max_life)
    answer = table[column].where(failed, table[column].clip(upper=max_life))
    logs = pd.Series(np.abs(np.log(answer / truth)), index=table.index)
    late = failed & (left <= LATE_SHARE * (left + table["age"]))
    return Errors(
        float(logs.groupby(table["specimen"]).mean().mean()),
        float(logs[late].groupby(table["specimen"]).mean().mean()) if late.any() else None,
        float(np.sqrt(((answer - truth) ** 2).mean())),
        float((answer - truth).abs().mean()),
    )
