"""The compiled search: alpha-beta, and the steps that let it look further where it matters.

It is the alpha-beta of `reference/minimax.py`, in negamax form: scores are for the side to move.
The bets that it makes are explained in `selectivity.py`, and their numbers are in `params.py`.
"""

from .. import params
from ..board.moves import NO_MOVE
from ..board.position import is_tactical
from ..board.see import gains_at_least
from ..board.threats import find_threats
from ..machine.jit import kernel, large_kernel
from ..scores import DRAW, INFINITE, MATE, MAX_PLY, NO_SCORE
from .correction import learn_correction
from .history import (
    SQUARES_MASK,
    learn_from_best_move,
    learn_from_cutoff,
    learn_from_eval_swing,
    learn_from_fail_low,
    learn_from_second_look,
    learn_from_table_cutoff,
    note_failure,
)
from .hunting import is_mate_threatened, reduction_spared
from .movepick import pick_next, start_picking
from .node import (
    descend,
    descend_by_passing,
    extend_pv,
    is_draw,
    is_improving,
    is_proven,
    judge_statically,
    must_stop,
    probe,
    remember,
    score_without_moves,
    table_decides,
    tablebase_score,
    tablebases_decide,
    wavering_draw,
)
from .quiescence import quiesce
from .selectivity import (
    SKIP_QUIET_MOVES,
    TRY_IT,
    base_reduction,
    depth_after_new_best,
    depth_after_passing,
    depth_in_hindsight,
    depth_of_second_look,
    drawn_toward_beta,
    has_tried_enough,
    history_of,
    is_a_guess,
    is_far_above_beta,
    is_far_below_alpha,
    judge_capture,
    judge_quiet,
    lacks_a_first_move,
    late_move_reduction,
    looks_singular,
    may_be_singular,
    may_pass,
    may_skip_moves,
    may_skip_node,
    plies_to_verify,
    probcut_threshold,
    reduction_for_doubt,
    reduction_for_window,
    singular_bar,
    singular_extension,
    table_nearly_decides,
)
from .state import Frame, Thread, child_of, uses
from .tt import (
    EXACT,
    LOWER_BOUND,
    UPPER_BOUND,
    Entry,
    find_entry,
    is_decisive_bound,
    prefetch_after,
)

# What a node is expected to be. A PV node may have an exact score; the others only test a bound,
# which a cut node should pass with its first move and an all node should fail with every move.
PV_NODE, CUT_NODE, ALL_NODE = range(3)


@large_kernel
def search(thread: Thread, frame: Frame, depth: int, alpha: int, beta: int, node_type: int) -> int:
    """The score of the frame's position, looking `depth` plies ahead.

    A result between alpha and beta is exact, and leaves its line in `frame.pv`. At or below alpha
    it is an upper bound, and at or above beta a lower bound. Off the PV, beta is alpha + 1. Once
    `thread.stopped` is set, results mean nothing.
    """
    position, is_root = frame.position, frame.ply == 0
    is_pv, is_cut_node = node_type == PV_NODE, node_type == CUT_NODE
    child_type = ALL_NODE if is_cut_node else CUT_NODE  # in a window of zero width

    # 1. The horizon. Score the position once its captures have been played out.
    if depth <= 0 or frame.ply >= MAX_PLY:
        return quiesce(thread, frame, alpha, beta, is_pv, thread.is_hunting)
    frame.pv_length = 0
    depth = min(depth, MAX_PLY)

    if not is_root:
        # 2. The rules. They come before the table, which knows nothing of how we got here.
        if must_stop(thread) or is_draw(thread, frame):
            return wavering_draw(thread)
        # 3. Mate distance. No line from here can beat a mate that is known to come sooner.
        alpha, beta = max(alpha, frame.ply - MATE), min(beta, MATE - frame.ply - 1)
        if alpha >= beta:
            return alpha

    known = NO_SCORE  # by the tablebases
    if frame.excluded != NO_MOVE:
        # This is step 11's second look at a node, which has been through steps 4 to 9 already.
        entry = find_entry(thread.table, position.key)
    else:
        # 4. The table, which must not cut the principal variation short, and then the tablebases.
        entry = probe(thread, frame, is_pv)
        if not is_pv and table_decides(frame, depth, beta):
            if frame.table_score >= beta:
                learn_from_table_cutoff(thread, frame, depth)
            return frame.table_score
        known = tablebase_score(thread, frame, depth)
        if known != NO_SCORE and tablebases_decide(thread, frame, entry, depth, known, alpha, beta):
            return known
        if is_root and thread.root_depth > 1:
            frame.table_move = thread.root_moves[0]
        if frame.table_move != NO_MOVE:
            prefetch_after(thread.table, position, frame.table_move)

        # 5. The static score, on which most of the bets below are placed.
        judge_statically(thread, frame, entry)
        frame.improving = is_improving(frame)
        child_of(frame).killer, child_of(child_of(frame)).cutoffs = NO_MOVE, 0
        if not position.checkers:
            learn_from_eval_swing(thread, frame)
            depth = depth_in_hindsight(frame, depth)

        may_prune = not is_pv and may_skip_node(thread, frame, beta)

        # 6. Reverse futility and razoring. Far from the window, a short search changes nothing.
        if may_prune and is_far_above_beta(thread, frame, depth, beta):
            return (frame.estimate + beta) // 2
        if may_prune and is_far_below_alpha(thread, frame, depth, alpha):
            score = quiesce(thread, frame, alpha, beta, False, False)
            if score <= alpha:
                return score

        # 7. Null move. If even passing keeps us above beta, then a real move surely would.
        if may_prune and is_cut_node and may_pass(frame, depth, beta):
            shallow = depth_after_passing(frame, depth, beta)
            child = descend_by_passing(thread, frame)
            score = -search(thread, child, shallow, -beta, -alpha, ALL_NODE)
            if score >= beta and depth >= params.NULL_VERIFY_DEPTH and not thread.verifying_until:
                # Not in zugzwang, though. Where much hangs on it, confirm with real moves.
                thread.verifying_until = frame.ply + plies_to_verify(shallow)
                score = min(score, search(thread, frame, shallow, alpha, beta, ALL_NODE))
                thread.verifying_until = 0
            if score >= beta:
                return beta if is_proven(score) else score  # a mate after a pass proves nothing
            depth += is_mate_threatened(thread, frame, score)

        # 8. Internal iterative reduction. A node with no known best move is searched less deep.
        if node_type != ALL_NODE and lacks_a_first_move(thread, frame, depth):
            depth -= uses(thread, params.REDUCTIONS)

        # 9. ProbCut. A capture that beats beta by a margin in a shallow search would in a deep one.
        if not is_pv and table_nearly_decides(thread, frame, depth, beta):
            return beta + params.TABLE_PROBCUT_MARGIN
        if not position.checkers and frame.static_eval >= beta + params.IMPROVING_LEAD:
            frame.improving = True  # so far ahead, what went before no longer matters
        find_threats(position)
        threshold = probcut_threshold(frame, depth, beta) if may_prune else NO_SCORE
        if threshold != NO_SCORE:
            picker, shallow = start_picking(frame, False), depth - params.PROBCUT_REDUCTION
            while pick_next(thread, frame, picker):
                move = picker.move
                if not gains_at_least(position, move, threshold - frame.static_eval):
                    continue
                child = descend(thread, frame, move)
                score = -quiesce(thread, child, -threshold, 1 - threshold, False, False)
                if score >= threshold:
                    score = -search(thread, child, shallow, -threshold, 1 - threshold, child_type)
                if thread.stopped:
                    return DRAW
                if score >= threshold:
                    remember(thread, frame, entry, shallow + 1, LOWER_BOUND, move, score)
                    return score if is_proven(score) else score - threshold + beta

    best_score, best_move, moves_tried = -INFINITE, NO_MOVE, 0
    picker = start_picking(frame, True)
    while pick_next(thread, frame, picker):
        move = picker.move
        if move == frame.excluded or (is_root and not is_root_move(thread, move)):
            continue
        is_quiet = not is_tactical(position, move)
        history = history_of(thread, frame, move, is_quiet)

        # 10. Move pruning. Once some move is known to avoid mate, skip the unpromising ones.
        if may_skip_moves(thread, frame, best_score):
            if is_quiet:
                fate = judge_quiet(frame, picker, depth, moves_tried, history, alpha)
            else:
                fate = judge_capture(frame, picker, depth, history, alpha)
            if fate == SKIP_QUIET_MOVES or has_tried_enough(frame, depth, moves_tried):
                picker.wants_quiet = False
            if fate != TRY_IT:
                moves_tried += 1
                continue

        # 11. Singular extension. If no other move comes near the table's, all hangs on that one.
        new_depth = depth - 1
        if may_be_singular(thread, frame, move, depth):
            bar = singular_bar(frame, depth, is_pv)
            frame.excluded = move
            off_pv = ALL_NODE if is_pv else node_type
            shallow = new_depth // params.SINGULAR_DEPTH_DIVISOR
            rival = search(thread, frame, shallow, bar - 1, bar, off_pv)
            frame.excluded = NO_MOVE
            if rival >= max(bar, beta) and not is_pv and not is_proven(rival):
                return rival  # multi-cut: two moves beat beta, and one of them will hold
            extension = singular_extension(frame, move, bar - rival, beta, is_pv, is_cut_node)
            new_depth += min(extension, 1) if thread.is_hunting else extension
        elif is_cut_node and looks_singular(thread, frame, move, depth, alpha):
            new_depth += 1

        nodes_before, frame.moves_tried = thread.nodes, moves_tried
        child = descend(thread, frame, move)
        score = INFINITE

        # 12. Principal variation search. The first move is probably the best, so the others need
        # only be shown to be no better, which a window of zero width does much faster.
        if moves_tried > 0 and depth >= params.LMR_MIN_DEPTH and uses(thread, params.REDUCTIONS):
            # 13. Late move reduction. The later the move, the shallower that proof may be.
            base = base_reduction(depth, moves_tried, is_quiet, history)
            base += reduction_for_doubt(picker)
            base += reduction_for_window(thread, frame, alpha, beta, is_pv)
            base -= reduction_spared(child) if thread.is_hunting else 0
            shallow = new_depth - late_move_reduction(frame, depth, base, is_pv, is_cut_node)
            shallow = max(1, min(shallow, new_depth + is_pv))
            frame.reduction = max(new_depth - shallow, 0)
            score = -search(thread, child, shallow, -alpha - 1, -alpha, CUT_NODE)
            frame.reduction = 0
            if score > alpha and shallow < new_depth:
                new_depth = depth_of_second_look(new_depth, score, best_score)
            if score > alpha and shallow < new_depth:
                score = -search(thread, child, new_depth, -alpha - 1, -alpha, child_type)
                learn_from_second_look(thread, frame, new_depth, score > alpha)
        elif moves_tried > 0 or not is_pv:
            if is_cut_node and is_a_guess(thread, frame, new_depth):
                new_depth -= 1
            score = -search(thread, child, new_depth, -alpha - 1, -alpha, child_type)
        if is_pv and score > alpha:
            if move == frame.table_move and frame.table_depth > 1:
                new_depth = max(new_depth, 1)  # a known line is followed past the horizon
            score = -search(thread, child, new_depth, -beta, -alpha, PV_NODE)

        if is_root:
            thread.root_nodes[move & SQUARES_MASK] += thread.nodes - nodes_before
        if thread.stopped:
            return DRAW

        # 14. Alpha-beta. At beta the opponent will avoid this position, so the rest cannot matter.
        moves_tried += 1
        best_score = max(best_score, score)
        if score > alpha:
            alpha, best_move = score, move
            if is_pv:
                extend_pv(frame, move)
            if is_root:
                thread.root_score = score
            if score >= beta:
                learn_from_cutoff(thread, frame, picker, depth, score - beta)
                break
            depth = depth_after_new_best(thread, depth, score)
        else:
            note_failure(picker)

    # 15. Keep what was learnt, unless it holds only with a move left out.
    best_score = max(best_score, picker.hope)
    if frame.excluded != NO_MOVE:
        return best_score if moves_tried else alpha
    if not moves_tried:
        return score_without_moves(frame)
    if known != NO_SCORE and is_pv:
        best_score = max(best_score, known) if known > 0 else min(best_score, known)
    if best_score >= beta and not is_root:
        best_score = drawn_toward_beta(best_score, beta, depth)
    bound = LOWER_BOUND if best_score >= beta else UPPER_BOUND if best_move == NO_MOVE else EXACT
    if bound == EXACT:
        learn_from_best_move(thread, frame, picker, best_move, depth)
    store_and_learn(thread, frame, entry, depth, bound, best_move, best_score)
    return best_score


@kernel
def is_root_move(thread: Thread, move: int) -> bool:
    index = 0
    while index < thread.root_count and thread.root_moves[index] != move:
        index += 1
    return index < thread.root_count


@kernel
def store_and_learn(
    thread: Thread, frame: Frame, entry: Entry, depth: int, bound: int, move: int, score: int
) -> None:
    if bound == UPPER_BOUND:
        learn_from_fail_low(thread, frame, depth, score)
    # The root may have been given only some of its moves, and is never looked up for a score.
    if frame.ply > 0:
        remember(thread, frame, entry, depth, bound, move, score)
    # The evaluation is not to blame for missing a capture or a mate.
    is_positional = not (frame.position.checkers or is_proven(score))
    is_positional = is_positional and (move == NO_MOVE or not is_tactical(frame.position, move))
    shows_an_error = is_decisive_bound(bound, score, frame.static_eval)
    if is_positional and shows_an_error and uses(thread, params.CONTEXT_HISTORIES):
        learn_correction(thread, frame, depth, score)
