"""Dewesoft's own files, through the native reader that Dewesoft publishes.

That reader crashes on a file that is cut short, so it runs in a process of its own: this module, as a script.
"""

import ctypes
import json
import platform
import subprocess
import sys
import tempfile
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from shaftwise.core.arrays import Floats
from shaftwise.core.errors import ShaftwiseError, import_extra, listing
from shaftwise.io.contents import Contents, not_a_waveform, reading
from shaftwise.io.limits import check_channels, check_loaded
from shaftwise.io.names import plain_unit
from shaftwise.io.timebase import find_timebase
from shaftwise.recording import Channel

INDEX = "index.json"


def _library(path: Path) -> ModuleType:
    try:
        return import_extra("dwdatareader", "formats", f"Reading {path}")
    # On import the package loads the native reader. It has none for some systems, and takes x86's on ARM.
    except (NotImplementedError, OSError, TypeError) as error:
        raise ShaftwiseError(
            f"{path} cannot be read here: Dewesoft's library does not exist for {platform.system()} on"
            f" {platform.machine()}, or does not load. Export the file from DewesoftX as CSV, MAT or UFF, or read it"
            " on Windows or Linux for x86."
        ) from error


def _samples(library: ModuleType, file: Any, channel: Any) -> tuple[Floats, bool]:
    """A row of times and a row of values, and whether they come with Dewesoft's warning on CAN signals.

    Since its version 5.0.4 the native reader decodes those, and its status only warns that it may do so
    wrongly. The Python wrapper raises on that status, so the reader is called directly.
    """
    times, values = both = np.full((2, channel.number_of_samples), np.nan)
    start, count = ctypes.c_longlong(0), ctypes.c_longlong(len(times))
    status = library.DLL.DWIGetScaledSamples(
        file.reader_handle, channel.index, start, count, values.ctypes, times.ctypes
    )
    if status and status != library.DWStatus.DWSTAT_ERROR_CAN_NOT_SUPPORTED:
        raise library.DWError(status)
    return both, bool(status)


def _unpack(path: Path, folder: Path) -> dict[str, Any]:
    """Save each waveform as an array in `folder`, and say what they are."""
    library = _library(path)
    waveforms: list[dict[str, Any]] = []
    skipped, size = [], 0
    with library.DWFile(str(path)) as file:
        check_channels(path, len(file))
        for channel in file.values():
            real = (
                type(channel) is library.DWChannel and channel.data_type < library.DWDataType.dtComplexSingle
            )
            if not real or channel.array_size != 1:
                skipped.append(channel.name)
            elif channel.number_of_samples:
                size += channel.number_of_samples * np.dtype(np.float64).itemsize
                check_loaded(path, size)
                samples, warned = _samples(library, file, channel)
                np.save(folder / f"{len(waveforms)}.npy", samples)
                about = {"name": channel.name, "unit": channel.unit, "rate": channel.sample_rate}
                waveforms.append(about | {"warned": warned})
    return {"waveforms": waveforms, "skipped": skipped}


def _channel(about: dict[str, Any], saved: Path) -> Channel:
    times, values = np.load(saved)
    # Triggered storing leaves gaps in channels that have a fixed rate, too.
    timebase = find_timebase(times, 1.0)
    timebase = timebase.at(about["rate"]) if about["rate"] else timebase
    return Channel(about["name"], values.copy(), timebase.rate, plain_unit(about["unit"]), gaps=timebase.gaps)


def read(path: Path) -> Contents:
    """The file's waveforms, loaded whole. Spectra and other arrays are left out, with a notice."""
    _library(path)
    with tempfile.TemporaryDirectory() as folder:
        # -P keeps the working folder, which may be one of data, off the import path.
        subprocess.run([sys.executable, "-P", "-m", __name__, path, folder], capture_output=True, check=False)
        if not Path(folder, INDEX).exists():
            raise RuntimeError("Dewesoft's reader crashed on it")
        index = json.loads(Path(folder, INDEX).read_bytes())
        if "error" in index:
            raise ShaftwiseError(index["error"])
        waveforms, skipped = index["waveforms"], index["skipped"]
        channels = [_channel(about, Path(folder, f"{number}.npy")) for number, about in enumerate(waveforms)]
    if skipped and not channels:
        raise not_a_waveform(path, "spectra or other arrays")
    notices = [f"These are not waveforms, and were left out: {listing(skipped)}."] if skipped else []
    if doubtful := [about["name"] for about in waveforms if about["warned"]]:
        notices.append(
            f"Dewesoft warns that its reader may decode CAN signals wrongly: {listing(doubtful)}. "
            "Check them in DewesoftX before relying on them."
        )
    return Contents(tuple(channels), notices=tuple(notices), no_rate="has no evenly spaced samples")


def _main(path: Path, folder: Path) -> None:
    try:
        with reading(path):
            index = _unpack(path, folder)
    except ShaftwiseError as error:
        index = {"error": str(error)}
    (folder / INDEX).write_text(json.dumps(index), encoding="ascii")


if __name__ == "__main__":
    _main(*map(Path, sys.argv[1:]))
