"""The network in floating point, and the gradient of its loss.

Only about 25 of the 768 inputs are on, so the first layer is a sum of a few rows of weights, and
its gradient goes back to the same rows. Memory is the limit. So the hidden layer is cut into tiles
whose weights fit in the cache, and a whole chunk of samples goes through one tile at a time.
"""

import numpy as np

from ..engine.core.architecture import INPUTS, MAX_BUCKETS, MAX_PIECES, MAX_WIDTH
from ..engine.core.intrinsics import lowest, prefetch, without_lowest
from ..engine.core.jit import entry_point, kernel, large_kernel
from ..engine.core.nnue import BIAS_INPUT, bucket_of
from ..engine.core.records import F32, I32, I64, U16, Array, Record, array
from ..engine.core.vectors import LANES_32, filled, load_vector, maximum, minimum, store_vector
from .samples import Sample, sigmoid

TILE = 2 * LANES_32  # neurons
HALF = LANES_32
CHUNK = 128  # samples
PREFETCH_DISTANCE = 8
NEARLY_VERTICAL = 1e20


class Tile(Record):
    hidden: Array[F32] = array((INPUTS + 1) * TILE)  # [input, neuron]
    output: Array[Array[Array[F32]]] = array(MAX_BUCKETS, 2, TILE)
    output_bias: Array[F32] = array(LANES_32)  # [bucket]; only the first tile's are used


class Item(Record):
    """One sample on its way through the network."""

    rows: Array[Array[U16]] = array(
        2, MAX_PIECES
    )  # where its inputs' weights start in `Tile.hidden`
    outputs: Array[F32] = array(LANES_32)  # they add up to the output
    count: I32
    bucket: I32
    target: F32
    slope: F32  # of the loss, with respect to the output


class Workspace(Record):
    tiles: I64
    buckets: I64
    items: Array[Item] = array(CHUNK)
    clipped: Array[Array[Array[Array[F32]]]] = array(
        MAX_WIDTH // TILE, CHUNK, 2, TILE
    )  # the hidden layer


@kernel
def unpack(sample: Sample, item: Item, buckets: int) -> None:
    squares = sample.squares
    for index in range(sample.count):
        placement = sample.pieces[index] << 6 | lowest(squares)
        item.rows[0][index] = (placement ^ sample.views[0]) * TILE
        item.rows[1][index] = (placement ^ sample.views[1]) * TILE
        squares = without_lowest(squares)
    item.count, item.target = sample.count, sample.target
    item.bucket = bucket_of(sample.count, buckets)
    store_vector(item.outputs, 0, filled(np.float32, 0))


@large_kernel
def forward(work: Workspace, count: int, tile: Tile, tile_number: int) -> None:
    zero, one, hidden = filled(np.float32, 0), filled(np.float32, 1), tile.hidden
    for index in range(count):
        item = work.items[index]
        outputs = load_vector(item.outputs, 0)
        for side in range(2):
            low = load_vector(hidden, BIAS_INPUT * TILE)
            high = load_vector(hidden, BIAS_INPUT * TILE + HALF)
            for piece in range(item.count):
                low += load_vector(hidden, item.rows[side][piece])
                high += load_vector(hidden, item.rows[side][piece] + HALF)
            low, high = minimum(maximum(low, zero), one), minimum(maximum(high, zero), one)
            store_vector(work.clipped[tile_number][index][side], 0, low)
            store_vector(work.clipped[tile_number][index][side], HALF, high)
            weights = tile.output[item.bucket][side]
            outputs += low * low * load_vector(weights, 0) + high * high * load_vector(
                weights, HALF
            )
        store_vector(item.outputs, 0, outputs)


@large_kernel
def backward(work: Workspace, count: int, tile: Tile, gradient: Tile, tile_number: int) -> None:
    one, steep = filled(np.float32, 1), filled(np.float32, NEARLY_VERTICAL)
    hidden, bias = gradient.hidden, BIAS_INPUT * TILE
    for index in range(count):
        item = work.items[index]
        slope = filled(np.float32, item.slope)
        for side in range(2):
            clipped = work.clipped[tile_number][index][side]
            weights, output = tile.output[item.bucket][side], gradient.output[item.bucket][side]
            low, high = load_vector(clipped, 0), load_vector(clipped, HALF)
            store_vector(output, 0, load_vector(output, 0) + slope * low * low)
            store_vector(output, HALF, load_vector(output, HALF) + slope * high * high)
            # A square's slope is twice its argument, but nothing where that was clipped to one.
            low = minimum(low + low, (one - low) * steep) * slope * load_vector(weights, 0)
            high = minimum(high + high, (one - high) * steep) * slope * load_vector(weights, HALF)
            store_vector(hidden, bias, load_vector(hidden, bias) + low)
            store_vector(hidden, bias + HALF, load_vector(hidden, bias + HALF) + high)
            for piece in range(item.count):
                row = item.rows[side][piece]
                store_vector(hidden, row, load_vector(hidden, row) + low)
                store_vector(hidden, row + HALF, load_vector(hidden, row + HALF) + high)


@entry_point
def network_loss(
    work: Workspace,
    weights: Array[Tile],
    gradient: Array[Tile],
    samples: Array[Sample],
    order: Array[I32],
    count: int,
    is_learning: bool,
) -> float:
    """The summed squared error of some samples. If learning, its gradient is added on."""
    loss = 0.0
    for start in range(0, count, CHUNK):
        size = min(CHUNK, count - start)
        for index in range(size):
            prefetch(samples[order[min(start + index + PREFETCH_DISTANCE, count - 1)]])
            unpack(samples[order[start + index]], work.items[index], work.buckets)
        for tile in range(work.tiles):
            forward(work, size, weights[tile], tile)
        for index in range(size):
            item = work.items[index]
            output = 1.0 * weights[0].output_bias[item.bucket]
            for lane in range(LANES_32):
                output += item.outputs[lane]
            expected = sigmoid(output)
            loss += (expected - item.target) ** 2
            item.slope = 2 * (expected - item.target) * expected * (1 - expected)
            if is_learning:
                gradient[0].output_bias[item.bucket] += item.slope
        for tile in range(work.tiles if is_learning else 0):
            backward(work, size, weights[tile], gradient[tile], tile)
    return loss
