"""What a history's severities add to its forecast: the next state, and the chance of failure."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shaftwise.model.life import INTERVAL
from shaftwise.prognosis.history import History
from shaftwise.prognosis.results import Forecast, Life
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

    def _counts_at(self, row: int) -> Counter[Step]:
        while self._counted < len(self._steps) and self._steps[self._counted][0] <= self._history.times[row]:
            self._counts[self._steps[self._counted][1]] += 1
            self._counted += 1
        return self._counts

    def with_next_state(self, found: Forecast, row: int, severity: float) -> Forecast:
        """The forecast with the next state from `severity` at reading `row`.

        The transitions also give the life and the probability of failure, where the forecast lacks them. A given
        chain's probability replaces any other.
        """
        times = self._history.times
        chain = self._given or Chain.learned(self._counts_at(row), severity)
        if chain is None:
            return found.adding("The next state needs a graded history that has failed, or `transitions=`.")
        place = chain.place(severity)
        chances = chain.probabilities[place]
        names = [state if isinstance(state, str) else f"{state:g}" for state in chain.states]
        next_states = dict(zip(names, chances.tolist(), strict=True))
        found = replace(found, next_state=chain.states[int(chances.argmax())], next_states=next_states)
        if not row:
            return found.adding("The time between recordings is not known before the second.")
        spacing = float(np.median(np.diff(times[max(row - PAUSES, 0) : row + 1])))
        if self._horizon is not None and (self._given or found.failure_probability is None):
            found = replace(found, failure_probability=chain.failure_within(place, self._horizon / spacing))
        if found.remaining_life:
            return found
        low, median, high = (spacing * chain.steps_to_failure(place, share) for share in INTERVAL)
        if math.isinf(high):
            return found.adding("No life is given, since the transitions may never lead to failure.")
        life = Life(median, low, high)
        return replace(found, remaining_life=life, basis="transitions", rests_on=("severity",))

    def state(self, found: Forecast, row: int, severity: float) -> Forecast:
        """A severity over the best state, or over the specimen's lowest, is damage whatever the indicators say."""
        grades = self._grades[: row + 1]
        known = self._given.grades if self._given else [start for start, _ in self._counts_at(row)]
        best = float(np.nanmin([*known, np.nanmin(grades)]))
        if severity <= best:
            sound = found.state == "not_assessable" and not severity
            return replace(found, state="healthy", reason="Its severity is 0.") if sound else found
        since = int(np.flatnonzero(grades <= best).max(initial=-1)) + 1
        began = self._history.moment_of(since + int((grades[since:] > best).argmax()))
        if found.state != "degrading":
            found = replace(found, state="degrading", reason="", rests_on=("severity",))
        onset = began if found.onset is None else min(found.onset, began)
        return replace(found, onset=onset).adding(f"Its severity is {severity:g}.")
