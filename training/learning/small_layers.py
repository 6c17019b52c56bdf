"""A deep network from the sums of its first small layer to its output, and back. All is floats."""

import numpy as np

from ...engine.core.eval.architecture import BYPASS, FIRST, MAX_WIDTH, PIECE_BUCKETS, SECOND
from ...engine.core.machine.jit import kernel, large_kernel
from ...engine.core.machine.records import F32, Array, Record, array
from ...engine.core.machine.vectors import (
    LANES_32,
    Floats,
    filled,
    load_vector,
    store_vector,
    sum_of_floats,
)
from .floats import add_vector, clip, is_between


class DeepHeadWeights(Record):
    """Or their gradient. They are laid out as in `DeepLayers`, and FIRST floats are one vector."""

    output: Array[Array[F32]] = array(PIECE_BUCKETS, SECOND)
    output_bias: Array[F32] = array(LANES_32)
    first: Array[Array[Array[F32]]] = array(PIECE_BUCKETS, MAX_WIDTH, FIRST)
    first_bias: Array[Array[F32]] = array(PIECE_BUCKETS, FIRST)
    second: Array[Array[Array[F32]]] = array(PIECE_BUCKETS, 2 * FIRST, SECOND)
    second_bias: Array[Array[F32]] = array(PIECE_BUCKETS, SECOND)


class SmallNeurons(Record):
    """One sample's."""

    first: Array[F32] = array(2 * FIRST)  # clipped, and then squared
    second: Array[F32] = array(SECOND)


@large_kernel
def output_of(
    weights: DeepHeadWeights, bucket: int, sums: Array[F32], neurons: SmallNeurons
) -> float:
    """`sums` are those of the first small layer."""
    signed = clip(load_vector(sums, 0), -1, 1)
    store_vector(neurons.first, 0, clip(signed, 0, 1))
    store_vector(neurons.first, FIRST, signed * signed)
    total = filled(np.float32, 0)
    for lane in range(0, SECOND, LANES_32):
        second = load_vector(weights.second_bias[bucket], lane)
        for neuron in range(2 * FIRST):
            row = load_vector(weights.second[bucket][neuron], lane)
            second += filled(np.float32, neurons.first[neuron]) * row
        store_vector(neurons.second, lane, clip(second, 0, 1))
        total += clip(second, 0, 1) * load_vector(weights.output[bucket], lane)
    return float(weights.output_bias[bucket] + sum_of_floats(total) + sums[BYPASS])


@kernel
def through_output(
    weights: Array[F32], gradient: Array[F32], neurons: SmallNeurons, lane: int, slope: float
) -> Floats:
    """Add to the output weights' gradient, and return that of the second layer's sums."""
    second, slopes = load_vector(neurons.second, lane), filled(np.float32, slope)
    add_vector(gradient, lane, slopes * second)
    return slopes * load_vector(weights, lane) * is_between(second, 0, 1)


@large_kernel
def back_to_sums(
    weights: DeepHeadWeights,
    gradient: DeepHeadWeights,
    bucket: int,
    sums: Array[F32],
    neurons: SmallNeurons,
    slope: float,
) -> None:
    """Add to the gradient, and replace the first layer's sums and neurons by their slopes."""
    gradient.output_bias[bucket] += slope
    output, output_gradient = weights.output[bucket], gradient.output[bucket]
    low = through_output(output, output_gradient, neurons, 0, slope)
    high = through_output(output, output_gradient, neurons, LANES_32, slope)
    add_vector(gradient.second_bias[bucket], 0, low)
    add_vector(gradient.second_bias[bucket], LANES_32, high)
    for neuron in range(2 * FIRST):
        row, value = weights.second[bucket][neuron], filled(np.float32, neurons.first[neuron])
        add_vector(gradient.second[bucket][neuron], 0, value * low)
        add_vector(gradient.second[bucket][neuron], LANES_32, value * high)
        each = low * load_vector(row, 0) + high * load_vector(row, LANES_32)
        neurons.first[neuron] = sum_of_floats(each)
    first = load_vector(sums, 0)
    plain = load_vector(neurons.first, 0) * is_between(first, 0, 1)
    squared = load_vector(neurons.first, FIRST) * (first + first) * is_between(first, -1, 1)
    store_vector(sums, 0, plain + squared)
    sums[BYPASS] += slope
    add_vector(gradient.first_bias[bucket], 0, load_vector(sums, 0))
