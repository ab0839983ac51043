"""The synchronous average of a shaft, and the usual gear indicators from it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import fft
from scipy.ndimage import uniform_filter1d

from shaftwise.core.arrays import Floats
from shaftwise.dsp.lines import peak_near, prominence
from shaftwise.dsp.orders import line_near, synchronous_average
from shaftwise.dsp.spectra import Spectrum, power_spectrum

MESH_HARMONICS = 3
SIDEBANDS = 6
# The average keeps this many mesh harmonics at most.
KEPT_HARMONICS = 12
# Shaft harmonics up to here belong to the rotor.
ROTOR_HARMONICS = 4
# Bands for following a mesh line, as shares of the shaft frequency: its sidebands must stay outside.
TRACKING_WIDTHS = (0.1, 0.4)
# Following a line that is not there would make one out of noise.
TRACKABLE = 30.0


@dataclass(frozen=True, eq=False)
class Indicators:
    """`difference` is the average without shaft and mesh harmonics and their first sidebands; the residual keeps those.

    `level` is the RMS of the part of the difference that repeats, and `noise` that of the part that does not.
    """

    difference: Floats
    residual: Floats
    mesh_amplitudes: Floats
    rms: float
    level: float
    noise: float
    fm0: float
    fm4: float
    m6a: float
    energy_ratio: float
    sideband_ratio: float

    @property
    def locality(self) -> float:
        """The share of the difference signal's energy in its worst quarter of a revolution."""
        energy = self.difference**2
        return float(uniform_filter1d(energy, len(energy) // 4, mode="wrap").max() / energy.mean() / 4)

    def na4(self, history: Sequence["Indicators"]) -> float:
        """The residual's fourth moment over the square of its mean variance in the healthy history."""
        return float(
            np.mean(self.residual**4) / np.mean([earlier.residual.var() for earlier in history]) ** 2
        )


def shaft_turns(
    signal: Floats, sample_rate: float, shaft_hz: float, tolerance: float, teeth: Sequence[int]
) -> Iterator[Floats]:
    """The shaft's angle by each mesh harmonic that can be followed. With none, the speed cannot be trusted."""
    hz, power = power_spectrum(signal, sample_rate, padding=2)
    heights = Spectrum(hz, prominence(power, width=max(120, round(4 * shaft_hz / hz[1]))))
    for order in (count * number for count in teeth for number in range(1, MESH_HARMONICS + 1)):
        line_hz, height = peak_near(heights, order * shaft_hz, min(order * tolerance + 0.1, 0.4) * shaft_hz)
        if order * shaft_hz < sample_rate / 2 and height >= TRACKABLE:
            for width in TRACKING_WIDTHS:
                line = line_near(signal, sample_rate, hz=line_hz, width_hz=width * shaft_hz)
                cycles = np.unwrap(np.angle(line)) / (2 * np.pi)
                yield np.maximum.accumulate(cycles) / order


def indicators(
    signal: Floats, sample_rate: float, shaft_hz: float, angles: Sequence[Floats], teeth: Sequence[int]
) -> Indicators:
    """From the best of the `angles`: the one by which the even and the odd revolutions agree most."""
    samples = fft.next_fast_len(int(sample_rate / shaft_hz))
    halves = (
        synchronous_average(signal - signal.mean(), turns, samples_per_turn=samples) for turns in angles
    )
    even, odd = max(halves, key=lambda pair: float(pair[0] @ pair[1]))
    lines = fft.rfft([even, odd], norm="forward")
    orders = np.arange(lines.shape[-1])
    lines[:, orders > KEPT_HARMONICS * max(teeth)] = 0
    from_mesh = np.min([np.abs(orders - count * np.rint(orders / count).clip(1)) for count in teeth], axis=0)

    def kept(where: np.ndarray) -> Floats:
        return fft.irfft(lines * (where & (orders > ROTOR_HARMONICS)), samples, norm="forward")

    whole, regular, residual = (
        kept(where).mean(axis=0) for where in (from_mesh >= 0, from_mesh <= 1, from_mesh > 0)
    )
    differences = kept(from_mesh > 1)
    difference = differences.mean(axis=0)
    amplitudes = 2 * np.abs(lines.mean(axis=0))
    first_harmonics = orders <= MESH_HARMONICS * max(teeth) + SIDEBANDS
    mesh = amplitudes[(from_mesh == 0) & first_harmonics]
    return Indicators(
        difference=difference,
        residual=residual,
        mesh_amplitudes=mesh,
        rms=float(whole.std()),
        level=float(np.sqrt(max(np.mean(differences[0] * differences[1]), 0))),
        noise=float((differences[0] - differences[1]).std() / 2),
        fm0=float(np.ptp(whole) / amplitudes[from_mesh == 0].sum()),
        fm4=float(np.mean(difference**4) / difference.var() ** 2),
        m6a=float(np.mean(difference**6) / difference.var() ** 3),
        energy_ratio=float(difference.std() / regular.std()),
        sideband_ratio=float(
            amplitudes[
                (from_mesh > 0) & (from_mesh <= SIDEBANDS) & first_harmonics & (orders > ROTOR_HARMONICS)
            ].sum()
            / mesh.sum()
        ),
    )
