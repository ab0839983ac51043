"""What is different since the visit before."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

Time = float | datetime

# A level within this share of the last one has not changed: a sensor is never put back in quite the same place.
SAME_LEVEL = 0.1


def time_json(time: Time | None) -> float | str | None:
    """A moment in ISO 8601, and a number as it is."""
    return time.isoformat() if isinstance(time, datetime) else time


def time_seconds(time: Time | None) -> float:
    """A moment in seconds since 1970, a number as it is, and 0 for no time."""
    if isinstance(time, datetime):
        return time.replace(tzinfo=time.tzinfo or UTC).timestamp()
    return time or 0.0


def time_text(time: Time | None) -> str:
    """A time for people to read. A moment at midnight is its date."""
    if isinstance(time, datetime):
        return f"{time:%Y-%m-%d %H:%M}".removesuffix(" 00:00")
    return "" if time is None else f"{time:.10g}"


@dataclass(frozen=True)
class Change:
    """Of a point or a machine, since its last visit.

    Attributes
    ----------
    since, verdict_before
        The time and the verdict of that visit.
    velocity_before_mm_s, velocity_ratio
        The RMS velocity then, and the present one over it, on the channel that is highest now. None if not known.
    new, worse, gone
        The faults that were not found then, those whose grade has risen, and those that are no longer seen.
    """

    since: Time
    verdict_before: str
    velocity_before_mm_s: float | None = None
    velocity_ratio: float | None = None
    new: tuple[str, ...] = ()
    worse: tuple[str, ...] = ()
    gone: tuple[str, ...] = ()

    def __str__(self) -> str:
        parts = [
            f"{word} {', '.join(faults)}" for word in ("new", "worse", "gone") if (faults := vars(self)[word])
        ]
        if ratio := self.velocity_ratio:
            way = "up" if ratio > 1 else "down"
            parts.insert(
                0, "level steady" if abs(ratio - 1) < SAME_LEVEL else f"level {way} {abs(ratio - 1):.0%}"
            )
        return f"since {time_text(self.since)}: {'; '.join(parts) or 'no new fault, and no level to compare'}"

    def to_json(self) -> dict[str, Any]:
        """The change as values that `json.dumps` takes."""
        return vars(self) | {"since": time_json(self.since), "summary": str(self)}
