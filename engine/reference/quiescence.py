"""Quiescence: do not judge a position in the middle of an exchange."""

from math import inf

import chess

from ..core.scores import MAX_PLY
from .chess_game import ChessGame
from .minimax import BestLine, TreeSearch


class QuiescentSearch(TreeSearch[chess.Move]):
    """Alpha-beta that plays on past its horizon, with forcing moves only, until all is quiet.

    Without this, a queen that takes a defended pawn on the last ply seems to have won a pawn.
    """

    game: ChessGame

    def at_horizon(self, alpha: float, beta: float) -> BestLine[chess.Move]:
        if len(self.game.line) >= MAX_PLY:
            return BestLine(self.game.estimate())

        # Nobody has to capture, so a player may "stand pat" on the estimate. A check, though,
        # has to be answered.
        in_check = self.game.board.is_check()
        best: BestLine[chess.Move] = BestLine(-inf if in_check else self.game.estimate())
        if best.value >= beta:
            return best

        for move in self.game.moves() if in_check else self.game.forcing_moves():
            alpha = max(alpha, best.value)
            self.game.play(move)
            line = self.alphabeta(0, -beta, -alpha).after(move)
            self.game.undo()
            if line.value > best.value:
                best = line
            if best.value >= beta:
                break
        return best
