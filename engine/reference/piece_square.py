"""The numba piece-square evaluation, applied to a python-chess board."""

import chess
import numpy as np

from ..core.board.bitboards import BLACK, WHITE
from ..core.eval.pst import evaluate_pieces
from ..core.machine.jit import interpreted


def squares_of_pieces(board: chess.Board) -> np.ndarray:
    """One bitboard for each piece, in the core's order."""
    by_type = (board.pawns, board.knights, board.bishops, board.rooks, board.queens, board.kings)
    by_colour = (board.occupied_co[chess.WHITE], board.occupied_co[chess.BLACK])
    squares = [of_type & of_colour for of_type in by_type for of_colour in by_colour]
    return np.array(squares, np.uint64).view(np.int64)


def evaluate(board: chess.Board) -> int:
    """Material and placement, in centipawns for the side to move."""
    return evaluate_pieces(squares_of_pieces(board), WHITE if board.turn else BLACK)


def evaluate_in_python(board: chess.Board) -> int:
    """The same, for when no compiled code can be had."""
    squares = squares_of_pieces(board).tolist()
    return interpreted(evaluate_pieces)(squares, WHITE if board.turn else BLACK)
