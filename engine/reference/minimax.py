"""Minimax and alpha-beta, for any `Game`.

Both are in the negamax form. What is good for one player is just as bad for the other, so in
place of a MAX player and a MIN player, each player maximises the negative of the other's value.
"""

from dataclasses import dataclass
from math import inf
from typing import Generic

from .game import Game, Move


@dataclass(frozen=True, slots=True)
class BestLine(Generic[Move]):
    """The best play from a position, and its value for the player who is to move."""

    value: float
    moves: tuple[Move, ...] = ()

    def after(self, move: Move) -> "BestLine[Move]":
        """This line as the other player sees it, one move earlier."""
        return BestLine(-self.value, (move, *self.moves))


class TreeSearch(Generic[Move]):
    """Searches a game from the position where it stands, and leaves it there.

    The searches recurse through `self`, so a subclass sees every node. That is how
    `keelback explain` draws them.
    """

    def __init__(self, game: Game[Move]) -> None:
        self.game = game

    def minimax(self, depth: int) -> BestLine[Move]:
        """Try every line of `depth` moves. Of equally good moves, keep the first."""
        if (result := self.game.result()) is not None:
            return BestLine(result)
        if depth == 0:
            return BestLine(self.game.estimate())

        best: BestLine[Move] = BestLine(-inf)
        for move in self.game.moves():
            self.game.play(move)
            line = self.minimax(depth - 1).after(move)
            self.game.undo()
            if line.value > best.value or not best.moves:
                best = line
        return best

    def alphabeta(self, depth: int, alpha: float = -inf, beta: float = inf) -> BestLine[Move]:
        """Find what minimax finds, without reading the lines that cannot matter.

        Earlier choices already assure this player of `alpha`, and let the opponent hold them to
        `beta`. A value between the two is exact. At or below alpha, the true value may be lower
        still; at or above beta, it may be higher still. Either way, best play avoids this position.
        """
        if (result := self.game.result()) is not None:
            return BestLine(result)
        if depth == 0:
            return self.at_horizon(alpha, beta)

        best: BestLine[Move] = BestLine(-inf)
        for move in self.game.moves():
            self.game.play(move)
            line = self.alphabeta(depth - 1, -beta, -alpha).after(move)
            self.game.undo()
            if line.value > best.value or not best.moves:
                best = line
            if best.value >= beta:
                break  # the opponent will not allow this position, so its other moves are moot
            alpha = max(alpha, best.value)
        return best

    def at_horizon(self, alpha: float, beta: float) -> BestLine[Move]:
        """What alpha-beta makes of an unfinished game when no depth is left."""
        return BestLine(self.game.estimate())
