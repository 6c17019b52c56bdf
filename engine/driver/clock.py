"""How long to think.

Each move gets two limits. No new iteration starts after the soft one, which stretches while the
search is in doubt and shrinks when the move is plain. The hard one stops the search wherever it is.
"""

import math

import chess

from ..limits import Limits

# Sharing out the clock.
STALL_RESERVE = 0.040  # seconds never spent, because a busy machine can pause us for that long
HORIZON_WITH_INCREMENT = 20  # moves that the time in hand is spread over
HORIZON_WITHOUT_INCREMENT = 30
OVERHEADS_KEPT_IN_SUDDEN_DEATH = 50  # even instant moves cost time, and a game can be long
LEAST_SHARE_OF_CLOCK = 0.003  # a move's allowance when the overheads to come would eat it all

# The two limits, from a move's allowance.
SOFT_PER_ALLOWANCE = 0.8  # under 1, because the iteration that passes the limit runs to its end
HARD_PER_ALLOWANCE = 4.0
MOST_SHARE_OF_CLOCK = 0.5
MOST_SHARE_OF_CLOCK_ON_LAST_MOVE = 0.8  # more time arrives straight afterwards

# Stretching the soft limit. Shallow iterations are too noisy to learn from.
FIRST_TRUSTED_DEPTH = 5
STRETCH_FOR_NEW_MOVE = 1.6
STRETCH_FOR_SETTLED_MOVE = 0.85
DOUBT_KEPT_PER_ITERATION = 0.6  # how a new best move turns into a settled one
STRETCH_FOR_ALL_NODES_ON_BEST = 0.6
STRETCH_PER_SHARE_ON_OTHERS = 1.5
STRETCH_PER_POINT_LOST = 0.012
STRETCH_RANGE_FOR_SCORE = (0.9, 1.6)
NEWEST_SCORE_WEIGHT = 0.35  # in the running average that a score is compared with


class Clock:
    """The time limits of one search, in seconds. Without a time control they are infinite."""

    def __init__(self, limits: Limits, move_overhead: float) -> None:
        self._unstretched = self.hard = math.inf
        if limits.clock is not None:
            self._unstretched, self.hard = _budget(limits.clock, limits, move_overhead)
        if limits.time is not None:
            # A short fixed time is still spent, rather than all given up as overhead.
            self.hard = min(self.hard, max(limits.time - move_overhead, limits.time / 2, 0))
        self._stretch = 1.0
        self._best_move: chess.Move | None = None
        self._doubt = 1.0
        self._usual_score = 0.0

    @property
    def soft(self) -> float:
        return min(self._unstretched * self._stretch, self.hard)

    def note_iteration(self, depth: int, move: chess.Move, score: int, node_share: float) -> None:
        """Learn from a finished iteration. `node_share` of all nodes so far went to `move`."""
        self._doubt = self._doubt * DOUBT_KEPT_PER_ITERATION if move == self._best_move else 1.0
        self._best_move = move
        if depth < FIRST_TRUSTED_DEPTH:
            self._usual_score = score
            return
        self._stretch = (
            _stretch_for_doubt(self._doubt)
            * _stretch_for_rivals(node_share)
            * _stretch_for_fall(self._usual_score - score)
        )
        self._usual_score += NEWEST_SCORE_WEIGHT * (score - self._usual_score)


def _budget(clock: float, limits: Limits, move_overhead: float) -> tuple[float, float]:
    """The soft and hard limits for a move, out of a clock that must last."""
    in_hand = max(clock - move_overhead - STALL_RESERVE, 0)
    increment = max(limits.increment or 0, 0)
    horizon = HORIZON_WITH_INCREMENT if increment else HORIZON_WITHOUT_INCREMENT
    horizon = min(horizon, limits.moves_to_go or horizon)
    # This move's increment comes too late to spend on it. Every later move costs an overhead.
    is_sudden_death = not increment and not limits.moves_to_go
    overheads = OVERHEADS_KEPT_IN_SUDDEN_DEATH if is_sudden_death else horizon - 1
    to_come = (horizon - 1) * increment - overheads * move_overhead
    allowance = max((in_hand + to_come) / horizon, in_hand * LEAST_SHARE_OF_CLOCK)
    most_share = MOST_SHARE_OF_CLOCK_ON_LAST_MOVE if horizon == 1 else MOST_SHARE_OF_CLOCK
    return SOFT_PER_ALLOWANCE * allowance, min(HARD_PER_ALLOWANCE * allowance, most_share * in_hand)


def _stretch_for_doubt(doubt: float) -> float:
    """A best move that has only just appeared is the likeliest to be replaced."""
    return STRETCH_FOR_SETTLED_MOVE + (STRETCH_FOR_NEW_MOVE - STRETCH_FOR_SETTLED_MOVE) * doubt


def _stretch_for_rivals(node_share: float) -> float:
    """Other moves that take many nodes to refute are close to being better."""
    return STRETCH_FOR_ALL_NODES_ON_BEST + STRETCH_PER_SHARE_ON_OTHERS * (1 - node_share)


def _stretch_for_fall(points_lost: float) -> float:
    """A falling score means that trouble has come into view, perhaps still in time to avoid."""
    least, most = STRETCH_RANGE_FOR_SCORE
    return min(max(1 + STRETCH_PER_POINT_LOST * points_lost, least), most)
