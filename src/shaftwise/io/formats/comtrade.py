"""COMTRADE (IEEE C37.111), in which relays and power analysers store currents: a .cfg and a .dat file, or one .cff."""

import re
from itertools import groupby
from pathlib import Path
from typing import Any

import comtrade
import numpy as np

from shaftwise.core.errors import ShaftwiseError, listing
from shaftwise.io.contents import Contents
from shaftwise.io.formats import partner
from shaftwise.io.limits import MAX_SETTINGS_BYTES, check_channels, check_loaded
from shaftwise.io.names import plain_unit
from shaftwise.io.text import all_bytes, decode, first_bytes
from shaftwise.io.timebase import find_timebase
from shaftwise.recording import Channel

# A binary row has a sample number and a time stamp, then the analog values, then 2 bytes for 16 status channels.
ROW_START_BYTES = 8
VALUE_BYTES = {"BINARY": 2, "BINARY32": 4, "FLOAT32": 4}
_SECTION = re.compile(rb"(?im)^--- file type: (\w+).*---[ \t]*\r?\n")


def _parts(path: Path) -> tuple[bytes, bytes]:
    """The configuration and the data."""
    if path.suffix.casefold() == ".cff":
        _, *pieces = _SECTION.split(all_bytes(path))
        sections = dict(zip((kind.upper() for kind in pieces[::2]), pieces[1::2], strict=True))
        if not {b"CFG", b"DAT"} <= sections.keys():
            raise EOFError("it lacks its CFG or its DAT section")
        return sections[b"CFG"], sections[b"DAT"]
    if not (other := partner(path)):
        raise ShaftwiseError(
            f"{path} is half of a COMTRADE recording, which takes a .cfg and a .dat file of one name. Put both in one"
            " folder. If it is a plain table, give it the extension .csv."
        )
    settings, data = (path, other) if path.suffix.casefold() == ".cfg" else (other, path)
    return first_bytes(settings, MAX_SETTINGS_BYTES), all_bytes(data)


def _whole_rows(settings: Any, data: bytes) -> tuple[bytes, int]:
    """The data without a row that is cut short, and the number of rows."""
    if size := VALUE_BYTES.get(settings.ft.upper()):
        width = ROW_START_BYTES + size * settings.analog_count + 2 * -(-settings.status_count // 16)
        return data, len(data) // width
    commas = 1 + settings.analog_count + settings.status_count
    lines = [line for line in data.replace(b"\x1a", b"").splitlines() if line.strip()]
    if lines and (lines[-1].count(b",") < commas or lines[-1].rstrip().endswith(b",")):
        lines.pop()
    return b"\n".join(lines), len(lines)


def _longest_stretch(rates: list[list[float]], count: int, notices: list[str]) -> tuple[slice, float]:
    """A relay may record the moments around a trip at a higher rate than the rest."""
    ends = [(rate, int(list(alike)[-1][1])) for rate, alike in groupby(rates, lambda stated: stated[0])]
    starts = [0, *(end for _, end in ends)]
    stretches = [
        (slice(start, min(end, count)), rate) for start, (rate, end) in zip(starts, ends, strict=False)
    ]
    rows, rate = max(stretches, key=lambda stretch: stretch[0].stop - stretch[0].start)
    if len(stretches) > 1:
        notices.append(
            f"Its sample rate changes. Samples {rows.start + 1} to {rows.stop}, at {rate:g} Hz, were read, and the"
            " others left out."
        )
    return rows, rate


def read(path: Path) -> Contents:
    """The analog channels as primary values. Where the sample rate changes, the longest stretch is read."""
    text, data = _parts(path)
    configuration = decode(text, path)[0]
    counts = re.search(r"\n\s*(\d+)", configuration)
    check_channels(path, int(counts[1]) if counts else 0)
    settings = comtrade.Cfg(ignore_warnings=True)
    settings.read(configuration)
    stated = settings.sample_rates[-1][1]
    check_loaded(path, stated * settings.channels_count * np.dtype(np.float64).itemsize)
    data, present = _whole_rows(settings, data)
    record = comtrade.Comtrade(ignore_warnings=True, use_numpy_arrays=True, use_double_precision=True)
    record.read(configuration, data)

    notices = []
    if present < stated:
        notices.append(f"The file is cut short. Its first {present} of {stated} samples were read.")
    elif present > stated:
        notices.append(
            f"The configuration lists {stated} samples. The {present - stated} after them were left out."
        )
    if settings.status_count:
        notices.append(
            f"Status channels are no signals, and were left out: {listing(record.status_channel_ids)}."
        )
    rows, rate = _longest_stretch(settings.sample_rates, present, notices)
    timebase = find_timebase(record.time[rows], 1.0)
    timebase = timebase.at(rate) if rate else timebase
    channels, scaled = [], []
    for about, values in zip(settings.analog_channels, record.analog, strict=True):
        name, unit = about.name or f"ch{about.n}", plain_unit(about.uu)
        channel = Channel(name, values[rows], timebase.rate, unit, gaps=timebase.gaps)
        if about.pors.upper() == "S" and 0 < about.secondary != about.primary > 0:
            channel = channel.scaled(about.primary / about.secondary)
            scaled.append(channel.name)
        channels.append(channel)
    if scaled:
        notices.append(
            f"Values on a transformer's secondary side were converted to its primary: {listing(scaled)}."
        )
    return Contents(tuple(channels), notices=tuple(notices), stamp_fault=timebase.fault)
