"""Hunting for mate, once the result of the game looks settled.

When one side is winning by far, or the score is a dead draw, the usual bets have little left to
gain. What can still change the result is a mate, often after a sacrifice, and that is just what
bets on the static score miss. So while `thread.is_hunting`, the search

- tries quiet checks at the horizon, and looks deeper where mate is threatened;
- does without razoring, and asks a far wider margin of reverse futility;
- reduces a late move less if it checks, or leaves their king no square;
- pays for that by reducing even shallow nodes that have no move from the table, and by extending a
  singular move by a single ply at most.
"""

from .. import params
from ..board.see import gains_at_least
from ..board.threats import is_king_boxed_in
from ..machine.jit import kernel
from ..scores import DRAW_WAVER, MATE_BOUND
from .movepick import checking_targets
from .selectivity import may_extend
from .state import Frame, Thread, uses


@kernel
def looks_settled(thread: Thread, depth: int, alpha: int, beta: int) -> bool:
    """Before a search of the root: should it hunt?"""
    # With several lines, the last score is another line's, but the window is this one's.
    lead = abs(max(alpha, min(thread.root_score, beta)))
    return (
        depth >= params.HUNT_MIN_DEPTH
        and (lead <= DRAW_WAVER or lead >= params.HUNT_LEAD)
        and uses(thread, params.EXTENSIONS)
    )


@kernel
def is_safe_check(frame: Frame, move: int) -> bool:
    return checking_targets(frame, move) != 0 and gains_at_least(frame.position, move, 0)


@kernel
def reduction_spared(child: Frame) -> int:
    """In 1024ths of a ply. A king that cannot move is mated by any check that cannot be parried."""
    spared = params.HUNT_CHECK_SPARED if child.position.checkers else 0
    return spared + (params.HUNT_BOXED_KING_SPARED if is_king_boxed_in(child.position) else 0)


@kernel
def is_mate_threatened(thread: Thread, frame: Frame, score_after_passing: int) -> bool:
    """Then few moves will do, and the line is as forcing as one with a check."""
    return thread.is_hunting and score_after_passing <= -MATE_BOUND and may_extend(thread, frame)
