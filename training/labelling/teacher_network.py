"""Scoring a position with a teacher's network, in integers, exactly as the teacher would.

The first layer is like ours, with a bucket for every square of the king. Its neurons are multiplied
in pairs, and go through three small layers, of which there is a stack for each number of pieces.
Beside all that, each input adds a value of its own straight to the score.

A wide first layer is cut into slices, each of which fits the engine's refresh cache.
"""

import numpy as np

from ...engine.core.board.position import Position, king_square, occupied
from ...engine.core.eval.architecture import INPUTS
from ...engine.core.eval.nnue import output_bucket_of, viewpoint
from ...engine.core.eval.refresh import CachedSums, refresh_sums
from ...engine.core.machine.intrinsics import divide, lowest, popcount, without_lowest
from ...engine.core.machine.jit import entry_point, kernel
from ...engine.core.machine.records import I8, I16, I32, U8, Array, Record, Ref, array
from ...engine.core.machine.vectors import (
    LANES_16,
    LANES_32,
    add_byte_products,
    filled,
    load_vector,
    maximum,
    minimum,
    store_narrowed,
    sum_of_lanes,
)

KING_SQUARES, STACKS, MAX_SLICES = 32, 8, 3
WIDTH, FIRST, SECOND = 1024, 16, 32  # neurons in a slice, and in each small layer
HALF = WIDTH // 2
BYPASS = FIRST - 1  # this neuron goes straight to the output
ONE, ONE_BITS, WEIGHT_BITS = 127, 7, 6  # 1.0 is 127 in an activation, and 64 in a weight
OUTPUT_ONE, OUTPUT_PER_POINT = 9600, 16
POINTS_PER_PAWN = 361  # Stockfish 15.1 reports this score as +1.00


class Stack(Record):
    first: Array[Array[I8]] = array(FIRST, MAX_SLICES * WIDTH)  # [neuron][slice, side, product]
    first_bias: Array[I32] = array(FIRST)
    second: Array[Array[I32]] = array(2 * FIRST, SECOND)  # [input][neuron]
    second_bias: Array[I32] = array(SECOND)
    last: Array[I32] = array(SECOND)
    last_bias: I32


class TeacherWeights(Record):
    slices: I32
    hidden: Array[Array[Array[I16]]] = array(MAX_SLICES, KING_SQUARES, (INPUTS + 1) * WIDTH)
    direct: Array[Array[Array[I32]]] = array(STACKS, KING_SQUARES, INPUTS)
    stacks: Array[Stack] = array(STACKS)


class Scorer(Record):
    """What one thread needs. It is fastest on positions that are much like the one before."""

    weights: Ref[TeacherWeights]
    # [colour][king's square][slice]
    cache: Array[Array[Array[CachedSums]]] = array(2, 64, MAX_SLICES)
    products: Array[U8] = array(MAX_SLICES * WIDTH)
    first: Array[I32] = array(FIRST)


@kernel
def teacher_bucket_of(king: int, view: int) -> int:
    seen = (king ^ view) & 63
    return 4 * (seen >> 3) + (seen & 3)


@kernel
def multiply_neurons(sums: Array[I16], products: Array[U8], start: int) -> None:
    zero, one = filled(np.int16, 0), filled(np.int16, ONE)
    for lane in range(0, HALF, LANES_16):
        a = minimum(maximum(load_vector(sums, lane), zero), one)
        b = minimum(maximum(load_vector(sums, HALF + lane), zero), one)
        store_narrowed(products, start + lane, (a * b) >> filled(np.int16, ONE_BITS))


@kernel
def direct_score(values: Array[I32], position: Position, view: int) -> int:
    total, squares = 0, occupied(position)
    while squares:
        total += values[(position.board[lowest(squares)] << 6 | lowest(squares)) ^ view]
        squares = without_lowest(squares)
    return total


@kernel
def run_first_layer(scorer: Scorer, stack: Stack) -> None:
    for neuron in range(FIRST):
        total = filled(np.int32, 0)
        for lane in range(0, scorer.weights.slices * WIDTH, 2 * LANES_16):
            inputs = load_vector(scorer.products, lane)
            total = add_byte_products(total, inputs, load_vector(stack.first[neuron], lane))
        scorer.first[neuron] = sum_of_lanes(total) + stack.first_bias[neuron]


@kernel
def run_last_layers(scorer: Scorer, stack: Stack) -> int:
    """The second layer sees each neuron of the first twice: squared, and as it is."""
    low, high = load_vector(stack.second_bias, 0), load_vector(stack.second_bias, LANES_32)
    for neuron in range(BYPASS):
        value = scorer.first[neuron]
        squared = filled(np.int32, min((value * value) >> (2 * WEIGHT_BITS + ONE_BITS), ONE))
        plain = filled(np.int32, max(0, min(value >> WEIGHT_BITS, ONE)))
        for_squared, for_plain = stack.second[neuron], stack.second[BYPASS + neuron]
        low += squared * load_vector(for_squared, 0) + plain * load_vector(for_plain, 0)
        high += squared * load_vector(for_squared, LANES_32)
        high += plain * load_vector(for_plain, LANES_32)
    zero, one, bits = filled(np.int32, 0), filled(np.int32, ONE), filled(np.int32, WEIGHT_BITS)
    low = minimum(maximum(low >> bits, zero), one) * load_vector(stack.last, 0)
    high = minimum(maximum(high >> bits, zero), one) * load_vector(stack.last, LANES_32)
    output: int = sum_of_lanes(low + high) + stack.last_bias
    return output + divide(scorer.first[BYPASS] * OUTPUT_ONE, ONE << WEIGHT_BITS)


@entry_point
def teacher_score(scorer: Scorer, position: Position) -> int:
    """For the side to move, in the teacher's points."""
    weights, bucket = scorer.weights, output_bucket_of(popcount(occupied(position)), 0, STACKS)
    direct = 0
    for half in range(2):
        colour = position.side ^ half
        king = king_square(position, colour)
        view, cached = viewpoint(king, colour), scorer.cache[colour][king]
        king_bucket = teacher_bucket_of(king, view)
        for part in range(weights.slices):
            refresh_sums(weights.hidden[part][king_bucket], WIDTH, view, position, cached[part])
            multiply_neurons(cached[part].sums, scorer.products, part * WIDTH + half * HALF)
        direct += (1 - 2 * half) * direct_score(weights.direct[bucket][king_bucket], position, view)
    run_first_layer(scorer, weights.stacks[bucket])
    output = divide(direct, 2) + run_last_layers(scorer, weights.stacks[bucket])
    return divide(output, OUTPUT_PER_POINT)
