"""The instinct: a tiny network that has a hunch about each quiet move, before any is tried.

The histories know what has worked lately, in positions that may be quite unlike this one. The
instinct knows nothing of this search, but it looks at the board. One glance lights up a hidden
layer. A move has three rows of weights, and its hunch is how well their sum matches that layer.
"""

import numpy as np

from ..board.facts import FACTS, SAFETY_FACTS, SquareFacts, facts_at, find_facts
from ..board.moves import NO_TYPE, PIECES, origin_of, target_of, type_of
from ..board.position import Position, occupied
from ..machine.intrinsics import lowest, without_lowest
from ..machine.jit import kernel, large_kernel
from ..machine.records import I8, I16, I32, I64, U8, U16, U32, Array, Record, array
from ..machine.vectors import (
    LANES_16,
    add_byte_products,
    filled,
    load_vector,
    minimum,
    pack_bytes,
    store_vector,
    sum_of_small_lanes,
)
from .nnue import viewpoint

NEURONS = 2 * LANES_16  # as bytes, they are one vector

# The inputs: each man on his square, each of ours that is attacked there and how safe he is, each
# of theirs that we attack and whether he is guarded, and the man who has just moved.
ATTACKED_INPUTS = PIECES * 64
SAFETY_INPUTS = ATTACKED_INPUTS + PIECES * 64
PREY_INPUTS = SAFETY_INPUTS + (NO_TYPE << SAFETY_FACTS)
LAST_MOVE_INPUTS = PREY_INPUTS + NO_TYPE * 2
INPUT_ROWS = LAST_MOVE_INPUTS + PIECES * 64 + 1  # the last is for a pass, or no known move
MOST_INPUTS = 32 + 2 * 16 + 16 + 1

# A move's rows: which man leaves where, where he arrives, and the facts that he finds there.
PLACES, EFFECTS = PIECES * 64, NO_TYPE * 2 << FACTS

# The integers that stand for 1.0, and the limits that keep their sums within a byte or an int16.
INPUT_ONE, NEURON_SHIFT, MOVE_ONE = 256, 3, 64
MAX_INPUT_WEIGHT, MAX_NEURON, MAX_MOVE_WEIGHT = 32_767 // MOST_INPUTS, 127, 127 // 3
# With a hunch that is higher by this, a move is e times as likely to be the best.
HUNCH_ONE = (INPUT_ONE >> NEURON_SHIFT) * MOVE_ONE
HUNCH_BITS = HUNCH_ONE.bit_length() - 1
NO_HUNCH = -(1 << 31)


class Instinct(Record):
    """The weights. Those of moves are in the order in which `pack_bytes` leaves the neurons."""

    version: U32
    inputs: Array[Array[I16]] = array(INPUT_ROWS, NEURONS)
    departures: Array[Array[I8]] = array(PLACES, NEURONS)
    arrivals: Array[Array[I8]] = array(PLACES, NEURONS)
    effects: Array[Array[I8]] = array(EFFECTS, NEURONS)
    effect_biases: Array[I16] = array(EFFECTS)


class Glance(Record):
    """What the instinct has seen of one position."""

    facts: SquareFacts
    neurons: Array[U8] = array(NEURONS)
    inputs: Array[U16] = array(MOST_INPUTS)
    input_count: I64
    viewpoint: I64


@kernel
def place_of(glance: Glance, piece: int, square: int) -> int:
    return (piece << 6 | square) ^ glance.viewpoint


@kernel
def effect_of(glance: Glance, piece: int, move: int) -> int:
    flees = glance.facts.endangered >> origin_of(move) & 1
    found = facts_at(glance.facts, type_of(piece), target_of(move))
    return (2 * type_of(piece) + flees) << FACTS | found


@kernel
def list_inputs(glance: Glance, position: Position, last_placement: int) -> None:
    """The position must have been through `find_threats`."""
    facts, inputs, board = glance.facts, glance.inputs, position.board
    find_facts(position, facts)
    glance.viewpoint = viewpoint(position.our_king, position.side)
    inputs[0], count = LAST_MOVE_INPUTS + min(last_placement ^ glance.viewpoint, PLACES), 1
    men = occupied(position)
    while men:
        inputs[count] = place_of(glance, board[lowest(men)], lowest(men))
        men, count = without_lowest(men), count + 1
    men = position.by_colour[position.side] & position.threats
    while men:
        square, piece = lowest(men), board[lowest(men)]
        safety = facts_at(facts, type_of(piece), square) & (1 << SAFETY_FACTS) - 1
        inputs[count] = ATTACKED_INPUTS + place_of(glance, piece, square)
        inputs[count + 1] = SAFETY_INPUTS + (type_of(piece) << SAFETY_FACTS | safety)
        men, count = without_lowest(men), count + 2
    men = position.by_colour[position.side ^ 1] & facts.covered
    while men:
        is_guarded = position.threats >> lowest(men) & 1
        inputs[count] = PREY_INPUTS + 2 * type_of(board[lowest(men)]) + is_guarded
        men, count = without_lowest(men), count + 1
    glance.input_count = count


@large_kernel
def look_at(instinct: Instinct, glance: Glance, position: Position, last_placement: int) -> None:
    list_inputs(glance, position, last_placement)
    low = high = filled(np.int16, 0)
    for index in range(glance.input_count):
        low += load_vector(instinct.inputs[glance.inputs[index]], 0)
        high += load_vector(instinct.inputs[glance.inputs[index]], LANES_16)
    shift, most = filled(np.int16, NEURON_SHIFT), filled(np.int16, MAX_NEURON)
    neurons = pack_bytes(minimum(low >> shift, most), minimum(high >> shift, most))
    store_vector(glance.neurons, 0, neurons)


@large_kernel
def find_hunches(
    instinct: Instinct,
    glance: Glance,
    position: Position,
    moves: Array[U16],
    count: int,
    hunches: Array[I32],
) -> int:
    """Returns the best. The moves are quiet, and `look_at` has seen the position."""
    neurons, zero, best = load_vector(glance.neurons, 0), filled(np.int32, 0), NO_HUNCH
    for index in range(count):
        move = moves[index]
        piece = position.board[origin_of(move)]
        effect = effect_of(glance, piece, move)
        weights = (
            load_vector(instinct.departures[place_of(glance, piece, origin_of(move))], 0)
            + load_vector(instinct.arrivals[place_of(glance, piece, target_of(move))], 0)
            + load_vector(instinct.effects[effect], 0)
        )
        match = sum_of_small_lanes(add_byte_products(zero, neurons, weights))
        hunches[index] = match + instinct.effect_biases[effect]
        best = max(best, hunches[index])
    return best
