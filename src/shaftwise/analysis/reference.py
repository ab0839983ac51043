"""What is usual for a measuring point, and how far it scatters, from one healthy recording or several visits."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shaftwise.analysis.baseline import Baseline
from shaftwise.analysis.channel import ChannelAnalysis
from shaftwise.analysis.current.motor import CurrentAnalysis
from shaftwise.analysis.recording import Analysis
from shaftwise.core.arrays import Floats
from shaftwise.core.errors import ShaftwiseError

# 4 dB is the least change that repeated measurements show surely, 8 dB is a whole class, and 16 dB two.
CHANGED = 1.6
MUCH_CHANGED = 2.5
TRANSFORMED = 6.3
# A rise counts from so many standard deviations of its logarithm.
DEVIATIONS = 3
# Until a point shows its own scatter, two sound runs are taken to differ by up to a class. That weighs as two visits.
ASSUMED_SCATTER, ASSUMED_VISITS = math.log(MUCH_CHANGED) / DEVIATIONS, 2


class Usual(NamedTuple):
    """Usual `levels`, for each the factor by which a sound machine may exceed it, and the `highest` that were seen."""

    levels: Floats
    allowed: Floats
    highest: Floats


@dataclass(frozen=True, eq=False)
class Reference:
    """The analyses of earlier `visits`, oldest first, under the channel names and units of the present recording.

    `like_load` says whether they ran at its load, and is None if that is not known. `vouched` says that the user gave
    them as healthy, and did not merely record them earlier.
    """

    visits: tuple[Analysis, ...]
    like_load: bool | None = None
    vouched: bool = True

    def channel(self, name: str) -> ChannelAnalysis:
        """The channel of that name at the oldest visit."""
        return self.visits[0].channel(name)

    def current(self) -> CurrentAnalysis:
        """The motor's currents at the oldest visit."""
        return self.visits[0].current()

    def usual(self, name: str, measure: Callable[[ChannelAnalysis], Floats]) -> Usual:
        """Of the positive levels that `measure` takes from the channel of that name at each visit."""
        logs, count = np.log([measure(visit.channel(name)) for visit in self.visits]), len(self.visits)
        variance = (ASSUMED_VISITS * ASSUMED_SCATTER**2 + count * logs.var(axis=0)) / (
            ASSUMED_VISITS + count - 1
        )
        # The mean of several visits is surer than one visit.
        allowed = np.exp(DEVIATIONS * np.sqrt(variance * (1 + 1 / count) / 2)).clip(CHANGED)
        allowed *= CHANGED if self.like_load is False else 1
        return Usual(np.exp(logs.mean(axis=0)), allowed, np.exp(logs.max(axis=0)))


@dataclass(frozen=True, eq=False)
class Baselines:
    """The recordings that one is to be compared with, oldest first. The other fields are those of a `Reference`."""

    members: Sequence[Baseline]
    like_load: bool | None = None
    vouched: bool = True

    def beside(self, analysis: Analysis) -> Reference | None:
        """Those that compare with it. One that was vouched for and does not is refused; a mere visit is passed over."""
        visits = []
        for member in self.members:
            try:
                visits.append(member.beside(analysis))
            except ShaftwiseError:
                if self.vouched:
                    raise
        return Reference(tuple(visits), self.like_load, self.vouched) if visits else None
