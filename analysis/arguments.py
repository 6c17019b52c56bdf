"""Command-line values that the commands here share."""

import chess

from ..common.terminal import warn
from ..formats.pasted import parse_pasted

MAX_MOVETIME = 24 * 60 * 60 * 1000  # a day, in milliseconds


def board_from_fen(fen: str | None) -> chess.Board:
    """A position that can be searched; without a FEN, the usual start."""
    return chess.Board() if fen is None else parse_pasted(fen, warn)
