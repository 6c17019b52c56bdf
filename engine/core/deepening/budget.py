"""How long to think, in seconds.

Each move gets two limits. No new iteration starts after the soft one, which stretches while the
search is in doubt and shrinks when the move is plain. The hard one stops the search wherever it is.

Like the schedule, this is plain Python for the driver, and is compiled for tuning games.
"""

import math

from .. import params
from ..machine.records import F64, Record


class Budget(Record):
    soft: F64
    hard: F64
    stretch: F64  # of the soft limit
    doubt: F64  # 1 for a new best move, and less with each iteration that keeps it
    usual_score: F64


def share_out(
    budget: Budget, clock: float, increment: float, moves_to_go: int, overhead: float
) -> None:
    """Set a move's limits. `moves_to_go` is 0 if the clock is never topped up."""
    in_hand = max(clock - overhead - params.STALL_RESERVE, 0.0)
    horizon = params.HORIZON_WITH_INCREMENT if increment else params.HORIZON_WITHOUT_INCREMENT
    if moves_to_go:
        horizon = min(horizon, moves_to_go)
    # This move's increment comes too late to spend on it. Every later move costs an overhead.
    overheads = horizon - 1 if increment or moves_to_go else params.OVERHEADS_KEPT_IN_SUDDEN_DEATH
    lag = overhead - min(overhead, increment, params.OVERHEAD_SELDOM_USED)
    to_come = (horizon - 1) * increment - overheads * lag
    allowance = max((in_hand + to_come) / horizon, in_hand * params.LEAST_SHARE_OF_CLOCK)
    most = params.CLOCK_MOST_PERCENT_ON_LAST_MOVE if horizon == 1 else params.CLOCK_MOST_PERCENT
    budget.soft = params.CLOCK_SOFT_PERCENT * allowance / 100
    budget.hard = min(params.CLOCK_HARD_PERCENT * allowance, most * in_hand) / 100
    budget.stretch = budget.doubt = 1.0


def stretch(
    budget: Budget, depth: int, is_new_move: bool, score: int, nodes: int, node_share: float
) -> None:
    """Learn from a finished iteration. `node_share` of the nodes so far went to the best move."""
    budget.doubt = 1.0 if is_new_move else budget.doubt * params.CLOCK_DOUBT_KEPT / 100
    if depth < params.FIRST_TRUSTED_DEPTH:
        budget.usual_score = score
        return
    # A best move that has only just appeared is the likeliest to be replaced.
    for_doubt = params.CLOCK_FOR_NEW_MOVE * budget.doubt
    for_doubt += params.CLOCK_FOR_SETTLED_MOVE * (1 - budget.doubt)
    # Other moves that take many nodes to refute are close to being better.
    for_rivals = params.CLOCK_FOR_ALL_NODES_ON_BEST * node_share
    for_rivals += params.CLOCK_FOR_ALL_NODES_ON_OTHERS * (1 - node_share)
    # A falling score means that trouble has come into view, perhaps still in time to avoid.
    for_fall = 100 + params.CLOCK_PER_HUNDRED_POINTS_LOST * (budget.usual_score - score) / 100
    for_fall = min(max(for_fall, params.CLOCK_LEAST_FOR_SCORE), params.CLOCK_MOST_FOR_SCORE)
    # A larger search is calmer by all those signs, and would leave much of the clock unused.
    doublings = math.log(max(nodes / params.SMALL_SEARCH_NODES, 1.0)) / math.log(2.0)
    for_size = min(100 + params.CLOCK_PER_DOUBLING * doublings, params.CLOCK_MOST_FOR_SIZE)
    budget.stretch = for_doubt / 100 * for_rivals / 100 * for_fall / 100 * for_size / 100
    budget.usual_score += params.NEWEST_SCORE_WEIGHT * (score - budget.usual_score)
