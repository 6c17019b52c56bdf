"""One search of one position, by either searcher: it follows the schedule until a limit is met.

Each iteration leaves an answer ready for when time runs out. With MultiPV, it finds the best move,
then the best of the others, and so on.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import chess

from ..core.deepening.schedule import Schedule, new_schedule, take_score
from ..core.params import MATE_CONFIRMING_PLIES, MOST_PLIES_PER_WANTED_MATE_MOVE, ONLY_MOVE_DEPTH
from ..core.scores import MATE_BOUND, MAX_DEPTH
from ..limits import Limits
from ..searcher import Iteration, Searcher
from .clock import Clock
from .control import Control
from .variation import Variation
from .voting import vote

REPORT_BOUNDS_AFTER = 2.0  # seconds; from then on an iteration is long enough to want news of


@dataclass
class Deepening:
    """One search of one position. `moves` are the legal moves to choose from, at least one."""

    searcher: Searcher
    moves: Sequence[chess.Move]
    limits: Limits
    clock: Clock
    control: Control
    report: Callable[[Sequence[Variation]], None]
    line_count: int = 1
    aspiration: bool = True
    enough_nodes: int | None = None  # start no iteration after this many
    worse_moves: Sequence[Sequence[chess.Move]] = ()  # rank by rank, for when `moves` run out

    def run(self, board: chess.Board) -> list[Variation]:
        """The best lines, best first. There are none if not even one move was searched in time."""
        self._lines: list[Variation] = []
        self._best_move_nodes = 0
        move_count = len(self.moves) + sum(map(len, self.worse_moves))
        schedules = [new_schedule(self.aspiration) for _ in range(min(self.line_count, move_count))]
        self.searcher.begin(board, self.limits.nodes)
        try:
            with self.control.watching(self.clock, self.searcher.stop):
                for depth in range(1, self._last_depth() + 1):
                    if not self._iterate(schedules) or self._is_enough(depth):
                        break
                    self.report(self._lines)
                    if self.control.stopped:  # perhaps by whoever read that report
                        break
        finally:
            findings = self.searcher.end()
        if findings and len(self._lines) == self.line_count == 1 and not self.limits.depth:
            others = (Variation(found.pv, found.score, depth) for depth, found in findings)
            return [vote([*self._lines, *others])]
        return self._lines

    def _last_depth(self) -> int:
        depth = min(self.limits.depth or MAX_DEPTH, MAX_DEPTH)
        if self.limits.mate:  # there may be no such mate, and the search must end all the same
            return min(
                depth, MOST_PLIES_PER_WANTED_MATE_MOVE * self.limits.mate + MATE_CONFIRMING_PLIES
            )
        return depth

    def _iterate(self, schedules: list[Schedule]) -> bool:
        """Find each line in turn, among the moves that are left. Return False if stopped."""
        earlier = self._lines
        found: list[Variation] = []
        ranks = iter([self.moves, *self.worse_moves])
        moves: list[chess.Move] = []
        complete = True
        while complete and len(found) < len(schedules):
            moves = moves or list(next(ranks))
            former = next((old for old in earlier if old.move in moves), None)
            line, complete = self._search_line(schedules[len(found)], moves, former, not found)
            if line is None:
                break
            found.append(line)
            moves.remove(line.move)
            earlier = [old for old in earlier if old.move != line.move]
        # Pruning makes scores a little inconsistent, so a later line can beat an earlier one.
        found.sort(key=lambda line: (line.depth, line.score), reverse=True)
        self._lines = sorted(found + earlier, key=self._rank_of)[: self.line_count]
        return complete

    def _rank_of(self, line: Variation) -> int:
        return next((n for n, rank in enumerate(self.worse_moves, 1) if line.move in rank), 0)

    def _search_line(
        self, schedule: Schedule, moves: list[chess.Move], line: Variation | None, is_first: bool
    ) -> tuple[Variation | None, bool]:
        """The best of `moves`, and whether its search finished. `line` was the best until now."""
        depth = schedule.iteration
        while True:
            if line:
                moves.insert(0, moves.pop(moves.index(line.move)))
            alpha, beta = schedule.alpha, schedule.beta
            outcome = self.searcher.search(schedule.depth, alpha, beta, moves)
            if outcome.pv and outcome.score > alpha:
                line = _updated(line, outcome, depth, beta)
                if is_first:
                    self._best_move_nodes = outcome.best_move_nodes
            if not outcome.complete or take_score(schedule, outcome.score):
                return line, outcome.complete

            if outcome.score <= alpha:
                news = Variation(line.pv if line else (), outcome.score, depth, "upper")
            else:
                news = Variation(outcome.pv, outcome.score, depth, "lower")
            if self.line_count == 1 and self.control.elapsed > REPORT_BOUNDS_AFTER:
                self.report([news])

    def _is_enough(self, depth: int) -> bool:
        """After a finished iteration: should it be the last?"""
        best, nodes = self._lines[0], self.searcher.nodes
        node_share = min(self._best_move_nodes / max(nodes, 1), 1)
        self.clock.note_iteration(depth, best.move, best.score, nodes, node_share)
        return (
            depth == self._last_depth()
            or any(limit and nodes >= limit for limit in (self.limits.nodes, self.enough_nodes))
            or self._is_the_wanted_mate(best)
            or self._is_decided(best)
            or self.control.has_thought_enough(self.clock)
        )

    def _is_the_wanted_mate(self, best: Variation) -> bool:
        if self.limits.mate is None or best.plies_to_mate is None:
            return False
        return best.score > 0 and best.plies_to_mate < 2 * self.limits.mate

    def _is_decided(self, best: Variation) -> bool:
        """In a game, time that cannot change the move is better kept."""
        if self.limits.clock is None:
            return False
        if len(self.moves) == 1:
            return best.depth >= ONLY_MOVE_DEPTH
        plies = best.plies_to_mate
        return plies is not None and best.depth >= plies + MATE_CONFIRMING_PLIES


def _updated(old: Variation | None, outcome: Iteration, depth: int, beta: int) -> Variation:
    """The best line after a search in which some move beat alpha, even if it was then stopped."""
    # A stopped search that ends in our being mated may not have reached the move that escapes.
    may_escape = not outcome.complete and outcome.score <= -MATE_BOUND
    if outcome.score < beta and not may_escape:
        return Variation(outcome.pv, outcome.score, depth)
    if old and old.move == outcome.pv[0]:
        return old  # a whole line with a true score says more about the same move than a bound
    return Variation(outcome.pv, outcome.score, depth, "lower")
