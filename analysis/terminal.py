"""Printing that works on any terminal or pipe, and the board as text."""

import os
import re
import sys
from collections.abc import Sequence

import chess

# What to print where the output's encoding has no such character, as in a Windows pipe.
PLAIN_SPELLINGS = str.maketrans(
    {"├": "|", "│": "|", "└": "`", "─": "-", "≥": ">=", "≤": "<=", "∞": "inf", "…": "..."}
    | {"\N{GREEK SMALL LETTER ALPHA}": "alpha", "β": "beta"}
)
# A name in a user's file must not be able to move the cursor or recolour the terminal.
CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")

# Numbers in the 256-colour palette.
LIGHT_SQUARE, DARK_SQUARE, LAST_MOVE = 180, 137, 143
PIECE_COLOURS = {chess.WHITE: 231, chess.BLACK: 16}


def printable(text: str) -> str:
    return CONTROL_CHARACTERS.sub(" ", text)


def say(text: str = "") -> None:
    text = printable(text)
    if not _can_print(text):
        encoding = sys.stdout.encoding
        text = text.translate(PLAIN_SPELLINGS).encode(encoding, "replace").decode(encoding)
    print(text, flush=True)


def table(rows: Sequence[Sequence[str]]) -> str:
    """Names on the left, and figures aligned on the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = (
        [name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])] for name, *figures in rows
    )
    return "\n".join("  ".join(cells).rstrip() for cells in lines)


def show_board(board: chess.Board, bottom: chess.Color = chess.WHITE) -> None:
    ranks = range(7, -1, -1) if bottom == chess.WHITE else range(8)
    files = ranks[::-1]
    draw = _coloured_square if _has_colour() else _plain_square
    for rank in ranks:
        squares = (chess.SQUARES[8 * rank + file] for file in files)
        print(f" {rank + 1} " + "".join(draw(board, square) for square in squares).rstrip())
    print("    " + "  ".join(chess.FILE_NAMES[file] for file in files), flush=True)


def _plain_square(board: chess.Board, square: chess.Square) -> str:
    return f" {board.piece_at(square) or '.'} "


def _coloured_square(board: chess.Board, square: chess.Square) -> str:
    background = LIGHT_SQUARE if chess.BB_SQUARES[square] & chess.BB_LIGHT_SQUARES else DARK_SQUARE
    if board.move_stack and square in (board.peek().from_square, board.peek().to_square):
        background = LAST_MOVE
    text = " "
    if piece := board.piece_at(square):
        # The solid figures, tinted: the outlined ones look black on a light square.
        figure = chess.Piece(piece.piece_type, chess.BLACK).unicode_symbol()
        text = f"\x1b[38;5;{PIECE_COLOURS[piece.color]}m{figure}"
    return f"\x1b[48;5;{background}m {text} \x1b[0m"


def _has_colour() -> bool:
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return False
    # Windows Terminal understands colour codes, but the old console prints them.
    understood = os.name != "nt" or "WT_SESSION" in os.environ
    return understood and sys.stdout.isatty() and _can_print("♚")


def _can_print(text: str) -> bool:
    try:
        text.encode(sys.stdout.encoding or "utf-8")
    except UnicodeEncodeError:
        return False
    return True
