"""Where the windows of a recording lie, and their samples, a block at a time."""

from collections.abc import Iterator, Sequence

import numpy as np

from shaftwise.core.arrays import Floats, Integers
from shaftwise.core.errors import refusal
from shaftwise.dsp.resampling import resample, windows_at
from shaftwise.features.plan import RATE_TOLERANCE, Plan
from shaftwise.recording import BLOCK_SAMPLES, Channel

# A window is held in memory several times over, so a recipe that takes whole recordings has this limit.
MAX_WINDOW_SAMPLES = 1 << 25
# Up to this share of a window may go unread at the end.
LEFT_OVER = 0.1


def window_times(channels: Sequence[Channel], plan: Plan) -> tuple[float, Floats]:
    """The length of a window and the start of each, in seconds."""
    shortest = min(channels, key=lambda channel: channel.seconds)
    seconds = plan.window_seconds or shortest.seconds
    if plan.any_rate:
        seconds = min(seconds, shortest.seconds)
    if shortest.seconds < seconds * (1 - RATE_TOLERANCE):
        raise refusal("too_short.windows", seconds=shortest.seconds, needed_seconds=seconds)
    fastest = max(channel.rate for channel in channels)
    if seconds * fastest > MAX_WINDOW_SAMPLES:
        raise refusal(
            "window_too_long",
            seconds=seconds,
            samples=MAX_WINDOW_SAMPLES,
        )
    stride = max(seconds * (1 - plan.overlap), 1 / fastest)
    spare = shortest.seconds - seconds * (1 - RATE_TOLERANCE)
    starts = np.arange(int(spare / stride) + 1, dtype=np.float64) * stride
    # Such windows are long, and a fault may lie in what they leave over. One more ends with the recording.
    last = shortest.seconds - seconds
    return seconds, np.append(starts, last) if plan.pooled and last - starts[
        -1
    ] > LEFT_OVER * seconds else starts


def window_blocks(channel: Channel, sample_rate: float, seconds: float, starts: Floats) -> Iterator[Floats]:
    """`[windows, samples]` at `sample_rate`, about a block's worth at a time."""
    length = max(1, min(round(seconds * channel.rate), len(channel)))
    firsts: Integers = np.minimum(np.rint(starts * channel.rate).astype(np.int64), len(channel) - length)
    count = max(1, BLOCK_SAMPLES // length)
    for begin in range(0, len(firsts), count):
        chosen = firsts[begin : begin + count]
        block = channel.read(int(chosen[0]), int(chosen[-1]) + length)
        windows = windows_at(block, chosen - chosen[0], length=length)
        if channel.rate > sample_rate * (1 + RATE_TOLERANCE):
            windows = resample(windows, channel.rate, to_rate=sample_rate)
        yield _exactly(windows, max(1, round(seconds * sample_rate)))


def _exactly(windows: Floats, length: int) -> Floats:
    """Rounding can leave a window a sample or so off the planned length."""
    missing = length - windows.shape[-1]
    return np.pad(windows, ((0, 0), (0, missing)), mode="reflect") if missing > 0 else windows[:, :length]
