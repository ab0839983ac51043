"""What Shaftwise says of one specimen at one time. The terminal table, the JSON and the report are views of it."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, Self

from shaftwise.prognosis.degradation import Paths
from shaftwise.prognosis.history import span_text

State = Literal["healthy", "degrading", "not_assessable"]


@dataclass(frozen=True)
class Life:
    """`low` and `high` bound an 80 % interval, in the unit of the times."""

    median: float
    low: float
    high: float

    def text(self, dated: bool) -> str:
        return "{} ({} to {})".format(
            *(span_text(span, dated) for span in (self.median, self.low, self.high))
        )


@dataclass(frozen=True)
class Forecast:
    """`health_index` is 0 at the specimen's normal and 1 at the alarm threshold.

    `basis` says where the life came from, and `rests_on` names the indicators behind the answer.
    `next_states` has the probability of each state at the next recording.
    """

    specimen: str
    time: float | str
    state: State
    reason: str
    onset: float | str | None = None
    fault: str | None = None
    remaining_life: Life | None = None
    failure_probability: float | None = None
    next_state: float | str | None = None
    next_states: Mapping[str, float] | None = None
    severity: float | None = None
    health_index: float | None = None
    basis: Literal["trend", "model", "transitions"] | None = None
    rests_on: tuple[str, ...] = ()
    limit: float | None = None
    paths: Paths | None = field(default=None, repr=False, compare=False)

    def adding(self, sentence: str) -> Self:
        return replace(self, reason=f"{self.reason} {sentence}".strip())

    @property
    def failure_text(self) -> str | None:
        return None if self.failure_probability is None else f"{self.failure_probability:.0%}"

    @property
    def urgency(self) -> tuple[bool, bool, float]:
        """Sorts the most urgent first: damage, then what could not be assessed, each by the life left."""
        life = self.remaining_life.median if self.remaining_life else math.inf
        return self.onset is None and self.state != "degrading", self.state == "healthy", life

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "paths"} | {
            "remaining_life": self.remaining_life and asdict(self.remaining_life),
            "rests_on": list(self.rests_on),
        }
