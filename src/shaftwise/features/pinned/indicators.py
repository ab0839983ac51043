"""Version 1 of the indicators, which histories keep and life models learn from."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from shaftwise.analysis.recording import Analysis
from shaftwise.analysis.spectrum import NOISE_BINS, Spectrum
from shaftwise.core.errors import NotAssessableError
from shaftwise.core.units import conversion_factor, find_unit
from shaftwise.recording import Channel

# A stored life model holds this, so that it never silently gets other numbers.
INDICATORS_VERSION = 1
LEVEL = "rms"
VELOCITY = "velocity_mm_s"
# Fixed in Hz, so that a band means the same at any sample rate. Early damage rings in the upper ones.
BAND_EDGES_HZ = (10, 500, 1000, 2000, 4000, 8000, 16000)
# A band is measured if the recording reaches this far into it.
BAND_REACH = 1.2
# Of a longer channel, the middle is measured.
MOST_SAMPLES = 1 << 20


def indicators(run: Analysis, stretch: Analysis) -> tuple[dict[str, float], str | None]:
    """The indicators of a run, and the unit of their levels. The velocity is that of its first `stretch`.

    They are of one quantity: acceleration if there is any, since damage shows there first.
    """
    first = next((channel for channel in run.signals if channel.quantity == "acceleration"), run.signals[0])
    each = {
        channel.name: _of_channel(channel, run, conversion_factor(channel.unit, first.unit))
        for channel in run.signals
        if channel.quantity == first.quantity
        and (channel.unit == first.unit or (find_unit(channel.unit) and find_unit(first.unit)))
    }
    found = {
        name: max(own[name] for own in each.values() if name in own) for name in next(iter(each.values()))
    }
    found |= {f"{name}.{LEVEL}": own[LEVEL] for name, own in each.items() if len(each) > 1}
    found[VELOCITY] = max(_velocities(stretch), default=math.nan)
    return {name: value for name, value in found.items() if math.isfinite(value)}, first.unit


def _of_channel(channel: Channel, run: Analysis, scale: float) -> dict[str, float]:
    start = max(len(channel) - MOST_SAMPLES, 0) // 2
    part = channel.part(start, start + MOST_SAMPLES) if len(channel) > MOST_SAMPLES else channel
    squares, spectrum = (scale * (part.read() - part.read().mean())) ** 2, run.spectrum(part)
    power = float(squares.mean())
    bands = {
        f"{LEVEL}_{low}_{high}_hz": scale * _rms(spectrum, (spectrum.hz >= low) & (spectrum.hz < high))
        for low, high in pairwise(BAND_EDGES_HZ)
        if channel.rate / 2 >= BAND_REACH * low
    }
    kurtosis = float(np.mean(squares**2) / power**2) if power else math.nan
    return {LEVEL: math.sqrt(power), "peak": math.sqrt(squares.max()), "kurtosis": kurtosis, **bands}


def _rms(spectrum: Spectrum, weights: np.ndarray) -> float:
    return math.sqrt((spectrum.power * weights).sum() / NOISE_BINS)


def _velocities(stretch: Analysis) -> Iterator[float]:
    """In mm/s over the band of ISO 20816-3, for a machine whose class and speed are known."""
    try:
        speed = (
            stretch.known_speed
            if stretch.machine.iso20816.group and stretch.machine.iso20816.support
            else None
        )
    except NotAssessableError:
        return
    for channel in stretch.select("acceleration", "velocity") if speed and 120 <= speed.rpm <= 30_000 else ():
        signal = channel.steady
        unit = find_unit(channel.steady.unit)
        low_hz = 2 if channel.known_speed.rpm < 600 else 10
        if unit and unit.quantity == signal.quantity and signal.rate >= 2000 and signal.seconds >= 3 / low_hz:
            spectrum = channel.steady_spectrum()
            inside = (spectrum.hz >= low_hz - spectrum.hz[1]) & (spectrum.hz <= 1000)
            weights = inside / (2 * np.pi * spectrum.hz.clip(1e-9)) ** (2 * (unit.quantity == "acceleration"))
            yield 1000 * unit.in_si * _rms(spectrum, weights)
