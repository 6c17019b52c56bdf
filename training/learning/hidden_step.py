"""A step of Adam for the hidden layer, whose king buckets learn both alone and together.

Most of what a piece on a square means does not depend on the king. So half of each step follows the
gradient of all the buckets together, and a bucket that is seldom used still keeps up. It is the
same as giving them a shared base and adding that in at the end. Stages of the game share nothing.
"""

import numpy as np

from ...engine.core.eval.architecture import HIDDEN_ONE, MAX_HIDDEN_WEIGHT
from ...engine.core.machine.jit import entry_point, kernel
from ...engine.core.machine.records import F32, I16, Array, Record, array
from ...engine.core.machine.vectors import (
    LANES_16,
    LANES_32,
    Floats,
    filled,
    load_as_floats,
    load_vector,
    round_and_join,
    store_vector,
)
from .adam import Pace, stepped, uphill
from .hidden_layer import TILE
from .views import ROWS_A_BUCKET

TILE_WEIGHTS = ROWS_A_BUCKET * TILE


class Rows(Record):
    """One tile's hidden weights for one king bucket, or their gradient."""

    values: Array[I16] = array(TILE_WEIGHTS)  # [input, neuron]


class FloatRows(Record):
    values: Array[F32] = array(TILE_WEIGHTS)


@kernel
def slope_of(gradients: Array[Rows], bucket: int, threads: int, stride: int, index: int) -> Floats:
    total = filled(np.float32, 0)
    for thread in range(threads):
        total += load_as_floats(gradients[thread * stride + bucket].values, index)
    return total


@entry_point
def step_tile(
    weights: Array[FloatRows],
    means: Array[FloatRows],
    squares: Array[FloatRows],
    gradients: Array[Rows],
    rounded: Array[Rows],
    buckets: int,
    threads: int,
    pace: Pace,
    stride: int,
    gradient_unit: float,
) -> None:
    """Step one stage's weights in a tile, round them for the next batch, and zero their gradients.

    Each thread's gradients lie `stride` after the last one's. The averages have one more bucket,
    for the shared gradient.
    """
    limits, half = filled(np.float32, MAX_HIDDEN_WEIGHT / HIDDEN_ONE), filled(np.float32, 0.5)
    unit = filled(np.float32, gradient_unit)
    for pair in range(0, TILE_WEIGHTS, LANES_16):
        for index in (pair, pair + LANES_32):
            shared = filled(np.float32, 0)
            for bucket in range(buckets):
                shared += unit * slope_of(gradients, bucket, threads, stride, index)
            shared = uphill(means[buckets].values, squares[buckets].values, index, shared)
            for bucket in range(buckets):
                slope = unit * slope_of(gradients, bucket, threads, stride, index)
                values = weights[bucket].values
                own = uphill(means[bucket].values, squares[bucket].values, index, slope)
                moved = stepped(load_vector(values, index), half * (own + shared), limits, pace)
                store_vector(values, index, moved)
        for bucket in range(buckets):
            values, one = weights[bucket].values, filled(np.float32, HIDDEN_ONE)
            low, high = load_vector(values, pair) * one, load_vector(values, pair + LANES_32) * one
            store_vector(rounded[bucket].values, pair, round_and_join(low, high))
            for thread in range(threads):
                store_vector(gradients[thread * stride + bucket].values, pair, filled(np.int16, 0))
