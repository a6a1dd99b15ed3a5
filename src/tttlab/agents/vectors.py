"""Vectors of LANES float32 numbers, which compiled code keeps in the processor's registers.

`array[row, span(n)]` is one, and + - * / and np.sqrt work on it lane by lane. So no sum depends on
the width of the registers, and the bits are the same everywhere. loop/vectors.py compiles them.
"""

import numpy as np
from numpy.typing import NDArray

Singles = NDArray[np.float32]

LANES = 64


def span(number: int) -> slice:
    """The columns that hold a row's vector of this number."""
    return slice(number * LANES, (number + 1) * LANES)


def aligned(array: Singles) -> Singles:
    """A copy that starts on a cache line, from which vectors are read a fifth faster."""
    room = np.empty(array.size + 16, np.float32)
    copy = room[-room.ctypes.data % 64 // 4 :][: array.size].reshape(array.shape)
    copy[...] = array
    return copy


def zeros() -> Singles:
    return np.zeros(LANES, np.float32)


def where_positive(test: Singles, vector: Singles) -> Singles:
    """`vector`, with 0 in the lanes in which `test` is 0 or less."""
    return np.where(test <= 0, np.float32(0), vector)


def total(vector: Singles) -> np.float32:
    """The sum of the lanes, by folding them in half."""
    while len(vector) > 1:
        vector = vector[: len(vector) // 2] + vector[len(vector) // 2 :]
    return np.float32(vector[0])
