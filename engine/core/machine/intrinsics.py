"""Machine instructions that Python has no word for. LLVM has a fallback for each on any CPU.

The bodies say what they do. Kernels get the instructions themselves, from `compiler/scalars.py`.
"""

import math
from typing import Any

from .jit import instruction
from .records import Record

ALL_BITS = (1 << 64) - 1


def _wrapped(number: int) -> int:
    return (number + (1 << 63) & ALL_BITS) - (1 << 63)


@instruction
def popcount(bits: int) -> int:
    return (bits & ALL_BITS).bit_count()


@instruction
def lowest(bits: int) -> int:
    """The number of the lowest set bit. There must be one."""
    return (bits & -bits).bit_length() - 1


@instruction
def without_lowest(bits: int) -> int:
    return _wrapped(bits & (bits - 1))


@instruction
def shift_right(bits: int, count: int) -> int:
    """Bitboards are signed, so `>>` would copy h8 downwards."""
    return _wrapped((bits & ALL_BITS) >> count)


@instruction
def rotate_left(bits: int, count: int) -> int:
    """The count is from 0 to 63."""
    return _wrapped(bits << count | (bits & ALL_BITS) >> (64 - count))


@instruction
def wrapping_subtract(a: int, b: int) -> int:
    return _wrapped(a - b)


@instruction
def wrapping_multiply(a: int, b: int) -> int:
    return _wrapped(a * b)


@instruction
def divide(a: int, b: int) -> int:
    """Rounds toward zero, unlike `//`, so that a score and its negation shrink alike."""
    return a // b if (a < 0) == (b < 0) else -(-a // b)


@instruction
def root_of(number: float) -> float:
    """numba's `math.sqrt` would call the C library."""
    return math.sqrt(number)


@instruction
def scale_to_range(key: int, size: int) -> int:
    """Map a random 64-bit key evenly onto range(size), without a division."""
    return (key & ALL_BITS) * size >> 64


# The rest concern addresses or the processor, and so exist only in compiled code.


@instruction
def copy_record(target: Record, source: Record) -> None:
    """The two must be of one class."""


@instruction
def clear_record(record: Record) -> None:
    """Set every byte to zero."""


@instruction
def prefetch(place: Any) -> None:
    """Start bringing a record or a short array into the cache, and go on without waiting."""


@instruction
def is_raised(flag: Record) -> Any:
    """Read a byte that another thread sets. A plain read would be hoisted out of its loop."""


@instruction
def read_afresh() -> None:
    """Make LLVM forget what it has written so far, so that it loads it again. It adds no code."""


@instruction
def neighbour(record: Record, distance: int) -> Any:
    """The record so many places on in its array, or back if the distance is negative."""


@instruction
def adopt_values(values: Record) -> None:
    """Make `params` give these `TunedValues`. Outside a tuning build, it has no effect."""
