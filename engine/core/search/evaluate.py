"""The one place where the search asks what a position is worth."""

from .. import params
from ..board.bitboards import BLACK, WHITE
from ..board.position import has_pieces
from ..eval.endgame import (
    can_mate_bare_king,
    cannot_win,
    has_bare_king,
    least_lead_over_pawns,
    mating_progress,
)
from ..eval.nnue import needs_refresh, network_score, refresh, update
from ..eval.pst import tapered
from ..machine.intrinsics import divide
from ..machine.jit import kernel, large_kernel
from ..scores import DRAW, MAX_EVAL
from .history import clamp
from .state import Frame, Thread, child_of, earlier, uses


@kernel
def refresh_accumulator(thread: Thread, frame: Frame) -> None:
    for colour in (WHITE, BLACK):
        sums = frame.accumulator.sums[colour]
        refresh(thread.weights, thread.refresh_cache, frame.position, colour, sums)
    frame.accumulator_is_current = True


@kernel
def catch_up_accumulator(thread: Thread, frame: Frame) -> None:
    """Many nodes are never evaluated, so moves reach the accumulator only when one is."""
    weights, before = thread.weights, frame
    while not before.accumulator_is_current:
        before = earlier(before, 1)
    while not frame.accumulator_is_current:
        after = child_of(before)
        for colour in range(2):
            old, new = before.accumulator.sums[colour], after.accumulator.sums[colour]
            if needs_refresh(weights, before.position, before.move, after.position, colour):
                refresh(weights, thread.refresh_cache, after.position, colour, new)
            else:
                update(weights, before.position, before.move, after.position, colour, old, new)
        after.accumulator_is_current = True
        before = after


@kernel
def learnt_score(thread: Thread, frame: Frame) -> int:
    position = frame.position
    if not thread.weights.has_network:
        return clamp(tapered(position.worth, position.side), MAX_EVAL)
    catch_up_accumulator(thread, frame)
    score = network_score(thread.weights, position, frame.accumulator, thread.activations)
    return clamp(score, params.KNOWN_WIN - 1)


@large_kernel
def evaluate(thread: Thread, frame: Frame) -> int:
    """The score for the side to move. It depends on the position alone, so it can be stored."""
    position, us = frame.position, frame.position.side
    if not uses(thread, params.ENDGAME_RULES):
        return learnt_score(thread, frame)
    if can_mate_bare_king(position, us):
        return min(mating_progress(position, us), MAX_EVAL)
    if can_mate_bare_king(position, us ^ 1):
        return -min(mating_progress(position, us ^ 1), MAX_EVAL)
    score = learnt_score(thread, frame)
    leader = us if score > 0 else us ^ 1
    if cannot_win(position, leader):
        return DRAW
    if not has_pieces(position, leader ^ 1):
        lead = min(max(abs(score), least_lead_over_pawns(position, leader)), MAX_EVAL // 2)
        score = lead if leader == us else -lead
    return score


@kernel
def corrected(thread: Thread, frame: Frame, score: int) -> int:
    """Adjust a score for what the position alone does not show. `frame.correction` is set."""
    if has_bare_king(frame.position):  # the slope toward mate is too gentle to disturb
        return score
    if uses(thread, params.ENDGAME_RULES):
        # A lead that is not turned into a capture or a pawn move is on its way to a draw.
        plies_left = params.FADE_PLIES - frame.position.halfmove_clock
        score = divide(score * plies_left, params.FADE_PLIES)
    return score + frame.correction
