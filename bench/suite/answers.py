"""Asking an engine one puzzle, and marking its answer."""

from dataclasses import dataclass
from enum import StrEnum

import chess

from ...runners.engine_pool import EnginePool
from ...runners.engine_spec import EngineSpec
from ...runners.protocols.base import Thought
from ...runners.running_engine import ForfeitError
from .puzzles import Puzzle


class MateClaim(StrEnum):
    """How the mate that an engine reported compares with the suite's."""

    NONE = "none"
    EXACT = "exact"
    LONGER = "longer"
    SHORTER = "shorter"  # the engine or the suite is wrong
    WRONG_SIGN = "wrong_sign"


@dataclass(frozen=True)
class Question:
    engine: EngineSpec
    puzzle: Puzzle
    timeout: float


@dataclass(frozen=True)
class Answer:
    puzzle: Puzzle
    move: chess.Move | None
    thought: Thought
    failure: str = ""  # why there is no move

    @property
    def is_solved(self) -> bool:
        puzzle = self.puzzle
        if not self.move or self.move in puzzle.avoid:
            return False
        if puzzle.mate and self.mate_claim != MateClaim.EXACT:
            return False
        return self.move in puzzle.best if puzzle.best else self.points == self.max_points

    @property
    def points(self) -> int:
        return self.puzzle.points.get(self.move, 0) if self.move else 0

    @property
    def max_points(self) -> int:
        return max(self.puzzle.points.values(), default=0)

    @property
    def mate_claim(self) -> MateClaim | None:
        """None if the puzzle is not about a mate."""
        if not (true := self.puzzle.mate):
            return None
        claimed = None if self.thought.score is None else self.thought.score.mate()
        if claimed is None:
            return MateClaim.NONE
        if (claimed > 0) != (true > 0):
            return MateClaim.WRONG_SIGN
        if claimed == true:
            return MateClaim.EXACT
        return MateClaim.SHORTER if abs(claimed) < abs(true) else MateClaim.LONGER


async def ask(pool: EnginePool, question: Question) -> Answer:
    limit = question.engine.limits.for_one_move()
    patience = (limit.time or 0) + question.timeout
    async with pool.borrow(question.engine) as player:
        try:
            await player.new_game()  # so that no answer depends on the puzzles before it
            move, thought = await player.move(question.puzzle.board, limit, patience)
        except ForfeitError as failure:
            return Answer(question.puzzle, None, Thought(0.0), f"the engine {failure}")
    return Answer(question.puzzle, move or None, thought, "" if move else "the engine resigned")
