"""What a history's severities add to its forecast: the next state, and the chance of failure."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from shaftwise.core.reasons import Reason
from shaftwise.diagnosis.episodes import NONE
from shaftwise.diagnosis.history import History
from shaftwise.model.life import INTERVAL
from shaftwise.prognosis.results import Life, Outlook
from shaftwise.prognosis.transitions import Chain, Step

# The time of one step is the median of this many of the latest pauses.
PAUSES = 30


class Grading:
    """Follows the severities of one history.

    Answers for rows in rising order. Without a `given` chain, each of `steps` joins `counts` at its time.
    """

    def __init__(
        self,
        history: History,
        given: Chain | None,
        counts: Counter[Step],
        steps: Sequence[tuple[float, Step]],
        horizon: float | None,
    ) -> None:
        self._history, self._given, self._horizon = history, given, horizon
        self._counts, self._steps, self._counted = counts, steps, 0
        self._grades = np.array([reading.severity for reading in history.readings], dtype=np.float64)
        # Damage does not heal because a grade was left out.
        self._last_given = pd.Series(self._grades).ffill().to_numpy()

    def _counts_at(self, row: int) -> Counter[Step]:
        while self._counted < len(self._steps) and self._steps[self._counted][0] <= self._history.times[row]:
            self._counts[self._steps[self._counted][1]] += 1
            self._counted += 1
        return self._counts

    def with_next_state(self, found: Outlook, row: int, severity: float) -> Outlook:
        """The outlook with the next state from `severity` at reading `row`.

        The transitions also give the life and the probability of failure, where the outlook lacks them. A given
        chain's probability replaces any other.
        """
        times = self._history.times
        found = found.adding(Reason("last_severity")) if math.isnan(self._grades[row]) else found
        chain = self._given or Chain.learned(self._counts_at(row), severity)
        if chain is None:
            return found.adding(Reason("no_next_state"))
        place = chain.place(severity)
        chances = chain.probabilities[place]
        names = [state if isinstance(state, str) else f"{state:g}" for state in chain.states]
        next_states = dict(zip(names, chances.tolist(), strict=True))
        found = replace(found, next_state=chain.states[int(chances.argmax())], next_states=next_states)
        if times[row] == times[0]:
            return found.adding(Reason("no_spacing"))
        spacing = float(
            np.median(np.diff(np.unique([times[0], *times[max(row - PAUSES, 0) : row + 1]]))[-PAUSES:])
        )
        if self._horizon is not None and (self._given or found.failure_probability is None):
            found = replace(found, failure_probability=chain.failure_within(place, self._horizon / spacing))
        if found.life:
            return found
        low, median, high = (spacing * chain.steps_to_failure(place, share) for share in INTERVAL)
        if math.isinf(high):
            return found.adding(Reason("no_life.transitions"))
        life = Life(median, low, high)
        return replace(found, life=life, basis="transitions", rests_on=("severity",))

    def state(self, row: int) -> tuple[float | None, int]:
        """The severity at that reading, and the row since which it has been over the best state, or NONE."""
        if math.isnan(severity := float(self._last_given[row])):
            return None, NONE
        grades = self._grades[: row + 1]
        known = self._given.grades if self._given else [start for start, _ in self._counts_at(row)]
        best = float(np.nanmin([*known, np.nanmin(grades)]))
        if severity <= best:
            return severity, NONE
        since = int(np.flatnonzero(grades <= best).max(initial=-1)) + 1
        return severity, since + int((grades[since:] > best).argmax())
