"""Møller's scaled conjugate gradient, and Levenberg-Marquardt.

Each yields its start and then every step that lowered the loss, until no step can. The caller stops it.
"""

from collections.abc import Callable, Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from shaftwise.core.arrays import Floats

# A gradient this short is at a minimum, for losses of order one.
LEAST_GRADIENT = 1e-8
# With this much damping a step is lost in rounding.
MOST_DAMPING = 1e12
# Keeps the system solvable where the weights outnumber the residuals.
LEAST_DAMPING = 1e-12
# The length of the finite difference that measures the curvature along a direction.
PROBE = 5e-5
# Conjugate gradient starts all but undamped, and Levenberg-Marquardt near Gauss-Newton.
FIRST_SCALE = 5e-7
FIRST_DAMPING = 1e-3
DAMPING_FACTOR = 10
# Shares of the fall that the quadratic model promised: above one it is trusted more, under the other less.
GOOD_FIT, POOR_FIT = 0.75, 0.25


class Step(NamedTuple):
    """Where an optimiser stands: the weights, their loss, and the length of the `gradient` there."""

    weights: Floats
    loss: float
    gradient: float


def scaled_conjugate_gradient(
    objective: Callable[[Floats], tuple[float, Floats]], weights: Floats
) -> Iterator[Step]:
    """`objective` gives the loss and its gradient. There is no line search: a damped curvature sets each step."""
    loss, gradient = objective(weights)
    direction, damping = -gradient, FIRST_SCALE
    for steps in count(1):
        steepness = float(np.linalg.norm(gradient))
        yield Step(weights, loss, steepness)
        if steepness < LEAST_GRADIENT:
            return
        if direction @ gradient >= 0:
            direction = -gradient
        squared, descent = float(direction @ direction), float(-direction @ gradient)
        probe = PROBE / np.sqrt(squared)
        curvature = float(direction @ (objective(weights + probe * direction)[1] - gradient) / probe)
        if curvature + damping * squared <= 0:
            damping = -2 * curvature / squared
        while True:
            damped = curvature + damping * squared
            moved = weights + descent / damped * direction
            new_loss, new_gradient = objective(moved)
            fit = 2 * damped * (loss - new_loss) / descent**2
            if fit >= GOOD_FIT:
                damping = max(damping / 4, LEAST_DAMPING)
            elif fit < POOR_FIT:
                damping += damped * (1 - fit) / squared
            if fit > 0:
                break
            if np.isnan(fit) or damping > MOST_DAMPING:
                return
        # After as many steps as there are weights, no conjugate direction is left.
        kept = (new_gradient - gradient) @ new_gradient / descent if steps % len(weights) else 0
        weights, loss, gradient, direction = moved, new_loss, new_gradient, kept * direction - new_gradient


def levenberg_marquardt(
    loss_at: Callable[[Floats], float], linearised: Callable[[Floats], tuple[Floats, Floats]], weights: Floats
) -> Iterator[Step]:
    """Minimises half a sum of squared residuals r. `linearised` gives JᵀJ and Jᵀr, with J the Jacobian of r.

    A step solves (JᵀJ + damping × I) step = -Jᵀr.
    """
    loss, damping = loss_at(weights), FIRST_DAMPING
    while True:
        curvature, gradient = linearised(weights)
        steepness = float(np.linalg.norm(gradient))
        yield Step(weights, loss, steepness)
        if steepness < LEAST_GRADIENT:
            return
        while True:
            moved = weights - np.linalg.solve(curvature + damping * np.eye(len(weights)), gradient)
            if (new_loss := loss_at(moved)) < loss:
                break
            damping *= DAMPING_FACTOR
            if damping > MOST_DAMPING:
                return
        weights, loss, damping = moved, new_loss, max(damping / DAMPING_FACTOR, LEAST_DAMPING)
