"""A drifting speed, followed from the shaft's own line where no sensor measured it."""

from collections.abc import Callable, Sequence

import numpy as np

from shaftwise.core.arrays import Floats
from shaftwise.dsp.orders import line_near
from shaftwise.dsp.resampling import low_end
from shaftwise.physics.subject import Speed
from shaftwise.recording import Channel

WIDTH = 0.3
# Only a line that has its band to itself has so steady a magnitude, and a phase that is the shaft's.
STEADY_MAGNITUDE = 0.15
# Noise or a neighbour within that limit can move the phase by half of this.
STRAY_TURNS = 0.15
# The filter needs this many revolutions to settle at each end.
EDGE_TURNS = 4


def tracked_speed(speed: Speed, channels: Sequence[Channel]) -> Speed:
    """The speed with its course, if the line at 1× is clear and wanders; else as it was."""
    for channel in channels:
        if channel.seconds * speed.hz < 4 * EDGE_TURNS or speed.hz >= channel.rate / 2:
            continue
        rate, signal = low_end(channel.read(), channel.rate, top_hz=4 * speed.hz)
        edge = round(EDGE_TURNS * rate / speed.hz)
        line = line_near(signal, rate, hz=speed.hz, width_hz=WIDTH * speed.hz)[edge:-edge]
        times, turns = (edge + np.arange(len(line))) / rate, np.unwrap(np.angle(line)) / (2 * np.pi)
        stray = np.ptp(turns - np.polyval(np.polyfit(times, turns, 1), times))
        if np.abs(line).std() <= STEADY_MAGNITUDE * np.abs(line).mean() and stray >= STRAY_TURNS:
            hz, turns_at = course(times, turns, channel.seconds)
            return Speed(
                hz, STRAY_TURNS / (hz * channel.seconds), f"followed in channel '{channel.name}'", turns_at
            )
    return speed


def course(times: Floats, turns: Floats, seconds: float) -> tuple[float, Callable[[Floats], Floats]]:
    """The mean speed, and the revolutions by any time. The first and last speeds carry on to the ends."""
    before, after = np.diff(turns)[[0, -1]] / np.diff(times)[[0, -1]]
    turns = np.concatenate(
        [[turns[0] - before * (times[0] + 1)], turns, [turns[-1] + after * (seconds + 1 - times[-1])]]
    )
    times = np.concatenate([[-1], times, [seconds + 1]])

    def turns_at(when: Floats) -> Floats:
        return np.interp(when, times, turns)

    return float(np.ptp(turns_at(np.array([0, seconds])))) / seconds, turns_at
