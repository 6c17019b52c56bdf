"""The policy network: how likely each move is to be the best, before any is tried.

The men on the board light up one hidden layer. A move is described by three facts, each with a row
of weights, and its promise is how well their sum matches that layer. One more row gives the
position's value, for a network that has learnt without the NNUE.
"""

import math

import numpy as np

from ..board.bitboards import WHITE
from ..board.moves import (
    CASTLING,
    NO_TYPE,
    PIECES,
    PROMOTION,
    QUEEN_PROMOTION,
    kind_of,
    origin_of,
    target_of,
    type_of,
)
from ..board.position import Position, king_square, occupied
from ..board.see import gains_at_least
from ..machine.intrinsics import lowest, root_of, without_lowest
from ..machine.jit import kernel, large_kernel
from ..machine.records import F32, U16, Array, Record, array
from ..machine.vectors import LANES_32, filled, load_vector, maximum, store_vector, sum_of_floats
from ..search.movepick import checking_targets
from ..search.state import Frame

WIDTH = 128
MOST_INPUTS = 32 + 16 + 1
FACTS = 3

# The rows. Inputs: a piece on a square, one of our men under attack there, and a bias.
ATTACKED_ROWS = PIECES * 64
BIAS_ROW = ATTACKED_ROWS + NO_TYPE * 64
# Facts: which man arrives where and whether safely, which leaves where, and what the move does.
ARRIVAL_ROWS = BIAS_ROW + 1
DEPARTURE_ROWS = ARRIVAL_ROWS + NO_TYPE * 64 * 2
EFFECT_ROWS = DEPARTURE_ROWS + NO_TYPE * 64
EXCHANGES, SPECIALS = 3, 4  # loses, holds or wins; plain, castling, a queen or a lesser promotion
VALUE_ROW = EFFECT_ROWS + (NO_TYPE + 1) * EXCHANGES * SPECIALS * 2 * 2
ROWS = VALUE_ROW + 1


class PolicyWeights(Record):
    has_value: bool
    rows: Array[Array[F32]] = array(ROWS, WIDTH)


@kernel
def viewpoint(position: Position) -> int:
    """What turns the board so that the side to move is at the bottom, with its king on the left."""
    flip = 0 if position.side == WHITE else 56
    return flip | 7 if king_square(position, position.side) & 4 else flip


@large_kernel
def list_inputs(position: Position, inputs: Array[U16]) -> int:
    """The position must have been through `find_threats`."""
    view, men, count = viewpoint(position), occupied(position), 1
    inputs[0] = BIAS_ROW
    while men:
        square = lowest(men)
        piece = position.board[square] ^ position.side
        inputs[count] = piece << 6 | square ^ view
        count += 1
        if piece & 1 == 0 and position.threats >> square & 1:
            inputs[count] = ATTACKED_ROWS + (type_of(piece) << 6 | square ^ view)
            count += 1
        men = without_lowest(men)
    return count


@large_kernel
def list_facts(frame: Frame, move: int, facts: Array[U16]) -> None:
    """The frame must have been through `find_check_squares` too."""
    position, origin, target, kind = frame.position, origin_of(move), target_of(move), kind_of(move)
    view, mover = viewpoint(position), type_of(position.board[origin])
    taken = NO_TYPE if kind == CASTLING else type_of(position.board[target])
    is_safe = gains_at_least(position, move, 0)
    exchange = int(is_safe) + int(is_safe and gains_at_least(position, move, 1))
    special = 2 + int(kind != QUEEN_PROMOTION) if kind > PROMOTION else int(kind == CASTLING)
    checks, escapes = (
        checking_targets(frame, move) != 0,
        position.lesser_threats[mover] >> origin & 1,
    )
    effect = (taken * EXCHANGES + exchange) * SPECIALS + special
    facts[0] = ARRIVAL_ROWS + 2 * (mover << 6 | target ^ view) + is_safe
    facts[1] = DEPARTURE_ROWS + (mover << 6 | origin ^ view)
    facts[2] = EFFECT_ROWS + 4 * effect + 2 * checks + escapes


@large_kernel
def light_up(weights: PolicyWeights, inputs: Array[U16], count: int, hidden: Array[F32]) -> None:
    for lane in range(0, WIDTH, LANES_32):
        total = zero = filled(np.float32, 0)
        for index in range(count):
            total += load_vector(weights.rows[inputs[index]], lane)
        store_vector(hidden, lane, maximum(total, zero))


@kernel
def promise_of(weights: PolicyWeights, hidden: Array[F32], facts: Array[U16]) -> float:
    total = filled(np.float32, 0)
    for lane in range(0, WIDTH, LANES_32):
        row = load_vector(weights.rows[facts[0]], lane)
        for index in range(1, FACTS):
            row += load_vector(weights.rows[facts[index]], lane)
        total += row * load_vector(hidden, lane)
    return float(sum_of_floats(total))


@kernel
def squashed(number: float) -> float:
    """Into the range from -1 to 1."""
    return number / root_of(1 + number * number)


@kernel
def value_of(weights: PolicyWeights, hidden: Array[F32]) -> float:
    total = filled(np.float32, 0)
    for lane in range(0, WIDTH, LANES_32):
        total += load_vector(weights.rows[VALUE_ROW], lane) * load_vector(hidden, lane)
    return squashed(sum_of_floats(total))


@large_kernel
def to_chances(promises: Array[F32], count: int, temperature: float) -> None:
    """Softmax: each step of `temperature` in promise makes a move e times likelier."""
    best, total = promises[0], 0.0
    for index in range(count):
        best = max(best, promises[index])
    for index in range(count):
        promises[index] = math.exp((promises[index] - best) / temperature)
        total += promises[index]
    for index in range(count):
        promises[index] /= total
