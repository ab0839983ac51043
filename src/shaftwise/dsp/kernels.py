"""The hot loops, compiled. Numba keeps them beside this file or, if that is read-only, in the user's cache."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

from shaftwise.core.arrays import Floats, Integers

F = TypeVar("F", bound=Callable[..., Any])

# The filter's taps run over this many outputs at a time, which stay in the first-level cache.
CHUNK = 512
ALL_BUT_SIGN = 2**63 - 1
ROOT_HALF_BITS = int(np.float64(0.5**0.5).view(np.int64))
LOG_TWO = float(np.log(2))
SMALLEST_NORMAL = float(np.finfo(np.float64).tiny)
SMALLEST_SPAN = 1e-290
MOST_BINS = 4096


def _compiled(*, reordered: bool) -> Callable[[F], F]:
    """Sums vectorise only if they may be `reordered`. The samples are finite: they have been checked."""

    options = {"nogil": True, "fastmath": reordered, "error_model": "numpy"}

    def compile_(function: F) -> F:
        try:
            return cast(F, numba.njit(cache=True, **options)(function))
        except RuntimeError:  # No folder can be written, so there is nowhere to keep it.
            return cast(F, numba.njit(**options)(function))

    return compile_


@_compiled(reordered=True)
def moments(rows: Floats, remove_mean: bool, roots: bool, crossings: bool) -> Floats:
    """`[10, rows]`: the mean; the second, third and fourth central moments; the least and greatest value;
    the mean magnitude and, if `roots`, the mean of its root; if `crossings`, those of zero and of the mean.

    Powers are taken about the mean, in a second pass, so a large offset costs no precision.
    """
    count = rows.shape[1]
    results = np.zeros((10, len(rows)))
    for number in range(len(rows)):
        row, total = rows[number], 0.0
        # With the bits of negative numbers flipped, the integers have the order of the values, and their
        # extremes vectorise.
        bits, low, high = row.view(np.int64), ALL_BUT_SIGN, -ALL_BUT_SIGN
        for index in range(count):
            total += row[index] - row[0]
            ordered = bits[index] ^ ((bits[index] >> 63) & ALL_BUT_SIGN)
            low, high = min(low, ordered), max(high, ordered)
        ends = np.array([low, high])
        least, greatest = (ends ^ ((ends >> 63) & ALL_BUT_SIGN)).view(np.float64)
        mean = row[0] + total / count
        zero = mean if remove_mean else 0.0
        second = third = fourth = magnitude = root = 0.0
        for index in range(count):
            deviation = row[index] - mean
            square = deviation * deviation
            second += square
            third += square * deviation
            fourth += square * square
            magnitude += abs(row[index] - zero)
        over_zero = over_mean = 0
        for index in range(count - 1 if crossings else 0):
            over_zero += (row[index] > zero) != (row[index + 1] > zero)
            over_mean += (row[index] > mean) != (row[index + 1] > mean)
        if roots:
            for index in range(count):
                root += np.sqrt(abs(row[index] - zero))
        results[:6, number] = (
            mean - zero,
            second / count,
            third / count,
            fourth / count,
            least - zero,
            greatest - zero,
        )
        results[6:, number] = magnitude / count, root / count, float(over_zero), float(over_mean)
    return results


# Fused operations would leave a rounding error where equal samples cancel, and its logarithm is large.
@_compiled(reordered=False)
def wavelet_step(rows: Floats, low_pass: Floats, high_pass: Floats) -> tuple[Floats, Floats]:
    """One level of the discrete wavelet transform, with mirrored ends: the approximation and the detail."""
    count, taps = rows.shape[1], len(low_pass)
    length = (count + taps - 1) // 2
    approximation, detail = np.empty((len(rows), length)), np.empty((len(rows), length))
    even, odd = np.empty(CHUNK + taps), np.empty(CHUNK + taps)
    for number in range(len(rows)):
        row = rows[number]
        for start in range(0, length, CHUNK):
            size = min(CHUNK, length - start)
            first, pairs = 2 * start + 2 - taps, size + taps // 2 - 1
            if first >= 0 and first + 2 * pairs <= count:
                part = row[first : first + 2 * pairs]
                for pair in range(pairs):
                    even[pair], odd[pair] = part[2 * pair], part[2 * pair + 1]
            else:
                for offset in range(2 * pairs):
                    place = first + offset
                    if not 0 <= place < count:
                        place %= 2 * count
                        place = min(place, 2 * count - 1 - place)
                    (odd if offset % 2 else even)[offset // 2] = row[place]
            lows, highs = approximation[number, start : start + size], detail[number, start : start + size]
            lows[:], highs[:] = 0.0, 0.0
            # In the order of the taps, so that the rounding is that of the plain convolution.
            for pair in range(taps // 2 - 1, -1, -1):
                evens, odds, tap = even[pair:], odd[pair:], taps - 1 - 2 * pair
                a, b, c, d = low_pass[tap], low_pass[tap - 1], high_pass[tap], high_pass[tap - 1]
                for index in range(size):
                    lows[index] = lows[index] + b * odds[index] + a * evens[index]
                    highs[index] = highs[index] + d * odds[index] + c * evens[index]
    return approximation, detail


@_compiled(reordered=True)
def entropies(rows: Floats) -> Floats:
    """`[2, rows]`: -Σ x² log x² and -Σ log x², in which an x of 0 counts nothing.

    The logarithm is written out, since a call to the library's would keep the loop from vectorising.
    """
    results, squares, fractions = np.zeros((2, len(rows))), np.empty(CHUNK), np.empty(CHUNK)
    square_bits, fraction_bits, exponents = squares.view(np.int64), fractions.view(np.int64), np.empty(CHUNK)
    for number in range(len(rows)):
        weighted = plain = 0.0
        for start in range(0, rows.shape[1], CHUNK):
            part = rows[number, start : start + CHUNK]
            for index in range(len(part)):
                square = part[index] * part[index]
                squares[index] = square if square >= SMALLEST_NORMAL else 1.0
            # Each square is a power of two times a fraction between √½ and √2.
            for index in range(len(part)):
                exponent = (square_bits[index] - ROOT_HALF_BITS) >> 52
                fraction_bits[index] = square_bits[index] - (exponent << 52)
                exponents[index] = np.int32(exponent)
            for index in range(len(part)):
                z = (fractions[index] - 1) / (fractions[index] + 1)
                w = z * z
                # The series of 2 artanh z, which is right to 1e-13 here.
                series = 1 + w * (
                    1 / 3 + w * (1 / 5 + w * (1 / 7 + w * (1 / 9 + w * (1 / 11 + w * (1 / 13 + w / 15)))))
                )
                log = 2 * z * series + exponents[index] * LOG_TWO
                weighted += squares[index] * log
                plain += log
        results[0, number], results[1, number] = -weighted, -plain
    return results


@_compiled(reordered=False)
def ranked_values(rows: Floats, ranks: Integers) -> Floats:
    """`[ranks, rows]`: the values that sorting would put at these rising ranks.

    A histogram tells which few samples can hold each rank, and only those are sorted.
    """
    count = rows.shape[1]
    bins = min(MOST_BINS, count // 4 + 1)
    results = np.empty((len(ranks), len(rows)))
    places = np.empty(count, np.uint16)
    gathered = np.empty(count + 1)
    for number in range(len(rows)):
        row = rows[number]
        # The range of a thin sample leaves out most outliers, which fall into the end bins.
        sample = row[:: count // 64 + 1]
        low, span = sample.min(), sample.max() - sample.min()
        scale = bins / span if span > SMALLEST_SPAN else 0.0
        for index in range(count):
            place = (row[index] - low) * scale
            place = place if place > 0.0 else 0.0
            places[index] = np.int32(place if place < bins - 1.0 else bins - 1.0)
        sizes = np.zeros(bins, np.int32)
        for index in range(count):
            sizes[places[index]] += 1
        ends = np.cumsum(sizes)
        holders, wanted = np.searchsorted(ends, ranks, side="right"), np.zeros(bins, np.uint8)
        wanted[holders] = 1
        kept = np.uint64(0)
        for index in range(count):
            gathered[kept] = row[index]
            kept += wanted[places[index]]
        ordered, passed_over = np.sort(gathered[:kept]), np.cumsum(sizes * (1 - wanted.astype(np.int32)))
        results[:, number] = ordered[ranks - passed_over[holders]]
    return results


@_compiled(reordered=True)
def without_sine(rows: Floats, basis: Floats, fit: Floats) -> tuple[Floats, Floats]:
    """Each row less its mean and the sine that fits it, and the means.

    `basis` is a cosine and a sine, and `fit` the two rows whose products with a signal are their amplitudes in it.
    """
    rest, means = np.empty_like(rows), np.empty(len(rows))
    for number in range(len(rows)):
        row, cosine, sine = rows[number], 0.0, 0.0
        means[number] = mean = row.sum() / len(row)
        for index in range(len(row)):
            cosine += (row[index] - mean) * fit[0, index]
            sine += (row[index] - mean) * fit[1, index]
        for index in range(len(row)):
            rest[number, index] = row[index] - mean - cosine * basis[0, index] - sine * basis[1, index]
    return rest, means


@_compiled(reordered=False)
def there_and_back(rows: Floats, top: Floats, bottom: Floats, edge: int) -> None:
    """Run a second-order filter of unit gain at 0 Hz forward and back over each row, in place.

    As in SciPy's `filtfilt`, each end is mirrored by `edge` samples, and each pass starts in its steady state.
    """
    count = rows.shape[1]
    work = np.empty(count + 2 * edge)
    for row in rows:
        for index in range(count):
            work[edge + index] = row[index]
        for index in range(edge):
            work[index], work[edge + count + index] = row[edge - index], row[count - 2 - index]
        for run in (work[::1], work[::-1]):
            last = before = out = earlier = run[0]
            for index in range(len(run)):
                value = run[index]
                new = top[0] * value + top[1] * last + top[2] * before - bottom[2] * earlier - bottom[1] * out
                before, last, earlier, out = last, value, out, new
                run[index] = new
        for index in range(count):
            row[index] = work[edge + index]
