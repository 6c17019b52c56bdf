"""The network's loss on some samples, and its gradient.

Only about 22 of the 768 inputs are on, so the first layer is a sum of a few rows of weights, and
its gradient goes back to the same rows. Memory is the limit, and three things ease it. The rows and
their gradients are 16-bit integers. The hidden layer is cut into tiles whose rows fit in the cache,
and a whole chunk of samples goes through one tile at a time. And a sum is mended from that of a
position much like it, as `views.py` lists.
"""

import numpy as np

from ...engine.core.eval.architecture import HIDDEN_ONE, MAX_BUCKETS, MAX_WIDTH
from ...engine.core.machine.intrinsics import prefetch
from ...engine.core.machine.jit import entry_point, kernel, large_kernel
from ...engine.core.machine.records import F32, I16, I32, I64, U8, Array, Record, Ref, array
from ...engine.core.machine.vectors import (
    LANES_16,
    LANES_32,
    Floats,
    Shorts,
    filled,
    load_as_floats,
    load_vector,
    maximum,
    minimum,
    round_and_join,
    saturating_add,
    store_narrowed,
    store_vector,
    sum_of_floats,
)
from ..games.samples import RUN, Sample, sigmoid
from .views import CHUNK, LOOK_AHEAD, ROWS_A_BUCKET, Chunk, fill_chunk, view_of

TILE = 2 * LANES_16  # neurons
MAX_TILES = MAX_WIDTH // TILE
# The integer for a gradient of 1.0. One sample's is below that, and a step's sum saturates there.
GRADIENT_ONE = 1 << 15
# Most of a sample's error is shared by the others from its run, which are a move or two away. That
# part is learnt by heart, and decides no move. So each error counts less this much of each other's.
SHARED_ERROR = 0.9 / RUN


class HalfRow(Record):
    """One cache line."""

    values: Array[I16] = array(LANES_16)


class Row(Record):
    """One input's hidden weights within a tile, or their gradient."""

    low: HalfRow
    high: HalfRow


class Head(Record):
    """The output layer, or its gradient."""

    bias: Array[F32] = array(LANES_32)  # [output bucket]
    # [output bucket][ours or theirs][neuron]
    weights: Array[Array[Array[F32]]] = array(MAX_BUCKETS, 2, MAX_WIDTH)


class Workspace(Record):
    tiles: I64
    chunk: Chunk
    rows: Ref[Array[Row]]  # [tile, king bucket, input]
    row_gradients: Ref[Array[Row]]
    head: Ref[Head]
    head_gradient: Ref[Head]
    errors: Array[F32] = array(CHUNK)  # as White sees them
    gains: Array[F32] = array(CHUNK)  # the slope of each error with respect to the output
    clipped: Array[Array[Array[U8]]] = array(MAX_TILES, 2 * CHUNK, TILE)  # the hidden layer


@kernel
def first_row(work: Workspace, tile: int) -> int:
    return tile * work.chunk.king_buckets * ROWS_A_BUCKET


@kernel
def fetch(row: Row) -> None:
    prefetch(row.low)
    prefetch(row.high)


@large_kernel
def forward(work: Workspace, view_count: int, tile: int) -> None:
    chunk, rows, head, first = work.chunk, work.rows, work.head, first_row(work, tile)
    zero, one = filled(np.int16, 0), filled(np.int16, HIDDEN_ONE)
    low = high = zero
    for index in range(view_count):
        view, clipped = chunk.views[index], work.clipped[tile][index]
        if view.is_fresh:
            low = high = zero
        for place in range(view.first_change, view.end_of_changes):
            fetch(rows[first + chunk.changes[place + LOOK_AHEAD].row])
            change = chunk.changes[place]
            row, sign = rows[first + change.row], filled(np.int16, change.sign)
            low += sign * load_vector(row.low.values, 0)
            high += sign * load_vector(row.high.values, 0)
        store_narrowed(clipped, 0, minimum(maximum(low, zero), one))
        store_narrowed(clipped, LANES_16, minimum(maximum(high, zero), one))
        weights, total = head.weights[view.output_bucket][view.half], filled(np.float32, 0)
        for lane in range(0, TILE, LANES_32):
            neurons = load_as_floats(clipped, lane)
            total += neurons * neurons * load_vector(weights, tile * TILE + lane)
        view.output += sum_of_floats(total)


@kernel
def through_head(
    weights: Array[F32], gradient: Array[F32], first: int, neurons: Floats, slope: Floats
) -> Floats:
    """Add to the output weights' gradient, and return that of the sums, in integer units."""
    scaled = slope * filled(np.float32, 1 / HIDDEN_ONE**2)
    store_vector(gradient, first, load_vector(gradient, first) + scaled * neurons * neurons)
    # A square's slope is twice its argument, but nothing where that was clipped to one.
    one = filled(np.float32, HIDDEN_ONE)
    unclipped = minimum(neurons, filled(np.float32, HIDDEN_ONE**2) - neurons * one)
    scaled = slope * filled(np.float32, 2 * GRADIENT_ONE / HIDDEN_ONE)
    return scaled * unclipped * load_vector(weights, first)


@kernel
def half_tile_gradient(
    weights: Array[F32],
    gradient: Array[F32],
    first: int,
    clipped: Array[U8],
    lane: int,
    slope: Floats,
) -> Shorts:
    later = lane + LANES_32
    return round_and_join(
        through_head(weights, gradient, first + lane, load_as_floats(clipped, lane), slope),
        through_head(weights, gradient, first + later, load_as_floats(clipped, later), slope),
    )


@kernel
def add_to(half: HalfRow, more: Shorts) -> None:
    store_vector(half.values, 0, saturating_add(load_vector(half.values, 0), more))


@large_kernel
def backward(work: Workspace, view_count: int, tile: int) -> None:
    """A change lasts until the next fresh view. Going backwards, its gradient is a running sum."""
    chunk, rows, first = work.chunk, work.row_gradients, first_row(work, tile)
    low = high = zero = filled(np.int16, 0)
    for index in range(view_count - 1, -1, -1):
        view, clipped = chunk.views[index], work.clipped[tile][index]
        weights = work.head.weights[view.output_bucket][view.half]
        gradient = work.head_gradient.weights[view.output_bucket][view.half]
        slope, neuron = filled(np.float32, view.slope), tile * TILE
        more = half_tile_gradient(weights, gradient, neuron, clipped, 0, slope)
        low = saturating_add(low, more)
        more = half_tile_gradient(weights, gradient, neuron, clipped, LANES_16, slope)
        high = saturating_add(high, more)
        for place in range(view.first_change, view.end_of_changes):
            fetch(rows[first + chunk.changes[max(place - LOOK_AHEAD, 0)].row])
            change = chunk.changes[place]
            row, sign = rows[first + change.row], filled(np.int16, change.sign)
            add_to(row.low, sign * low)
            add_to(row.high, sign * high)
        if view.is_fresh:
            low = high = zero


@large_kernel
def measure_errors(
    work: Workspace, samples: Array[Sample], order: Array[I32], start: int, size: int
) -> float:
    squared = 0.0
    for index in range(size):
        sample = samples[order[start + index]]
        ours, theirs = view_of(work.chunk, index, 0), view_of(work.chunk, index, 1)
        output = (ours.output + theirs.output) / HIDDEN_ONE**2
        expected = sigmoid(output + work.head.bias[ours.output_bucket])
        error, sign = expected - sample.target, 1 - 2 * sample.side
        work.errors[index], work.gains[index] = sign * error, sign * expected * (1 - expected)
        squared += error * error
    return squared


@large_kernel
def set_slopes(work: Workspace, order: Array[I32], start: int, size: int) -> None:
    """Samples count as a run if they are from one, and come together in `order`."""
    end = 0
    while end < size:
        first, total = end, 0.0
        while end < size and order[start + end] // RUN == order[start + first] // RUN:
            total += work.errors[end]
            end += 1
        for index in range(first, end):
            own = work.errors[index] - SHARED_ERROR * (total - work.errors[index])
            ours, theirs = view_of(work.chunk, index, 0), view_of(work.chunk, index, 1)
            ours.slope = theirs.slope = 2 * own * work.gains[index]
            work.head_gradient.bias[ours.output_bucket] += ours.slope


@entry_point
def network_loss(
    work: Workspace, samples: Array[Sample], order: Array[I32], count: int, is_learning: bool
) -> float:
    """The summed squared error of some samples. If learning, a gradient is added on."""
    loss = 0.0
    for start in range(0, count, CHUNK):
        size = min(CHUNK, count - start)
        fill_chunk(work.chunk, samples, order, start, size)
        for tile in range(work.tiles):
            forward(work, 2 * size, tile)
        loss += measure_errors(work, samples, order, start, size)
        if is_learning:
            set_slopes(work, order, start, size)
            for tile in range(work.tiles):
                backward(work, 2 * size, tile)
    return loss
