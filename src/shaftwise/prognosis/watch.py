"""A history's alarms: from the rise of its indicators, and from faults that the checks keep naming."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from shaftwise.analysis.reference import CHANGED, MUCH_CHANGED
from shaftwise.core.arrays import Booleans, Integers
from shaftwise.prognosis.followed import Followed
from shaftwise.prognosis.history import History
from shaftwise.prognosis.normal import Normals
from shaftwise.prognosis.onset import NONE, RELEASE, Rises, persistence
from shaftwise.prognosis.reading import Reading
from shaftwise.prognosis.roles import Role
from shaftwise.rules.bearings.weight import FAINTEST
from shaftwise.rules.outcome import LEVEL


@dataclass(frozen=True, eq=False)
class Watch:
    """For each reading, `onset` is that at which the standing alarm began, or NONE, and `faults` has its fault."""

    followed: Followed
    rises: Rises
    onset: Integers
    faults: list[str | None]


def watch(
    history: History,
    roles: Mapping[str, Role] | None = None,
    indicator: str | None = None,
    normals: Normals | None = None,
) -> Watch:
    """Follow one `indicator`, or else all that tell of damage. `roles` are those that the user gives.

    `normals` are kept by a caller who will come again with more of the history.
    """
    followed = Followed.of(history, roles or {}, indicator)
    rises = Rises(history.times, followed, normals or Normals())
    trusted = np.array([not (each.unusable or each.doubt) for each in history.comparable], dtype=np.bool_)
    usable = np.array([not each.unusable for each in history.comparable], dtype=np.bool_) & ~followed.stopped
    named = _named_faults(history.comparable, usable)
    counted = usable & ((trusted & ~rises.loose) | np.array([bool(each) for each in named], dtype=np.bool_))
    return Watch(followed, rises, *_with_faults(named, counted, rises))


def _named_faults(readings: Sequence[Reading], running: Booleans) -> list[str | None]:
    """Each reading's fault, or an early sign that has grown: over its usual size, and since it was first seen."""
    named = [each.fault for each in readings]
    rows = np.flatnonzero(running)
    for fault in sorted({fault for each in readings for fault in each.signs}):
        sizes = np.array([readings[row].signs.get(fault, 0) for row in rows.tolist()])
        # The usual size is the largest in the first quarter of the readings so far.
        usual = np.maximum.accumulate(sizes.clip(FAINTEST))[np.arange(len(rows)) // 4]
        first = sizes[np.argmax(sizes > 0)] if len(sizes) else 0
        grown = (sizes >= MUCH_CHANGED * usual) & (sizes >= CHANGED * min(first, MUCH_CHANGED * FAINTEST))
        for row in rows[grown]:
            named[row] = fault if named[row] in (None, LEVEL) else named[row]
    return named


def _with_faults(
    faults: Sequence[str | None], running: Booleans, rises: Rises
) -> tuple[Integers, list[str | None]]:
    """A fault that is named again and again is an alarm too. An alarm names its most frequent fault."""
    onsets, told = [], []
    named: list[tuple[int, str | None]] = []
    tally: Counter[str] = Counter()
    began, silent, onset = NONE, RELEASE, NONE
    rows = zip(faults, running.tolist(), rises.onset.tolist(), rises.repaired.tolist(), strict=True)
    for row, (fault, runs, rose, repaired) in enumerate(rows):
        if runs:
            named.append((row, fault))
            silent = 0 if fault else silent + 1
            if fault and began == NONE:
                window = persistence(len(named)) + 1
                alike = [at for at, earlier in named[-window:] if earlier == fault]
                began = alike[0] if len(alike) >= max(2, window // 2) else NONE
            elif began != NONE and (
                silent >= RELEASE * persistence(len(named)) or (silent > 1 and repaired > began)
            ):
                began = NONE
        standing = [at for at in (began, rose) if at != NONE]
        if not standing:
            onset = NONE
        elif onset == NONE:
            onset = min(standing)
            tally = Counter(filter(None, faults[onset:row]))
        if onset != NONE and runs and fault:
            tally[fault] += 1
        onsets.append(onset)
        # A level that is too high is the name only for want of a cause.
        told.append(
            max(tally, key=lambda name: (name != LEVEL, tally[name]), default=None) if onset != NONE else None
        )
    return np.array(onsets, dtype=np.int64), told
