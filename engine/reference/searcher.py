"""The reference searcher: the textbook searches, put to work on a real game with real limits.

It is the oracle that the compiled search is tested against, and it plays if that cannot load.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Literal

import chess

from ..core.scores import INFINITE
from ..searcher import Iteration
from . import piece_square
from .chess_game import ChessGame, Evaluation
from .minimax import BestLine, TreeSearch
from .quiescence import QuiescentSearch

Algorithm = Literal["alphabeta", "minimax"]


class _SearchStoppedError(Exception):
    """Unwinds the search from any depth, so that the searches need not know about limits."""


class _WatchedGame(ChessGame):
    """Reports the ply of each position that the search is about to visit."""

    def __init__(
        self, board: chess.Board, evaluate: Evaluation, ordering: bool, visit: Callable[[int], None]
    ) -> None:
        super().__init__(board, evaluate, ordering=ordering)
        self._visit = visit

    def play(self, move: chess.Move) -> None:
        self._visit(len(self.line) + 1)
        super().play(move)


class ReferenceSearcher:
    """A `Searcher` on python-chess's moves. Minimax ignores the window and has no quiescence."""

    hashfull = 0  # there is no transposition table
    tbhits = 0

    def __init__(
        self,
        algorithm: Algorithm = "alphabeta",
        *,
        ordering: bool = True,
        quiescence: bool = True,
        evaluate: Evaluation = piece_square.evaluate,
    ) -> None:
        self._evaluate = evaluate
        self._algorithm = algorithm
        self._ordering = ordering
        self._quiescence = quiescence
        self.begin(chess.Board(), max_nodes=None)
        self._game.estimate()  # the first call may compile, which must not happen on the clock

    def new_game(self) -> None:
        """Nothing is kept from one root to the next."""

    def begin(self, board: chess.Board, max_nodes: int | None) -> None:
        self.nodes = 0
        self.seldepth = 0
        self._stopped = False
        self._max_nodes = max_nodes
        self._nodes_by_move: Counter[chess.Move] = Counter()
        self._game = _WatchedGame(board, self._evaluate, self._ordering, self._visit)
        self._tree = QuiescentSearch(self._game) if self._quiescence else TreeSearch(self._game)

    def search(self, depth: int, alpha: int, beta: int, moves: Sequence[chess.Move]) -> Iteration:
        """The root has a loop of its own, which keeps its best move so far if time runs out."""
        best: BestLine[chess.Move] = BestLine(-INFINITE)
        complete = True
        try:
            self._visit(ply=0)
            for move in moves:
                line = self._search_move(move, depth, max(alpha, best.value), beta)
                if line.value > best.value:
                    best = line
                if best.value >= beta:
                    break
        except _SearchStoppedError:
            complete = False

        if best.value <= alpha:
            return Iteration(int(best.value), (), complete)
        self._game.expected_line = list(best.moves)
        return Iteration(int(best.value), best.moves, complete, self._nodes_by_move[best.moves[0]])

    def stop(self) -> None:
        self._stopped = True

    def end(self) -> list[tuple[int, Iteration]]:
        return []  # there are no extra threads

    def _search_move(
        self, move: chess.Move, depth: int, alpha: float, beta: float
    ) -> BestLine[chess.Move]:
        nodes_before = self.nodes
        self._game.play(move)
        if self._algorithm == "minimax":
            reply = self._tree.minimax(depth - 1)
        else:
            reply = self._tree.alphabeta(depth - 1, -beta, -alpha)
        self._game.undo()
        self._nodes_by_move[move] += self.nodes - nodes_before
        return reply.after(move)

    def _visit(self, ply: int) -> None:
        if self._stopped or (self._max_nodes is not None and self.nodes >= self._max_nodes):
            raise _SearchStoppedError
        self.nodes += 1
        self.seldepth = max(self.seldepth, ply)
