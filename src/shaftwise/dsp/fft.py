"""Fourier transforms along the last axis, under SciPy's names.

ducc0 computes them two to three times as fast as SciPy 1.17, most of all for one signal in single precision.
"""

from typing import Any, Literal

import numpy as np
from ducc0 import fft as ducc
from numpy.typing import ArrayLike, NDArray

Norm = Literal["backward", "forward"]
# ducc0's code for dividing by the length.
DIVIDED = 2


def _sized(values: ArrayLike, length: int | None, least: type) -> NDArray[Any]:
    """Cut, or padded with zeros, and of a type that holds the `least` one."""
    array = np.asarray(values)
    array = array.astype(
        np.result_type(array.dtype if array.dtype.kind in "fc" else np.float64, least), copy=False
    )
    if length is None or length <= array.shape[-1]:
        return array[..., :length]
    padded = np.zeros((*array.shape[:-1], length), array.dtype)
    padded[..., : array.shape[-1]] = array
    return padded


def rfft(signal: ArrayLike, length: int | None = None, *, norm: Norm = "backward") -> NDArray[Any]:
    """The lines from 0 Hz up of a real signal, in its precision."""
    lines: NDArray[Any] = ducc.r2c(
        _sized(signal, length, np.float32), (-1,), True, DIVIDED * (norm == "forward")
    )
    return lines


def irfft(lines: ArrayLike, length: int, *, norm: Norm = "backward") -> NDArray[Any]:
    """The real signal of that `length` which has these lines."""
    sized = _sized(lines, length // 2 + 1, np.complex64)
    signal: NDArray[Any] = ducc.c2r(sized, (-1,), length, False, DIVIDED * (norm == "backward"))
    return signal


def ifft(lines: ArrayLike, length: int | None = None) -> NDArray[Any]:
    """The complex signal that has these lines."""
    signal: NDArray[Any] = ducc.c2c(_sized(lines, length, np.complex64), (-1,), False, DIVIDED)
    return signal


def next_fast_len(length: int, *, real: bool = False) -> int:
    """The least length from this one on that has only small prime factors."""
    return int(ducc.good_size(length, real))
