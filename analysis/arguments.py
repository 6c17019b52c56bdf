"""Command-line values that the commands here share."""

import argparse
from collections.abc import Callable

import chess

from ..engine.errors import KeelbackError
from ..engine.validity import make_searchable
from ..openings.positions import parse_position

MAX_MOVETIME = 24 * 60 * 60 * 1000  # a day, in milliseconds


def whole_number(least: int, most: int) -> Callable[[str], int]:
    """A `type` for argparse, which then names the flag that is wrong."""

    def parse(text: str) -> int:
        if not (text.isdecimal() and len(text) < 20 and least <= int(text) <= most):
            expected = f"expected a whole number from {least:,} to {most:,}"
            raise argparse.ArgumentTypeError(f"{expected}, not {text!r}")
        return int(text)

    return parse


def board_from_fen(fen: str | None) -> chess.Board:
    """A position that can be searched; without a FEN, the usual start."""
    if fen is None:
        return chess.Board()
    board, rest = parse_position(fen.strip())
    if rest and not rest.endswith(";"):  # EPD operations do, and can be ignored
        raise KeelbackError(f"the FEN is followed by {rest[:40]!r}, which is no part of one")
    make_searchable(board)
    return board
