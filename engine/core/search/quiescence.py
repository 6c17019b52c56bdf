"""The search beyond the horizon: captures only, until the position is quiet enough to score."""

from .. import params
from ..board.moves import NO_MOVE, NORMAL, kind_of, target_of
from ..board.position import has_pieces, is_tactical
from ..board.see import gains_at_least, material_gained
from ..board.threats import find_threats
from ..machine.jit import kernel, large_kernel
from ..scores import DRAW, INFINITE, MAX_PLY, PROVEN_BOUND
from .evaluate import evaluate
from .hunting import is_safe_check
from .movepick import LOSING, find_check_squares, pick_next, start_picking
from .node import (
    descend,
    extend_pv,
    has_legal_move,
    is_draw,
    is_proven,
    judge_statically,
    must_stop,
    probe,
    remember,
    score_without_moves,
    table_decides,
)
from .selectivity import drawn_toward_beta, is_futile
from .state import Frame, Picker, Thread, earlier, uses
from .tt import LOWER_BOUND, UPPER_BOUND


@kernel
def is_pointless_capture(frame: Frame, picker: Picker, moves_tried: int, alpha: int) -> bool:
    position, move = frame.position, picker.move
    is_recapture = target_of(move) == target_of(earlier(frame, 1).move)
    if not position.checkers and not is_recapture and kind_of(move) == NORMAL:
        # The best captures come first, and a later one seldom does what they could not.
        if moves_tried >= params.QUIESCENCE_MAX_MOVES:
            return True
        # Far below alpha, a capture has to win enough material to close the gap.
        hope = frame.static_eval + params.QUIESCENCE_FUTILITY_MARGIN
        if hope <= alpha:
            gain = material_gained(position, move) if gains_at_least(position, move, 1) else 0
            return is_futile(picker, hope + gain, alpha)
    return not gains_at_least(position, move, -params.QUIESCENCE_MAX_LOSS)


@large_kernel
def quiesce(
    thread: Thread, frame: Frame, alpha: int, beta: int, is_pv: bool, with_checks: bool
) -> int:
    """The score of a position, with the same contract as `search`.

    `with_checks` adds the quiet moves that check safely, at this ply alone.
    """
    position = frame.position
    frame.pv_length = 0
    thread.seldepth = max(thread.seldepth, frame.ply)
    if must_stop(thread) or is_draw(thread, frame):
        return DRAW
    if frame.ply >= MAX_PLY or not uses(thread, params.QUIESCENCE):
        return evaluate(thread, frame) if has_legal_move(frame) else score_without_moves(frame)

    entry = probe(thread, frame, is_pv)
    if not is_pv and table_decides(frame, 0, beta):
        return frame.table_score

    # Stand pat: unless in check, the side to move need not capture, and can settle for what it has.
    judge_statically(thread, frame, entry)
    best_score, best_move = -INFINITE, NO_MOVE
    if not position.checkers:
        # With pawns alone, having nothing to move is common enough to look for.
        if not has_pieces(position, position.side) and not has_legal_move(frame):
            return DRAW
        best_score = frame.estimate
        if best_score >= beta:
            return best_score if is_pv or is_proven(beta) else (best_score + beta) // 2
        alpha = max(alpha, best_score)

    with_checks = with_checks and not position.checkers
    picker, moves_tried = start_picking(frame, with_checks or position.checkers != 0), 0
    if picker.wants_quiet:
        find_threats(position)
        find_check_squares(frame)
    elif frame.table_bound & LOWER_BOUND and not is_pv:
        picker.table_move = frame.table_move  # it has worked here before, so even if it is quiet
    while pick_next(thread, frame, picker):
        move = picker.move
        if best_score > -PROVEN_BOUND:  # otherwise every escape from the check must be tried
            if picker.stage == LOSING:
                break
            if with_checks and not is_tactical(position, move):
                if not is_safe_check(frame, move):
                    continue
            elif is_pointless_capture(frame, picker, moves_tried, alpha):
                continue
        moves_tried += 1
        score = -quiesce(thread, descend(thread, frame, move), -beta, -alpha, is_pv, False)
        if thread.stopped:
            return DRAW
        best_score = max(best_score, score)
        if best_score > -PROVEN_BOUND:
            picker.wants_quiet = with_checks
        if score > alpha:
            alpha, best_move = score, move
            if is_pv:
                extend_pv(frame, move)
            if score >= beta:
                break

    if best_score == -INFINITE:
        return score_without_moves(frame)
    best_score = max(best_score, picker.hope)
    if best_score >= beta and not is_pv:
        best_score = drawn_toward_beta(best_score, beta, 1)
    bound = LOWER_BOUND if best_score >= beta else UPPER_BOUND
    remember(thread, frame, entry, 0, bound, best_move, best_score)
    return best_score
