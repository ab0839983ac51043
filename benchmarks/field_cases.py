"""Public recordings as a plant would deliver them: with a wrong speed, a drift, no bearing, or few samples."""

from dataclasses import replace

import numpy as np
import pandas as pd
from public_data import manifest
from scipy.ndimage import map_coordinates
from scipy.signal import resample_poly

from shaftwise.dsp.resampling import resample
from shaftwise.io import Stated, collect

SECONDS = 4
# An IMS bearing is taken for sound in its first 60 h, and the first for damaged from 100 h until the rig stops.
IMS_SOUND_H, IMS_DAMAGED_H = 60, 100


def opened(rig, file="manifest.csv"):
    """A set's manifest, with each row's first seconds as its `recording`."""
    table = manifest(rig, file)
    recordings = [entry.open() for entry in collect(table, Stated())]
    cut = [each.between(0, SECONDS) if each.seconds > SECONDS else each for each in recordings]
    return table.assign(rig=rig, recording=cut)


def laboratory():
    """68 faulty and 21 healthy recordings."""
    table = pd.concat(map(opened, ("cwru", "mfpt", "paderborn")), ignore_index=True)
    return table[table["published_grade"].fillna("Y").str.startswith("Y")].reset_index(drop=True)


def adi():
    table = opened("adi")
    return table.assign(label=table["label"].where(table["sound_bearing"] == "no", "healthy"))


def ims():
    """Every third sound recording, and those of the damaged bearing."""
    table = opened("ims")
    times = pd.to_datetime(table["time"])
    hours = (times - times.min()) / pd.Timedelta(hours=1)
    damaged = (table["specimen"] == "bearing1") & (hours >= IMS_DAMAGED_H) & (hours < hours.max())
    table = table.assign(label=np.where(damaged, "outer_race", "healthy"))
    return table[damaged | ((hours < IMS_SOUND_H) & (table.index % 3 == 0))]


def misstated(share):
    return lambda recording: replace(recording, rpm=recording.rpm * (1 + share))


def drifting(course):
    """`course` gives the speed's departure from its mean, for times that run from 0 to 1."""

    def warped(channel):
        pace = 1 + course(np.linspace(0, 1, len(channel)))
        positions = np.cumsum(pace / pace.mean()) - 1
        dense = resample_poly(channel.read(), 2, 1, padtype="mean")
        return replace(channel, samples=map_coordinates(dense, [2 * positions], mode="nearest"))

    return lambda recording: replace(recording, channels=tuple(map(warped, recording.channels)))


def with_bearings(designation=None):
    def change(recording):
        machine = recording.machine.model_copy(update={"bearings": ()})
        return replace(recording, machine=machine.with_bearing(designation))

    return change


def collected(rate, samples):
    def stored(channel):
        kept = resample(channel.read(), channel.rate, to_rate=rate)[:samples]
        return replace(channel, samples=kept, sample_rate=rate)

    return lambda recording: replace(recording, channels=tuple(map(stored, recording.channels)))


CONDITIONS = {
    "As given": lambda recording: recording,
    "Speed stated 6 % too high": misstated(0.06),
    "Speed stated 6 % too low": misstated(-0.06),
    "Speed rises by 10 %": drifting(lambda time: 0.1 * (time - 0.5)),
    "Speed swings by 10 %": drifting(lambda time: 0.05 * np.sin(2 * np.pi * time + 1)),
    "No bearing given": with_bearings(),
    "A wrong bearing given": lambda recording: with_bearings(
        "6203" if recording.machine.bearings[0].elements == 9 else "6206"
    )(recording),
    "8,192 samples at 5,120 Hz": collected(5120, 8192),
    "8,192 samples at 2,560 Hz": collected(2560, 8192),
    "The same, with no bearing": lambda recording: with_bearings()(collected(2560, 8192)(recording)),
}
# These change nothing about the machine.
FORMS = {
    "Upsampled twofold": lambda recording: collected(2 * recording.channels[0].rate, None)(recording),
    "Upsampled by a quarter": lambda recording: collected(1.25 * recording.channels[0].rate, None)(recording),
    "Trimmed by a tenth": lambda recording: recording.between(0.1 * recording.seconds, recording.seconds),
}
