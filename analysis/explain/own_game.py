"""A `Game` from outside, with what the searches need added, and its slips named."""

import numbers
from collections.abc import Callable, Sequence
from typing import Any, Generic

from ...common.errors import KeelbackError
from ...engine.reference.game import Game, Move


class FollowedGame(Generic[Move]):
    def __init__(self, game: Game[Move], evaluate: Callable[[Any], float] | None = None) -> None:
        self.line: list[Move] = []
        self._game, self._evaluate = game, evaluate

    def result(self) -> float | None:
        result = self._game.result()
        return None if result is None else as_value("result()", result)

    def estimate(self) -> float:
        if self._evaluate:
            return as_value("evaluate", self._evaluate(self._game))
        if not hasattr(self._game, "estimate"):
            raise KeelbackError(f"the game is not over after {len(self.line)} moves: give evaluate")
        return as_value("estimate()", self._game.estimate())

    def moves(self) -> Sequence[Move]:
        moves = list(self._game.moves())
        if not moves or any(move is None for move in moves):
            raise KeelbackError(f"after {self.line}, result() is None but moves() gives {moves}")
        return moves

    def play(self, move: Move) -> None:
        self._game.play(move)
        self.line.append(move)

    def undo(self) -> None:
        self._game.undo()
        self.line.pop()


def as_value(source: str, value: Any) -> float:
    if not isinstance(value, numbers.Real) or value != value:
        raise KeelbackError(f"{source} must give a number, not {value!r}")
    return value if isinstance(value, int) else float(value)
