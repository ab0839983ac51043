"""The lines that stand out of a spectrum, and the parts of the machine that explain them."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.signal import find_peaks

from shaftwise.analysis.speed import Speed
from shaftwise.core.arrays import Floats
from shaftwise.dsp.lines import FLOOR_BINS, SURE_LINE, prominence
from shaftwise.machine import Machine
from shaftwise.machine.forcing import forcing_frequencies

# A line with less than this share of the strongest one's power, 120 dB down, is rounding.
LEAST_SHARE = 1e-12
# The harmonics that a peak may be taken for. More would explain any line by chance.
NAMED_HARMONICS = {"shaft": 12, "supply": 12, "cage": 3, "element_spin": 1, "pole_pass": 2}
USUAL_HARMONICS = 5
NAMED_SIDEBANDS = 2
# A line is read to this share of the resolution.
READING_ERROR = 0.25


@dataclass(frozen=True)
class Peak:
    """A line of a spectrum.

    Attributes
    ----------
    hz, order
        Its frequency, and that over the speed of shaft 1 if the speed is known.
    amplitude
        Its level, in the spectrum's unit and scaling.
    name
        The machine's line that it fits, such as `2× mesh of stage 1 + 1× shaft 2`. A fit is no diagnosis.
    """

    hz: float
    order: float | None
    amplitude: float
    name: str | None

    def __str__(self) -> str:
        order = f" (order {self.order:.3f})" if self.order else ""
        return f"{self.amplitude:.4g} at {self.hz:.2f} Hz{order}" + (f": {self.name}" if self.name else "")


def sure_lines(hz: Floats, power: Floats, resolution_hz: float, averages: int) -> tuple[Floats, Floats]:
    """The frequency and the power of each sure line of an unpadded Hann spectrum, as at its very top."""
    heights = prominence(power, width=FLOOR_BINS, averages=averages)
    # The first bin holds the window's leakage of any drift.
    places = find_peaks(power[1:], height=LEAST_SHARE * power.max())[0] + 1
    places = places[heights[places] >= SURE_LINE]
    before, top, after = np.sqrt([power[places - 1], power[places], power[places + 1]])
    # Both follow from the Hann window's kernel, sinc(x) / (1 - x²).
    off = (2 * (after - before) / (before + 2 * top + after)).clip(-0.5, 0.5)
    return hz[places] + off * resolution_hz, (top * (1 - off**2) / np.sinc(off)) ** 2


def line_name(hz: float, resolution_hz: float, machine: Machine, speed: Speed | None) -> str | None:
    """The machine's line that most likely lies at `hz`: the simplest and sharpest of those within tolerance."""
    fits, shaft_hz = [], speed.hz if speed else 0
    carriers = {source.order: source.name for source in forcing_frequencies(machine, "cage", "shaft")}
    for source in forcing_frequencies(machine, *(() if speed else ("supply",))):
        if (first := source.hz(shaft_hz)) <= 0:
            continue
        doubt = source.tolerance * first + abs(source.order) * shaft_hz * (speed.tolerance if speed else 0)
        steps = range(-NAMED_SIDEBANDS, NAMED_SIDEBANDS + 1)
        for step, order in [
            (0, 0.0),
            *((step, order) for order in source.sidebands for step in steps if step),
        ]:
            number = round((centre := hz - step * order * shaft_hz) / first)
            reach = number * doubt + READING_ERROR * resolution_hz
            known = 1 <= number <= NAMED_HARMONICS.get(source.kind, USUAL_HARMONICS)
            if known and (miss := abs(centre - number * first)) <= reach:
                sideband = f" {'+' if step > 0 else '−'} {abs(step)}× {carriers[order]}" if step else ""
                unlikely = 2 * (miss / reach) ** 2 + math.log(reach * number**2) + 2 * abs(step)
                fits.append((unlikely, f"{number}× {source.name}{sideband}"))
    return min(fits)[1] if fits else None
