"""The course of a speed that drifts, found as the one that makes the lines of some signals sharpest.

No line needs a name or has to stand clear: all that follow the shaft move by the same share. Short frames are first
slid over one another on a logarithmic frequency axis. The course is then trimmed until the lines are coherent.

`traces` are rows with white noise and at least four samples to the cycle of their highest line.
"""

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, uniform_filter1d

from shaftwise.core.arrays import Floats, Integers
from shaftwise.dsp import fft
from shaftwise.dsp.spectra import hann

# Longer frames smear the lines themselves, and shorter ones drown them.
FRAME_TURNS = 12
FEWEST_TURNS = 16
# The speed is first followed in steps of this share. It may change by MOST_STEPS of them in half a frame.
STEP = 0.002
MOST_STEPS = 14
# Frames further apart than this are not compared, so that the work grows only as the length does.
MOST_LAG = 24
BEAM = 120
# What a change of one step in the slope costs, in log odds.
STIFFNESS = 0.25
# Lines are asked to be coherent over at most so many revolutions.
COHERENT_TURNS = 160
# A line is sharp if it has this many times the mean power of the bins around it.
SHARP = 6.0
AROUND_BINS = 40
TRIMS = 3


def sharpness(traces: Floats, per_turn: float) -> float:
    """How far the sharp lines stand out, summed. One line gives at most 20, and a smeared one nothing."""
    pieces = _pieces(traces, per_turn)
    power = np.abs(fft.rfft(pieces * hann(pieces.shape[-1], np.float32)))[..., : pieces.shape[-1] // 4] ** 2
    return float(np.maximum(standing(power) - SHARP, 0).sum()) / pieces.shape[1]


def standing(power: Floats, padding: int = 1) -> Floats:
    """Each bin's power over the mean around it. It is large only for a line that is both strong and narrow."""
    # Where a spectrum ends in zeros, the running mean is left with rounding errors.
    least = 1e-10 * power.max(axis=-1, keepdims=True) + 1e-30
    return np.asarray(power / np.maximum(uniform_filter1d(power, AROUND_BINS * padding), least))


def steadied(traces: Floats, speeds: Floats) -> Floats:
    """The traces at even steps of the angle. `speeds` has the speed over its mean at each sample."""
    count = len(speeds)
    places = np.interp(np.arange(count), np.cumsum(speeds) - speeds[0], np.arange(count))
    below = np.minimum(places.astype(np.int64), count - 2)
    share = (places - below).astype(np.float32)
    return np.asarray(traces.take(below, axis=1) * (1 - share) + traces.take(below + 1, axis=1) * share)


def rough_course(traces: Floats, per_turn: float, frame_turns: float = FRAME_TURNS) -> Floats:
    """The speed over its mean at each sample, to some tenths of a per cent."""
    count = traces.shape[-1]
    length = int(min(frame_turns * per_turn, count / 3.5 * frame_turns / FRAME_TURNS))
    starts = np.linspace(0, count - length, round(2 * count / length) - 1).astype(np.int64)
    steps = gaussian_filter1d(
        _best_path(_agreement(traces, starts, length)).astype(np.float64), 0.5, mode="nearest"
    )
    # The first and the last slope carry on to the ends.
    ends = np.array([0, count]) - (centres := starts + length / 2)[[0, -1]]
    beyond = steps[[0, -1]] + ends * np.diff(steps)[[0, -1]] / np.diff(centres)[[0, -1]]
    speeds = np.exp(STEP * np.interp(np.arange(count), [0, *centres, count], [beyond[0], *steps, beyond[1]]))
    return np.asarray(speeds / speeds.mean())


def fine_course(traces: Floats, speeds: Floats, per_turn: float) -> Floats:
    """The rough course, improved for as long as that sharpens the lines."""
    best = sharpness(steadied(traces, speeds), per_turn)
    for step in (_slid, *[_trimmed] * TRIMS):
        tried = speeds * np.interp(
            np.cumsum(speeds), np.arange(len(speeds)), step(steadied(traces, speeds), per_turn)
        )
        tried /= tried.mean()
        if (score := sharpness(steadied(traces, tried), per_turn)) > best:
            best, speeds = score, tried
    return speeds


def _slid(traces: Floats, per_turn: float) -> Floats:
    """What frames of half the length still show. They see the bends and the ends of a course better."""
    return rough_course(traces, per_turn, FRAME_TURNS / 2)


def _trimmed(traces: Floats, per_turn: float) -> Floats:
    """The speed, by how far the traces lead or lag the steady tones that fit them best."""
    pieces = _pieces(traces, per_turn)
    length = pieces.shape[-1]
    padded = fft.next_fast_len(2 * length, real=True)
    lines = fft.rfft(pieces, padded)[..., : padded // 4]
    power = np.abs(lines) ** 2
    tall = standing(power, 2)
    peaks = (tall >= SHARP) & (power == maximum_filter1d(power, AROUND_BINS // 2))
    # Both neighbours go with a peak, which may lie between the bins. A very strong one counts as a strong one.
    weights = maximum_filter1d(np.stack([peaks, peaks * tall / np.maximum(power, 1e-20)]), 3)
    turning = (2j * np.pi / padded * np.arange(padded // 4)).astype(np.complex64)
    slope, weighed = fft.irfft(lines * turning * weights, padded)[..., :length]
    sums = np.stack([(pieces * weighed).sum(axis=0), (slope * weighed).sum(axis=0)])
    lead, weight = _smoothed(sums, min(FRAME_TURNS * per_turn / 3, length / 12))
    change = np.gradient(lead / (weight + 0.1 * weight.mean(axis=-1, keepdims=True) + 1e-20), axis=-1)
    change = (change - change.mean(axis=-1, keepdims=True)).clip(-5 * STEP, 5 * STEP)
    return np.asarray(1 + np.pad(change.ravel(), (0, traces.shape[-1] - change.size), mode="edge"))


def _smoothed(values: Floats, spread: float) -> Floats:
    """Three running means are close to a Gaussian of that spread, and far quicker."""
    for _ in range(3):
        values = uniform_filter1d(values, round(spread) * 2 + 1, mode="constant")
    return values


def _pieces(traces: Floats, per_turn: float) -> Floats:
    count = int(np.ceil(traces.shape[-1] / per_turn / COHERENT_TURNS))
    return traces[:, : traces.shape[-1] // count * count].reshape(len(traces), count, -1)


def _agreement(traces: Floats, starts: Integers, length: int) -> Floats:
    """`[frame, lag, shift]`: about the log odds that a frame is that earlier one, moved up by so many steps."""
    frames = np.lib.stride_tricks.sliding_window_view(traces, length, axis=-1)[:, starts]
    padded = fft.next_fast_len(2 * length, real=True)
    power = np.abs(fft.rfft(frames * hann(length, np.float32), padded)[..., : padded // 4]) ** 2
    heights = np.log1p(standing(power) / 2)
    bins = np.exp(np.arange(np.log(8), np.log(padded // 4 - 1), STEP))
    below = bins.astype(np.int64)
    share = (bins - below).astype(np.float32)
    heights -= uniform_filter1d(heights, AROUND_BINS)
    # Each bin counts once, however many steps it spans.
    heights *= np.sqrt(np.arange(padded // 4) * STEP / 3, dtype=np.float32) / (heights.std() or 1)
    size = fft.next_fast_len(len(bins) + MOST_LAG * MOST_STEPS, real=True)
    lines = fft.rfft(
        heights.take(below, axis=-1) * (1 - share) + heights.take(below + 1, axis=-1) * share, size
    )
    # Only the shifts that a path can make are kept, with the negative ones at the end.
    shifts = np.fft.ifftshift(np.arange(-MOST_LAG * MOST_STEPS, MOST_LAG * MOST_STEPS))
    agreement = np.zeros((len(starts), min(MOST_LAG, len(starts)), len(shifts)), dtype=np.float32)
    # Frames that overlap share their noise, and would agree at no shift.
    mirrored = lines.conj() * len(traces) ** -0.5
    for lag in range(2, agreement.shape[1]):
        products = (lines[:, lag:] * mirrored[:, :-lag]).sum(axis=0)
        agreement[lag:, lag] = fft.irfft(products, size).take(shifts, axis=-1)
    return np.asarray(agreement)


def _best_path(agreement: Floats) -> Integers:
    """Each frame's speed in steps over the first one's, by a beam search."""
    paths, scores = np.zeros((1, 1), dtype=np.int64), np.zeros(1)
    moves = np.arange(-MOST_STEPS, MOST_STEPS + 1)
    for frame in range(1, len(agreement)):
        tried = paths[:, -1:] + moves
        bend = np.abs(moves - (paths[:, -1:] - paths[:, -2:-1])) if frame > 1 else np.abs(moves)[None] / 4
        totals = scores[:, None] - STIFFNESS * bend**2
        for lag in range(2, min(agreement.shape[1], frame + 1)):
            totals += agreement[frame, lag].take(tried - paths[:, -lag, None])
        best = np.argsort(-totals, axis=None)[:BEAM]
        scores, (parents, chosen) = totals.flat[best], np.divmod(best, len(moves))
        paths = np.column_stack([paths[parents], tried[parents, chosen]])
    return np.asarray(paths[0])
