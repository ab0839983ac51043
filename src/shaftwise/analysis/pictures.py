"""The pictures of a recording that a report shows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shaftwise.analysis.channel import FELT_HZ, ChannelAnalysis
from shaftwise.analysis.marks import expected_marks, found_marks
from shaftwise.analysis.spectrum import Spectrum
from shaftwise.analysis.zones import EDGE_LINES, SLOW_LOW_HZ
from shaftwise.core.units import MOTIONS, find_unit
from shaftwise.dsp.resampling import thin
from shaftwise.recording import Channel
from shaftwise.recording.quality import MAX_MAGNITUDE
from shaftwise.results.curves import Curve
from shaftwise.results.diagnosis import Finding

SHOWN_SAMPLES = 1 << 19
POINTS = 4000


def shown(curve: Curve, top: float = np.inf, points: int = POINTS) -> Curve:
    """The curve up to `top`, with about that many `points`, which keep its peaks."""
    count = int(np.searchsorted(curve.x, top))
    x, y = thin(curve.x[:count], curve.y[:count].astype(np.float64), points=points)
    return replace(curve, x=x, y=y)


def waveform(channel: Channel) -> Curve:
    """The start of a channel, which may be unusable."""
    values = channel.read(0, SHOWN_SAMPLES)
    times = np.arange(len(values)) / channel.rate
    values = np.where(np.abs(values) < MAX_MAGNITUDE, values, np.nan)
    return shown(Curve(f"Waveform of {channel.name}", "Time (s)", channel.unit or "Amplitude", times, values))


def whole_spectrum(spectrum: Spectrum) -> Curve:
    """Up to half the sample rate, with no marks."""
    return shown(replace(spectrum, scaling="peak", speed=None).curve(), points=2 * POINTS)


def velocity_picture(channel: ChannelAnalysis, findings: Sequence[Finding]) -> Curve:
    """The low end in mm/s, or as recorded if the unit is not known, with the expected lines and those of `findings`."""
    speed, unit = channel.speed, find_unit(channel.steady.unit)
    top_hz = min(max(channel.lines_top_hz if speed else 0, FELT_HZ), channel.steady.rate / 2)
    marks = expected_marks(channel.machine, speed.hz, top_hz) if speed else ()
    marks += tuple(found_marks(finding.fault, finding.lines) for finding in findings if finding.lines)
    spectrum = channel.steady_spectrum()
    # The finer spectrum shows each line at its true height.
    hz, peaks = channel.fine_spectrum() if speed else (spectrum.hz, spectrum.to(scaling="peak").values)
    name, label = "Spectrum", f"Peak ({channel.steady.unit})" if channel.steady.unit else "Peak"
    if unit and unit.quantity == channel.steady.quantity and unit.quantity in MOTIONS:
        name, label = "Velocity spectrum", "RMS (mm/s)"
        lowest_hz = max(SLOW_LOW_HZ, EDGE_LINES * spectrum.resolution_hz)
        peaks = (
            peaks
            * spectrum.to("mm/s").gain(hz)
            / np.sqrt(2)
            * (hz >= min(lowest_hz, speed.hz / 2 if speed else np.inf))
        )
    title = f"{name} of {channel.name}" + ", with the expected lines" * bool(speed)
    return shown(Curve(title, "Frequency (Hz)", label, hz, peaks, marks), top_hz)
