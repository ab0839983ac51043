"""WAV, FLAC and their kin. Integer samples are scaled to ±1, and have no unit."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from shaftwise.core.arrays import Floats
from shaftwise.io.contents import Contents, Decoded, Lazy
from shaftwise.io.limits import check_channels, check_unpacked
from shaftwise.recording import Channel

# All channels are decoded to get one, so this many values are taken at a time.
DECODED_VALUES = 1 << 20
KEPT_VALUES = 1 << 21
# Tags after the samples make a file a little longer than its header says.
MAX_TAIL = 1.1


def _fetch(path: Path, channel: int, start: int, stop: int) -> Floats:
    with soundfile.SoundFile(path) as file:
        file.seek(start)
        if file.channels == 1:
            return np.asarray(file.read(stop - start))
        step = DECODED_VALUES // file.channels
        counts = (min(step, stop - at) for at in range(start, stop, step))
        return np.concatenate([file.read(count, always_2d=True)[:, channel].copy() for count in counts])


def _fetcher(path: Path, about: Any) -> Callable[[int, int, int], Floats]:
    """A short file is decoded once for all its channels and all who read them."""
    if about.frames * about.channels > KEPT_VALUES:
        return partial(_fetch, path)

    @Decoded
    def whole(_: int) -> Floats:
        # libsndfile hands floats over as they are, but is slow to widen them.
        values = soundfile.read(
            path, dtype="float32" if about.subtype == "FLOAT" else "float64", always_2d=True
        )[0]
        return np.ascontiguousarray(values.T, dtype=np.float64)

    return lambda channel, start, stop: whole(0)[channel, start:stop]


def _damage(about: Any, size: int) -> tuple[str, ...]:
    """libsndfile reads what it can, and logs the sizes in the header. `size` is the file's, in bytes."""
    # In RF64 and W64 only the whole file's size is checked, and in the others that of the samples.
    checked = "Riff size|riff" if about.format in ("RF64", "W64") else "data|SSND"
    sizes = re.search(rf"(?:{checked}) *: (\d+) \(should be (\d+)\)", about.extra_info)
    whole = re.search(r"(?:RIFF|Riff size|FORM) *: (\d+)", about.extra_info)
    if sizes and int(sizes[1]) > int(sizes[2]):
        cause = "is cut short"
    elif whole and size > MAX_TAIL * int(whole[1]) and "closed properly" not in about.extra_info:
        cause = "is longer than its header says, as when a recorder was not stopped"
    else:
        return ()
    return (f"The file {cause}. Its first {about.frames} samples were read.",)


def read(path: Path) -> Contents:
    """The channels of a sound file, named ch1, ch2, ... Their samples stay on disk."""
    about = soundfile.info(path)
    check_channels(path, about.channels)
    check_unpacked(path, about.frames * about.channels)
    fetch = _fetcher(path, about)
    channels = (
        Channel(f"ch{at + 1}", Lazy(path, about.frames, partial(fetch, at)), float(about.samplerate))
        for at in range(about.channels)
    )
    return Contents(tuple(channels), notices=_damage(about, path.stat().st_size))
