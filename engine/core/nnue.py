"""The network: 768 inputs, one hidden layer seen from each side, and one output.

A move changes at most four inputs. So the hidden layer's sums, the accumulator, are not computed
afresh but updated from those of the position before: the "efficiently updatable" of NNUE.
"""

import numpy as np

from .architecture import (
    HIDDEN_ONE,
    INPUTS,
    MAX_BUCKETS,
    MAX_PIECES,
    MAX_WIDTH,
    OUTPUT_ONE,
    SCORE_SCALE,
)
from .intrinsics import divide, lowest, popcount, without_lowest
from .jit import kernel, large_kernel
from .moves import (
    CASTLING,
    EN_PASSANT,
    KING,
    NO_MOVE,
    NO_PIECE,
    kind_of,
    origin_of,
    target_of,
    type_of,
)
from .play import passed_pawn_square
from .position import Position, king_square, occupied
from .records import I16, I32, I64, Array, Record, array
from .vectors import (
    LANES_16,
    filled,
    load_vector,
    maximum,
    minimum,
    multiply_pairs,
    store_vector,
    sum_of_lanes,
)

# The input after the last is always on: its weights are the hidden layer's biases.
BIAS_INPUT = INPUTS


class Weights(Record):
    width: I64  # zero when there is no network
    buckets: I64
    output_bias: Array[I32] = array(MAX_BUCKETS)
    output: Array[Array[Array[I16]]] = array(
        MAX_BUCKETS, 2, MAX_WIDTH
    )  # [bucket, ours or theirs, neuron]
    hidden: Array[I16] = array((INPUTS + 1) * MAX_WIDTH)  # `width` weights for each input


class Accumulator(Record):
    sums: Array[Array[I16]] = array(
        2, MAX_WIDTH + LANES_16
    )  # padded, to spread over the cache's sets


@kernel
def viewpoint(position: Position, colour: int) -> int:
    """What to exclusive-or with `piece << 6 | square`, to get an input as one side sees it.

    Each side sees itself as White with its king on the queen's side, so one set of weights serves
    for four reflections of a position.
    """
    swap_colours, flip_ranks, flip_files = 64, 56, 7
    mirror = flip_files if king_square(position, colour) & 4 else 0
    return colour * (swap_colours | flip_ranks) | mirror


@kernel
def bucket_of(piece_count: int, buckets: int) -> int:
    return (piece_count - 1) * buckets // MAX_PIECES


@kernel
def row_of(weights: Weights, view: int, piece: int, square: int) -> int:
    return ((piece << 6 | square) ^ view) * weights.width


@large_kernel
def refresh(weights: Weights, position: Position, colour: int, sums: Array[I16]) -> None:
    """Compute one side's sums from scratch."""
    view, hidden, width = viewpoint(position, colour), weights.hidden, weights.width
    for first in range(0, width, 2 * LANES_16):
        second = first + LANES_16
        low = load_vector(hidden, BIAS_INPUT * width + first)
        high = load_vector(hidden, BIAS_INPUT * width + second)
        squares = occupied(position)
        while squares:
            row = row_of(weights, view, position.board[lowest(squares)], lowest(squares))
            low += load_vector(hidden, row + first)
            high += load_vector(hidden, row + second)
            squares = without_lowest(squares)
        store_vector(sums, first, low)
        store_vector(sums, second, high)


@kernel
def update(
    weights: Weights,
    before: Position,
    move: int,
    after: Position,
    colour: int,
    old: Array[I16],
    new: Array[I16],
) -> None:
    """Compute one side's sums after a move, or a pass, from its sums before."""
    hidden, width = weights.hidden, weights.width
    if move == NO_MOVE:
        for lane in range(0, width, LANES_16):
            store_vector(new, lane, load_vector(old, lane))
        return
    origin, target = origin_of(move), target_of(move)
    piece, view = before.board[origin], viewpoint(after, colour)
    if type_of(piece) == KING and (kind_of(move) == CASTLING or view != viewpoint(before, colour)):
        refresh(weights, after, colour, new)
        return

    left = row_of(weights, view, piece, origin)
    arrived = row_of(weights, view, after.board[target], target)
    victim = passed_pawn_square(target) if kind_of(move) == EN_PASSANT else target
    if before.board[victim] == NO_PIECE:
        for lane in range(0, width, LANES_16):
            change = load_vector(hidden, arrived + lane) - load_vector(hidden, left + lane)
            store_vector(new, lane, load_vector(old, lane) + change)
    else:
        taken = row_of(weights, view, before.board[victim], victim)
        for lane in range(0, width, LANES_16):
            change = load_vector(hidden, arrived + lane) - load_vector(hidden, left + lane)
            change -= load_vector(hidden, taken + lane)
            store_vector(new, lane, load_vector(old, lane) + change)


@kernel
def network_score(weights: Weights, position: Position, accumulator: Accumulator) -> int:
    """Clip each sum to [0, 1], square it, and add up the squares by their weights."""
    bucket = bucket_of(popcount(occupied(position)), weights.buckets)
    our_sums, our_weights = accumulator.sums[position.side], weights.output[bucket][0]
    their_sums, their_weights = accumulator.sums[position.side ^ 1], weights.output[bucket][1]
    zero, one = filled(np.int16, 0), filled(np.int16, HIDDEN_ONE)
    our_total = their_total = filled(np.int32, 0)
    for lane in range(0, weights.width, LANES_16):
        ours = minimum(maximum(load_vector(our_sums, lane), zero), one)
        theirs = minimum(maximum(load_vector(their_sums, lane), zero), one)
        # The square would not fit in 16 bits, but the product with the weight does.
        our_total += multiply_pairs(ours * load_vector(our_weights, lane), ours)
        their_total += multiply_pairs(theirs * load_vector(their_weights, lane), theirs)
    output = sum_of_lanes(our_total + their_total) + weights.output_bias[bucket] * HIDDEN_ONE
    return divide(output * SCORE_SCALE, HIDDEN_ONE * HIDDEN_ONE * OUTPUT_ONE)
