"""Which of a manifest's recordings are the history of one measuring point."""

from collections.abc import Hashable, Sequence
from datetime import datetime
from itertools import pairwise

from shaftwise.io.entry import Entry
from shaftwise.machine.points import read_point
from shaftwise.results.change import time_seconds

ONE_DAY = 86400.0


def machine_of(entry: Entry) -> str | None:
    """The name of the machine that it is of. A specimen that is recorded again and again is one too."""
    return entry.asset or (entry.specimen if entry.time is not None else None)


def channels_of(entry: Entry) -> tuple[str, ...]:
    """Those that its row picks."""
    return (entry.stated and entry.stated.channels) or ()


def series(entries: Sequence[Entry], *, unnamed: bool = False) -> list[list[int]]:
    """The places of the entries, with those of each point and direction together and in time order.

    One that has no time stands for itself. So does one of no machine, unless the `unnamed` are to be one.
    """
    points: dict[Hashable, list[int]] = {}
    for place in sorted(range(len(entries)), key=lambda place: time_seconds(entries[place].time)):
        entry, key = entries[place], (place,)
        if entry.time is not None and (unnamed or machine_of(entry)):
            position = read_point(entry.point or "").place, entry.direction
            key = entry.asset, entry.specimen, position, isinstance(entry.time, datetime)  # type: ignore[assignment]
        points.setdefault(key, []).append(place)
    return sorted((own for places in points.values() for own in _by_sensor(entries, places)), key=min)


def _by_sensor(entries: Sequence[Entry], places: list[int]) -> list[list[int]]:
    """Other channels within a visit are other sensors. Between visits they may be a collector's new names."""

    def two_sensors(one: Entry, other: Entry) -> bool:
        apart = time_seconds(other.time) - time_seconds(one.time)
        one_visit = apart < ONE_DAY if isinstance(one.time, datetime) else not apart
        return one_visit and channels_of(one) != channels_of(other)

    if not any(two_sensors(entries[one], entries[other]) for one, other in pairwise(places)):
        return [places]
    sensors: dict[Hashable, list[int]] = {}
    for place in places:
        sensors.setdefault(channels_of(entries[place]), []).append(place)
    return list(sensors.values())
