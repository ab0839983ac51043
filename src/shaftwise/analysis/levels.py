"""The overall levels of a machine's vibration."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import fft
from scipy.signal.windows import tukey

from shaftwise.analysis.channel import ChannelAnalysis
from shaftwise.analysis.speed import Speed
from shaftwise.analysis.zones import velocity_band
from shaftwise.core.arrays import Floats
from shaftwise.core.errors import look_up
from shaftwise.core.units import MOTIONS, conversion_factor, find_unit
from shaftwise.machine import Machine
from shaftwise.recording import Channel
from shaftwise.results.figures import INK, figure, text

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

# Impacts and friction show above the rotor's band. A recording must reach an octave into that.
HIGH_FREQUENCY_HZ = 1000.0
PART_SAMPLES = 1 << 22


@dataclass(frozen=True)
class ChannelLevels:
    """The levels of one channel about its mean. Each is None where the unit, the rate or the length does not allow it.

    Attributes
    ----------
    velocity_rms_mm_s
        Over 10 to 1000 Hz, or from 2 Hz on below 600 rpm, as in ISO 20816-3.
    acceleration_rms_g, acceleration_peak_g
        Over all frequencies.
    high_frequency_rms_g
        From 1000 Hz up to half the sample rate.
    displacement_pp_um
        Peak to peak. If it is integrated, it is over the band of the velocity.
    crest_factor, kurtosis
        Of the signal as recorded: √2 and 1.5 for a sine. Noise has a kurtosis of 3.
    """

    channel: str
    velocity_rms_mm_s: float | None = None
    acceleration_rms_g: float | None = None
    acceleration_peak_g: float | None = None
    high_frequency_rms_g: float | None = None
    displacement_pp_um: float | None = None
    crest_factor: float | None = None
    kurtosis: float | None = None


@dataclass(frozen=True, repr=False)
class Levels:
    """The `ChannelLevels` of each vibration channel, by position or name. With one channel, they are attributes too.

    `zone_boundaries` are the A/B, B/C and C/D boundaries of the machine's ISO 20816-3 class in mm/s, if it has one.
    """

    channels: tuple[ChannelLevels, ...]
    zone_boundaries: tuple[float, ...] = ()
    notices: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.channels)

    def __iter__(self) -> Iterator[ChannelLevels]:
        return iter(self.channels)

    def __getitem__(self, key: int | str) -> ChannelLevels:
        by_name = {each.channel: each for each in self.channels}
        return look_up(by_name, key, "channel") if isinstance(key, str) else self.channels[key]

    def __getattr__(self, name: str) -> Any:
        if name not in ChannelLevels.__dataclass_fields__:
            raise AttributeError(f"There is no level named '{name}'.")
        if len(self.channels) > 1:
            raise AttributeError(f"There are several channels. Pick one, as in levels[0].{name}.")
        return getattr(self.channels[0], name)

    def to_frame(self) -> pd.DataFrame:
        """A row for each channel."""
        frame = pd.DataFrame(map(asdict, self.channels))
        return frame.astype(dict.fromkeys(frame.columns[1:], float))

    def plot(self) -> "Figure":
        """A Plotly figure of the velocities beside the zone boundaries or, where none is known, of the kurtosis."""
        from plotly.graph_objects import Figure

        frame = self.to_frame()
        known = frame["velocity_rms_mm_s"].notna().any()
        column, label = ("velocity_rms_mm_s", "Velocity, RMS (mm/s)") if known else ("kurtosis", "Kurtosis")
        bars = {
            "type": "bar",
            "x": list(map(text, frame["channel"])),
            "y": frame[column],
            "marker_color": INK,
        }
        drawn = Figure(
            figure("Levels", "Channel", label, bars, x={"type": "category"}, template="plotly_white")
        )
        for zones, level in zip(("A/B", "B/C", "C/D"), self.zone_boundaries if known else (), strict=False):
            drawn.add_hline(level, line_dash="dot", annotation_text=f"zones {zones}")
        return drawn

    def _shown(self) -> pd.DataFrame:
        return self.to_frame().set_index("channel").T

    def __repr__(self) -> str:
        return "\n".join([self._shown().to_string(float_format="{:.4g}".format, na_rep="–"), *self.notices])

    def _repr_html_(self) -> str:
        table = self._shown().to_html(float_format="{:.4g}".format, na_rep="–")
        return table + "".join(f"<p>{text(notice)}</p>" for notice in self.notices)


def channel_levels(channel: Channel, machine: Machine, speed: Speed | None) -> ChannelLevels:
    """The levels of a usable channel. Of a long one, each is the highest among its equal parts."""
    edges = np.linspace(0, len(channel), math.ceil(len(channel) / PART_SAMPLES) + 1).astype(int).tolist()
    parts = (channel.part(*each) for each in pairwise(edges))
    found = [vars(_levels(ChannelAnalysis(part, part, machine, speed))) for part in parts]
    return ChannelLevels(
        **{name: first and max(each[name] for each in found) for name, first in found[0].items()}
    )


def _levels(channel: ChannelAnalysis) -> ChannelLevels:
    recorded, unit = channel.recorded, find_unit(channel.recorded.unit)
    signal = recorded.read() - recorded.read().mean()
    rms, squares = float(signal.std()), signal**2
    shape = ChannelLevels(
        channel.name,
        crest_factor=math.sqrt(squares.max()) / rms,
        kurtosis=float(np.mean(squares**2)) / rms**4,
    )
    if not (unit and unit.quantity == recorded.quantity and unit.quantity in MOTIONS):
        return shape

    def waveform(symbol: str, band: tuple[float, float] = (0, math.inf)) -> Floats:
        if (wanted := find_unit(symbol)) and wanted.quantity == unit.quantity:
            return signal * conversion_factor(unit.symbol, symbol)
        # The ends are tapered, or they would ring, and so only the middle half is true.
        hz = channel.spectrum().hz
        turn = 1j ** (MOTIONS[wanted.quantity if wanted else ""] - MOTIONS[unit.quantity])
        gain = channel.spectrum().to(symbol).gain(hz) * turn * ((hz >= band[0]) & (hz <= band[1]))
        whole = fft.irfft(fft.rfft(signal * tukey(len(signal))) * gain, len(signal))
        return whole[len(signal) // 4 : -len(signal) // 4]

    band, acceleration, spectrum = velocity_band(channel), waveform("g"), channel.spectrum()
    direct, high = unit.quantity == "displacement", recorded.rate >= 4 * HIGH_FREQUENCY_HZ
    return replace(
        shape,
        velocity_rms_mm_s=spectrum.to("mm/s").band_rms(*band) if band else None,
        acceleration_rms_g=float(acceleration.std()),
        acceleration_peak_g=float(np.abs(acceleration).max()),
        high_frequency_rms_g=spectrum.to("g").band_rms(HIGH_FREQUENCY_HZ) if high else None,
        displacement_pp_um=float(np.ptp(waveform("µm", band or (0, 0)))) if band or direct else None,
    )
