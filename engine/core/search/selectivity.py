"""The bets of the search: which nodes and moves to skip, and how deep to search the rest.

None of them is always right. Each is right often enough that the depth it buys is worth more than
what it misses, and the next, deeper iteration gets another chance. `search.py` calls them in order.
"""

import numpy as np

from .. import params
from ..board.moves import KING, NO_MOVE, PAWN
from ..board.position import Position, has_pieces, is_tactical
from ..board.see import gains_at_least
from ..board.threats import has_piece_in_danger, is_king_boxed_in
from ..eval.endgame import has_bare_king
from ..eval.instinct import HUNCH_BITS
from ..machine.intrinsics import divide, popcount
from ..machine.jit import kernel, table
from ..machine.records import Array
from ..scores import NO_SCORE, PROVEN_BOUND
from .history import capture_history, quiet_history
from .movepick import LOSING, QUIET, checking_targets
from .state import Frame, Picker, Thread, child_of, earlier, uses
from .tt import LOWER_BOUND, NO_BOUND, UPPER_BOUND

# A reduction grows with the logarithms of the depth and of the number of moves tried before.
_LOGARITHMS = np.log(np.arange(params.LMR_TABLE_SIZE).clip(1))
GROWTH: Array[Array[int]] = table(
    np.round(params.PLY * np.outer(_LOGARITHMS, _LOGARITHMS)), np.int16
)

# What becomes of a move that may be pruned.
TRY_IT, SKIP_IT, SKIP_QUIET_MOVES = range(3)


# Before any move is tried


@kernel
def depth_in_hindsight(frame: Frame, depth: int) -> int:
    """The move that led here was reduced before its static score was known. Think again."""
    parent = earlier(frame, 1)
    if parent.reduction == 0 or parent.static_eval == NO_SCORE:
        return depth
    their_loss = frame.static_eval + parent.static_eval
    if parent.reduction >= params.HINDSIGHT_DEEPEN_PLIES and their_loss < 0:
        return depth + 1
    if depth > 1 and their_loss > params.HINDSIGHT_SHORTEN_SWING:
        return depth - 1
    return depth


@kernel
def may_skip_node(thread: Thread, frame: Frame, beta: int) -> bool:
    """A static score says nothing in check, nor about how quickly a decided game will end."""
    return (
        not frame.position.checkers
        and abs(beta) < params.DECIDED_SCORE
        and not has_bare_king(frame.position)
        and frame.ply >= thread.verifying_until
        and uses(thread, params.NODE_PRUNING)
    )


@kernel
def is_far_above_beta(thread: Thread, frame: Frame, depth: int, beta: int) -> bool:
    """Reverse futility: may this node fail high unsearched?"""
    # A static score says little about deep lines.
    if depth > params.RFP_MAX_DEPTH or frame.was_pv:
        return False
    # Each ply left is a chance to lose the lead.
    margin = params.RFP_MARGIN_PER_PLY * depth
    # Their last move lost ground, or else the score is in doubt because it needed correcting.
    if frame.static_eval + earlier(frame, 1).static_eval > 0:
        margin -= params.RFP_THEIR_SLIP
    margin += abs(frame.correction) * params.RFP_CORRECTION_PERCENT // 100
    if thread.is_hunting:
        margin += params.HUNT_RFP_MARGIN_PER_PLY_SQUARED * depth * (depth - 1)
    lead = frame.estimate - beta
    if lead < max(margin - params.RFP_MARGIN_PER_PLY, params.RFP_MIN_MARGIN):
        return False
    # A rising score is forgiven a ply, unless it may be about to lose a piece.
    return lead >= margin or (frame.improving and not has_piece_in_danger(frame.position))


@kernel
def is_far_below_alpha(thread: Thread, frame: Frame, depth: int, alpha: int) -> bool:
    """Razoring: is the gap so wide, this near the horizon, that only a capture could close it?"""
    return (
        depth <= params.RAZOR_MAX_DEPTH
        and frame.estimate + params.RAZOR_MARGIN_PER_PLY * depth < alpha
        and not thread.is_hunting
    )


@kernel
def risks_zugzwang(position: Position) -> bool:
    """With pawns alone, or one piece and a king that cannot move, a pass may beat any real move."""
    ours = position.by_colour[position.side]
    pieces = ours & ~position.by_type[PAWN] & ~position.by_type[KING]
    return not pieces or (popcount(pieces) == 1 and is_king_boxed_in(position))


@kernel
def may_pass(frame: Frame, depth: int, beta: int) -> bool:
    """Null move: is it worth asking whether we stay above beta even without moving?"""
    return (
        depth >= params.NULL_MIN_DEPTH
        and frame.estimate >= beta
        and frame.static_eval >= beta + params.NULL_MARGIN - params.NULL_MARGIN_PER_PLY * depth
        and earlier(frame, 1).move != NO_MOVE
        and not risks_zugzwang(frame.position)
    )


@kernel
def depth_after_passing(frame: Frame, depth: int, beta: int) -> int:
    """The larger the lead, the less it takes to confirm it."""
    lead = min(divide(frame.estimate - beta, params.NULL_LEAD_PER_PLY), params.NULL_MAX_LEAD_PLIES)
    reduction = params.NULL_BASE_REDUCTION + params.NULL_REDUCTION_PER_PLY * depth
    return depth - divide(reduction, params.PLY) - lead


@kernel
def plies_to_verify(depth: int) -> int:
    """For most of a search that verifies a pass, nobody may pass or stand on a static score."""
    return 1 + max(depth, 0) * params.NULL_VERIFY_PERCENT // 100


@kernel
def probcut_threshold(frame: Frame, depth: int, beta: int) -> int:
    """ProbCut: the score at which a shallow search stands in for a full one, or NO_SCORE."""
    threshold = beta + params.PROBCUT_MARGIN
    if frame.improving:
        threshold -= params.PROBCUT_IMPROVING_DISCOUNT
    is_known_to_fail = frame.table_bound != NO_BOUND and frame.table_score < threshold
    if depth < params.PROBCUT_MIN_DEPTH or is_known_to_fail:
        return NO_SCORE
    return threshold


@kernel
def table_nearly_decides(thread: Thread, frame: Frame, depth: int, beta: int) -> bool:
    """ProbCut for free: the table has a shallower search that beat beta by far."""
    return (
        frame.table_bound & LOWER_BOUND != 0
        and frame.table_depth >= depth - params.PROBCUT_REDUCTION
        and beta + params.TABLE_PROBCUT_MARGIN <= frame.table_score < params.DECIDED_SCORE
        and abs(beta) < params.DECIDED_SCORE
        and uses(thread, params.NODE_PRUNING)
    )


@kernel
def lacks_a_first_move(thread: Thread, frame: Frame, depth: int) -> bool:
    """Internal iterative reduction: with no move from the table, the ordering will be poor.

    A shallower search is cheap, and leaves a move for the next visit, if the node matters enough
    to get one.
    """
    least_depth = params.HUNT_IIR_MIN_DEPTH if thread.is_hunting else params.IIR_MIN_DEPTH
    return depth >= least_depth and frame.table_move == NO_MOVE


# For each move


@kernel
def may_skip_moves(thread: Thread, frame: Frame, best_score: int) -> bool:
    return (
        frame.ply > 0
        and best_score > -PROVEN_BOUND
        and has_pieces(frame.position, frame.position.side)  # in a pawn ending, every move counts
        and uses(thread, params.MOVE_PRUNING)
    )


@kernel
def history_of(thread: Thread, frame: Frame, move: int, is_quiet: bool) -> int:
    if is_quiet:
        return quiet_history(thread, frame, move)
    return capture_history(thread, frame.position, move)


@kernel
def base_reduction(depth: int, moves_tried: int, is_quiet: bool, history: int) -> int:
    """In 1024ths of a ply: more for a later move, less for one that has worked elsewhere."""
    last = params.LMR_TABLE_SIZE - 1
    growth = GROWTH[min(depth, last)][min(moves_tried + 1, last)]
    if is_quiet:
        base = params.LMR_QUIET_BASE + params.LMR_QUIET_SCALE * growth // params.PLY
        return base - divide(history * params.LMR_QUIET_HISTORY_WEIGHT, params.PLY)
    base = params.LMR_TACTICAL_BASE + params.LMR_TACTICAL_SCALE * growth // params.PLY
    return base - divide(history * params.LMR_TACTICAL_HISTORY_WEIGHT, params.PLY)


@kernel
def doubt_about(picker: Picker) -> int:
    """How much worse than usual a ranked quiet move looks to the instinct, beside the likeliest."""
    doubt = min(picker.best_hunch - picker.hunches[picker.index], params.MOST_DOUBT)
    return doubt - params.USUAL_DOUBT


@kernel
def has_tried_enough(frame: Frame, depth: int, moves_tried: int) -> bool:
    """Late-move pruning: a quiet move this far down the list is hardly ever the best."""
    enough = params.LMP_BASE + params.LMP_PER_PLY_SQUARED * depth * depth
    if not frame.improving:
        enough = divide(enough * params.LMP_NOT_IMPROVING_PERCENT, 100)
    return moves_tried >= divide(enough, 100)


@kernel
def is_futile(picker: Picker, hope: int, alpha: int) -> bool:
    """A move that is skipped for this might still score `hope`, so the node can claim no less."""
    if hope <= alpha:
        picker.hope = max(picker.hope, hope)
    return hope <= alpha


@kernel
def judge_quiet(
    frame: Frame, picker: Picker, depth: int, moves_tried: int, history: int, alpha: int
) -> int:
    move = picker.move

    # History pruning: it has failed again and again in positions like this.
    pruning_history = -params.HISTORY_PRUNING_PER_PLY * depth
    if depth <= params.HISTORY_PRUNING_MAX_DEPTH and history < pruning_history:
        return SKIP_IT

    # The other bets go by the depth that the move would really get.
    depth = max(depth - divide(base_reduction(depth, moves_tried, True, history), params.PLY), 0)

    # Futility: a quiet move gains little, unless it checks. Those after it promise even less.
    is_ranked = picker.stage == QUIET  # the squares that check are found only for the ranking
    gives_check = is_ranked and checking_targets(frame, move) != 0
    is_ordinary = is_ranked and not gives_check
    if is_ordinary and depth <= params.FUTILITY_MAX_DEPTH and not frame.position.checkers:
        gain = params.FUTILITY_BASE + params.FUTILITY_PER_PLY * depth
        gain += divide(history, params.FUTILITY_HISTORY_DIVISOR)
        gain -= params.FUTILITY_DOUBT * doubt_about(picker) >> HUNCH_BITS
        if is_futile(picker, frame.static_eval + gain, alpha):
            return SKIP_QUIET_MOVES

    # Exchange pruning: it gives away more than so short a search could win back.
    affordable_loss = params.QUIET_LOSS_PER_PLY_SQUARED * depth * depth
    if gives_check:  # a check is forcing, so it may cost more
        affordable_loss += params.CHECK_LOSS_PER_PLY * (depth + 1)
    return TRY_IT if gains_at_least(frame.position, move, -affordable_loss) else SKIP_IT


@kernel
def judge_capture(frame: Frame, picker: Picker, depth: int, history: int, alpha: int) -> int:
    # Futility: far below alpha, a capture that loses its exchange will not close the gap.
    is_near_horizon = depth <= params.LOSING_FUTILITY_MAX_DEPTH and not frame.position.checkers
    hope = frame.static_eval + params.LOSING_FUTILITY_PER_PLY * depth
    if picker.stage == LOSING and is_near_horizon and is_futile(picker, hope, alpha):
        return SKIP_IT

    # Exchange pruning, with more leeway: a capture forces matters, so a sacrifice may be sound.
    affordable_loss = params.TACTICAL_LOSS_PER_PLY * depth
    affordable_loss += divide(history, params.TACTICAL_LOSS_HISTORY_DIVISOR)
    return TRY_IT if gains_at_least(frame.position, picker.move, -affordable_loss) else SKIP_IT


@kernel
def may_extend(thread: Thread, frame: Frame) -> bool:
    """Extensions must not feed on themselves for ever."""
    is_near_root = frame.ply < params.MOST_PLIES_PER_ROOT_DEPTH * thread.root_depth
    return is_near_root and uses(thread, params.EXTENSIONS)


@kernel
def may_be_singular(thread: Thread, frame: Frame, move: int, depth: int) -> bool:
    """Is this the table's move, with a score reliable enough to measure the others against?"""
    return (
        move == frame.table_move
        and depth >= params.SINGULAR_MIN_DEPTH
        and frame.excluded == NO_MOVE
        and frame.ply > 0
        and frame.table_bound & LOWER_BOUND != 0
        and frame.table_depth >= depth - params.SINGULAR_TABLE_SLACK
        and abs(frame.table_score) < params.SINGULAR_MAX_SCORE
        and may_extend(thread, frame)
    )


@kernel
def singular_bar(frame: Frame, depth: int, is_pv: bool) -> int:
    """What a rival must score. It is lower at a former PV node, whose tree is large already."""
    margin = params.SINGULAR_MARGIN_PER_PLY
    if frame.was_pv and not is_pv:
        margin = params.SINGULAR_FORMER_PV_MARGIN_PER_PLY
    return frame.table_score - divide(margin * depth, 100)


@kernel
def singular_extension(
    frame: Frame, move: int, shortfall: int, beta: int, is_pv: bool, is_cut_node: bool
) -> int:
    """Plies to add to the table's move, given how far the best other move fell short of it."""
    if shortfall <= 0:
        # It has a rival, so a cut-off does not hang on this move alone.
        return -params.RIVALLED_REDUCTION if is_cut_node or frame.table_score >= beta else 0
    if is_pv or shortfall <= params.DOUBLE_EXTENSION_MARGIN:
        return 1
    is_quiet = not is_tactical(frame.position, move)
    return 3 if is_quiet and shortfall > params.TRIPLE_EXTENSION_MARGIN else 2


@kernel
def looks_singular(thread: Thread, frame: Frame, move: int, depth: int, alpha: int) -> bool:
    """Near the horizon, a guess: the position looks bad, yet the table's move has cut off."""
    return (
        move == frame.table_move
        and depth < params.SINGULAR_MIN_DEPTH
        and frame.table_bound == LOWER_BOUND
        and not frame.position.checkers
        and frame.static_eval + params.SHALLOW_SINGULAR_MARGIN <= alpha
        and may_extend(thread, frame)
    )


@kernel
def is_a_guess(thread: Thread, frame: Frame, depth: int) -> bool:
    """Without a move from the table, even the first is only a guess, and can spare a ply."""
    return frame.table_move == NO_MOVE and depth > 1 and uses(thread, params.REDUCTIONS)


@kernel
def late_move_reduction(frame: Frame, depth: int, base: int, is_pv: bool, is_cut_node: bool) -> int:
    """Plies to take off the move just made. If it beats alpha anyway, it is searched again."""
    child, reduction = child_of(frame), base
    if not is_pv:
        reduction += params.LMR_OFF_PV
    if frame.was_pv:
        reduction -= params.LMR_WAS_PV
        if frame.table_depth >= depth:  # and it has been there at this depth
            reduction -= params.LMR_DEEP_PV
    if is_cut_node:  # the first move should have cut off; if any does, it will show quickly
        reduction += params.LMR_CUT_NODE
    if not frame.improving:
        reduction += params.LMR_NOT_IMPROVING
    if frame.table_move != NO_MOVE and is_tactical(frame.position, frame.table_move):
        reduction += params.LMR_TACTICAL_TABLE_MOVE
    if child.cutoffs >= params.LMR_BUSY_CUTOFFS:  # its siblings were refuted with ease
        reduction += params.LMR_BUSY_CHILD
    if child.position.checkers:
        reduction -= params.LMR_GIVES_CHECK
    if frame.move == frame.killer:
        reduction -= params.LMR_KILLER
    # Where the evaluation needs much correcting, shallow searches are not to be trusted either.
    reduction -= params.LMR_PER_POINT_CORRECTED * abs(frame.correction)
    return divide(reduction, params.PLY)


@kernel
def reduction_for_window(thread: Thread, frame: Frame, alpha: int, beta: int, is_pv: bool) -> int:
    """In 1024ths of a ply: more where a late move is less likely to land in the window."""
    reduction = 0
    if frame.table_bound & UPPER_BOUND and frame.table_score <= alpha:  # none did last time
        reduction += params.LMR_TABLE_FAILS_LOW
    if is_pv:
        reduction -= divide(params.LMR_WIDE_WINDOW * (beta - alpha), thread.root_window)
    return reduction


@kernel
def reduction_for_doubt(picker: Picker) -> int:
    """In 1024ths of a ply: more for a quiet move that looks far worse than the likeliest."""
    return params.LMR_DOUBT * doubt_about(picker) >> HUNCH_BITS if picker.stage == QUIET else 0


@kernel
def depth_of_second_look(depth: int, score: int, best_score: int) -> int:
    """A reduced move beat alpha: look deeper if it did so by far, and less deep if only just."""
    if score > best_score + params.DEEPER_MARGIN + params.DEEPER_MARGIN_PER_PLY * depth:
        return depth + 1
    return depth - 1 if score < best_score + params.SHALLOWER_MARGIN else depth


@kernel
def depth_after_new_best(thread: Thread, depth: int, score: int) -> int:
    """Once a move has raised alpha, the rest are less likely than ever to matter."""
    is_middling = params.NEW_BEST_MIN_DEPTH <= depth <= params.NEW_BEST_MAX_DEPTH
    may_reduce = abs(score) < params.DECIDED_SCORE and uses(thread, params.REDUCTIONS)
    return depth - 1 if is_middling and may_reduce else depth


# After the moves


@kernel
def drawn_toward_beta(score: int, beta: int, depth: int) -> int:
    """A cut-off's score, drawn toward beta: the shallower the search, the more it overstates."""
    if max(abs(score), abs(beta)) >= params.DECIDED_SCORE:
        return score
    return score - divide(score - beta, depth + 1)
