"""Handing out a node's moves, the most promising first.

Most nodes cut off on their first or second move, so the work is done in stages, each only when it
is reached: the table's move, winning captures, the killer, quiet moves, and losing captures.
"""

import numpy as np

from .. import params
from ..board.bitboards import KNIGHT_ATTACKS, PAWN_ATTACKS, bit
from ..board.movegen import generate_quiet, generate_tactical, is_legal
from ..board.moves import (
    BISHOP,
    KNIGHT,
    NO_MOVE,
    PAWN,
    QUEEN,
    ROOK,
    origin_of,
    target_of,
    type_of,
)
from ..board.position import is_tactical, king_square, occupied
from ..board.see import gains_at_least, material_gained
from ..board.sliders import bishop_attacks, rook_attacks
from ..eval.instinct import HUNCH_BITS, find_hunches, look_at
from ..machine.intrinsics import divide
from ..machine.jit import kernel, large_kernel
from ..machine.vectors import LANES_32, filled, largest_lane, load_vector, maximum, store_vector
from ..scores import INFINITE
from .history import capture_history, local_history, prefetch_quiet_histories, quiet_history
from .state import Frame, Picker, Thread, earlier
from .tt import prefetch_after

TABLE_MOVE, RANK_TACTICAL, TACTICAL, KILLER, RANK_QUIET, QUIET, LOSING = range(7)

# A rank is a move's promise, with its place in the list in the low bits. So the largest rank,
# which vector instructions find without a branch, also says which move it belongs to.
INDEX_BITS = 9
INDEX_MASK = (1 << INDEX_BITS) - 1
TAKEN = -(1 << 31)
NO_INDEX = -1


@kernel
def start_picking(frame: Frame, wants_quiet: bool) -> Picker:
    """For quiet moves, the position must have been through `find_threats`."""
    picker = frame.pickers[1 if frame.excluded != NO_MOVE else 0]
    picker.stage, picker.wants_quiet = TABLE_MOVE, wants_quiet
    is_wanted = wants_quiet or is_tactical(frame.position, frame.table_move)
    picker.table_move, picker.killer = frame.table_move if is_wanted else NO_MOVE, NO_MOVE
    picker.losing_count = picker.losing_given = picker.tried_count = 0
    picker.hope = -INFINITE
    return picker


@kernel
def find_check_squares(frame: Frame) -> None:
    position, squares = frame.position, frame.check_squares
    king = king_square(position, position.side ^ 1)
    squares[PAWN] = PAWN_ATTACKS[position.side ^ 1][king]
    squares[KNIGHT] = KNIGHT_ATTACKS[king]
    squares[BISHOP] = bishop_attacks(king, occupied(position))
    squares[ROOK] = rook_attacks(king, occupied(position))
    squares[QUEEN] = squares[BISHOP] | squares[ROOK]


@kernel
def checking_targets(frame: Frame, move: int) -> int:
    """The move's target if it gives a direct check, or else no squares."""
    piece_type = type_of(frame.position.board[origin_of(move)])
    return frame.check_squares[piece_type] & bit(target_of(move))


@kernel
def close_list(picker: Picker, count: int) -> None:
    picker.count = picker.remaining = count
    store_vector(picker.ranks, count, filled(np.int32, TAKEN))


@kernel
def rank_tactical(thread: Thread, frame: Frame, picker: Picker) -> None:
    count = generate_tactical(frame.position, picker.moves, 0)
    for index in range(count):
        move = picker.moves[index]
        prefetch_after(thread.table, frame.position, move)
        gain = material_gained(frame.position, move)
        promise = params.VICTIM_WEIGHT * gain + capture_history(thread, frame.position, move)
        picker.ranks[index] = promise << INDEX_BITS | index
    close_list(picker, count)


@kernel
def rank_quiet(thread: Thread, frame: Frame, picker: Picker) -> None:
    position, instinct, glance = frame.position, thread.instinct, thread.glance
    prefetch_quiet_histories(thread, frame)
    look_at(instinct, glance, position, earlier(frame, 1).placement)
    count = generate_quiet(position, picker.moves, 0)
    picker.best_hunch = find_hunches(
        instinct, glance, position, picker.moves, count, picker.hunches
    )
    find_check_squares(frame)
    for index in range(count):
        move = picker.moves[index]
        promise = quiet_history(thread, frame, move) + local_history(thread, frame, move)
        promise += params.HUNCH_WEIGHT * picker.hunches[index] >> HUNCH_BITS
        picker.ranks[index] = promise << INDEX_BITS | index
    close_list(picker, count)


@kernel
def take_best_rank(picker: Picker) -> int:
    best, index = load_vector(picker.ranks, 0), LANES_32
    while index < picker.count:  # a `range` with a step takes longer to set up than this to run
        best = maximum(best, load_vector(picker.ranks, index))
        index += LANES_32
    rank: int = largest_lane(best)
    picker.ranks[rank & INDEX_MASK] = TAKEN
    picker.remaining -= 1
    return rank


@kernel
def next_winning_capture(frame: Frame, picker: Picker) -> int:
    while picker.remaining:
        rank = take_best_rank(picker)
        move = picker.moves[rank & INDEX_MASK]
        if move == picker.table_move:
            continue
        if gains_at_least(
            frame.position, move, -divide(rank >> INDEX_BITS, params.GOOD_CAPTURE_DIVISOR)
        ):
            return move
        picker.losing[picker.losing_count] = move
        picker.losing_count += 1
    return NO_MOVE


@kernel
def line_up_quiet(thread: Thread, frame: Frame, picker: Picker) -> None:
    """Choose a move one turn early, so that its entry arrives while the one before is searched."""
    picker.next_index = NO_INDEX
    if picker.remaining:
        picker.next_index = take_best_rank(picker) & INDEX_MASK
        prefetch_after(thread.table, frame.position, picker.moves[picker.next_index])


@large_kernel
def next_move(thread: Thread, frame: Frame, picker: Picker) -> int:
    position = frame.position
    if picker.stage == TABLE_MOVE:
        picker.stage = RANK_TACTICAL
        move = picker.table_move
        if move != NO_MOVE and is_legal(position, move):
            return move
    if picker.stage == RANK_TACTICAL:
        picker.stage = TACTICAL
        rank_tactical(thread, frame, picker)
    if picker.stage == TACTICAL:
        move = next_winning_capture(frame, picker)
        if move != NO_MOVE:
            return move
        picker.stage = KILLER
    if picker.stage == KILLER and picker.wants_quiet:
        picker.stage = RANK_QUIET
        move = frame.killer
        is_new = move != NO_MOVE and move != picker.table_move
        if is_new and not is_tactical(position, move) and is_legal(position, move):
            picker.killer = move
            return move
    if picker.stage == RANK_QUIET and picker.wants_quiet:
        picker.stage = QUIET
        rank_quiet(thread, frame, picker)
        line_up_quiet(thread, frame, picker)
    while picker.stage == QUIET and picker.wants_quiet and picker.next_index != NO_INDEX:
        move, picker.index = picker.moves[picker.next_index], picker.next_index
        line_up_quiet(thread, frame, picker)
        if move != picker.table_move and move != picker.killer:
            return move
    picker.stage = LOSING
    if picker.losing_given == picker.losing_count:
        return NO_MOVE
    picker.losing_given += 1
    return picker.losing[picker.losing_given - 1]


@kernel
def pick_next(thread: Thread, frame: Frame, picker: Picker) -> bool:
    """Put each legal move in `picker.move` in turn. Clear `wants_quiet` to skip the quiet ones."""
    picker.move = next_move(thread, frame, picker)
    return picker.move != NO_MOVE
