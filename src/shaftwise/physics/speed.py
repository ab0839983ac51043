"""How fast shaft 1 turned: as stated, as measured, or as the spectrum shows."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import median_filter
from scipy.signal import find_peaks

from shaftwise.core.arrays import Floats
from shaftwise.core.errors import NotAssessableError
from shaftwise.core.units import find_unit
from shaftwise.dsp.lines import prominence, read_at
from shaftwise.dsp.orders import pulse_times
from shaftwise.dsp.resampling import low_end
from shaftwise.dsp.spectra import Spectrum, power_spectrum
from shaftwise.machine import Machine
from shaftwise.machine.kinematics import meshes, shaft_orders
from shaftwise.physics.known_lines import clear_shaft_harmonics, supplies_hz
from shaftwise.physics.subject import Speed
from shaftwise.physics.tracking import course
from shaftwise.recording import Channel, Recording
from shaftwise.recording.quality import STOPPED

# A stated speed may be 2 % off.
STATED_TOLERANCE = 0.025
MEASURED_TOLERANCE = 0.005
# A shaft that strays by less than this many turns from a steady one smears no line that the checks read.
STEADY_TURNS = 0.02
# Order tracking stretches the slowest part of a recording by up to this factor.
MAX_SPEED_RANGE = 4
# With one pulse a revolution assumed, any other count is off by a factor of two or more.
PULSE_MISMATCH = 1.5
MIN_PULSES = 5
# Noise reaches this prominence in one bin of 150,000.
SURE_LINE = 12.0
PADDING = 4
FLOOR_BINS = 60
# The grid holds its frequency to this share.
MAINS_DRIFT = 0.002


def given_speed(recording: Recording) -> tuple[Speed | None, list[str]]:
    """The speed from the user, the file or a speed sensor, and notices. A stopped machine is not assessable."""
    stated_hz, notices = recording.stated_shaft_hz, []
    if recording.rpm == 0:
        raise NotAssessableError(STOPPED)
    for channel in sorted(
        recording.channels, key=lambda channel: (channel.quantity != "tachometer", channel.name)
    ):
        if channel.quantity not in ("tachometer", "speed"):
            continue
        try:
            times, turns = (
                _counted(channel, recording, stated_hz)
                if channel.quantity == "tachometer"
                else _integrated(channel)
            )
        except ValueError as cause:
            notices.append(f"Channel '{channel.name}' gives no speed: {cause}")
            continue
        speeds = np.diff(turns) / np.diff(times)
        slowest, fastest = np.percentile(speeds, [1, 99])
        if (
            recording.rpm
            and stated_hz
            and not slowest / (1 + 2 * STATED_TOLERANCE) <= stated_hz <= fastest * (1 + 2 * STATED_TOLERANCE)
        ):
            notices.append(
                f"The stated {recording.rpm:g} rpm overrides the {60 * speeds.mean():.0f} rpm of channel"
                f" '{channel.name}'."
            )
            continue
        if fastest <= 0:
            raise NotAssessableError(STOPPED)
        if slowest * MAX_SPEED_RANGE < fastest:
            raise NotAssessableError(
                f"The speed runs from {60 * slowest:.0f} to {60 * fastest:.0f} rpm, which is too wide a"
                " range. Pass `segments='auto'`, or pick a part with start and end in a manifest."
            )
        return _measured(times, turns, recording.seconds, channel), notices
    if stated_hz == 0:
        raise NotAssessableError(STOPPED)
    return (Speed(stated_hz, STATED_TOLERANCE, "stated") if stated_hz else None), notices


def _counted(channel: Channel, recording: Recording, stated_hz: float | None) -> tuple[Floats, Floats]:
    """The times of a tachometer's pulses, and the revolutions made by then. A missed pulse is counted in."""
    times = pulse_times(channel.read(), channel.rate)
    if len(times) < MIN_PULSES:
        raise ValueError("it has too few pulses. It must hold the waveform of the pulses, not their times.")
    intervals = np.diff(times)
    steps = intervals / median_filter(intervals, MIN_PULSES, mode="nearest")
    if (np.abs(steps - np.rint(steps).clip(1)) > 0.3).any():
        raise ValueError("its pulses are irregular. Check the tachometer.")
    stated_pulses = recording.machine.sensor(channel.name).pulses_per_rev
    turns = np.concatenate([[0], np.cumsum(np.rint(steps))]) / (stated_pulses or 1)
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
    # Each edge is timed to a sample only, so close pulses would give a ragged speed.
    every = max(1, min(round(stated_pulses or 1), len(times) // MIN_PULSES))
    return times[::every], turns[::every]


def _integrated(channel: Channel) -> tuple[Floats, Floats]:
    unit = find_unit("rev/s" if (channel.unit or "").casefold() == "hz" else channel.unit)
    if unit is None or unit.quantity != "speed":
        raise ValueError("its unit is not known. Give it in the machine file, as rpm, rev/s or rad/s.")
    speeds = channel.read() * unit.in_si
    # A drive that runs in reverse reports a negative speed.
    turns = np.concatenate([[0], np.cumsum(speeds if speeds.mean() > 0 else -speeds)]) / channel.rate
    kept = np.unique(np.linspace(0, len(speeds), min(len(speeds) + 1, 200)).astype(np.int64))
    return kept / channel.rate, turns[kept]


def _measured(times: Floats, turns: Floats, seconds: float, channel: Channel) -> Speed:
    hz, turns_at = course(times, turns, seconds)
    steady = np.ptp(turns - hz * times) < STEADY_TURNS
    tolerance = MEASURED_TOLERANCE if channel.quantity == "speed" else STEADY_TURNS / (hz * seconds)
    return Speed(hz, tolerance, f"measured by channel '{channel.name}'", None if steady else turns_at)


def refined_speed(speed: Speed | None, channels: Sequence[Channel], machine: Machine) -> Speed | None:
    """The speed at which the shaft and mesh lines fit the spectrum, within the tolerance or `rpm_range`."""
    if speed:
        low, high = speed.hz * (1 - speed.tolerance), speed.hz * (1 + speed.tolerance)
    elif machine.rpm_range:
        low, high = (rpm / 60 for rpm in machine.rpm_range)
    if not channels or not (speed or machine.rpm_range):
        return speed
    others = [
        *shaft_orders(machine)[1:],
        *(number * mesh.order for mesh in meshes(machine) for number in (1, 2, 3)),
    ]
    orders = np.array([*clear_shaft_harmonics(machine), *others], dtype=np.float64)
    bin_hz = 1 / min(channel.seconds for channel in channels)
    candidates = np.linspace(low, high, min(100_000, int((high - low) * orders.max() * PADDING / bin_hz) + 3))
    peaks = [_peaks(channel, machine, high * orders.max()) for channel in channels]
    found = np.sum(
        [np.nan_to_num(read_at(spectrum, np.outer(orders, candidates))) for spectrum in peaks], axis=0
    )
    # Low harmonics weigh more, or a family would fit as well at half its frequency.
    best = int((found / np.sqrt(np.minimum(np.arange(1, len(orders) + 1), 4))[:, None]).sum(axis=0).argmax())
    seen = found[:, best] > np.log(SURE_LINE) / 2
    # Some line lies near one of so many orders by chance, unless it is 1× itself.
    if not (seen[0] or seen.sum() >= 3 or seen[len(orders) - len(others) :].sum() >= 2):
        return speed
    tolerance = max(bin_hz / PADDING / orders[seen].max() / candidates[best], 2e-4)
    if speed and speed.tolerance <= tolerance:
        return speed
    source = (
        f"{speed.source}, and refined from the spectrum"
        if speed
        else "found in the spectrum, within rpm_range"
    )
    return Speed(float(candidates[best]), float(tolerance), source, speed.turns if speed else None)


def _peaks(channel: Channel, machine: Machine, top_hz: float) -> Spectrum:
    """A spectrum that is nil but for a cap, about a bin wide and log(prominence) tall, at each sure line."""
    rate, signal = low_end(channel.read(), channel.rate, top_hz=top_hz + 2 * FLOOR_BINS / channel.seconds)
    hz, power = power_spectrum(signal, rate, padding=PADDING)
    count = int(top_hz / hz[1]) + FLOOR_BINS * PADDING
    hz, heights = hz[:count], prominence(power[:count], width=FLOOR_BINS * PADDING)
    # The distance keeps out the side lobes of a strong line.
    places = find_peaks(heights, height=SURE_LINE, distance=3 * PADDING)[0]
    # A motor that slips never turns in step with a supply, so what does is hum.
    if machine.motor.kind not in ("synchronous", "brushless"):
        for supply_hz in supplies_hz(machine):
            cycles = hz[places] / supply_hz
            places = places[np.abs(cycles - np.rint(cycles)) > MAINS_DRIFT * cycles.clip(0, 4)]
    caps = np.zeros(len(hz))
    caps[places] = np.log(heights[places])
    return Spectrum(hz, np.convolve(caps, 1 - np.linspace(-1, 1, PADDING + 3) ** 2, "same"))
