"""`go perft`: the number of legal move sequences that start with each move."""

from collections.abc import Iterator

import chess

from ..common.errors import KeelbackError
from ..engine.compiled.searcher import perft
from ..engine.driver.control import Control

MAX_DEPTH = 20
DEPTH_OF_ONE_CALL = 4  # a compiled count cannot be stopped, so each is kept this short


def divide(
    board: chess.Board, depth: int, control: Control, *, compiled: bool
) -> Iterator[tuple[chess.Move, int]]:
    """Each legal move with its count, as soon as that is known."""
    if not 1 <= depth <= MAX_DEPTH:
        raise KeelbackError(f"go perft needs a depth from 1 to {MAX_DEPTH}")
    board = board.copy(stack=False)
    count_at_once, deepest_at_once = _count_moves, 1
    if compiled:
        count_at_once, deepest_at_once = perft, DEPTH_OF_ONE_CALL

    def count_after(move: chess.Move, plies: int) -> int:
        if control.stopped:
            raise KeelbackError("perft was stopped")
        board.push(move)
        if plies > deepest_at_once:
            count = sum(count_after(reply, plies - 1) for reply in list(board.legal_moves))
        else:
            count = count_at_once(board, plies) if plies else 1
        board.pop()
        return count

    for move in list(board.legal_moves):
        yield move, count_after(move, depth - 1)


def _count_moves(board: chess.Board, depth: int) -> int:
    """Perft for a depth of 1, by python-chess."""
    return board.legal_moves.count()
