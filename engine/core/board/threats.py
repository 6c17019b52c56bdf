"""What the opponent of the side to move attacks: checks, pins and threats."""

from ..machine.intrinsics import lowest, without_lowest
from ..machine.jit import kernel, large_kernel
from .bitboards import (
    ALL_SQUARES,
    BETWEEN,
    BISHOP_LINES,
    KING_ATTACKS,
    KNIGHT_ATTACKS,
    PAWN_ATTACKS,
    ROOK_LINES,
    bit,
    east,
    forward,
    west,
)
from .moves import BISHOP, KNIGHT, PAWN, QUEEN, ROOK
from .position import Position, diagonal_sliders, king_square, occupied, pieces, straight_sliders
from .sliders import bishop_attacks, rook_attacks


@kernel
def snipers_of(position: Position, king: int, colour: int) -> int:
    """The sliders of a colour in line with a king. They are few, so each can be looked at."""
    return position.by_colour[colour] & (
        BISHOP_LINES[king] & diagonal_sliders(position)
        | ROOK_LINES[king] & straight_sliders(position)
    )


@kernel
def find_checks_and_pins(position: Position) -> None:
    us, king = position.side, king_square(position, position.side)
    theirs = position.by_colour[us ^ 1]
    checkers = theirs & (
        PAWN_ATTACKS[us][king] & position.by_type[PAWN]
        | KNIGHT_ATTACKS[king] & position.by_type[KNIGHT]
    )
    snipers, pinned = snipers_of(position, king, us ^ 1), 0
    while snipers:
        shields = BETWEEN[king][lowest(snipers)] & occupied(position)
        checkers |= 0 if shields else bit(lowest(snipers))
        pinned |= 0 if without_lowest(shields) else shields
        snipers = without_lowest(snipers)
    position.our_king, position.checkers, position.pinned = king, checkers, pinned & ~theirs


@kernel
def pawn_threats(position: Position) -> int:
    fronts = forward(pieces(position, PAWN, position.side ^ 1), position.side ^ 1)
    return west(fronts) | east(fronts)


@kernel
def piece_threats(position: Position, men: int, moving_as: int, wanted: int) -> int:
    """What those of the men that are theirs attack, as knights, bishops or rooks.

    A slider that is not in line with any wanted square is left out.
    """
    # Sliders see through our king, which cannot escape a check by stepping along its line.
    blockers = occupied(position) ^ bit(position.our_king)
    men, threats = men & position.by_colour[position.side ^ 1], 0
    while men:
        square = lowest(men)
        if moving_as == KNIGHT:
            threats |= KNIGHT_ATTACKS[square]
        elif moving_as == BISHOP and BISHOP_LINES[square] & wanted:
            threats |= bishop_attacks(square, blockers)
        elif moving_as == ROOK and ROOK_LINES[square] & wanted:
            threats |= rook_attacks(square, blockers)
        men = without_lowest(men)
    return threats


@kernel
def threatened_among(position: Position, squares: int) -> int:
    """Which of these squares our king must keep off."""
    if not squares:
        return 0
    return squares & (
        pawn_threats(position)
        | KING_ATTACKS[king_square(position, position.side ^ 1)]
        | piece_threats(position, position.by_type[KNIGHT], KNIGHT, squares)
        | piece_threats(position, diagonal_sliders(position), BISHOP, squares)
        | piece_threats(position, straight_sliders(position), ROOK, squares)
    )


@kernel
def is_king_boxed_in(position: Position) -> bool:
    steps = KING_ATTACKS[position.our_king] & ~position.by_colour[position.side]
    return threatened_among(position, steps) == steps


@kernel
def has_piece_in_danger(position: Position) -> bool:
    """Is one of ours attacked by a cheaper man? Then defending it would not be enough."""
    by_type, ours = position.by_type, position.by_colour[position.side]
    queens, heavy = ours & by_type[QUEEN], ours & straight_sliders(position)
    all_pieces = heavy | ours & (by_type[KNIGHT] | by_type[BISHOP])
    return (
        all_pieces & pawn_threats(position)
        | heavy & piece_threats(position, by_type[KNIGHT], KNIGHT, heavy)
        | heavy & piece_threats(position, by_type[BISHOP], BISHOP, heavy)
        | queens & piece_threats(position, by_type[ROOK], ROOK, queens)
    ) != 0


@large_kernel
def find_threats(position: Position) -> None:
    """On the whole board, to judge quiet moves by. Most nodes have no need of it."""
    by_type, lesser = position.by_type, position.lesser_threats
    threats = lesser[KNIGHT] = lesser[BISHOP] = pawn_threats(position)
    threats |= piece_threats(position, by_type[KNIGHT], KNIGHT, ALL_SQUARES)
    threats |= piece_threats(position, by_type[BISHOP], BISHOP, ALL_SQUARES)
    lesser[ROOK] = threats
    threats |= piece_threats(position, by_type[ROOK], ROOK, ALL_SQUARES)
    lesser[QUEEN] = threats
    threats |= piece_threats(position, by_type[QUEEN], BISHOP, ALL_SQUARES)
    threats |= piece_threats(position, by_type[QUEEN], ROOK, ALL_SQUARES)
    position.threats = threats | KING_ATTACKS[king_square(position, position.side ^ 1)]
