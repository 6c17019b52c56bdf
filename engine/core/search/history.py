"""What the search learns as it goes: which moves tend to work."""

import numpy as np

from .. import params
from ..board.moves import NO_MOVE, NO_PIECE, NO_TYPE, origin_of, piece_of, target_of, type_of
from ..board.position import Position, is_tactical
from ..machine.intrinsics import divide
from ..machine.jit import kernel, large_kernel
from ..machine.records import I16, Array
from ..machine.vectors import (
    LANES_16,
    filled,
    load_vector,
    multiply_high,
    prefetch_vector,
    store_vector,
)
from ..scores import NO_SCORE
from .state import (
    EARLY_PLIES,
    MAX_TRIED,
    NO_PLACEMENT,
    PAWN_SLOTS,
    PLACEMENTS,
    Frame,
    Picker,
    Thread,
    earlier,
    uses,
)

SQUARES_MASK = 64 * 64 - 1


@kernel
def clamp(value: int, limit: int) -> int:
    return max(-limit, min(value, limit))


@kernel
def nudge(row: Array[I16], index: int, bonus: int) -> None:
    """Add a bonus, less a share of what is there: old news fades, and the limit is never passed."""
    row[index] += bonus - divide(row[index] * abs(bonus), params.HISTORY_LIMIT)


@kernel
def bonus_for(depth: int) -> int:
    return min(
        params.HISTORY_BONUS_PER_PLY * depth - params.HISTORY_BONUS_OFFSET, params.HISTORY_MAX_BONUS
    )


@kernel
def malus_for(depth: int) -> int:
    malus = params.HISTORY_MALUS_PER_PLY * depth - params.HISTORY_MALUS_OFFSET
    return min(malus, params.HISTORY_MAX_MALUS)


@kernel
def placed(piece: int, square: int) -> int:
    return piece << 6 | square


@kernel
def placement_of(position: Position, move: int) -> int:
    return placed(position.board[origin_of(move)], target_of(move))


@kernel
def quiet_row(thread: Thread, position: Position, move: int) -> Array[I16]:
    # Fleeing an attack and walking into one are different moves, though the squares are the same.
    flees, dares = position.threats >> origin_of(move) & 1, position.threats >> target_of(move) & 1
    return thread.histories.quiet[position.side][2 * flees + dares]


@kernel
def continuation_row(thread: Thread, frame: Frame, plies_back: int) -> Array[I16]:
    """How each move has fared after the one that was played so many plies ago."""
    past = earlier(frame, plies_back)
    return thread.histories.continuation[int(past.move_is_quiet)][past.placement]


@kernel
def quiet_history(thread: Thread, frame: Frame, move: int) -> int:
    placement = placement_of(frame.position, move)
    total = (
        params.SQUARES_HISTORY_WEIGHT * quiet_row(thread, frame.position, move)[move & SQUARES_MASK]
        + params.REPLY_HISTORY_WEIGHT * continuation_row(thread, frame, 1)[placement]
        + params.FOLLOW_UP_HISTORY_WEIGHT * continuation_row(thread, frame, 2)[placement]
        + params.DISTANT_HISTORY_WEIGHT
        * continuation_row(thread, frame, params.DISTANT_PLIES)[placement]
    )
    return total >> params.WEIGHT_BITS


@kernel
def pawn_row(thread: Thread, position: Position) -> Array[I16]:
    """Where the pieces belong depends much on the pawns."""
    return thread.histories.by_pawns[position.pawn_key & (PAWN_SLOTS - 1)]


@kernel
def local_history(thread: Thread, frame: Frame, move: int) -> int:
    """How a quiet move has fared with these pawns, and at this ply if it is near the root."""
    placement = placement_of(frame.position, move)
    total = params.PAWN_HISTORY_PERCENT * pawn_row(thread, frame.position)[placement]
    if frame.ply < EARLY_PLIES:
        early = thread.histories.early[frame.ply][move & SQUARES_MASK]
        total += divide(params.EARLY_HISTORY_PERCENT, frame.ply + 1) * early
    return divide(total, 100)


@kernel
def prefetch_quiet_histories(thread: Thread, frame: Frame) -> None:
    """These rows have seldom stayed in the cache. They can arrive while the moves are generated."""
    for piece_type in range(NO_TYPE):
        for square in range(0, 64, LANES_16):
            placement = placed(piece_of(piece_type, frame.position.side), square)
            prefetch_vector(continuation_row(thread, frame, 1), placement)
            prefetch_vector(pawn_row(thread, frame.position), placement)
            prefetch_vector(continuation_row(thread, frame, 2), placement)


@kernel
def fade(row: Array[I16], length: int, percent: int) -> None:
    """Take less than half off each history."""
    share = filled(np.int16, (percent << 16) // 100)
    for index in range(0, length, LANES_16):
        histories = load_vector(row, index)
        store_vector(row, index, histories - multiply_high(histories, share))


@large_kernel
def fade_histories(thread: Thread) -> None:
    """A new search has another root, so what worked before is less sure."""
    histories = thread.histories
    for side in range(2):
        for attacks in range(4):
            fade(histories.quiet[side][attacks], SQUARES_MASK + 1, params.QUIET_FADE_PERCENT)
    for was_quiet in range(2):
        for placement in range(PLACEMENTS):
            row = histories.continuation[was_quiet][placement]
            fade(row, PLACEMENTS, params.CONTINUATION_FADE_PERCENT)


@kernel
def clear_early_history(thread: Thread) -> None:
    """Its plies are counted from the root."""
    for ply in range(EARLY_PLIES):
        for squares in range(SQUARES_MASK + 1):
            thread.histories.early[ply][squares] = 0


@kernel
def capture_history(thread: Thread, position: Position, move: int) -> int:
    taken = type_of(position.board[target_of(move)])
    return thread.histories.capture[placement_of(position, move)][taken]


@large_kernel
def reward_continuations(thread: Thread, frame: Frame, placement: int, bonus: int) -> None:
    if not uses(thread, params.CONTEXT_HISTORIES):
        return
    for plies_back in (1, 2, params.DISTANT_PLIES):
        if earlier(frame, plies_back).placement != NO_PLACEMENT:
            nudge(continuation_row(thread, frame, plies_back), placement, bonus)


@large_kernel
def reward(thread: Thread, frame: Frame, move: int, bonus: int) -> None:
    position = frame.position
    placement = placement_of(position, move)
    if not is_tactical(position, move):
        nudge(quiet_row(thread, position, move), move & SQUARES_MASK, bonus)
        reward_continuations(thread, frame, placement, bonus)
        if uses(thread, params.CONTEXT_HISTORIES):
            nudge(pawn_row(thread, position), placement, bonus)
            if frame.ply < EARLY_PLIES:
                nudge(thread.histories.early[frame.ply], move & SQUARES_MASK, bonus)
    elif uses(thread, params.CONTEXT_HISTORIES):
        nudge(thread.histories.capture[placement], type_of(position.board[target_of(move)]), bonus)


@kernel
def note_failure(picker: Picker) -> None:
    if picker.tried_count < MAX_TRIED:
        picker.tried[picker.tried_count] = picker.move
        picker.tried_count += 1


@kernel
def learn_from_cutoff(thread: Thread, frame: Frame, picker: Picker, depth: int, by: int) -> None:
    """Reward the move that has just beaten beta, and punish those that were tried before it."""
    move, bonus = (
        picker.move,
        bonus_for(depth + 1 if by > params.HISTORY_SURPRISE_MARGIN else depth),
    )
    is_quiet = not is_tactical(frame.position, move)
    frame.cutoffs += 1
    reward(thread, frame, move, bonus)
    if is_quiet:
        frame.killer = move
    malus = malus_for(depth + 1 if by > params.HISTORY_SURPRISE_MARGIN else depth)
    for index in range(picker.tried_count):
        # That a capture worked says little against the quiet moves.
        if is_quiet or is_tactical(frame.position, picker.tried[index]):
            reward(thread, frame, picker.tried[index], -malus)
            # A later move had a shallower search, so its failure says less.
            malus = malus * params.HISTORY_MALUS_KEPT // params.PLY
    blame_early_move(thread, frame, depth)


@kernel
def learn_from_best_move(
    thread: Thread, frame: Frame, picker: Picker, move: int, depth: int
) -> None:
    """It fell short of beta, but it beat all the others."""
    if not is_tactical(frame.position, move):
        malus = malus_for(depth) * params.BEATEN_MOVE_PERCENT // 100
        for index in range(picker.tried_count):
            reward(thread, frame, picker.tried[index], -malus)
    reward(thread, frame, move, bonus_for(depth) * params.BEST_MOVE_PERCENT // 100)


@kernel
def blame_early_move(thread: Thread, frame: Frame, depth: int) -> None:
    """The quiet move that led here was thought among the best, and has been refuted."""
    parent = earlier(frame, 1)
    if parent.move_is_quiet and parent.moves_tried < params.EARLY_MOVES:
        malus = malus_for(depth + 1) * params.REFUTED_MALUS_PERCENT // 100
        reward_continuations(thread, parent, parent.placement, -malus)


@large_kernel
def learn_from_table_cutoff(thread: Thread, frame: Frame, depth: int) -> None:
    """The table saves the search, but the histories should hear of its result all the same."""
    position, move = frame.position, frame.table_move
    is_there = position.board[origin_of(move)] != NO_PIECE  # the entry may be another position's
    if move != NO_MOVE and is_there and not is_tactical(position, move):
        bonus = bonus_for(depth) * params.TABLE_BONUS_PERCENT // 100
        reward_continuations(thread, frame, placement_of(position, move), bonus)
    blame_early_move(thread, frame, depth)


@kernel
def learn_from_second_look(thread: Thread, frame: Frame, depth: int, holds: bool) -> None:
    """A reduced move beat alpha, and has been searched deeper. Was it as good as it looked?"""
    if frame.move_is_quiet:
        bonus = bonus_for(depth)
        reward_continuations(thread, frame, frame.placement, bonus if holds else -bonus)


@kernel
def learn_from_fail_low(thread: Thread, frame: Frame, depth: int, score: int) -> None:
    """We found no answer, so the move that led here is good. A surprise counts for more."""
    parent, percent = earlier(frame, 1), params.FAIL_LOW_PERCENT
    if not parent.move_is_quiet:
        if parent.placement != NO_PLACEMENT:  # a capture or promotion, and not a pass
            reward(thread, parent, parent.move, params.FAIL_LOW_CAPTURE_BONUS)
        return
    if parent.moves_tried >= params.LATE_MOVES:
        percent += params.FAIL_LOW_LATE_PERCENT
    if not frame.position.checkers and score + params.FAIL_LOW_SURPRISE < frame.static_eval:
        percent += params.FAIL_LOW_SURPRISE_PERCENT
    reward(thread, parent, parent.move, bonus_for(depth) * percent // 100)


@kernel
def learn_from_eval_swing(thread: Thread, frame: Frame) -> None:
    """A quiet move that raised its side's static score is worth trying early elsewhere."""
    parent = earlier(frame, 1)
    if parent.move_is_quiet and parent.static_eval != NO_SCORE:
        gain = -frame.static_eval - parent.static_eval
        bonus = clamp(params.EVAL_SWING_WEIGHT * gain, params.EVAL_SWING_LIMIT)
        nudge(quiet_row(thread, parent.position, parent.move), parent.move & SQUARES_MASK, bonus)
        if uses(thread, params.CONTEXT_HISTORIES):
            nudge(pawn_row(thread, parent.position), parent.placement, bonus)
