"""How a simulated part wears from new to failure, one recording at a time."""

from typing import NamedTuple

import numpy as np

from shaftwise.simulate.starter import STARTER_CONDITIONS

# Lives scatter by this standard deviation of their logarithm.
LIFE_SCATTER = 0.25
# Damage begins somewhere in this part of a life.
ONSET_SHARES = (0.4, 0.6)
SHORTEST_LIFE = 4


class WearStage(NamedTuple):
    """One visit in a simulated life."""

    condition: str
    severity: float


def wear(fault: str, *, recordings: int, specimen: int = 0) -> list[WearStage]:
    """About that many stages: healthy, and then a fault whose severity grows to 1 at the step after the last."""
    chance = np.random.default_rng([specimen, 20])
    life = max(round(recordings * chance.lognormal(0, LIFE_SCATTER)), SHORTEST_LIFE)
    onset = life * chance.uniform(*ONSET_SHARES)
    return [
        WearStage(fault, (step - onset) / (life - onset)) if step > onset else WearStage("healthy", 0.0)
        for step in range(life)
    ]


def starter_wear(*, recordings: int, specimen: int = 0) -> list[WearStage]:
    """A pinion passes through its five conditions as a Markov chain, and fails at the step after the last stage."""
    leaves = min(len(STARTER_CONDITIONS) / recordings, 1.0)
    stays = np.random.default_rng([specimen, 21]).geometric(leaves, len(STARTER_CONDITIONS))
    stages = map(WearStage._make, STARTER_CONDITIONS.items())
    return [stage for stage, stay in zip(stages, stays, strict=True) for _ in range(stay)]
