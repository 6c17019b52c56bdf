"""The piece-square evaluation: material and placement, tapered from middlegame to endgame."""

import numpy as np

from ..board.bitboards import WHITE
from ..board.moves import PIECES
from ..machine.intrinsics import divide, lowest, without_lowest
from ..machine.jit import entry_point, kernel, table
from ..machine.records import I64, Array
from .tables import ENDGAME, MIDDLEGAME, PIECE_VALUES

# The phase falls from FULL_PHASE to zero as the pieces come off.
PHASE_OF_TYPE = (0, 1, 1, 2, 4, 0)
FULL_PHASE = 24

# One integer holds the endgame score, the middlegame score and the phase, from high bits to low,
# so that a single addition updates all three.
FIELD_BITS = 20
FIELD_MASK = (1 << FIELD_BITS) - 1
HALF_FIELD = 1 << (FIELD_BITS - 1)


def _packed_worth(piece: int) -> np.ndarray:
    piece_type, colour = divmod(piece, 2)
    middlegame = np.array(MIDDLEGAME[piece_type], np.int64) + PIECE_VALUES[piece_type][0]
    endgame = np.array(ENDGAME[piece_type], np.int64) + PIECE_VALUES[piece_type][1]
    grid = ((endgame << (2 * FIELD_BITS)) + (middlegame << FIELD_BITS)).reshape(8, 8)
    # The grids start at a8, which is how Black sees a1.
    return np.ravel((grid[::-1] if colour == WHITE else -grid) + PHASE_OF_TYPE[piece_type])


WORTH: Array[Array[int]] = table(
    [_packed_worth(piece) for piece in range(PIECES)]
)  # [piece, square], for White


@kernel
def tapered(worth: int, side: int) -> int:
    """Turn a sum of WORTH into a score for the side to move."""
    phase = min(worth & FIELD_MASK, FULL_PHASE)
    scores = worth >> FIELD_BITS
    endgame = (scores + HALF_FIELD) >> FIELD_BITS  # undoes the borrow of a negative middlegame
    middlegame = scores - (endgame << FIELD_BITS)
    score = divide(middlegame * phase + endgame * (FULL_PHASE - phase), FULL_PHASE)
    return score if side == WHITE else -score


@entry_point
def evaluate_pieces(squares_of_piece: Array[I64], side: int) -> int:
    """The score from scratch. The compiled search keeps the sum as it moves instead."""
    worth = 0
    for piece in range(PIECES):
        squares = squares_of_piece[piece]
        while squares:
            worth += WORTH[piece][lowest(squares)]
            squares = without_lowest(squares)
    return tapered(worth, side)
