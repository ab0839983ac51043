"""When a temperature is still warming up after a start, and so has no normal to be judged by."""

import numpy as np

from shaftwise.core.arrays import Booleans, Floats

# In seconds. A large motor has all but reached its temperature by then.
WARM_UP = 3 * 3600.0
# It has settled once it is no higher than a quarter of its readings before, and at least so many.
SETTLED_READINGS = 3


def warming_up(seconds: Floats, temperatures: Floats, stopped: Booleans) -> Booleans:
    """Which of the `temperatures`, a column each, have done nothing but rise since a start not long before."""
    rows = np.arange(len(seconds))
    start = np.maximum.accumulate(np.where(np.append(True, stopped[:-1]), rows, 0))
    earlier = np.maximum(rows - np.maximum((rows - start) // 4, SETTLED_READINGS), start)
    lulls = np.cumsum((temperatures <= temperatures[earlier]) & (rows > start)[:, None], axis=0)
    return np.asarray((lulls == lulls[start]) & (seconds - seconds[start] < WARM_UP)[:, None])
