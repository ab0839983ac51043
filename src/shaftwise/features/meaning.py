"""What the columns of the analysis's feature sets mean, for those who learn from them."""

import re
from collections.abc import Iterable

from shaftwise.machine.forcing import BEARING_FAULTS

# The words by which a label names a fault. A column of evidence is named `FAULT_MEASURE`.
FAULT_WORDS = {
    "outer_race": {"outer", "or", "bpfo"},
    "inner_race": {"inner", "ir", "bpfi"},
    "rolling_element": {"rolling", "ball", "roller", "element", "bsf"},
    "cage": {"cage", "ftf"},
    "imbalance": {"imbalance", "imbalanced", "unbalance", "unbalanced"},
    "misalignment": {"misalignment", "misaligned"},
    "looseness": {"looseness", "loose"},
    "rub": {"rub", "rubbing"},
    "gear_tooth": {"tooth", "chipped"},
    "gear_wear": {"wear", "worn"},
    "broken_rotor_bar": {"bar", "bars", "brb"},
    "eccentricity": {"eccentricity", "eccentric"},
    "current_unbalance": {"current", "voltage", "phase"},
    "sensor": set[str](),
}
MEASURES = {"harmonics", "impacts", "size", "large", "bursts", "pattern", "irregular", "line", "silence"}
# A sound rotor's lines often stand 20 times over the noise of one order, even if those of a quiet rig did not.
USUAL_HEIGHTS = {f"{fault}_line": 1.3 for fault in ("imbalance", "misalignment", "looseness", "rub")}
# The columns of the set `levels` begin with this.
LEVEL = "level."


def faults_named(label: str) -> set[str]:
    """The faults that a label names.

    >>> sorted(faults_named("IR007+Unbalance")), faults_named("current_unbalance")
    (['imbalance', 'inner_race'], {'current_unbalance'})
    """
    named = set()
    for part in label.split("+"):
        words = set(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", part).casefold()))
        faults = {fault for fault, names in FAULT_WORDS.items() if words & names}
        named |= faults - {"imbalance"} if "current_unbalance" in faults else faults
    return named


def fault_of(column: str) -> str | None:
    """The fault that a column is evidence for, if it is.

    >>> [fault_of(name) for name in ("inner_race_size", "sensor_3", "x.rms")]
    ['inner_race', None, None]
    """
    fault, _, measure = column.rpartition("_")
    return fault if fault in FAULT_WORDS and measure in MEASURES else None


def starts_at_zero(column: str) -> bool:
    """Whether 0 means no evidence. A sound machine has shaft, gear and current lines too, of heights of its own."""
    return fault_of(column) in BEARING_FAULTS


def speaks_for(label: str, columns: Iterable[str]) -> list[bool]:
    """For each column, whether it is evidence for a fault that the label names."""
    named = faults_named(label)
    return [fault_of(column) in named for column in columns]
