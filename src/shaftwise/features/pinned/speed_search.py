"""The mean speed by the shaft and mesh lines, as version 1 of the feature set `bearing` refines it."""

from dataclasses import replace

import numpy as np
import scipy

from shaftwise.analysis.known_lines import clear_shaft_harmonics, supplies_hz
from shaftwise.analysis.speed import Speed
from shaftwise.dsp.lines import FLOOR_BINS, SURE_LINE, prominence, read_at
from shaftwise.dsp.resampling import low_end
from shaftwise.dsp.spectra import RawSpectrum, power_spectrum
from shaftwise.machine import Machine
from shaftwise.machine.forcing import MAINS_DRIFT, forcing_frequencies
from shaftwise.recording import Channel

PADDING = 4


def refined_speed(speed: Speed, channel: Channel, machine: Machine) -> Speed:
    """The speed, within its tolerance, at which the machine's shaft and mesh lines fit the channel's spectrum."""
    low, high = speed.hz * (1 - speed.tolerance), speed.hz * (1 + speed.tolerance)
    others = [
        number * source.order
        for source in forcing_frequencies(machine, "shaft", "mesh")[1:]
        for number in ((1, 2, 3) if source.kind == "mesh" else (1,))
    ]
    orders = np.array([*clear_shaft_harmonics(machine), *others], dtype=np.float64)
    bin_hz = 1 / channel.seconds
    candidates = np.linspace(low, high, min(100_000, int((high - low) * orders.max() * PADDING / bin_hz) + 3))
    found = np.nan_to_num(
        read_at(_peaks(channel, machine, high * orders.max()), np.outer(orders, candidates))
    )
    # Low harmonics weigh more, or a family would fit as well at half its frequency.
    best = int((found / np.sqrt(np.minimum(np.arange(1, len(orders) + 1), 4))[:, None]).sum(axis=0).argmax())
    seen, hz = found[:, best] > np.log(SURE_LINE) / 2, float(candidates[best])
    # Some line lies near one of so many orders by chance, unless it is 1× itself.
    if not (seen[0] or seen.sum() >= 3 or seen[len(orders) - len(others) :].sum() >= 2):
        return speed
    tolerance = float(max(bin_hz / PADDING / orders[seen].max() / hz, 2e-4))
    return speed if speed.tolerance <= tolerance else replace(speed, hz=hz, tolerance=tolerance, refined=True)


def _peaks(channel: Channel, machine: Machine, top_hz: float) -> RawSpectrum:
    """A spectrum that is nil but for a cap, about a bin wide and log(prominence) tall, at each sure line."""
    rate, signal = low_end(channel.read(), channel.rate, top_hz=top_hz + 2 * FLOOR_BINS / channel.seconds)
    hz, power = power_spectrum(signal, rate, padding=PADDING)
    count = int(top_hz / hz[1]) + FLOOR_BINS * PADDING
    hz, heights = hz[:count], prominence(power[:count], width=FLOOR_BINS * PADDING)
    # The distance keeps out the side lobes of a strong line.
    places = scipy.signal.find_peaks(heights, height=SURE_LINE, distance=3 * PADDING)[0]
    # A motor that slips never turns in step with a supply, so what does is hum.
    if machine.motor.kind not in ("synchronous", "brushless"):
        for supply_hz in supplies_hz(machine):
            cycles = hz[places] / supply_hz
            places = places[np.abs(cycles - np.rint(cycles)) > MAINS_DRIFT * cycles.clip(0, 4)]
    caps = np.zeros(len(hz))
    caps[places] = np.log(heights[places])
    return RawSpectrum(hz, np.convolve(caps, 1 - np.linspace(-1, 1, PADDING + 3) ** 2, "same"))
