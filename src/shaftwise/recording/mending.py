"""What can still be read of a recording with a few holes. It may show a fault, and can never clear a machine."""

from dataclasses import replace

import numpy as np

from shaftwise.recording.quality import MAX_MAGNITUDE
from shaftwise.recording.signals import Channel, Recording

MENDABLE = ("missing_samples", "gaps")
# Up to this share of missing samples is filled in, and a part between breaks must be this share of the whole.
MOST_MISSING = 0.05
LEAST_UNBROKEN = 0.3
# Of a longer channel only the start is read, so that memory does not grow with it.
MOST_SAMPLES = 1 << 22


def mended(recording: Recording) -> Recording | None:
    """Its longest unbroken part, with straight lines across missing samples; None if too little is left."""
    breaks = sorted(
        {0.0, recording.seconds, *(gap.index / each.rate for each in recording.channels for gap in each.gaps)}
    )
    longest = int(np.diff(breaks).argmax())
    start, end = breaks[longest], breaks[longest + 1]
    if end - start < LEAST_UNBROKEN * recording.seconds:
        return None
    end = min(end, start + MOST_SAMPLES / max(each.rate for each in recording.channels))
    part = recording.between(start, end)
    return replace(part, channels=tuple(map(_filled, part.channels)))


def _filled(channel: Channel) -> Channel:
    samples = channel.read()
    missing = ~(np.abs(samples) < MAX_MAGNITUDE)
    if not 0 < missing.sum() <= MOST_MISSING * len(samples):
        return channel
    places = np.arange(len(samples))
    return replace(channel, samples=np.interp(places, places[~missing], samples[~missing]))
