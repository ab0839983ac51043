"""Which columns tell the sensors or machines of one table apart, by their names and by how their rows alternate."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from shaftwise.core.arrays import Floats, Integers
from shaftwise.core.errors import ShaftwiseError
from shaftwise.io.names import is_unit, letters, split_unit

_MACHINE = (
    "asset|machine|equipment|equip|device|dev|node|serial|mac|engine|motor|pump|fan|turbine|maschine|anlage"
)
_POINT = (
    "(meas|measurement|measuring)?point|sensor|channel|chan|axis|direction|tag|location|position|probe|bearing|"
    "parameter|variable|metric|signal|messstelle|messpunkt|kanal"
)
_IDENTITY = "id|uid|eui|no|nr|num|number|name|code|tag|address|serial|serialnumber"
# What changes in the life of one machine.
_STATE = re.compile(
    r"quality|status|state|mode|flag|alarm|alert|warn|error|valid|shift|operator|user|comment|note|remark|label|"
    r"class|event|day|month|season|load|speed|window|repe|^rep$|trial|^run$|start|index|sample"
)
_STATE_WORDS = re.compile(
    r"|ok|good|bad|uncertain|on|off|true|false|yes|no|high|low|run(ning)?|stop(ped)?|idle|normal|alarm|warning|error"
)
# Sources take turns where the source changes in this share of the rows. Two that report at random do so in half.
TURNS_SHARE = 0.3
# Sources that send packets take turns at least this often, at a steady pace.
PACKETS = 8
# Among unrelated numbers, so few that repeat are chance.
REPEATED_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class SourceColumn:
    """A column that may name a source. `codes` gives each row's place in `labels`."""

    name: str
    codes: Integers
    labels: tuple[str, ...]
    numeric: bool

    @property
    def role(self) -> str | None:
        """`machine` or `point`, if the column's name says that it identifies one."""
        return source_role(self.name, numeric=self.numeric)


def source_role(name: str, *, numeric: bool) -> str | None:
    """`machine` or `point`, if the name alone says that the column identifies one.

    Numbers under `sensor` or `pump` may as well be its readings, and under `SensorID` they are not.
    """
    key = letters(name)
    suffix = f"({_IDENTITY})" + ("" if numeric and key not in ("asset", "machine", "point") else "?")
    roles = {"machine": f"({_MACHINE}){suffix}|unit({_IDENTITY})", "point": f"({_POINT}){suffix}"}
    return next((role for role, pattern in roles.items() if re.fullmatch(pattern, key)), None)


def hints_at_source(name: str) -> bool:
    """Whether a column of whole numbers with this name may identify a source, if its rows alternate as one's do."""
    return bool(re.fullmatch(f"({_MACHINE}|{_POINT}|unit|source|ch|)({_IDENTITY})?", letters(name)))


def combined(groups: Integers, codes: Integers) -> Integers:
    """A code for each pair that occurs, in the order of first appearance."""
    return pd.factorize(groups.astype(np.int64) * _count(codes) + codes)[0]


def _count(codes: Integers) -> int:
    return int(codes.max()) + 1


class _GroupedRows:
    """The rows, already in `groups`, that a further column may tell apart."""

    def __init__(self, groups: Integers, times: Floats | None) -> None:
        self.groups, self.timed = groups, times is not None
        stamps = np.arange(len(groups)) if times is None else times
        self.moments = pd.factorize(stamps, use_na_sentinel=False)[0]
        self.in_time = np.lexsort((stamps, groups))
        self.repeats = self.repeats_in(groups)

    def repeats_in(self, groups: Integers) -> int:
        """The number of rows that have the time of an earlier row of their group."""
        return len(groups) - _count(combined(groups, self.moments))

    def overlap(self, split: Integers) -> bool:
        """Whether two of the groups were recorded over the same time."""
        return bool(np.count_nonzero(np.diff(split[self.in_time])) >= _count(split))

    def share_times(self, split: Integers, *, wholly: bool) -> bool:
        """Whether the rows of one time are of different groups, of which there are about as many as such rows."""
        most = np.bincount(combined(self.groups, self.moments)).max()
        left = self.repeats_in(split) / max(self.repeats, 1)
        return bool(
            self.repeats >= REPEATED_SHARE * len(split)
            and _count(split) <= 2 * most * _count(self.groups)
            and left <= (REPEATED_SHARE if wholly else 1 - REPEATED_SHARE)
        )

    def alternate(self, split: Integers, *, packets: bool) -> bool:
        """Whether the groups of `split` take turns in time. With `packets`, a turn may be many rows long."""
        if 2 * _count(split) > len(split):
            return False
        starts = np.flatnonzero(np.diff(split[self.in_time], prepend=-1))
        # One block after another in the file, each with its own times.
        stacked = np.count_nonzero(np.diff(split)) < _count(split) and self.overlap(split)
        if stacked or (len(starts) >= TURNS_SHARE * len(split) and self.overlap(split)):
            return True
        paces = pd.Series(starts).groupby(split[self.in_time][starts]).diff().dropna()
        low, high = paces.quantile([0.1, 0.9])
        return packets and len(paces) >= PACKETS * _count(split) and bool(high <= 2 * low)


def _fits(column: SourceColumn, rows: _GroupedRows, split: Integers, *, named: bool, packets: bool) -> bool:
    if column.role:
        # Within a machine, a name that changes once is that of a sensor that was replaced.
        return not named or rows.overlap(split) or not rows.timed
    states = all(_STATE_WORDS.fullmatch(letters(label)) for label in column.labels)
    has_units = split_unit(column.name)[1] or all(map(is_unit, column.labels))
    if states or has_units or _STATE.search(letters(column.name)):
        return False
    if column.numeric and not (column.name and hints_at_source(column.name)):
        # Readings alternate too, but not in a fixed order.
        count = _count(column.codes)
        in_order = np.array_equal(column.codes[count:], column.codes[:-count]) and 2 * count <= len(split)
        return rows.share_times(split, wholly=True) or (not column.name and in_order)
    if column.numeric and np.ptp(np.bincount(split)) > len(split) / _count(split):
        return rows.share_times(split, wholly=True)
    return rows.share_times(split, wholly=False) or rows.alternate(split, packets=packets)


def find_sources(
    place: str,
    candidates: Mapping[int, SourceColumn],
    times: Floats | None,
    *,
    groups: Integers | None = None,
    named: bool = False,
    packets: bool = False,
) -> list[int]:
    """The keys of the candidates that together tell the sources apart. `groups` are those that are known already.

    `named` says that those groups are the machines. With `packets`, sources may also take turns
    many rows at a time, as the sensors of a logger do.
    """
    chosen: list[int] = []
    left = {key: one for key, one in candidates.items() if len(one.labels) > 1}
    while left:
        rows = _GroupedRows(
            np.zeros_like(next(iter(left.values())).codes) if groups is None else groups, times
        )
        splits = {key: combined(rows.groups, one.codes) for key, one in left.items()}
        fitting = {
            key: split
            for key, split in splits.items()
            if _count(split) > _count(rows.groups)
            and _fits(left[key], rows, split, named=named or bool(chosen), packets=packets)
        }
        if not fitting:
            break
        repeats = {key: rows.repeats_in(split) for key, split in fitting.items()}
        role = {key: left[key].role for key in fitting}
        best = max(
            fitting,
            key=lambda key: (-repeats[key], bool(role[key]), _count(fitting[key]), not left[key].numeric),
        )
        groups = fitting.pop(best)
        for key, split in fitting.items():
            crosses = _count(combined(groups, split)) > max(_count(groups), _count(split))
            suffices = not repeats[key] and (rows.repeats or role[key] == "machine")
            same_standing = bool(role[key]) == bool(role[best]) and (rows.repeats or role[key] == role[best])
            if crosses and suffices and same_standing:
                raise ShaftwiseError(
                    f"{place}: both '{left[best].name}' and '{left[key].name}' could tell its machines apart, and they"
                    " disagree. Name the right one 'specimen', or remove the other."
                )
        chosen.append(best)
        del left[best]
    return sorted(chosen, key=lambda key: candidates[key].role != "machine")
