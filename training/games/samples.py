"""Turning stored games into the labelled positions that the tuner and the trainer learn from."""

import math

from ...engine.core.board.bitboards import WHITE, bit
from ...engine.core.board.movegen import is_legal
from ...engine.core.board.moves import NO_PIECE, PIECES, type_of
from ...engine.core.board.play import make_move
from ...engine.core.board.position import Position, king_square, occupied
from ...engine.core.eval.nnue import WORTH_IN_PAWNS
from ...engine.core.machine.intrinsics import copy_record, lowest, popcount, without_lowest
from ...engine.core.machine.jit import entry_point, kernel
from ...engine.core.machine.records import F32, I16, I64, U8, Array, Record, array
from .game import ASIDE, HAS_OPENING, HEADER_WORDS, NO_LABEL, NO_RESULT, WHITE_WON
from .opening import OPENING_WORDS, set_up_opening

DAMAGED = -1
RUN = 16  # samples in a row, and so from one part of one game, that may be learnt from together


class Sample(Record):
    squares: I64  # those that are occupied
    pieces: Array[U8] = array(32)  # what is on them, from a1 upwards
    target: F32  # the expected result for the side to move, from 0 to 1
    count: U8
    side: U8
    kings: Array[U8] = array(2)  # the square of the side to move's, then of the other


class Replay(Record):
    initial: Position
    position: Position
    after: Position
    men: Array[I64] = array(PIECES)  # scratch
    scale: F32  # of the labels
    result_weight: F32  # the share of a target that is the game's result and not the label
    first: I64  # the labels wanted are range(first, ..., stride)
    stride: I64


@kernel
def sigmoid(value: float) -> float:
    return 1 / (1 + math.exp(-value))


@kernel
def target_of(replay: Replay, side: int, label: int, result: int) -> float:
    expected = sigmoid(label / replay.scale)
    if result == NO_RESULT:
        return expected
    outcome = result / WHITE_WON if side == WHITE else 1 - result / WHITE_WON
    return expected + replay.result_weight * (outcome - expected)


@kernel
def piece_on(sample: Sample, square: int) -> int:
    below = popcount(sample.squares & ~(-1 << square))
    return sample.pieces[below] if sample.squares & bit(square) else NO_PIECE


@kernel
def write_sample(sample: Sample, position: Position, target: float) -> None:
    sample.squares = squares = occupied(position)
    count = 0
    while squares:
        sample.pieces[count] = position.board[lowest(squares)]
        count += 1
        squares = without_lowest(squares)
    sample.count, sample.side, sample.target = count, position.side, target
    sample.kings[0] = king_square(position, position.side)
    sample.kings[1] = king_square(position, position.side ^ 1)


@kernel
def lead_in(sample: Sample) -> int:
    """As `material_lead`."""
    lead = 0
    for man in range(sample.count):
        piece = sample.pieces[man]
        lead += WORTH_IN_PAWNS[type_of(piece)] * (1 - 2 * ((piece ^ sample.side) & 1))
    return lead


@entry_point
def decode(
    replay: Replay, words: Array[I16], length: int, samples: Array[Sample], room: int
) -> int:
    """Replay whole games into `samples`. Returns how many there are, or DAMAGED."""
    position, after, start, count = replay.position, replay.after, 0, 0
    labels_to_skip = replay.first
    while start + HEADER_WORDS <= length:
        has_opening, result = words[start + 1] & HAS_OPENING, words[start + 1] & ~HAS_OPENING
        first_entry = start + HEADER_WORDS + (OPENING_WORDS if has_opening else 0)
        end = first_entry + 2 * words[start]
        if not first_entry <= end <= length:
            return DAMAGED
        if not has_opening:
            copy_record(position, replay.initial)
        elif not set_up_opening(position, words, start + HEADER_WORDS, replay.men):
            return DAMAGED
        for entry in range(first_entry, end, 2):
            move, label = words[entry] & (ASIDE - 1), words[entry + 1]
            is_played, is_wanted = (
                not words[entry] & ASIDE,
                label != NO_LABEL and not labels_to_skip,
            )
            if label != NO_LABEL:
                labels_to_skip = replay.stride - 1 if is_wanted else labels_to_skip - 1
            if not (is_played or is_wanted):
                continue
            if not is_legal(position, move) or (is_wanted and count == room):
                return DAMAGED
            make_move(position, move, after)
            if is_wanted:
                write_sample(samples[count], after, target_of(replay, after.side, label, result))
                count += 1
            if is_played:
                copy_record(position, after)
        start = end
    return count
