"""The time limits of one search. `core/deepening/budget.py` shares out a game's clock."""

import math

import chess

from ..core.deepening.budget import Budget, share_out, stretch
from ..limits import Limits


class Clock:
    """In seconds. Without a time control the limits are infinite."""

    def __init__(self, limits: Limits, move_overhead: float) -> None:
        self._budget = budget = Budget()
        budget.soft, budget.hard, budget.stretch = math.inf, math.inf, 1
        if limits.clock is not None:
            increment = max(limits.increment or 0, 0)
            share_out(budget, limits.clock, increment, limits.moves_to_go or 0, move_overhead)
        self.hard = budget.hard
        if limits.time is not None:
            # A short fixed time is still spent, rather than all given up as overhead.
            self.hard = min(self.hard, max(limits.time - move_overhead, limits.time / 2, 0))
        self.soft = min(budget.soft, self.hard)
        self._best_move: chess.Move | None = None

    def note_iteration(
        self, depth: int, move: chess.Move, score: int, nodes: int, node_share: float
    ) -> None:
        stretch(self._budget, depth, move != self._best_move, score, nodes, node_share)
        self._best_move = move
        self.soft = min(self._budget.soft * self._budget.stretch, self.hard)
