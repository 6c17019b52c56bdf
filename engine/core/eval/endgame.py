"""Mating a bare king. The mate is too far away to see, so the score has to lead toward it."""

from .. import params
from ..board.bitboards import DARK_SQUARES
from ..board.moves import BISHOP, KING, KNIGHT
from ..board.position import Position, king_square, pieces, straight_sliders
from ..board.see import VALUE_OF_TYPE
from ..machine.intrinsics import lowest, popcount
from ..machine.jit import kernel, large_kernel


@kernel
def can_mate_bare_king(position: Position, colour: int) -> bool:
    """Has the opponent only a king, and this side the pieces to force mate?"""
    if position.by_colour[colour ^ 1] & ~position.by_type[KING]:
        return False
    bishops = position.by_type[BISHOP]
    has_pair = bishops & DARK_SQUARES != 0 and bishops & ~DARK_SQUARES != 0
    has_both_minors = bishops != 0 and position.by_type[KNIGHT] != 0
    return straight_sliders(position) != 0 or has_pair or has_both_minors


@large_kernel
def mating_progress(position: Position, colour: int) -> int:
    """For the winning side: more for material, a cornered king, and its own king close by."""
    winner, loser = king_square(position, colour), king_square(position, colour ^ 1)
    file, rank = loser & 7, loser >> 3
    score = params.KNOWN_WIN - params.CLOSENESS_BONUS * (
        abs(file - (winner & 7)) + abs(rank - (winner >> 3))
    )
    for piece_type in range(KING):
        score += VALUE_OF_TYPE[piece_type] * popcount(pieces(position, piece_type, colour))

    bishops = position.by_type[BISHOP]
    if straight_sliders(position) or popcount(bishops) > 1:
        return score + params.EDGE_BONUS * (max(file, 7 - file) + max(rank, 7 - rank))
    # A lone bishop mates only in the corners of its own colour, furthest from the other diagonal.
    is_dark = DARK_SQUARES >> lowest(bishops) & 1
    return score + params.CORNER_BONUS * (abs(file + rank - 7) if is_dark else abs(file - rank))
