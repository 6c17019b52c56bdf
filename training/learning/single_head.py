"""The head of a single-layer network: a weighted sum of the hidden neurons' squares."""

import math
from typing import Any, ClassVar

import numpy as np

from ...engine.core.eval.architecture import (
    HIDDEN_ONE,
    MAX_BUCKETS,
    MAX_OUTPUT_WEIGHT,
    MAX_WIDTH,
    OUTPUT_ONE,
)
from ...engine.core.machine.jit import entry_point, kernel, large_kernel
from ...engine.core.machine.records import F32, I32, U8, Array, Record, Ref, array
from ...engine.core.machine.vectors import (
    LANES_16,
    LANES_32,
    Floats,
    Shorts,
    filled,
    load_as_floats,
    load_vector,
    minimum,
    round_and_join,
    sum_of_floats,
)
from ..games.samples import Sample
from .floats import add_vector
from .hidden_layer import TILE, HiddenPass, pass_back, pass_forward
from .slopes import Misses, note_output, set_slopes
from .views import CHUNK, fill_chunk

MAX_OUTPUT_BIAS = 16.0
# The integer for a hidden gradient of 1.0. One sample's is below that, and a step's sum saturates.
GRADIENT_ONE = 1 << 15


class SingleHeadWeights(Record):
    """Or their gradient."""

    output_bias: Array[F32] = array(math.ceil(MAX_BUCKETS / LANES_32) * LANES_32)  # [output bucket]
    # [output bucket][ours or theirs][neuron]
    output: Array[Array[Array[F32]]] = array(MAX_BUCKETS, 2, MAX_WIDTH)


class SinglePass(Record):
    hidden: Ref[HiddenPass]
    weights: Ref[SingleHeadWeights]
    gradient: Ref[SingleHeadWeights]
    misses: Misses
    # [sample][ours or theirs]: a view's share of the output, times HIDDEN_ONE squared
    shares: Array[Array[F32]] = array(CHUNK, 2)


class SingleHead:
    record = SingleHeadWeights
    gradient_one = GRADIENT_ONE
    limits: ClassVar = {"output": MAX_OUTPUT_WEIGHT / OUTPUT_ONE, "output_bias": MAX_OUTPUT_BIAS}

    def __init__(self, weights: Any, gradients: list[Any], hidden: list[HiddenPass]) -> None:
        self._passes = [SinglePass() for _ in hidden]
        for work, gradient, layer in zip(self._passes, gradients, hidden, strict=True):
            work.hidden, work.weights, work.gradient = layer, weights, gradient

    @staticmethod
    def neuron_order(width: int) -> np.ndarray:
        return np.arange(width)

    def loss(self, thread: int, samples: np.ndarray, order: np.ndarray, learn: bool) -> float:
        return single_loss(self._passes[thread], samples, order, len(order), learn)

    def follow_weights(self) -> None:
        """It reads them where they are."""


@large_kernel
def forward(work: SinglePass, view_count: int, tile: int) -> None:
    hidden, output = work.hidden, work.weights.output
    for index in range(view_count):
        view, clipped = hidden.chunk.views[index], pass_forward(hidden, tile, index)
        weights, total = output[view.output_bucket][view.half], filled(np.float32, 0)
        for lane in range(0, TILE, LANES_32):
            neurons = load_as_floats(clipped, lane)
            total += neurons * neurons * load_vector(weights, tile * TILE + lane)
        work.shares[view.owner][view.half] += sum_of_floats(total)


@kernel
def through_output(
    weights: Array[F32], gradient: Array[F32], first: int, neurons: Floats, slope: Floats
) -> Floats:
    """Add to the output weights' gradient, and return that of the sums, in integer units."""
    scaled = slope * filled(np.float32, 1 / HIDDEN_ONE**2)
    add_vector(gradient, first, scaled * neurons * neurons)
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
        through_output(weights, gradient, first + lane, load_as_floats(clipped, lane), slope),
        through_output(weights, gradient, first + later, load_as_floats(clipped, later), slope),
    )


@large_kernel
def backward(work: SinglePass, view_count: int, tile: int) -> None:
    hidden = work.hidden
    for index in range(view_count - 1, -1, -1):
        view, clipped = hidden.chunk.views[index], hidden.clipped[tile][index]
        weights = work.weights.output[view.output_bucket][view.half]
        gradient = work.gradient.output[view.output_bucket][view.half]
        slope, neuron = filled(np.float32, work.misses.slopes[view.owner]), tile * TILE
        low = half_tile_gradient(weights, gradient, neuron, clipped, 0, slope)
        high = half_tile_gradient(weights, gradient, neuron, clipped, LANES_16, slope)
        pass_back(hidden, tile, index, low, high)


@entry_point
def single_loss(
    work: SinglePass, samples: Array[Sample], order: Array[I32], count: int, is_learning: bool
) -> float:
    """The summed squared error of some samples. If learning, a gradient is added on."""
    chunk, loss = work.hidden.chunk, 0.0
    for start in range(0, count, CHUNK):
        size = min(CHUNK, count - start)
        fill_chunk(chunk, samples, order, start, size)
        for index in range(size):
            work.shares[index][0] = work.shares[index][1] = 0
        for tile in range(work.hidden.tiles):
            forward(work, 2 * size, tile)
        for index in range(size):
            bias = work.weights.output_bias[chunk.buckets[index]]
            output = (work.shares[index][0] + work.shares[index][1]) / HIDDEN_ONE**2 + bias
            loss += note_output(work.misses, index, samples[order[start + index]], output)
        if is_learning:
            set_slopes(work.misses, order, start, size)
            for index in range(size):
                bucket = chunk.buckets[index]
                work.gradient.output_bias[bucket] += work.misses.slopes[index]
            for tile in range(work.hidden.tiles):
                backward(work, 2 * size, tile)
    return loss
