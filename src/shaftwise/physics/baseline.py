"""Lining a baseline up with a recording, and the change in level that no other check explains."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shaftwise.core.errors import ShaftwiseError
from shaftwise.dsp.spectra import power_density
from shaftwise.physics.growth import MUCH_CHANGED, TRANSFORMED
from shaftwise.physics.outcome import Outcome
from shaftwise.physics.subject import VIBRATION, Subject
from shaftwise.recording import Channel, Recording
from shaftwise.recording.quality import signal_fault
from shaftwise.recording.slots import Slot, match_channels

# Levels follow the speed too steeply to be compared over a wider gap.
SPEED_MATCH = 0.1
OCTAVES = 7
# An octave with less of the power than this is too near the noise to speak for the machine.
LEAST_SHARE = 0.02


def aligned(baseline: Recording, channels: Sequence[Channel]) -> tuple[Channel, ...]:
    """The baseline's channels for these, under their names and in their units."""
    slots = [Slot(name=channel.name, quantity=channel.quantity) for channel in channels]
    try:
        matched = match_channels(slots, baseline.channels)
        for channel in matched:
            if fault := signal_fault(channel):
                raise ShaftwiseError(fault)
        return tuple(
            replace(before.in_unit(now.unit), name=now.name, quantity=now.quantity)
            for before, now in zip(matched, channels, strict=True)
        )
    except ShaftwiseError as error:
        raise ShaftwiseError(f"The baseline {baseline.name} cannot be used: {error}") from None


def check_levels(subject: Subject) -> Outcome:
    """A rise in any octave is something, and a fall of the whole signal is a loose sensor or a stopped machine."""
    suspicions, obstacles = [], []
    channels = subject.of(*VIBRATION, "sound") if subject.baseline else ()
    for channel in channels:
        before = subject.baseline_of(channel) or channel
        tops = _tops(channel, before)
        now, then = _octaves(channel, tops), _octaves(before, tops)
        growth = np.sqrt(now / then) * (now >= LEAST_SHARE * now.sum())
        if growth.max() >= MUCH_CHANGED:
            suspicions.append(
                f"Channel '{channel.name}' is at {growth.max():.1f} times the baseline's level in the octave"
                f" up to {tops[growth.argmax()]:.0f} Hz. Check the load and the sensor, and look for the"
                " cause."
            )
        elif now.sum() * MUCH_CHANGED**4 <= then.sum():
            obstacles.append(
                f"Channel '{channel.name}' is at {np.sqrt(now.sum() / then.sum()):.0%} of the baseline's"
                " level. Check that the machine runs and that the sensor is fixed."
            )
    return Outcome(suspicions=tuple(suspicions), obstacles=tuple(obstacles))


def far_quieter(baseline: Subject, subject: Subject) -> bool:
    """A fault raises some frequencies. Only a stopped machine or another gain differs this much at all of them."""
    pairs = [
        (now, then)
        for now, then in zip(subject.channels, baseline.channels, strict=True)
        if now.quantity in VIBRATION
    ]
    growths = [_octaves(now, _tops(now, then)) / _octaves(then, _tops(now, then)) for now, then in pairs]
    return any(growth.min() >= TRANSFORMED**2 for growth in growths)


def _tops(now: Channel, then: Channel) -> np.ndarray:
    return 0.45 * min(now.rate, then.rate) / 2.0 ** np.arange(OCTAVES)[::-1]


def _octaves(channel: Channel, tops: np.ndarray) -> np.ndarray:
    hz, density = power_density(channel.read(), channel.rate)
    total = np.cumsum(density) * hz[1]
    return np.maximum(np.diff(np.interp(tops, hz, total), prepend=0), 1e-12 * total[-1])
