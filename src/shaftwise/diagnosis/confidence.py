"""The probability that a fault's name is right: one logistic curve for every check.

Its weights are in `confidence.json`, which `benchmarks/confidence.py` fits.
"""

import json
import math
from functools import cache
from importlib.resources import files
from typing import NamedTuple

# No check is surer than this, and size tells nothing more beyond so many times a threshold or under it.
SUREST = 0.99
WIDEST_MARGIN = 20.0


class Marks(NamedTuple):
    """What the probability rests on.

    Attributes
    ----------
    margin
        The natural logarithm of the size or the growth, over that from which it is a fault.
    confirmed
        From 0 to 1, how far a second test bears the pattern out: whitening for impacts, and else the pattern's fit.
    rivalled, established
        1 if another source fits as well, and 1 if the rules hold it for a fault. Else 0.
    """

    margin: float
    confirmed: float
    rivalled: float
    established: float


def marks_of(over_threshold: float, confirmed: float, *, rivalled: bool, established: bool) -> Marks:
    """For a size or a growth at so many times its threshold."""
    margin = math.log(min(max(over_threshold, 1 / WIDEST_MARGIN), WIDEST_MARGIN))
    return Marks(margin, confirmed, float(rivalled), float(established))


@cache
def _weights() -> dict[str, float]:
    return dict(json.loads(files(__package__).joinpath("confidence.json").read_text()))


def confidence(marks: Marks) -> float:
    """The probability that the name is right."""
    log_odds = _weights()["constant"] + sum(_weights()[name] * mark for name, mark in marks._asdict().items())
    return SUREST / (1 + math.exp(-log_odds))
