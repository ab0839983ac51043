"""Amplitude demodulation."""

import numpy as np

from shaftwise.core.arrays import Complexes, Floats
from shaftwise.dsp import fft
from shaftwise.dsp.filters import require_below_nyquist


def envelope(
    signal: Floats,
    sample_rate: float,
    *,
    low_hz: float = 0,
    high_hz: float | None = None,
    whiten: bool = False,
) -> Floats:
    """The magnitude of the analytic signal of the band from `low_hz` to `high_hz`, without the mean.

    `whiten` first gives all the lines of the band one height, and keeps their summed power.

    >>> carrier = 2 * np.sin(2 * np.pi * 100 * np.arange(1000) / 1000)
    >>> bool(np.allclose(envelope(carrier, 1000), 2))
    True
    """
    require_below_nyquist(low_hz, sample_rate)
    samples = signal.shape[-1]
    hz = np.fft.rfftfreq(samples, 1 / sample_rate)
    inside = (hz > low_hz) & (hz < min(high_hz or np.inf, sample_rate / 2))
    lines = fft.rfft(signal) * (2 * inside)
    if whiten:
        lines = whitened(lines) * np.linalg.norm(lines, axis=-1, keepdims=True) / np.sqrt(inside.sum())
    return np.abs(fft.ifft(lines, samples))


def whitened(lines: Complexes) -> Complexes:
    """Cepstral prewhitening: only the phase of each line is kept."""
    return lines * (1 / np.maximum(np.abs(lines), np.float32(1e-20)))
