"""What a feature set may need beside the signal, and whether a recording supplies it."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from shaftwise.core.units import find_unit
from shaftwise.machine.kinematics import bearing_faults
from shaftwise.recording import Channel, Recording

Need = Literal["speed", "bearing"]


def speed_channel(recording: Recording) -> Channel | None:
    """The measured speed in rev/s. It beats the machine file's, but not one stated for the recording."""
    if recording.rpm is not None:
        return None
    for channel in recording.channels:
        if (unit := find_unit(channel.unit)) and unit.quantity == channel.quantity == "speed":
            return channel.in_unit("rev/s")
    return None


def _has_speed(recording: Recording) -> bool:
    return recording.stated_shaft_hz is not None or speed_channel(recording) is not None


def _has_bearing(recording: Recording) -> bool:
    return any(bearing_faults(bearing, recording.machine) for bearing in recording.machine.bearings)


class _Requirement(NamedTuple):
    is_met: Callable[[Recording], bool]
    what: str
    remedy: str


_REQUIREMENTS: dict[Need, _Requirement] = {
    "speed": _Requirement(_has_speed, "the shaft speed", "Pass `rpm=`, or give rpm in the manifest."),
    "bearing": _Requirement(
        _has_bearing, "the bearing's geometry", "Pass `bearing=`, or a machine file with `machine=`."
    ),
}


def unmet(needs: Iterable[Need], recording: Recording) -> str | None:
    """What the recording lacks and the remedy, worded to follow "needs"; None if it lacks nothing."""
    lacking = [_REQUIREMENTS[need] for need in needs if not _REQUIREMENTS[need].is_met(recording)]
    if not lacking:
        return None
    return f"{' and '.join(each.what for each in lacking)}. {' '.join(each.remedy for each in lacking)}"
