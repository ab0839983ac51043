"""The speed as the vibration shows it: its drift in the line at 1×, and its mean in the shaft and mesh lines."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.signal import find_peaks

from shaftwise.analysis.known_lines import clear_shaft_harmonics, supplies_hz
from shaftwise.analysis.speed import Speed
from shaftwise.dsp.lines import FLOOR_BINS, SURE_LINE, prominence, read_at
from shaftwise.dsp.orders import follow_lines
from shaftwise.dsp.resampling import low_end
from shaftwise.dsp.spectra import RawSpectrum, power_spectrum
from shaftwise.machine import Machine
from shaftwise.machine.forcing import MAINS_DRIFT, forcing_frequencies
from shaftwise.recording import Channel

# The line at 1× is followed within this share of the speed.
WIDTH = 0.3
# Only a line that has its band to itself has so steady a magnitude, and a phase that is the shaft's.
STEADY_MAGNITUDE = 0.15
# Noise or a neighbour within that limit can move the phase by half of this.
STRAY_TURNS = 0.15
# The filter needs this many revolutions to settle at each end.
EDGE_TURNS = 4
PADDING = 4
LOBE_MARGIN = 2.0


def tracked_speed(speed: Speed, channels: Sequence[Channel]) -> Speed:
    """The speed with its course, if the line at 1× is clear in one of the channels and wanders; else as it was."""
    for channel in channels:
        if channel.seconds * speed.hz < 4 * EDGE_TURNS or speed.hz >= channel.rate / 2:
            continue
        (line,) = follow_lines(channel.read(), channel.rate, [(speed.hz, WIDTH * speed.hz)])
        edge = round(EDGE_TURNS / speed.hz / line[0][1])
        times, turns, magnitude = (values[edge:-edge] for values in line)
        stray = np.ptp(turns - np.polyval(np.polyfit(times, turns, 1), times))
        if magnitude.std() <= STEADY_MAGNITUDE * magnitude.mean() and stray >= STRAY_TURNS:
            found = Speed.along(times, turns, channel.seconds, "shaft_line", channel.name, STRAY_TURNS)
            return replace(found, varies=True)
    return speed


def speed_bounds(speed: Speed | None, machine: Machine) -> tuple[float, ...]:
    """The lowest and highest mean speed in Hz that its tolerance, or else `rpm_range`, allows. Empty with neither."""
    if speed:
        return speed.hz * (1 - speed.tolerance), speed.hz * (1 + speed.tolerance)
    return tuple(rpm / 60 for rpm in machine.rpm_range or ())


def refined_speed(
    speed: Speed | None, channels: Sequence[Channel], machine: Machine, lobe_margin: float = LOBE_MARGIN
) -> Speed | None:
    """The speed, within its bounds, at which the machine's shaft and mesh lines fit the channels' spectra.

    A line beside mains hum counts if its amplitude is `lobe_margin` times that of the hum's side lobes.
    """
    if not channels or not (bounds := speed_bounds(speed, machine)):
        return speed
    low, high = bounds
    others = [
        number * source.order
        for source in forcing_frequencies(machine, "shaft", "mesh")[1:]
        for number in ((1, 2, 3) if source.kind == "mesh" else (1,))
    ]
    orders = np.array([*clear_shaft_harmonics(machine), *others], dtype=np.float64)
    bin_hz = 1 / min(channel.seconds for channel in channels)
    candidates = np.linspace(low, high, min(100_000, int((high - low) * orders.max() * PADDING / bin_hz) + 3))
    peaks = (_peaks(channel, machine, high * orders.max(), lobe_margin) for channel in channels)
    found = np.sum([np.nan_to_num(read_at(each, np.outer(orders, candidates))) for each in peaks], axis=0)
    # Low harmonics weigh more, or a family would fit as well at half its frequency.
    best = int((found / np.sqrt(np.minimum(np.arange(1, len(orders) + 1), 4))[:, None]).sum(axis=0).argmax())
    seen, hz = found[:, best] > np.log(SURE_LINE) / 2, float(candidates[best])
    # Some line lies near one of so many orders by chance, unless it is 1× itself.
    if not (seen[0] or seen.sum() >= 3 or seen[len(orders) - len(others) :].sum() >= 2):
        return speed
    tolerance = float(max(bin_hz / PADDING / orders[seen].max() / hz, 2e-4))
    if speed is None:
        return Speed(hz, tolerance, "spectrum")
    return speed if speed.tolerance <= tolerance else replace(speed, hz=hz, tolerance=tolerance, refined=True)


def _peaks(channel: Channel, machine: Machine, top_hz: float, lobe_margin: float) -> RawSpectrum:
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
            hums = np.abs(cycles - np.rint(cycles)) <= MAINS_DRIFT * cycles.clip(0, 4)
            # Under a Hann window, the lobes at d bins from a line reach 1 / (π d (d² - 1)) of its amplitude.
            bins = np.abs(places[~hums, None] - places[hums]) / PADDING
            lobes = (np.sqrt(power[places[hums]]) / (np.pi * bins * (bins**2 - 1))).max(axis=1, initial=0)
            places = places[~hums][np.sqrt(power[places[~hums]]) >= lobe_margin * lobes]
    caps = np.zeros(len(hz))
    caps[places] = np.log(heights[places])
    return RawSpectrum(hz, np.convolve(caps, 1 - np.linspace(-1, 1, PADDING + 3) ** 2, "same"))
