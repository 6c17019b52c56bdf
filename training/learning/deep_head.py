"""The head of a deep network: the products of twin neurons, and the first small layer's sums.

The way forward rounds as the engine does, and the way back ignores that. A tile holds some neurons
and then their twins. Most of its products are zero, so only the others' weights are visited.
"""

from typing import Any, ClassVar

import numpy as np

from ...engine.compiled.network import DeepNetwork
from ...engine.core.eval.architecture import (
    FIRST,
    FIRST_ONE,
    HIDDEN_ONE,
    MAX_WIDTH,
    PIECE_BUCKETS,
    PRODUCT_ONE,
    PRODUCT_SHIFT,
)
from ...engine.core.machine.intrinsics import lowest, without_lowest
from ...engine.core.machine.jit import entry_point, kernel, large_kernel, table
from ...engine.core.machine.records import F32, I32, U8, U32, Array, Record, Ref, array
from ...engine.core.machine.vectors import (
    LANES_32,
    Floats,
    Shorts,
    filled,
    load_as_floats,
    load_vector,
    maximum,
    minimum,
    round_and_join,
    square_root,
    store_vector,
    sum_of_floats,
)
from ..games.samples import Sample
from .floats import add_vector, clip
from .hidden_layer import MAX_TILES, TILE, HiddenPass, pass_back, pass_forward
from .layers import DEEP_ONES, SPARSITY
from .slopes import Misses, note_output, set_slopes
from .small_layers import DeepHeadWeights, SmallNeurons, back_to_sums, output_of
from .views import CHUNK, View, fill_chunk

# The integer for a hidden gradient of 1.0: less than a single layer's, so that a step's sum
# saturates as seldom. The sparsity term is then under one, but it tips the rounding of the rest.
GRADIENT_ONE = 1 << 13
# From the slope of a product, times a neuron as an integer, to the twin's gradient as one.
TWIN_GAIN = GRADIENT_ONE * HIDDEN_ONE / (PRODUCT_ONE << PRODUCT_SHIFT)
MAX_TWIN_SLOPE = 32_767 // HIDDEN_ONE  # so that the gradient fits its integer
WHOLE = 1.5 * 2**23  # a float32 as large as this has no fraction

PRODUCTS = TILE // 2  # in a tile
GROUPS = PRODUCTS // 4  # as the sparsity term has them
# A tile's lanes hold the first product of each group, then the second of each, and so on.
LANE_ORDER = np.arange(PRODUCTS).reshape(GROUPS, -1).T.ravel()
PRODUCT_IN_LANE: Array[int] = table(LANE_ORDER, np.uint8)
LANE_BITS: Array[float] = table(1 << np.arange(LANES_32), np.float32)


class RoundedFirst(Record):
    """The first small layer's weights as the engine has them, twice over."""

    # [output bucket][side, tile, lane][neuron]
    rows: Array[Array[Array[F32]]] = array(PIECE_BUCKETS, MAX_WIDTH, FIRST)
    # [output bucket][side, tile][neuron, lane]
    columns: Array[Array[Array[F32]]] = array(PIECE_BUCKETS, 2 * MAX_TILES, FIRST * PRODUCTS)


class DeepPass(Record):
    hidden: Ref[HiddenPass]
    weights: Ref[DeepHeadWeights]
    gradient: Ref[DeepHeadWeights]
    rounded: Ref[RoundedFirst]
    misses: Misses
    sums: Array[Array[F32]] = array(CHUNK, FIRST)  # and, on the way back, their slopes
    neurons: Array[SmallNeurons] = array(CHUNK)
    nonzero: Array[Array[U32]] = array(MAX_TILES, 2 * CHUNK)  # [tile][view]: a bit for each lane
    products: Array[F32] = array(PRODUCTS)  # of the view and the tile at hand
    squares: Array[F32] = array(PRODUCTS)  # room for `sparsity_pull`


class DeepHead:
    record = DeepHeadWeights
    gradient_one = GRADIENT_ONE
    limits: ClassVar = {name: DeepNetwork.limits[name] / DEEP_ONES[name] for name in record.fields}

    def __init__(self, weights: Any, gradients: list[Any], hidden: list[HiddenPass]) -> None:
        self._rounded = RoundedFirst()
        self._passes = [DeepPass() for _ in hidden]
        for work, gradient, layer in zip(self._passes, gradients, hidden, strict=True):
            work.hidden, work.weights, work.gradient = layer, weights, gradient
            work.rounded = self._rounded

    @staticmethod
    def neuron_order(width: int) -> np.ndarray:
        by_tile = np.arange(width).reshape(2, -1, PRODUCTS).swapaxes(0, 1)
        return by_tile[..., LANE_ORDER].ravel()

    def loss(self, thread: int, samples: np.ndarray, order: np.ndarray, learn: bool) -> float:
        return deep_loss(self._passes[thread], samples, order, len(order), learn)

    def follow_weights(self) -> None:
        round_first(self._passes[0])


@kernel
def nearest_whole(values: Floats) -> Floats:
    return values + filled(np.float32, WHOLE) - filled(np.float32, WHOLE)


@entry_point
def round_first(work: DeepPass) -> None:
    one = filled(np.float32, FIRST_ONE)
    for bucket in range(work.hidden.chunk.output_buckets):
        for block in range(2 * work.hidden.tiles):
            for lane in range(PRODUCTS):
                exact = work.weights.first[bucket][block * PRODUCTS + PRODUCT_IN_LANE[lane]]
                row = work.rounded.rows[bucket][block * PRODUCTS + lane]
                store_vector(row, 0, nearest_whole(load_vector(exact, 0) * one) / one)
                for neuron in range(FIRST):
                    work.rounded.columns[bucket][block][neuron * PRODUCTS + lane] = row[neuron]


@kernel
def block_of(hidden: HiddenPass, view: View, tile: int) -> int:
    """Where a tile's products come, among those of both sides."""
    return view.half * hidden.tiles + tile


@kernel
def products_of(clipped: Array[U8], lane: int) -> Floats:
    """In the engine's integers, and so rounded down."""
    exact = load_as_floats(clipped, lane) * load_as_floats(clipped, PRODUCTS + lane)
    unit = 1 << PRODUCT_SHIFT
    return nearest_whole((exact - filled(np.float32, (unit - 1) / 2)) / filled(np.float32, unit))


@kernel
def nonzero_lanes(products: Floats) -> int:
    return int(sum_of_floats(minimum(products, filled(np.float32, 1)) * load_vector(LANE_BITS, 0)))


@kernel
def set_products(work: DeepPass, clipped: Array[U8]) -> None:
    for lane in range(0, PRODUCTS, LANES_32):
        scaled = products_of(clipped, lane) * filled(np.float32, 1 / PRODUCT_ONE)
        store_vector(work.products, lane, scaled)


@large_kernel
def forward(work: DeepPass, view_count: int, tile: int) -> None:
    hidden, nonzero = work.hidden, work.nonzero[tile]
    for index in range(view_count):
        clipped = pass_forward(hidden, tile, index)
        low, high = products_of(clipped, 0), products_of(clipped, LANES_32)
        nonzero[index] = nonzero_lanes(low) | nonzero_lanes(high) << LANES_32
    # A loop of its own, because a mispredicted branch costs less if it has not had to wait.
    for index in range(view_count):
        view, lanes, total = hidden.chunk.views[index], nonzero[index], filled(np.float32, 0)
        rows, first = work.rounded.rows[view.output_bucket], block_of(hidden, view, tile) * PRODUCTS
        set_products(work, hidden.clipped[tile][index])
        while lanes:
            lane, lanes = lowest(lanes), without_lowest(lanes)
            total += filled(np.float32, work.products[lane]) * load_vector(rows[first + lane], 0)
        add_vector(work.sums[view.owner], 0, total)


@kernel
def sparsity_pull(work: DeepPass) -> Floats:
    """The slope of the sparsity term is a product times this: SPARSITY over its group's norm."""
    low, high = load_vector(work.products, 0), load_vector(work.products, LANES_32)
    halves = low * low + high * high
    # The other half of each group is GROUPS lanes on, going round.
    store_vector(work.squares, 0, halves)
    store_vector(work.squares, LANES_32, halves)
    norms = square_root(halves + load_vector(work.squares, GROUPS))
    return filled(np.float32, SPARSITY) / maximum(norms, filled(np.float32, 1 / PRODUCT_ONE))


@kernel
def twin_slopes(slopes: Floats) -> Floats:
    return clip(slopes * filled(np.float32, TWIN_GAIN), -MAX_TWIN_SLOPE, MAX_TWIN_SLOPE)


@kernel
def neuron_gradient(clipped: Array[U8], lane: int, slopes: Floats) -> Floats:
    own, twins = load_as_floats(clipped, lane), load_as_floats(clipped, lane ^ PRODUCTS)
    is_unclipped = minimum(own * (filled(np.float32, HIDDEN_ONE) - own), filled(np.float32, 1))
    return slopes * twins * is_unclipped


@kernel
def half_tile_gradient(clipped: Array[U8], lane: int, low: Floats, high: Floats) -> Shorts:
    return round_and_join(
        neuron_gradient(clipped, lane, low), neuron_gradient(clipped, lane + LANES_32, high)
    )


@kernel
def back_to_first(work: DeepPass, view: View, block: int, lanes: int) -> None:
    rows, slopes = work.gradient.first[view.output_bucket], load_vector(work.sums[view.owner], 0)
    while lanes:
        lane, lanes = lowest(lanes), without_lowest(lanes)
        row = rows[block * PRODUCTS + PRODUCT_IN_LANE[lane]]
        add_vector(row, 0, filled(np.float32, work.products[lane]) * slopes)


@large_kernel
def backward(work: DeepPass, view_count: int, tile: int) -> None:
    hidden = work.hidden
    for index in range(view_count - 1, -1, -1):
        view, clipped = hidden.chunk.views[index], hidden.clipped[tile][index]
        block = block_of(hidden, view, tile)
        set_products(work, clipped)
        # A product that was rounded down to zero still has a slope, so no lane is skipped here.
        columns, pull = work.rounded.columns[view.output_bucket][block], sparsity_pull(work)
        low = high = filled(np.float32, 0)
        for neuron in range(FIRST):
            slope = filled(np.float32, work.sums[view.owner][neuron])
            low += slope * load_vector(columns, neuron * PRODUCTS)
            high += slope * load_vector(columns, neuron * PRODUCTS + LANES_32)
        low = twin_slopes(low + pull * load_vector(work.products, 0))
        high = twin_slopes(high + pull * load_vector(work.products, LANES_32))
        neurons = half_tile_gradient(clipped, 0, low, high)
        pass_back(hidden, tile, index, neurons, half_tile_gradient(clipped, PRODUCTS, low, high))
        back_to_first(work, view, block, work.nonzero[tile][index])


@entry_point
def deep_loss(
    work: DeepPass, samples: Array[Sample], order: Array[I32], count: int, is_learning: bool
) -> float:
    """The summed squared error of some samples. If learning, a gradient is added on."""
    chunk, weights, loss = work.hidden.chunk, work.weights, 0.0
    for start in range(0, count, CHUNK):
        size = min(CHUNK, count - start)
        fill_chunk(chunk, samples, order, start, size)
        for index in range(size):
            biases = weights.first_bias[chunk.buckets[index]]
            store_vector(work.sums[index], 0, load_vector(biases, 0))
        for tile in range(work.hidden.tiles):
            forward(work, 2 * size, tile)
        for index in range(size):
            output = output_of(weights, chunk.buckets[index], work.sums[index], work.neurons[index])
            loss += note_output(work.misses, index, samples[order[start + index]], output)
        if is_learning:
            set_slopes(work.misses, order, start, size)
            for index in range(size):
                bucket, slope = chunk.buckets[index], work.misses.slopes[index]
                sums, neurons = work.sums[index], work.neurons[index]
                back_to_sums(weights, work.gradient, bucket, sums, neurons, slope)
            for tile in range(work.hidden.tiles):
                backward(work, 2 * size, tile)
    return loss
