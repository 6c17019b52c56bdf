"""Correction histories: where the evaluation has erred lately, it will probably err again."""

from .. import params
from ..machine.intrinsics import divide, prefetch
from ..machine.jit import kernel
from ..machine.records import I16, Array
from .history import SQUARES_MASK, clamp, nudge
from .state import CORRECTION_KINDS, CORRECTION_SLOTS, PLACEMENTS, Frame, Thread, earlier

# What makes positions alike. A side's pieces have the number of its colour.
WHITE_PIECES, BLACK_PIECES, PAWNS, LAST_MOVE, LAST_TWO_MOVES, DISTANT_MOVE = range(CORRECTION_KINDS)


@kernel
def correction_row(thread: Thread, frame: Frame, kind: int) -> Array[I16]:
    if kind in (WHITE_PIECES, BLACK_PIECES):
        key = frame.position.piece_keys[kind]
    elif kind == PAWNS:
        key = frame.position.pawn_key
    elif kind == LAST_MOVE:
        key = (earlier(frame, 1).move & SQUARES_MASK) << 1 | earlier(frame, 1).move_is_quiet
    else:  # their last move, with our last or the one before
        ours = earlier(frame, 2 if kind == LAST_TWO_MOVES else params.DISTANT_PLIES).placement
        key = ours * (PLACEMENTS + 1) + earlier(frame, 1).placement
    return thread.histories.correction[kind][key & (CORRECTION_SLOTS - 1)]


@kernel
def prefetch_correction(thread: Thread, frame: Frame) -> None:
    for kind in range(CORRECTION_KINDS):
        prefetch(correction_row(thread, frame, kind))


@kernel
def correction(thread: Thread, frame: Frame) -> int:
    """By how much searches have lately beaten the static score in positions like this one."""
    total = 0
    for kind in range(CORRECTION_KINDS):
        total += correction_row(thread, frame, kind)[frame.position.side]
    return divide(total, params.CORRECTION_DIVISOR)


@kernel
def learn_correction(thread: Thread, frame: Frame, depth: int, score: int) -> None:
    bonus = clamp(
        (score - frame.static_eval) * depth * params.CORRECTION_BONUS_RATE,
        params.CORRECTION_MAX_BONUS,
    )
    for kind in range(CORRECTION_KINDS):
        nudge(correction_row(thread, frame, kind), frame.position.side, bonus)
