"""ASAM MDF, with its conversions applied. Each channel group has its own time axis."""

import logging
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any

from shaftwise.core.errors import import_extra, listing
from shaftwise.io.contents import Contents, not_a_waveform
from shaftwise.io.limits import check_channels, check_loaded
from shaftwise.io.names import frequency_name, plain_unit, seconds_in, time_name
from shaftwise.io.timebase import Timebase, find_timebase, is_time
from shaftwise.recording import Channel

# The format's code for a master channel that is time, and not an angle, a distance or an index.
TIME_SYNC = 1
# Samples further apart than an hour are no waveform: such stamps are in a smaller unit than they claim.
MIN_RATE = 1 / 3600


def _open(path: Path) -> Any:
    asammdf = import_extra("asammdf", "formats", f"Reading {path}")
    # The library logs each error that it also raises.
    logging.getLogger("asammdf").setLevel(logging.CRITICAL)
    try:
        return asammdf.MDF(path)
    except Exception as error:
        # Its half-made reader would print a traceback when it is collected, unless it was closed before.
        for frame, _ in traceback.walk_tb(error.__traceback__):
            if type(frame.f_locals.get("self")).__name__.startswith("MDF"):
                with suppress(Exception):
                    frame.f_locals["self"].close()
        raise


def read(path: Path) -> Contents:
    """The channels of numbers, each with its group's rate. A sample that is marked invalid is NaN."""
    channels, faults, others = [], [], []
    with _open(path) as file:
        check_channels(path, sum(len(group.channels) for group in file.groups))
        sizes = (group.channel_group.cycles_nr * len(group.channels) * 8 for group in file.groups)
        check_loaded(path, sum(sizes))
        for number, group in enumerate(file.groups):
            master = file.masters_db.get(number)
            timebase = Timebase(fault="are missing")
            if master is not None:
                axis = group.channels[master]
                if frequency_name("", axis.unit):
                    raise not_a_waveform(path, "a spectrum")
                if getattr(axis, "sync_type", TIME_SYNC) == TIME_SYNC:
                    timebase = find_timebase(file.get_master(number), seconds_in(axis.unit) or 1.0)
            if timebase.rate and timebase.rate < MIN_RATE:
                apart = f"are labelled as seconds but lie {1 / timebase.rate:.3g} apart, as nanoseconds would"
                timebase = Timebase(None, find_timebase(file.get_master(number), None).gaps, apart)
            faults.append(timebase.fault)
            for index in (index for index in range(len(group.channels)) if index != master):
                signal = file.get(group=number, index=index, ignore_invalidation_bits=True)
                values, unit = signal.samples, plain_unit(signal.unit)
                if values.dtype.kind not in "iuf" or values.ndim != 1:
                    others.append(signal.name)
                    continue
                named = time_name(signal.name)[0] and (not unit or seconds_in(unit))
                if named and is_time("" if unit else signal.name, values, find_timebase(values, None)):
                    others.append(signal.name)
                    continue
                if signal.invalidation_bits is not None:
                    values = values.astype(float)
                    values[signal.invalidation_bits] = float("nan")
                channels.append(Channel(signal.name, values.copy(), timebase.rate, unit, gaps=timebase.gaps))
    notices = (
        (f"Channels of text, arrays or further times were left out: {listing(others)}.",) if others else ()
    )
    return Contents(tuple(channels), notices=notices, stamp_fault=next(filter(None, faults), None))
