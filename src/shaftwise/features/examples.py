"""The plain pictures of a recording: its waveform and its spectrum."""

from dataclasses import replace

import numpy as np

from shaftwise.dsp.resampling import thin
from shaftwise.dsp.spectra import amplitude_spectrum
from shaftwise.features.context import Context
from shaftwise.features.needs import speed_channel
from shaftwise.features.peaks import BandPeaks
from shaftwise.features.plan import Plan
from shaftwise.machine.kinematics import meshes
from shaftwise.recording import Channel, Recording
from shaftwise.recording.quality import MAX_MAGNITUDE, MIN_SAMPLES
from shaftwise.results.diagnosis import Curve, Marks

SHOWN_SAMPLES = 1 << 19
WAVEFORM_POINTS = 3000
SPECTRUM_POINTS = 8000
MESH_HARMONICS = (1, 2, 3)


def plain_curves(channel: Channel) -> tuple[Curve, ...]:
    return tuple(curve for curve in (_spectrum(channel), _waveform(channel)) if curve)


def example_curves(recording: Recording, channel: Channel, plan: Plan) -> tuple[Curve, ...]:
    """The curves of the plan's first channel, with its bands and the machine's mesh lines on the spectrum."""
    speed = speed_channel(recording)
    shaft_hz = recording.stated_shaft_hz if speed is None else abs(speed.read(0, SHOWN_SAMPLES).mean())
    context = Context(plan.channels[0].sample_rate, shaft_hz=shaft_hz)
    peaks = [built for choice in plan.features if isinstance(built := choice.build(), BandPeaks)]
    marks = [
        Marks(f"Band {number}", tuple(edges.tolist()))
        for feature_set in peaks
        for number, edges in enumerate(feature_set.edges_hz(context), 1)
    ]
    for mesh in meshes(recording.machine):
        lines = [harmonic * mesh.order * shaft_hz for harmonic in MESH_HARMONICS] if shaft_hz else []
        if shown := tuple(hz for hz in lines if hz <= channel.rate / 2):
            marks.append(Marks(f"Mesh of stage {mesh.stage}", shown))
    spectrum = _spectrum(channel)
    return (*([replace(spectrum, marks=tuple(marks))] if spectrum else []), _waveform(channel))


def _waveform(channel: Channel) -> Curve:
    values = channel.read(0, SHOWN_SAMPLES)
    times = np.arange(len(values), dtype=np.float64) / channel.rate
    shown = thin(times, np.where(np.abs(values) < MAX_MAGNITUDE, values, np.nan), points=WAVEFORM_POINTS)
    return Curve(f"Waveform of {channel.name}", "Time (s)", channel.unit or "Amplitude", *shown)


def _spectrum(channel: Channel) -> Curve | None:
    values = channel.read(0, SHOWN_SAMPLES)
    if len(values) < MIN_SAMPLES or not (np.abs(values) < MAX_MAGNITUDE).all():
        return None
    shown = thin(*amplitude_spectrum(values, channel.rate), points=SPECTRUM_POINTS)
    return Curve(
        f"Spectrum of {channel.name}",
        "Frequency (Hz)",
        f"Peak ({channel.unit})" if channel.unit else "Peak",
        *shown,
    )
