"""What a history keeps of one recording: a few numbers, small enough to store for years."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from itertools import pairwise
from typing import Any, Self

import numpy as np

from shaftwise.core.units import find_unit
from shaftwise.dsp.spectra import power_density
from shaftwise.physics.assess import STRETCH_SAMPLES, assess
from shaftwise.physics.outcome import Outcome
from shaftwise.physics.speed import STATED_TOLERANCE, given_speed
from shaftwise.physics.zones import BOUNDARIES
from shaftwise.recording import Channel, Recording
from shaftwise.recording.quality import STEADY_QUANTITIES, STOPPED, signal_fault
from shaftwise.recording.segments import running_segments

LEVEL = "rms"
VELOCITY = "velocity_mm_s"
# A stored life model holds this, so that it never silently gets other numbers.
INDICATORS_VERSION = 1
# Fixed in Hz, so that a band means the same at any sample rate. Early damage rings in the upper ones.
BAND_EDGES_HZ = (10, 500, 1000, 2000, 4000, 8000, 16000)
# A band is measured if the recording reaches this far into it.
BAND_REACH = 1.2


@dataclass(frozen=True)
class Reading:
    """`unusable` says why there are no indicators. `fault` is what the physical checks name most surely.

    `unit` is that of the levels, `zone_limit` the ISO 20816-3 C/D boundary in mm/s, and `severity` the
    present grade, where the user or a model gives one. `features` are a recipe's, for a life model that uses them.
    """

    indicators: Mapping[str, float] = field(default_factory=dict)
    rpm: float | None = None
    fault: str | None = None
    unusable: str | None = None
    unit: str | None = None
    zone_limit: float | None = None
    severity: float | None = None
    features: Mapping[str, float] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(**stored)


def is_level(indicator: str) -> bool:
    """Whether an indicator of a recording grows with the sensor's gain."""
    return indicator.rpartition(".")[2].startswith((LEVEL, "peak"))


def take_reading(recording: Recording, *, segments: bool = False, outcome: Outcome | None = None) -> Reading:
    """The recording's indicators. Each is the largest of its channels; `<channel>.rms` is one channel's.

    One unusable channel makes the reading unusable, since the largest of the rest would pass for a recovery.
    `segments` measures the longest stretch in which the machine runs. `outcome` is that of the physical checks,
    if the caller has run them already.
    """
    if recording.rpm == 0:
        return Reading(rpm=0.0, unusable=STOPPED)
    if segments:
        recording = max(running_segments(recording), key=lambda part: part.seconds)
    signals = [channel for channel in recording.channels if channel.quantity not in STEADY_QUANTITIES]
    if fault := next(filter(None, map(signal_fault, signals)), None):
        return Reading(unusable=fault)
    outcome = outcome or assess([recording])
    if not signals or STOPPED in outcome.obstacles:
        return Reading(unusable=outcome.obstacles[0])

    alike = _comparable(signals)
    each = [_indicators(channel) for channel in alike]
    indicators = {name: max(own[name] for own in each if name in own) for name in each[0]}
    if len(alike) > 1:
        indicators |= {
            f"{channel.name}.{LEVEL}": own[LEVEL] for channel, own in zip(alike, each, strict=True)
        }
    measures, iso = dict(outcome.measures), recording.machine.iso20816
    if VELOCITY in measures:
        indicators[VELOCITY] = float(measures[VELOCITY])
    return Reading(
        {name: value for name, value in indicators.items() if math.isfinite(value)},
        rpm=_rpm(recording, measures.get("rpm")),
        fault=outcome.findings[0].fault if outcome.findings else None,
        unit=alike[0].unit,
        zone_limit=BOUNDARIES[iso.group, iso.support][-1] if iso.group and iso.support else None,
    )


def _rpm(recording: Recording, found: float | str | None) -> float | None:
    """A stated speed is steadier than its refinement from the spectrum, which would pass for changes of speed."""
    if found is None:
        return None
    given = given_speed(recording)[0]
    return 60 * given.hz if given and given.tolerance <= STATED_TOLERANCE else float(found)


def _comparable(signals: Sequence[Channel]) -> list[Channel]:
    """The channels of one quantity, in one unit: acceleration if there is any, since damage shows there first."""
    first = next((channel for channel in signals if channel.quantity == "acceleration"), signals[0])
    return [
        channel.in_unit(first.unit) if channel.unit != first.unit else channel
        for channel in signals
        if channel.quantity == first.quantity
        and (channel.unit == first.unit or (find_unit(channel.unit) and find_unit(first.unit)))
    ]


def _indicators(channel: Channel) -> dict[str, float]:
    """Of the signal about its mean. Of a long recording, the middle is measured."""
    start = max(len(channel) - STRETCH_SAMPLES, 0) // 2
    signal = channel.read(start, start + STRETCH_SAMPLES)
    signal = signal - signal.mean()
    squares = signal**2
    power = float(squares.mean())
    hz, density = power_density(signal, channel.rate)
    bands = {
        f"{LEVEL}_{low}_{high}_hz": math.sqrt(density[(hz >= low) & (hz < high)].sum() * hz[1])
        for low, high in pairwise(BAND_EDGES_HZ)
        if channel.rate / 2 >= BAND_REACH * low
    }
    return {
        LEVEL: math.sqrt(power),
        "peak": math.sqrt(squares.max()),
        "kurtosis": float(np.mean(squares**2) / power**2) if power else math.nan,
        **bands,
    }
