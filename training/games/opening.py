"""The position that a stored game starts from, if that is not the initial one.

It is a word for each square's piece, then the side to move, then the rooks that may castle: a bit
for each file of the first rank, and then of the last. There is no right to take en passant.
"""

import chess
import numpy as np

from ...engine.core.board.bitboards import BLACK, RANK_1, WHITE, bit
from ...engine.core.board.moves import KING, NO_PIECE, PIECES, ROOK, piece_of
from ...engine.core.board.play import set_up_if_legal
from ...engine.core.board.position import NO_SQUARE, Position
from ...engine.core.machine.jit import entry_point
from ...engine.core.machine.records import I16, I64, Array

SIDE_WORD, CASTLING_WORD, OPENING_WORDS = 64, 65, 66


def opening_words(board: chess.Board) -> np.ndarray:
    words = np.full(OPENING_WORDS, NO_PIECE, np.uint16)
    for square, piece in board.piece_map().items():
        words[square] = piece_of(piece.piece_type - chess.PAWN, WHITE if piece.color else BLACK)
    rooks = board.clean_castling_rights()
    words[SIDE_WORD] = WHITE if board.turn else BLACK
    words[CASTLING_WORD] = rooks & RANK_1 | rooks >> 56 << 8
    return words.view(np.int16)


@entry_point
def set_up_opening(position: Position, words: Array[I16], first: int, men: Array[I64]) -> bool:
    """Is the position a legal one? `men` is scratch, with an item for each piece."""
    for piece in range(PIECES):
        men[piece] = 0
    for square in range(64):
        if 0 <= words[first + square] < PIECES:
            men[words[first + square]] |= bit(square)
    castling = 0
    for colour in range(2):
        if men[piece_of(KING, colour)] & RANK_1 << 56 * colour:
            files = words[first + CASTLING_WORD] >> 8 * colour & RANK_1
            castling |= men[piece_of(ROOK, colour)] & files << 56 * colour
    return set_up_if_legal(position, men, words[first + SIDE_WORD] & 1, castling, NO_SQUARE)
