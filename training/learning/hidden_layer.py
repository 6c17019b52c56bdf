"""The hidden layer of some samples, and its gradient. A head does the rest of the network.

Only about 22 of the 768 inputs are on, so the layer is a sum of a few rows of weights, and its
gradient goes back to the same rows. Memory is the limit, and three things ease it. The rows and
their gradients are 16-bit integers. The layer is cut into tiles whose rows fit in the cache, and a
whole chunk of samples goes through one tile at a time. And a sum is mended from that of a position
much like it, as `views.py` lists.
"""

import numpy as np

from ...engine.core.eval.architecture import HIDDEN_ONE, MAX_WIDTH
from ...engine.core.machine.intrinsics import clear_record, prefetch
from ...engine.core.machine.jit import kernel
from ...engine.core.machine.records import I16, I64, U8, Array, Record, Ref, array
from ...engine.core.machine.vectors import (
    LANES_16,
    Shorts,
    filled,
    load_vector,
    maximum,
    minimum,
    saturating_add,
    store_narrowed,
    store_vector,
)
from .views import CHUNK, LOOK_AHEAD, ROWS_A_BUCKET, Chunk

TILE = 2 * LANES_16  # neurons
MAX_TILES = MAX_WIDTH // TILE


class HalfRow(Record):
    """One cache line."""

    values: Array[I16] = array(LANES_16)


class Row(Record):
    """One input's hidden weights within a tile, or their gradient."""

    low: HalfRow
    high: HalfRow


class HiddenPass(Record):
    """One thread's way through the layer, there and back."""

    tiles: I64
    chunk: Chunk
    rows: Ref[Array[Row]]  # [tile, king bucket, input]
    row_gradients: Ref[Array[Row]]
    sums: Row  # of the last view
    later_gradient: Row  # of the views that were mended from the next one back
    clipped: Array[Array[Array[U8]]] = array(MAX_TILES, 2 * CHUNK, TILE)  # [tile][view][neuron]


@kernel
def first_row(hidden: HiddenPass, tile: int) -> int:
    return tile * hidden.chunk.king_buckets * ROWS_A_BUCKET


@kernel
def fetch(row: Row) -> None:
    prefetch(row.low)
    prefetch(row.high)


@kernel
def pass_forward(hidden: HiddenPass, tile: int, index: int) -> Array[U8]:
    """One view's neurons in a tile. The views must come in order."""
    chunk, rows, first = hidden.chunk, hidden.rows, first_row(hidden, tile)
    view, clipped, sums = chunk.views[index], hidden.clipped[tile][index], hidden.sums
    zero, one = filled(np.int16, 0), filled(np.int16, HIDDEN_ONE)
    low, high = load_vector(sums.low.values, 0), load_vector(sums.high.values, 0)
    if view.is_fresh:
        low = high = zero
    for place in range(view.first_change, view.end_of_changes):
        fetch(rows[first + chunk.changes[place + LOOK_AHEAD].row])
        change = chunk.changes[place]
        row, sign = rows[first + change.row], filled(np.int16, change.sign)
        low += sign * load_vector(row.low.values, 0)
        high += sign * load_vector(row.high.values, 0)
    store_vector(sums.low.values, 0, low)
    store_vector(sums.high.values, 0, high)
    store_narrowed(clipped, 0, minimum(maximum(low, zero), one))
    store_narrowed(clipped, LANES_16, minimum(maximum(high, zero), one))
    return clipped


@kernel
def add_to(half: HalfRow, more: Shorts) -> Shorts:
    total = saturating_add(load_vector(half.values, 0), more)
    store_vector(half.values, 0, total)
    return total


@kernel
def pass_back(hidden: HiddenPass, tile: int, index: int, low: Shorts, high: Shorts) -> None:
    """Give the rows the gradient of one view's sums. The views must come in reverse order.

    A change lasts until the next fresh view. So going backwards, its gradient is a running sum.
    """
    chunk, rows, first = hidden.chunk, hidden.row_gradients, first_row(hidden, tile)
    view, later = chunk.views[index], hidden.later_gradient
    all_low, all_high = add_to(later.low, low), add_to(later.high, high)
    for place in range(view.first_change, view.end_of_changes):
        fetch(rows[first + chunk.changes[max(place - LOOK_AHEAD, 0)].row])
        change = chunk.changes[place]
        row, sign = rows[first + change.row], filled(np.int16, change.sign)
        add_to(row.low, sign * all_low)
        add_to(row.high, sign * all_high)
    if view.is_fresh:
        clear_record(later)
