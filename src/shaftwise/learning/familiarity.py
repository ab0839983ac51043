"""How far a recording of a known kind lies from the training data, measured on held-out groups."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import stats

from shaftwise.core.arrays import Floats
from shaftwise.features.meaning import USUAL_HEIGHTS, fault_of, speaks_for, starts_at_zero
from shaftwise.learning.dataset import Dataset
from shaftwise.learning.splits import NEVER, Splitter
from shaftwise.learning.validation import Learned, plain_answers
from shaftwise.model.familiarity import FAR_QUANTILE, Familiarity, squared_distances
from shaftwise.model.predictor import ROWS_AT_ONCE, Answers, Scaling

REFERENCE_ROWS = 2000
MEASURED_ROWS = 50_000
# How often a recording of a known kind may be called unfamiliar.
FALSE_UNFAMILIAR = 0.03
# A column that hardly varies within a class would else outweigh all the others.
LEAST_SPREAD = 0.05
# Half of a bearing's evidence that is plain to see, and the decades of a line that is twice as tall.
NEW_EVIDENCE, TALLER = 0.5, 0.3
TINY = 1e-9


def fit_familiarity(data: Dataset, splitter: Splitter, false_alarms: float = FALSE_UNFAMILIAR) -> Familiarity:
    """Reference rows, and the distance from them that a share `false_alarms` of held-out recordings would pass.

    Distances are in each column's spread within a class, so that a new class lies far from every known one.
    """
    grouping, overall = splitter.grouping(data), Scaling.of(data.features)
    within = (data.features - data.features.groupby(data.labels.to_numpy()).transform("mean")).std(ddof=0)
    evidence = np.array([bool(fault_of(name)) for name in overall.columns])
    least = np.where(evidence, NEW_EVIDENCE, LEAST_SPREAD * overall.scale)
    scaling = replace(overall, scale=np.fmax(within.to_numpy(np.float64), least))
    # Rows are taken from the groups in turn, so that a rare one stays in the reference.
    order = np.random.default_rng(splitter.seed).permutation(len(data))
    turn = pd.Series(order).groupby(grouping.groups[order]).cumcount().to_numpy()
    kept = order[np.argsort(turn, kind="stable")[:REFERENCE_ROWS]]
    reference, groups = scaling(data.features.iloc[kept]), grouping.groups[kept]
    # Whole recordings are measured, as they will be in use, until there are rows enough.
    cases = np.random.default_rng(splitter.seed).permutation(grouping.cases.max() + 1)[grouping.cases]
    scored = np.flatnonzero(grouping.groups != NEVER)
    measured = scored[np.argsort(cases[scored], kind="stable")[:MEASURED_ROWS]]
    nearest = []
    for part in np.array_split(measured, len(measured) // ROWS_AT_ONCE + 1):
        squares = squared_distances(scaling(data.features.iloc[part]), reference)
        own_group = grouping.groups[part, None] == groups
        nearest.append(np.where(own_group, np.inf, squares).min(axis=1))
    distances = pd.Series(np.sqrt(np.concatenate(nearest))).groupby(cases[measured]).quantile(FAR_QUANTILE)
    count = len(np.unique(grouping.groups[measured]))
    limit = _limit(distances.to_numpy(np.float64), count, false_alarms)
    return Familiarity(scaling, reference, limit, _ceilings(data) if evidence.any() else {})


def _ceilings(data: Dataset) -> dict[str, dict[str, float]]:
    """For each label, how much evidence of the faults that it does not name a recording may hold.

    That is a little more than any training row had or, to be cleared, than any healthy one had. One bearing fault
    casts ghosts of the others, so only health has ceilings for those.
    """
    evidence, ceilings = data.features[[name for name in data.features.columns if fault_of(name)]], {}
    for label in data.labels.unique():
        sound = label == data.healthy
        highest = (evidence[data.labels == label] if sound else evidence).max().dropna()
        ceilings[label] = {
            name: max(
                value + (NEW_EVIDENCE if starts_at_zero(name) else TALLER), USUAL_HEIGHTS.get(name, -np.inf)
            )
            for name, value, own in zip(highest.index, highest, speaks_for(label, highest.index), strict=True)
            if sound or not (own or starts_at_zero(name))
        }
    return ceilings


def _limit(distances: Floats, groups: int, false_alarms: float) -> float:
    """The distance that a new group passes at that rate.

    Enough groups give it as a conformal quantile. Fewer cannot, and then a log-normal tail is assumed.
    """
    level = (1 - false_alarms) * (groups + 1) / groups
    if level <= 1:
        return max(float(np.quantile(distances, level, method="higher")), TINY)
    logs = np.log(np.maximum(distances, TINY))
    reach = stats.t.ppf(1 - false_alarms, max(groups - 1, 2)) * np.sqrt(1 + 1 / groups)
    return float(np.exp(max(logs.mean() + reach * logs.std(ddof=min(1, len(logs) - 1)), logs.max())))


def pass_or_fail(familiarity: Familiarity) -> Learned:
    """Outputs for the classes (anomaly, healthy): every window of a recording gets the recording's answer."""

    def answer(data: Dataset) -> Answers:
        failed = np.zeros(len(data))
        for rows in pd.Series(data.recordings).groupby(data.recordings).indices.values():
            failed[rows] = familiarity.distance(data.features.iloc[rows]) > familiarity.limit
        return plain_answers(np.stack([failed, 1 - failed], axis=1))

    return Learned(answer)
