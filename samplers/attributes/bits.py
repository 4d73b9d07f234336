"""Sets of features, each a row of words, so that what two nodes share is found without a look at every feature."""

import numpy as np

from paintbox.samplers.arrays import Ints
from paintbox.samplers.compiling import inlined

_SHIFT, _LOW = 5, 31  # 32 bits are used of each word


@inlined
def words_for(features: int) -> int:
    return (features >> _SHIFT) + 1


@inlined
def has(sets: Ints, row: int, m: int) -> bool:
    return bool((sets[np.uint64(row), np.uint64(m >> _SHIFT)] >> (m & _LOW)) & 1)


@inlined
def put(sets: Ints, row: int, m: int, present: bool) -> None:
    word, bit = sets[row, m >> _SHIFT], 1 << (m & _LOW)
    sets[row, m >> _SHIFT] = word | bit if present else word & ~bit


@inlined
def lowest(word: int, bits: int) -> int:
    """The first feature among a word's bits, from a float's exponent. `bits &= bits - 1` then removes it."""
    return int((word << _SHIFT) + (np.float64(bits & -bits).view(np.int64) >> 52) - 1023)
