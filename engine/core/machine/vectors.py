"""Vectors of 64 bytes, as values in kernels. `+`, `-`, `*`, `/` and `>>` work lane by lane.

They are LLVM's own vector types, so one source gives single AVX-512 instructions, pairs of AVX2
ones, or fours of SSE2 or NEON, and the same results on all of them. Their code is in
`compiler/lanes.py` and `compiler/conversions.py`.
"""

from typing import Annotated, Any

import numpy as np

from .jit import instruction

VECTOR_BITS = 512
LANES_16, LANES_32 = VECTOR_BITS // 16, VECTOR_BITS // 32
# Where each byte of `pack_bytes` comes from: eight lanes of one vector, then eight of the other.
PACKED_ORDER = [
    vector * LANES_16 + start + lane
    for start in range(0, LANES_16, 8)
    for vector in range(2)
    for lane in range(8)
]

# For the signatures of kernels.
Floats = Annotated[Any, np.float32]
Ints = Annotated[Any, np.int32]
Shorts = Annotated[Any, np.int16]


@instruction
def load_vector(array: Any, index: int) -> Any:
    """The items from this index on, as many as fit."""


@instruction
def store_vector(array: Any, index: int, vector: Any) -> None:
    """The lanes must be of the array's type."""


@instruction
def prefetch_vector(array: Any, index: int) -> None:
    """Start bringing what `load_vector` would read into the cache, and go on without waiting."""


@instruction
def filled(dtype: Any, value: float) -> Any:
    """`filled(np.int32, 7)` has 7 in every lane."""


@instruction
def maximum(a: Any, b: Any) -> Any:
    """Lane by lane."""


@instruction
def minimum(a: Any, b: Any) -> Any:
    """Lane by lane."""


@instruction
def saturating_add(a: Any, b: Any) -> Any:
    """A sum that would overflow stays at the limit."""


@instruction
def square_root(floats: Floats) -> Floats:
    """Lane by lane."""


@instruction
def multiply_pairs(a: Shorts, b: Shorts) -> Any:
    """Multiply int16 lanes into int32, and add neighbours. On x86 this is one PMADDWD."""


@instruction
def add_pair_products(total: Ints, a: Shorts, b: Shorts) -> Ints:
    """`total + multiply_pairs(a, b)`. With AVX-512, LLVM would join such sums in one slow chain."""


@instruction
def multiply_high(a: Shorts, b: Shorts) -> Shorts:
    """`a * b >> 16`, with no overflow on the way."""


@instruction
def add_byte_products(total: Any, unsigned: Any, signed: Any) -> Any:
    """Multiply uint8 by int8 lanes, and add each four neighbours to a lane of an int32 total.

    The unsigned bytes must be below 128, because most processors add pairs of products in int16.
    """


@instruction
def sum_of_lanes(vector: Any) -> Any:
    """Of int32 lanes. They are added in 64 bits, so the sum cannot overflow."""


@instruction
def sum_of_small_lanes(vector: Any) -> Any:
    """Of int32 lanes whose sum fits in 32 bits, which is quicker."""


@instruction
def bits_at(words: Any, number: int) -> Any:
    """The bit with this number from each of eight int64 lanes, as a byte."""


@instruction
def sum_of_floats(floats: Floats) -> Any:
    """They are added in the same order on every processor."""


@instruction
def largest_lane(vector: Any) -> Any:
    """Of int32 lanes."""


@instruction
def can_list_bits() -> Any:
    """Is `list_bits` a single instruction here? Elsewhere it is much slower than a loop."""


@instruction
def list_bits(bits: int) -> Any:
    """The numbers of up to 32 set bits, lowest first, as uint16 lanes. The other lanes are junk."""


@instruction
def load_as_floats(array: Any, index: int) -> Floats:
    """Sixteen small integers, as a vector of float32."""


@instruction
def store_narrowed(array: Any, index: int, vector: Any) -> None:
    """Store the low bits of each integer lane, as many as an item of the array has."""


@instruction
def round_and_join(low: Floats, high: Floats) -> Shorts:
    """Two vectors of float32 as one of int16, which each lane must fit."""


@instruction
def pack_bytes(a: Shorts, b: Shorts) -> Any:
    """Both, clipped to uint8, in `PACKED_ORDER`. Any other order would cost x86 a shuffle."""


@instruction
def nonzero_groups(vector: Any, first: int) -> Any:
    """A bit for each of eight groups of four uint8 lanes, set unless all four are zero.

    The first of the groups is number 0 or 8. The lanes must be below 128.
    """


@instruction
def load_repeated(dtype: Any, array: Any, index: int) -> Any:
    """The four bytes from this index on, sixteen times over, as lanes of this type."""


@instruction
def store_eight_bytes(array: Any, index: int, word: int) -> None:
    """From this index on, lowest first."""
