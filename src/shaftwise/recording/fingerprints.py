"""Short marks of a signal's content, by which a copy or an overlapping cut of it is recognised."""

import hashlib

import numpy as np

from shaftwise.recording.signals import BLOCK_SAMPLES, Channel

# A mark is made where a sample is the highest in its stretch, since any cut that holds that sample and a
# stretch's worth around it will often choose it too.
STRETCHES = 32
MARKED_SAMPLES = 24


def fingerprints(channel: Channel) -> str:
    """The marks, joined by spaces. Each is the order of the samples after a peak, which no gain changes."""
    length = max(4 * MARKED_SAMPLES, len(channel) // STRETCHES)
    marks = set()
    for start in range(0, len(channel) - length + 1, length):
        stretch = channel.read(start, start + min(length, BLOCK_SAMPLES))
        peak = int(stretch[:-MARKED_SAMPLES].argmax())
        # The order of a smooth or repeating signal's samples is the same in every recording of it. That of
        # their high differences, which are mostly noise, is not.
        rough = np.diff(stretch[peak : peak + MARKED_SAMPLES], 4)
        # Those of noise alternate in sign. Where they do not, even they are the signal's.
        if rough[1:] @ rough[:-1] < 0 and len(np.unique(rough)) > MARKED_SAMPLES / 2:
            marks.add(hashlib.blake2b(np.argsort(rough, kind="stable").tobytes(), digest_size=6).hexdigest())
    return " ".join(sorted(marks))
