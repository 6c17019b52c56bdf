"""The network's loss on some samples, and its gradient.

Only about 22 of the 768 inputs are on, so the first layer is a sum of a few rows of weights, and
its gradient goes back to the same rows. Memory is the limit, and three things ease it. The rows and
their gradients are 16-bit integers. The hidden layer is cut into tiles whose rows fit in the cache,
and a whole chunk of samples goes through one tile at a time. And within a chunk, each sample's two
views are sorted apart, so that those with the same king bucket come together.
"""

import numpy as np

from ...engine.core.eval.architecture import (
    BIAS_INPUT,
    HIDDEN_ONE,
    INPUTS,
    MAX_BUCKETS,
    MAX_KING_BUCKETS,
    MAX_PIECES,
    MAX_WIDTH,
)
from ...engine.core.eval.nnue import king_bucket_of, output_bucket_of, viewpoint
from ...engine.core.machine.intrinsics import lowest, prefetch, without_lowest
from ...engine.core.machine.jit import entry_point, kernel, large_kernel
from ...engine.core.machine.records import F32, I16, I32, I64, U8, U16, Array, Record, Ref, array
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

TILE = 2 * LANES_16  # neurons
TILE_WEIGHTS = (INPUTS + 1) * TILE
MAX_TILES = MAX_WIDTH // TILE
CHUNK = 2048  # samples
GROUPS = MAX_KING_BUCKETS * MAX_PIECES
PREFETCH_DISTANCE = 16
# The integer for a gradient of 1.0. One sample's is below that, and a step's sum saturates there.
GRADIENT_ONE = 1 << 15
# Most of a sample's error is shared by the others from its run, which are a move or two away. That
# part is learnt by heart, and decides no move. So each error counts less this much of each other's.
SHARED_ERROR = 0.9 / RUN


class Rows(Record):
    """One tile's hidden weights for one king bucket, or their gradient."""

    values: Array[I16] = array(TILE_WEIGHTS)  # [input, neuron]


class Head(Record):
    """The output layer, or its gradient."""

    bias: Array[F32] = array(LANES_32)  # [output bucket]
    # [output bucket][ours or theirs][neuron]
    weights: Array[Array[Array[F32]]] = array(MAX_BUCKETS, 2, MAX_WIDTH)


class View(Record):
    """A sample as one side sees it."""

    rows: Array[U16] = array(MAX_PIECES)  # where its inputs start in `Rows.values`
    output: F32  # its share of the output, times HIDDEN_ONE squared
    slope: F32  # of the loss, with respect to the output
    count: U8
    king_bucket: U8
    output_bucket: U8
    half: U8  # 0 for the side to move


class Workspace(Record):
    tiles: I64
    king_buckets: I64
    output_buckets: I64
    rows: Ref[Array[Rows]]  # [tile, king bucket]
    row_gradients: Ref[Array[Rows]]
    head: Ref[Head]
    head_gradient: Ref[Head]
    unused: Array[I16] = array(LANES_16)
    group_starts: Array[I32] = array(GROUPS + 1)
    places: Array[Array[U16]] = array(CHUNK, 2)  # of each sample's views
    errors: Array[F32] = array(CHUNK)  # as White sees them
    gains: Array[F32] = array(CHUNK)  # the slope of each error with respect to the output
    views: Array[View] = array(2 * CHUNK)
    clipped: Array[Array[Array[U8]]] = array(MAX_TILES, 2 * CHUNK, TILE)  # the hidden layer


@kernel
def group_of(work: Workspace, sample: Sample, half: int) -> int:
    """Views with the same number of pieces side by side also make the inner loops predictable."""
    bucket = king_bucket_of(sample.kings[half], sample.side ^ half, work.king_buckets)
    return bucket * MAX_PIECES + sample.count - 1


@kernel
def unpack(work: Workspace, sample: Sample, places: Array[U16]) -> None:
    for half in range(2):
        group = group_of(work, sample, half)
        places[half] = work.group_starts[group]
        work.group_starts[group] += 1
        view = work.views[places[half]]
        view.output, view.count, view.half = 0, sample.count, half
        view.king_bucket = group // MAX_PIECES
        view.output_bucket = output_bucket_of(sample.count, work.output_buckets)
    ours, our_view = work.views[places[0]], viewpoint(sample.kings[0], sample.side)
    theirs, their_view = work.views[places[1]], viewpoint(sample.kings[1], sample.side ^ 1)
    squares = sample.squares
    for index in range(sample.count):
        placement = sample.pieces[index] << 6 | lowest(squares)
        ours.rows[index] = (placement ^ our_view) * TILE
        theirs.rows[index] = (placement ^ their_view) * TILE
        squares = without_lowest(squares)


@large_kernel
def sort_views(
    work: Workspace, samples: Array[Sample], order: Array[I32], start: int, size: int
) -> None:
    """A counting sort."""
    starts = work.group_starts
    for group in range(GROUPS + 1):
        starts[group] = 0
    for index in range(size):
        prefetch(samples[order[start + min(index + PREFETCH_DISTANCE, size - 1)]])
        for half in range(2):
            starts[group_of(work, samples[order[start + index]], half) + 1] += 1
    for group in range(GROUPS):
        starts[group + 1] += starts[group]
    for index in range(size):
        unpack(work, samples[order[start + index]], work.places[index])


@kernel
def fetch_if_new(work: Workspace, index: int, rows: Array[I16]) -> None:
    """Bring a bucket's rows into the cache in order, which is far quicker than as they are used."""
    if index == 0 or work.views[index].king_bucket != work.views[index - 1].king_bucket:
        total = filled(np.int16, 0)
        for line in range(0, TILE_WEIGHTS, LANES_16):  # so many mere prefetches would be dropped
            total += load_vector(rows, line)
        store_vector(work.unused, 0, total)


@large_kernel
def forward(work: Workspace, view_count: int, tile: int) -> None:
    zero, one = filled(np.int16, 0), filled(np.int16, HIDDEN_ONE)
    all_rows, first_rows, head = work.rows, tile * work.king_buckets, work.head
    for index in range(view_count):
        view, clipped = work.views[index], work.clipped[tile][index]
        hidden = all_rows[first_rows + view.king_bucket].values
        fetch_if_new(work, index, hidden)
        low = load_vector(hidden, BIAS_INPUT * TILE)
        high = load_vector(hidden, BIAS_INPUT * TILE + LANES_16)
        for piece in range(view.count):
            low += load_vector(hidden, view.rows[piece])
            high += load_vector(hidden, view.rows[piece] + LANES_16)
        store_narrowed(clipped, 0, minimum(maximum(low, zero), one))
        store_narrowed(clipped, LANES_16, minimum(maximum(high, zero), one))
        weights, total = head.weights[view.output_bucket][view.half], filled(np.float32, 0)
        for lane in range(0, TILE, LANES_32):
            neurons = load_as_floats(clipped, lane)
            total += neurons * neurons * load_vector(weights, tile * TILE + lane)
        view.output += sum_of_floats(total)


@kernel
def through_head(work: Workspace, view: View, first: int, neurons: Floats) -> Floats:
    """Add to the output weights' gradient, and return that of the sums, in integer units."""
    bucket, half = view.output_bucket, view.half
    weights, gradient = work.head.weights[bucket][half], work.head_gradient.weights[bucket][half]
    slope = filled(np.float32, view.slope * (1 / HIDDEN_ONE**2))
    store_vector(gradient, first, load_vector(gradient, first) + slope * neurons * neurons)
    # A square's slope is twice its argument, but nothing where that was clipped to one.
    headroom = filled(np.float32, HIDDEN_ONE) - neurons
    unclipped = minimum(neurons, headroom * filled(np.float32, HIDDEN_ONE))
    slope = filled(np.float32, view.slope * (2 * GRADIENT_ONE / HIDDEN_ONE))
    return slope * unclipped * load_vector(weights, first)


@kernel
def add_to_row(gradient: Array[I16], row: int, low: Shorts, high: Shorts) -> None:
    store_vector(gradient, row, saturating_add(load_vector(gradient, row), low))
    row += LANES_16
    store_vector(gradient, row, saturating_add(load_vector(gradient, row), high))


@kernel
def half_tile_gradient(
    work: Workspace, view: View, clipped: Array[U8], tile: int, lane: int
) -> Shorts:
    first, second = lane, lane + LANES_32
    return round_and_join(
        through_head(work, view, tile * TILE + first, load_as_floats(clipped, first)),
        through_head(work, view, tile * TILE + second, load_as_floats(clipped, second)),
    )


@large_kernel
def backward(work: Workspace, view_count: int, tile: int) -> None:
    all_rows, first_rows = work.row_gradients, tile * work.king_buckets
    for index in range(view_count):
        view, clipped = work.views[index], work.clipped[tile][index]
        low = half_tile_gradient(work, view, clipped, tile, 0)
        high = half_tile_gradient(work, view, clipped, tile, LANES_16)
        gradient = all_rows[first_rows + view.king_bucket].values
        fetch_if_new(work, index, gradient)
        add_to_row(gradient, BIAS_INPUT * TILE, low, high)
        for piece in range(view.count):
            add_to_row(gradient, view.rows[piece], low, high)


@large_kernel
def measure_errors(
    work: Workspace, samples: Array[Sample], order: Array[I32], start: int, size: int
) -> float:
    squared = 0.0
    for index in range(size):
        sample = samples[order[start + index]]
        ours, theirs = work.views[work.places[index][0]], work.views[work.places[index][1]]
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
            ours, theirs = work.views[work.places[index][0]], work.views[work.places[index][1]]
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
        sort_views(work, samples, order, start, size)
        for tile in range(work.tiles):
            forward(work, 2 * size, tile)
        loss += measure_errors(work, samples, order, start, size)
        if is_learning:
            set_slopes(work, order, start, size)
            for tile in range(work.tiles):
                backward(work, 2 * size, tile)
    return loss
