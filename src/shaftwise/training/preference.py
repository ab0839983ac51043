"""Between two recipes on the same recordings. The choice is made anew inside each fold, and so is scored too."""

from dataclasses import replace

import numpy as np
import pandas as pd

from shaftwise.features.meaning import fault_of, faults_named, speaks_for
from shaftwise.learning.scores import score_labels
from shaftwise.learning.validation import Trials
from shaftwise.training.data import TrainingData
from shaftwise.training.study import Scored, Study

# Where the preferred recipe has evidence for the labels, it carries over to another machine. The other must then beat
# its error rate by this much, and by twice as much where it can score by recognising a specimen.
MARGIN = 0.15


def covers(preferred: TrainingData, general: TrainingData) -> bool:
    """Whether it has evidence of some fault in the same recordings, and enough of them to hold whole ones out."""
    ours, theirs = (prepared.rows.about for prepared in (preferred, general))
    enough = "label" in ours and (ours.groupby("label")["recording"].nunique() > 1).sum() > 1
    tested = [one.set_aside and set(one.set_aside.table.about["recording"]) for one in (preferred, general)]
    same = set(ours["recording"]) == set(theirs["recording"]) and tested[0] == tested[1]
    return bool(enough) and same and any(map(fault_of, preferred.rows.features.columns))


def _margin(preferred: Study) -> float:
    """Without geometry, and with a label that names nothing that is measured, the general recipe gets the doubt."""
    data, trials = preferred.data, preferred.held_out.trials
    columns = data.features.dropna(axis=1).columns
    named = all(any(speaks_for(label, columns)) for label in data.classes if label != data.healthy)
    distinct = len({frozenset(faults_named(label)) for label in data.classes}) == len(data.classes)
    plan = preferred.prepared.tabulated.plan
    if not ((named and distinct) or (plan and "bearing" in plan.versions)):
        return -MARGIN
    return MARGIN * (2 if trials.grouping.held_out in ("recording", "row") else 1)


def chosen(preferred: Study, general: Study) -> Study:
    """The study that wins on all the data, with the held-out scores of the choice itself.

    Shuffled windows are scored with the general recipe, whose windows are those that the papers shuffle.
    """
    ours, theirs = preferred.held_out.trials, general.held_out.trials
    margin = _margin(preferred)
    repeats = min(len(ours.folds), len(theirs.folds))
    outputs, doubts, losses = (
        _on_rows_of(ours, theirs, values[:repeats])
        for values in (theirs.outputs, theirs.doubts, theirs.inner_losses[..., None])
    )
    beaten = losses + margin < ours.inner_losses[:repeats, :, None]
    trials = replace(
        ours,
        folds=ours.folds[:repeats],
        outputs=np.where(beaten, outputs, ours.outputs[:repeats]),
        doubts=np.where(beaten, doubts, ours.doubts[:repeats]),
    )
    our_loss, their_loss = (one.label.inner_loss or 0.0 if one.label else 0.0 for one in (preferred, general))
    winner = general if their_loss + margin < our_loss else preferred
    return replace(winner, held_out=Scored(trials, score_labels(trials)), shuffled=general.shuffled)


def _on_rows_of(ours: Trials, theirs: Trials, values: np.ndarray) -> np.ndarray:
    """Their values, pooled by recording, for each of our rows."""
    names, wanted = theirs.data.about["recording"].to_numpy(), ours.data.about["recording"]
    return np.stack([pd.DataFrame(repeat).groupby(names).mean().loc[wanted].to_numpy() for repeat in values])
