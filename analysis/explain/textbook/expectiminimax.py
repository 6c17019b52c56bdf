"""Expectiminimax: minimax for games with dice."""

from decimal import Decimal

from ....engine.reference.minimax import BestLine, TreeSearch
from .tree import TextbookGame


class Expectiminimax(TreeSearch[int]):
    game: TextbookGame

    def minimax(self, depth: int) -> BestLine[int]:
        """A player takes the best child. Chance takes the average, and the best line ends there."""
        odds = self.game.odds()
        if not odds or depth == 0:
            return super().minimax(depth)

        # In decimal, so that the result is the one that a reader gets on paper.
        average = Decimal(0)
        for move, probability in zip(self.game.moves(), odds, strict=True):
            self.game.play(move)
            # A roll is nobody's turn: the same player is still to move, so the sign stays.
            average += probability * Decimal(str(self.minimax(depth - 1).value))
            self.game.undo()
        return BestLine(float(average))
