"""Endings that a search cannot see to the end of: mating a bare king, and leads that cannot win."""

from .. import params
from ..board.bitboards import BLACK, DARK_SQUARES, FILE_A, FILE_H, KING_ATTACKS, WHITE, bit
from ..board.moves import BISHOP, KING, KNIGHT, PAWN, QUEEN
from ..board.position import Position, king_square, pieces, straight_sliders
from ..board.see import VALUE_OF_TYPE
from ..machine.intrinsics import lowest, popcount, without_lowest
from ..machine.jit import kernel, large_kernel


@kernel
def has_bare_king(position: Position) -> bool:
    men = position.by_colour
    return not (without_lowest(men[WHITE]) and without_lowest(men[BLACK]))


@kernel
def cannot_win(position: Position, colour: int) -> bool:
    """Is this side left with a lone minor piece, or with too little even against a bare king?"""
    ours = position.by_colour[colour] & ~position.by_type[KING]
    if ours & straight_sliders(position):
        return False
    pawns, bishops = ours & position.by_type[PAWN], ours & position.by_type[BISHOP]
    if not pawns and popcount(ours) <= 1:
        return True
    if without_lowest(position.by_colour[colour ^ 1]):
        return False
    if not pawns:
        return popcount(ours) == 2 and not bishops  # two knights
    # Rook's pawns cannot drive a king out of their corner without a bishop of its colour.
    if ours != pawns | bishops or (pawns & ~FILE_A and pawns & ~FILE_H):
        return False
    corner = lowest(pawns) & 7 | (56 if colour == WHITE else 0)
    of_its_colour = DARK_SQUARES if DARK_SQUARES & bit(corner) else ~DARK_SQUARES
    is_guarded = (KING_ATTACKS[corner] | bit(corner)) & position.by_colour[colour ^ 1] != 0
    return is_guarded and not bishops & of_its_colour


@kernel
def can_mate_bare_king(position: Position, colour: int) -> bool:
    """Has the opponent only a king, and this side the pieces to force mate?"""
    if position.by_colour[colour ^ 1] & ~position.by_type[KING]:
        return False
    bishops = position.by_type[BISHOP]
    has_pair = bishops & DARK_SQUARES != 0 and bishops & ~DARK_SQUARES != 0
    has_both_minors = bishops != 0 and position.by_type[KNIGHT] != 0
    return straight_sliders(position) != 0 or has_pair or has_both_minors


@kernel
def material(position: Position, colour: int) -> int:
    total = 0
    for piece_type in range(KING):
        total += VALUE_OF_TYPE[piece_type] * popcount(pieces(position, piece_type, colour))
    return total


@large_kernel
def least_lead_over_pawns(position: Position, colour: int) -> int:
    """A network hardly tells one crushing lead from another. This allows for one new queen."""
    return material(position, colour) - material(position, colour ^ 1) - VALUE_OF_TYPE[QUEEN]


@large_kernel
def mating_progress(position: Position, colour: int) -> int:
    """For the winning side: more for material, a cornered king, and its own king close by."""
    winner, loser = king_square(position, colour), king_square(position, colour ^ 1)
    file, rank = loser & 7, loser >> 3
    distance = abs(file - (winner & 7)) + abs(rank - (winner >> 3))
    score = params.BARE_KING_BONUS + material(position, colour) - params.CLOSENESS_BONUS * distance

    bishops = position.by_type[BISHOP]
    if straight_sliders(position) or popcount(bishops) > 1:
        return score + params.EDGE_BONUS * (max(file, 7 - file) + max(rank, 7 - rank))
    # A lone bishop mates only in the corners of its own colour, furthest from the other diagonal.
    is_dark = DARK_SQUARES >> lowest(bishops) & 1
    return score + params.CORNER_BONUS * (abs(file + rank - 7) if is_dark else abs(file - rank))
