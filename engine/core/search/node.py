"""The bookkeeping of a node: entering it, the rules that end it, and its table entry."""

from .. import params
from ..board.movegen import generate_all
from ..board.moves import NO_MOVE
from ..board.play import make_move, make_null_move
from ..board.position import is_dead, is_tactical, occupied
from ..machine.intrinsics import is_raised, popcount, prefetch
from ..machine.jit import kernel, large_kernel
from ..scores import DRAW, DRAW_WAVER, FIFTY_MOVES, MATE, NO_SCORE, PROVEN_BOUND, TABLEBASE_WIN
from ..syzygy.probe import result_of
from ..syzygy.shelf import CURSED_WIN, UNKNOWN, WIN
from .correction import correction, prefetch_correction
from .evaluate import corrected, evaluate
from .history import placement_of
from .state import NO_PLACEMENT, Frame, Thread, child_of, earlier, uses
from .tt import (
    BOUND_MASK,
    EXACT,
    LOWER_BOUND,
    NO_BOUND,
    UPPER_BOUND,
    WAS_PV,
    Entry,
    bucket_for,
    find_entry,
    from_stored,
    holds,
    is_decisive_bound,
    prefetch_after,
    store,
    to_stored,
)


@kernel
def is_proven(score: int) -> bool:
    return abs(score) >= PROVEN_BOUND


@kernel
def score_without_moves(frame: Frame) -> int:
    return frame.ply - MATE if frame.position.checkers else DRAW


@kernel
def visit(thread: Thread, child: Frame) -> Frame:
    """Count a new position. Searching it again, deeper or wider, does not count it again."""
    thread.nodes += 1
    thread.keys[FIFTY_MOVES + child.ply] = child.position.key
    child.accumulator_is_current = False
    return child


@kernel
def descend(thread: Thread, frame: Frame, move: int) -> Frame:
    """Make a move, and return the frame that it leads to."""
    prefetch_after(thread.table, frame.position, move)
    frame.move, frame.placement = move, placement_of(frame.position, move)
    frame.move_is_quiet, frame.reduction = not is_tactical(frame.position, move), 0
    make_move(frame.position, move, child_of(frame).position)
    prefetch_correction(thread, child_of(frame))
    return visit(thread, child_of(frame))


@kernel
def descend_by_passing(thread: Thread, frame: Frame) -> Frame:
    frame.move, frame.placement = NO_MOVE, NO_PLACEMENT
    frame.move_is_quiet, frame.reduction = False, 0
    make_null_move(frame.position, child_of(frame).position)
    prefetch(bucket_for(thread.table, child_of(frame).position.key))
    return visit(thread, child_of(frame))


@kernel
def must_stop(thread: Thread) -> bool:
    if thread.nodes >= thread.max_nodes or is_raised(thread.stop):
        thread.stopped = True
    return thread.stopped


@kernel
def is_repetition(thread: Thread, frame: Frame) -> bool:
    """A return to a position after the root is a draw at once: what worked once will work again.

    A position from the game itself, the root included, must really be there for the third time.
    """
    position, seen_before = frame.position, False
    for plies_back in range(4, min(position.reversible_plies, FIFTY_MOVES) + 1, 2):
        if thread.keys[FIFTY_MOVES + frame.ply - plies_back] == position.key:
            if plies_back < frame.ply or seen_before:
                return True
            seen_before = True
    return False


@large_kernel
def has_legal_move(frame: Frame) -> bool:
    return generate_all(frame.position, frame.pickers[0].moves) > 0


@kernel
def is_draw(thread: Thread, frame: Frame) -> bool:
    position = frame.position
    if position.halfmove_clock >= FIFTY_MOVES:
        return not position.checkers or has_legal_move(frame)  # a mate comes first
    return is_dead(position) or is_repetition(thread, frame)


@kernel
def wavering_draw(thread: Thread) -> int:
    """A point either way, as if by chance.

    Were all draws equal, the first one found would always cut off, and its rivals, among them any
    win, would never get more than a reduced search.
    """
    if not uses(thread, params.REDUCTIONS):
        return DRAW
    return DRAW + DRAW_WAVER if thread.nodes & 2 else DRAW - DRAW_WAVER


@kernel
def tablebase_score(thread: Thread, frame: Frame, depth: int) -> int:
    """NO_SCORE if it is not known. The tables take the fifty-move count to be zero."""
    prober, position = thread.prober, frame.position
    spare_men = prober.most_men - popcount(occupied(position))
    is_worth_it = spare_men > 0 or (spare_men == 0 and depth >= prober.least_depth)
    if not is_worth_it or position.halfmove_clock or position.castling or frame.ply == 0:
        return NO_SCORE
    result = result_of(prober, position, 0)
    if result == UNKNOWN:
        return NO_SCORE
    prober.hits += 1
    if abs(result) < (WIN if prober.obeys_fifty_moves else CURSED_WIN):
        return DRAW + result
    return TABLEBASE_WIN - frame.ply if result > 0 else frame.ply - TABLEBASE_WIN


@kernel
def tablebases_decide(
    thread: Thread, frame: Frame, entry: Entry, depth: int, score: int, alpha: int, beta: int
) -> bool:
    """Their draws are exact. Their wins and losses are only bounds, for there may be a mate."""
    bound = EXACT if not is_proven(score) else LOWER_BOUND if score > 0 else UPPER_BOUND
    decides = bound == EXACT or (score >= beta if score > 0 else score <= alpha)
    if decides:
        remember(thread, frame, entry, depth + params.TABLEBASE_PLIES, bound, NO_MOVE, score)
    return decides


@kernel
def extend_pv(frame: Frame, move: int) -> None:
    child = child_of(frame)
    frame.pv[0] = move
    index = 0
    while index < child.pv_length:
        frame.pv[index + 1] = child.pv[index]
        index += 1
    frame.pv_length = index + 1


@kernel
def probe(thread: Thread, frame: Frame, is_pv: bool) -> Entry:
    """Copy what the table knows into the frame, before another thread can change it."""
    position = frame.position
    entry = find_entry(thread.table, position.key)
    frame.table_move, frame.table_bound, frame.table_depth = NO_MOVE, NO_BOUND, 0
    frame.raw_eval, frame.was_pv = NO_SCORE, is_pv
    if holds(entry, position.key):
        flags = entry.flags
        frame.table_move, frame.table_depth = entry.move, entry.depth
        frame.raw_eval, frame.was_pv = entry.raw_eval, is_pv or flags & WAS_PV != 0
        frame.table_score = from_stored(entry.score, frame.ply, position.halfmove_clock)
        if frame.table_score != NO_SCORE and uses(thread, params.TABLE_SCORES):
            frame.table_bound = flags & BOUND_MASK
    return entry


@kernel
def table_decides(frame: Frame, depth: int, beta: int) -> bool:
    """Has a search at least this deep already shown on which side of beta the score lies?"""
    return (
        frame.table_depth >= depth
        and is_decisive_bound(frame.table_bound, frame.table_score, beta)
        and frame.position.halfmove_clock < params.TABLE_MAX_CLOCK
    )


@kernel
def remember(
    thread: Thread, frame: Frame, entry: Entry, depth: int, bound: int, move: int, score: int
) -> None:
    flags = bound | (WAS_PV if frame.was_pv else 0)
    stored = to_stored(score, frame.ply)
    store(thread.table, entry, frame.position.key, depth, flags, move, stored, frame.raw_eval)


@kernel
def judge_statically(thread: Thread, frame: Frame, entry: Entry) -> None:
    """Set the frame's static score and estimate. In check there are none."""
    if frame.position.checkers:
        frame.raw_eval = frame.static_eval = frame.estimate = NO_SCORE
        frame.correction = 0
        return
    if frame.raw_eval == NO_SCORE:
        frame.raw_eval = evaluate(thread, frame)
        remember(thread, frame, entry, 0, NO_BOUND, NO_MOVE, 0)
    frame.correction = correction(thread, frame)
    frame.static_eval = frame.estimate = corrected(thread, frame, frame.raw_eval)
    if is_decisive_bound(frame.table_bound, frame.table_score, frame.estimate) and not is_proven(
        frame.table_score
    ):
        frame.estimate = frame.table_score


@kernel
def is_improving(frame: Frame) -> bool:
    """Is the side to move better off than when it last had a static score?"""
    if frame.static_eval == NO_SCORE:
        return False
    before = earlier(frame, 2).static_eval
    if before == NO_SCORE:
        before = earlier(frame, 4).static_eval
    return before == NO_SCORE or frame.static_eval > before
