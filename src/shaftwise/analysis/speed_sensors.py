"""The speed that is given with a recording: by the user, the file, a tachometer or a speed channel."""

from dataclasses import replace

import numpy as np

from shaftwise.analysis.speed import STATED_REACH, STATED_TOLERANCE, Source, Speed
from shaftwise.core.arrays import Floats
from shaftwise.core.errors import NotAssessableError
from shaftwise.core.units import find_unit
from shaftwise.dsp.pulses import MIN_PULSES, mark_times
from shaftwise.recording import Channel, Recording
from shaftwise.recording.quality import STEADY_QUANTITIES, STOPPED

MEASURED_TOLERANCE = 0.005
# A shaft that strays by less than this many turns from a steady one smears no line that the checks read.
STEADY_TURNS = 0.02
# With one pulse a revolution assumed, any other count is off by a factor of two or more.
PULSE_MISMATCH = 1.5
# A sensor that covers less of the recording tells little of the course.
COVERED_SHARE = 0.75


def given_speed(recording: Recording) -> tuple[Speed | None, tuple[str, ...]]:
    """The speed, if there is one, and notices of sensors that were passed over. A stopped machine is refused."""
    stated_hz, notices = recording.stated_shaft_hz, []
    if recording.rpm == 0:
        raise NotAssessableError(STOPPED)
    sensors = (channel for channel in recording.channels if channel.quantity in STEADY_QUANTITIES)
    for channel in sorted(sensors, key=lambda channel: (channel.quantity != "tachometer", channel.name)):
        pulsed = channel.quantity == "tachometer"
        try:
            times, turns = _counted(channel, recording, stated_hz) if pulsed else _integrated(channel)
        except ValueError as cause:
            notices.append(f"Channel '{channel.name}' gives no speed: {cause}")
            continue
        source: Source = "tachometer" if pulsed else "speed_channel"
        speed = Speed.along(times, turns, recording.seconds, source, channel.name, STEADY_TURNS)
        slowest, fastest, slack = *speed.range_hz, 1 / (1 - STATED_REACH)
        if recording.rpm and not slowest / slack <= recording.rpm / 60 <= fastest * slack:
            notices.append(
                f"The stated {recording.rpm:g} rpm overrides the {speed.rpm:.0f} rpm of channel '{channel.name}'."
            )
        elif fastest <= 0:
            raise NotAssessableError(STOPPED)
        elif np.ptp(times) + 2 * np.diff(times).min() < COVERED_SHARE * recording.seconds:
            notices.append(
                f"Channel '{channel.name}' covers only part of the time, so its mean is taken as a stated speed."
            )
            return Speed(float(np.ptp(turns) / np.ptp(times)), STATED_TOLERANCE, "stated"), tuple(notices)
        else:
            return (speed if pulsed else replace(speed, tolerance=MEASURED_TOLERANCE)), tuple(notices)
    if stated_hz == 0:
        raise NotAssessableError(STOPPED)
    return (Speed(stated_hz, STATED_TOLERANCE, "stated") if stated_hz else None), tuple(notices)


def _counted(channel: Channel, recording: Recording, stated_hz: float | None) -> tuple[Floats, Floats]:
    """The times at which one of a tachometer's marks passes, and the revolutions made by then."""
    stated_pulses = recording.machine.sensor(channel.name).pulses_per_rev
    every = max(1, round(stated_pulses or 1))
    if not (marks := mark_times(channel.read(), channel.rate, every)) or len(marks[0]) < MIN_PULSES:
        raise ValueError(
            "it has too few regular pulses. Check the tachometer. The channel must hold the waveform of the pulses,"
            " not their times."
        )
    times, turns = marks[0], marks[1] * every / (stated_pulses or 1)
    expected = recording.machine.rpm_range or ((60 * stated_hz,) * 2 if stated_hz else None)
    rpm = 60 * turns[-1] / (times[-1] - times[0])
    if (
        not stated_pulses
        and expected
        and not expected[0] / PULSE_MISMATCH < rpm < expected[1] * PULSE_MISMATCH
    ):
        raise ValueError(
            f"one pulse a revolution would mean {rpm:.0f} rpm. Give pulses_per_rev in the machine file."
        )
    return times, turns


def _integrated(channel: Channel) -> tuple[Floats, Floats]:
    unit = find_unit("rev/s" if (channel.unit or "").casefold() == "hz" else channel.unit)
    if unit is None or unit.quantity != "speed":
        raise ValueError("its unit is not known. Give it in the machine file, as rpm, rev/s or rad/s.")
    speeds = channel.read() * unit.in_si
    # A drive that runs in reverse reports a negative speed.
    turns = np.concatenate([[0], np.cumsum(speeds if speeds.mean() > 0 else -speeds)]) / channel.rate
    kept = np.unique(np.linspace(0, len(speeds), min(len(speeds) + 1, 200)).astype(np.int64))
    return kept / channel.rate, turns[kept]
