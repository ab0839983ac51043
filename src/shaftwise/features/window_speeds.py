"""The speed of each window, as the closed-form feature sets take it."""

import numpy as np

from shaftwise.analysis.recording import Analysis
from shaftwise.core.arrays import Floats
from shaftwise.core.errors import NotAssessableError
from shaftwise.features.needs import speed_channel
from shaftwise.features.windows import window_blocks
from shaftwise.recording.quality import STOPPED


def window_speeds(analysis: Analysis, seconds: float, starts: Floats) -> Floats:
    """In Hz: as stated for the recording, or else a speed channel's mean, the machine file's, or the analysis's."""
    if channel := speed_channel(analysis.recording):
        if fault := analysis.fault(channel):
            raise NotAssessableError(fault)
        blocks = window_blocks(channel.in_unit("rev/s"), channel.rate, seconds, starts)
        speeds = np.abs(np.concatenate([block.mean(axis=-1) for block in blocks]))
    elif (stated := analysis.recording.stated_shaft_hz) is not None:
        speeds = np.full(len(starts), stated)
    else:
        speeds = np.array([analysis.between(start, start + seconds).known_speed.hz for start in starts])
    if not speeds.all():
        raise NotAssessableError(STOPPED)
    return speeds
