"""The board as text: in colour on a terminal, and in letters elsewhere."""

import os
import sys

import chess

from ..common.terminal import can_print

# Numbers in the 256-colour palette.
LIGHT_SQUARE, DARK_SQUARE, LAST_MOVE = 180, 137, 143
PIECE_COLOURS = {chess.WHITE: 231, chess.BLACK: 16}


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
    return understood and sys.stdout.isatty() and can_print("♚")
