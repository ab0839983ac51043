"""The pictures of a recording that a report shows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shaftwise.analysis.channel import ChannelAnalysis
from shaftwise.analysis.marks import expected_marks, found_marks
from shaftwise.analysis.spectrum import Spectrum
from shaftwise.dsp.resampling import thin
from shaftwise.recording import Channel
from shaftwise.recording.quality import MAX_MAGNITUDE
from shaftwise.results.diagnosis import Curve, Finding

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


def marked_spectrum(channel: ChannelAnalysis, findings: Sequence[Finding]) -> Curve:
    """The low end, with the lines that the machine leads one to expect and those of the `findings`."""
    top_hz, unit = min(channel.lines_top_hz, channel.steady.rate / 2), channel.steady.unit
    marks = expected_marks(channel.machine, channel.known_speed.hz, top_hz)
    marks += tuple(found_marks(finding.fault, finding.lines) for finding in findings if finding.lines)
    title = f"Spectrum of {channel.name}, with the expected lines"
    label = f"Peak ({unit})" if unit else "Peak"
    return shown(Curve(title, "Frequency (Hz)", label, *channel.fine_spectrum(), marks), top_hz)
