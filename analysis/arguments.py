"""Command-line values that the commands here share."""

import chess

from ..common.errors import KeelbackError
from ..engine.validity import make_searchable
from ..formats.positions import parse_position

MAX_MOVETIME = 24 * 60 * 60 * 1000  # a day, in milliseconds


def board_from_fen(fen: str | None) -> chess.Board:
    """A position that can be searched; without a FEN, the usual start."""
    if fen is None:
        return chess.Board()
    board, rest = parse_position(fen.strip())
    if rest and not rest.endswith(";"):  # EPD operations do, and can be ignored
        raise KeelbackError(f"the FEN is followed by {rest[:40]!r}, which is no part of one")
    make_searchable(board)
    return board
