"""The network: 768 inputs for each king bucket, a hidden layer seen from each side, one output.

A move changes at most four inputs. So the hidden layer's sums, the accumulator, are not computed
afresh but updated from those of the position before: the "efficiently updatable" of NNUE.
A deep network has two small layers before its output, which are in `deep.py`.
"""

import numpy as np

from ..board.moves import (
    CASTLING,
    EN_PASSANT,
    KING,
    NO_MOVE,
    NO_PIECE,
    kind_of,
    origin_of,
    target_of,
)
from ..board.play import passed_pawn_square
from ..board.position import Position, king_square, occupied
from ..machine.intrinsics import divide, popcount
from ..machine.jit import kernel, large_kernel, table
from ..machine.records import I16, I32, I64, Array, Record, Ref, array
from ..machine.vectors import (
    LANES_16,
    filled,
    load_vector,
    maximum,
    minimum,
    multiply_pairs,
    store_vector,
    sum_of_lanes,
)
from .architecture import (
    COARSE_ZONES,
    ENDGAME_MEN,
    HIDDEN_ONE,
    INPUTS,
    MAX_BUCKETS,
    MAX_KING_BUCKETS,
    MAX_PIECES,
    MAX_WIDTH,
    MIDDLEGAME_MEN,
    OUTPUT_ONE,
    PAWNS_WORTH,
    PIECE_BUCKETS,
    SCORE_SCALE,
    STAGED_KING_BUCKETS,
    WIDTH_STEP,
    king_bucket_map,
)
from .deep import Activations, SmallLayers, deep_score
from .refresh import CachedSums, forget_sums, refresh_sums

SWAP_COLOURS, FLIP_RANKS, FLIP_FILES = 64, 56, 7
# [number of buckets][square]
KING_BUCKET: Array[Array[int]] = table(
    [king_bucket_map(buckets) for buckets in range(MAX_KING_BUCKETS + 1)], np.uint8
)
WORTH_IN_PAWNS: Array[int] = table(PAWNS_WORTH)


class Slab(Record):
    """The unit in which the hidden layer is allocated. A king bucket runs on through several."""

    weights: Array[I16] = array((INPUTS + 1) * WIDTH_STEP)


class Weights(Record):
    has_network: bool  # without one, the piece-square tables evaluate
    is_deep: bool  # then it has `small_layers`, instead of `output` and its bias
    width: I64
    king_buckets: I64
    output_buckets: I64
    hidden: Ref[Array[Slab]]  # for each king bucket, `width` weights for each input
    output_bias: Array[I32] = array(MAX_BUCKETS)
    # [output bucket][ours or theirs][neuron]
    output: Array[Array[Array[I16]]] = array(MAX_BUCKETS, 2, MAX_WIDTH)
    small_layers: Array[SmallLayers] = array(PIECE_BUCKETS)


class Accumulator(Record):
    # [colour][neuron], padded to spread over the processor's cache
    sums: Array[Array[I16]] = array(2, MAX_WIDTH + LANES_16)


class RefreshCache(Record):
    # [colour][is the board mirrored][king bucket]
    entries: Array[Array[Array[CachedSums]]] = array(2, 2, MAX_KING_BUCKETS)


@kernel
def viewpoint(king: int, colour: int) -> int:
    """What to exclusive-or with `piece << 6 | square`, to get an input as one side sees it.

    Each side sees itself as White with its king on the queen's side, so one set of weights serves
    for four reflections of a position.
    """
    return (colour * (SWAP_COLOURS | FLIP_RANKS)) | (FLIP_FILES if king & 4 else 0)


@kernel
def stage_of(men: int, king_buckets: int) -> int:
    is_staged = king_buckets == STAGED_KING_BUCKETS
    return (men <= MIDDLEGAME_MEN) + (men <= ENDGAME_MEN) if is_staged else 0


@kernel
def king_bucket_of(king: int, colour: int, men: int, buckets: int) -> int:
    zone = KING_BUCKET[buckets][king ^ (colour * FLIP_RANKS)]
    return COARSE_ZONES * stage_of(men, buckets) + zone


@kernel
def king_bucket_in(weights: Weights, position: Position, colour: int) -> int:
    king, men = king_square(position, colour), popcount(occupied(position))
    return king_bucket_of(king, colour, men, weights.king_buckets)


@kernel
def material_lead(position: Position) -> int:
    """Of the side to move, in pawns."""
    ours, lead = position.by_colour[position.side], 0
    for piece_type in range(KING):
        men = position.by_type[piece_type]
        lead += WORTH_IN_PAWNS[piece_type] * (popcount(men & ours) - popcount(men & ~ours))
    return lead


@kernel
def output_bucket_of(piece_count: int, lead: int, buckets: int) -> int:
    most_lead = buckets // (2 * PIECE_BUCKETS)
    by_pieces = (piece_count - 1) * min(buckets, PIECE_BUCKETS) // MAX_PIECES
    return by_pieces + PIECE_BUCKETS * (most_lead + max(-most_lead, min(lead, most_lead)))


@kernel
def hidden_of(weights: Weights, king_bucket: int) -> Array[I16]:
    return weights.hidden[king_bucket * weights.width // WIDTH_STEP].weights


@kernel
def row_of(weights: Weights, view: int, piece: int, square: int) -> int:
    return ((piece << 6 | square) ^ view) * weights.width


@kernel
def clear_cache(cache: RefreshCache) -> None:
    for colour in range(2):
        for is_mirrored in range(2):
            for bucket in range(MAX_KING_BUCKETS):
                forget_sums(cache.entries[colour][is_mirrored][bucket])


@kernel
def copy_sums(width: int, old: Array[I16], new: Array[I16]) -> None:
    for lane in range(0, width, LANES_16):
        store_vector(new, lane, load_vector(old, lane))


@large_kernel
def refresh(
    weights: Weights, cache: RefreshCache, position: Position, colour: int, sums: Array[I16]
) -> None:
    """Compute one side's sums without those of the position before."""
    view = viewpoint(king_square(position, colour), colour)
    bucket = king_bucket_in(weights, position, colour)
    cached = cache.entries[colour][view & 1][bucket]
    refresh_sums(hidden_of(weights, bucket), weights.width, view, position, cached)
    copy_sums(weights.width, cached.sums, sums)


@kernel
def needs_refresh(
    weights: Weights, before: Position, move: int, after: Position, colour: int
) -> bool:
    """Does a move give this side other weights, or move two pieces?"""
    old_king, new_king = king_square(before, colour), king_square(after, colour)
    return (
        (kind_of(move) == CASTLING)
        | (viewpoint(old_king, colour) != viewpoint(new_king, colour))
        | (king_bucket_in(weights, before, colour) != king_bucket_in(weights, after, colour))
    )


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
    """Compute one side's sums from its sums before a pass, or a move that needs no refresh."""
    width, king = weights.width, king_square(after, colour)
    if move == NO_MOVE:
        copy_sums(width, old, new)
        return
    hidden = hidden_of(weights, king_bucket_in(weights, after, colour))
    origin, target = origin_of(move), target_of(move)
    view = viewpoint(king, colour)
    left = row_of(weights, view, before.board[origin], origin)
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
def single_layer_score(
    weights: Weights, bucket: int, our_sums: Array[I16], their_sums: Array[I16]
) -> int:
    """Clip each sum to [0, 1], square it, and add up the squares by their weights."""
    our_weights, their_weights = weights.output[bucket][0], weights.output[bucket][1]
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


@kernel
def network_score(
    weights: Weights, position: Position, accumulator: Accumulator, scratch: Activations
) -> int:
    men, lead = popcount(occupied(position)), material_lead(position)
    bucket = output_bucket_of(men, lead, weights.output_buckets)
    ours, theirs = accumulator.sums[position.side], accumulator.sums[position.side ^ 1]
    if weights.is_deep:
        return deep_score(weights.small_layers[bucket], weights.width, ours, theirs, scratch)
    return single_layer_score(weights, bucket, ours, theirs)
