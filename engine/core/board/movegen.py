"""Legal move generation.

Each generator appends to `moves`, which already holds `count` of them, and returns the new count.
"""

import numpy as np

from ..machine.intrinsics import lowest, popcount, without_lowest
from ..machine.jit import kernel, large_kernel
from ..machine.records import U16, Array
from ..machine.vectors import can_list_bits, filled, list_bits, store_vector
from .bitboards import (
    ALL_SQUARES,
    ANTIDIAGONAL,
    BETWEEN,
    DIAGONAL,
    FILE,
    KING_ATTACKS,
    KNIGHT_ATTACKS,
    LINES,
    PAWN_ATTACKS,
    RANK,
    RANK_1,
    RANK_3,
    RANK_6,
    RANK_8,
    WHITE,
    bit,
    east,
    forward,
    line_through,
    west,
)
from .moves import (
    BISHOP,
    CASTLING,
    EN_PASSANT,
    KING,
    KNIGHT,
    NORMAL,
    PAWN,
    PROMOTION,
    QUEEN,
    QUEEN_PROMOTION,
    ROOK,
    kind_of,
    new_move,
    origin_of,
    target_of,
    type_of,
)
from .play import castled_king, castled_rook, en_passant_takers
from .position import (
    NO_SQUARE,
    Position,
    diagonal_sliders,
    occupied,
    pieces,
    straight_sliders,
)
from .sliders import bishop_attacks, line_attacks, rook_attacks
from .threats import threatened_among

BACK_RANKS = RANK_1 | RANK_8


@kernel
def check_mask(position: Position) -> int:
    """Where a piece other than the king may go without leaving it in a check that it is in."""
    checkers = position.checkers
    if not checkers:
        return ALL_SQUARES
    if without_lowest(checkers):
        return 0
    return checkers | BETWEEN[position.our_king][lowest(checkers)]


@kernel
def pin_mask(position: Position, origin: int) -> int:
    """Where a piece may go without uncovering its king."""
    if position.pinned & bit(origin):
        return line_through(position.our_king, origin)
    return ALL_SQUARES


@kernel
def pawn_pushes(position: Position, pawns: int) -> int:
    us, empty = position.side, ~occupied(position)
    single = forward(pawns, us) & empty
    return single | forward(single & (RANK_3 if us == WHITE else RANK_6), us) & empty


@kernel
def king_dangers(position: Position) -> int:
    """The attacked squares, among those that our king could step to or castle through."""
    king, ours = position.our_king, position.by_colour[position.side]
    rooks = position.castling & ours
    squares = KING_ATTACKS[king] & ~(ours ^ rooks)  # in Chess960 it may swap places with a rook
    if rooks and squares & LINES[RANK][king]:
        squares |= LINES[RANK][king] | bit(king)
    return threatened_among(position, squares)


@kernel
def can_castle(position: Position, king: int, rook: int, dangers: int) -> bool:
    king_to, rook_to = castled_king(king, rook), castled_rook(king, rook)
    king_path = BETWEEN[king][king_to] | bit(king_to) | bit(king)
    rook_path = BETWEEN[rook][rook_to] | bit(rook_to)
    others = occupied(position) ^ bit(king) ^ bit(rook)
    # In Chess960 the rook may be all that stands between the king and an attacker on its rank.
    snipers = straight_sliders(position) & position.by_colour[position.side ^ 1]
    return not (
        (king_path | rook_path) & others
        or king_path & dangers
        or line_attacks(king_to, RANK, others) & snipers
    )


@kernel
def add_series(moves: Array[U16], count: int, targets: int, first: int, stride: int) -> int:
    """For each target, the move numbered `first + stride * target`."""
    end = count + popcount(targets)  # known beforehand, which shortens the loop
    if can_list_bits():  # all at once: the end of a loop is a branch that is hard to predict
        series = filled(np.uint16, first) + filled(np.uint16, stride) * list_bits(targets)
        store_vector(moves, count, series)
        return end
    while targets:
        moves[count] = first + stride * lowest(targets)
        count += 1
        targets = without_lowest(targets)
    return end


@kernel
def add_moves(moves: Array[U16], count: int, origin: int, targets: int) -> int:
    return add_series(moves, count, targets, new_move(origin, 0, NORMAL), new_move(0, 1, NORMAL))


@kernel
def add_piece_moves(
    position: Position, moves: Array[U16], count: int, wanted: int, dangers: int
) -> int:
    """The moves of everything but pawns to the wanted squares. The king keeps out of danger."""
    king = position.our_king
    count = add_moves(moves, count, king, KING_ATTACKS[king] & wanted & ~dangers)
    wanted &= check_mask(position)
    ours, blockers = position.by_colour[position.side], occupied(position)

    knights = position.by_type[KNIGHT] & ours & ~position.pinned
    while knights:
        origin = lowest(knights)
        count = add_moves(moves, count, origin, KNIGHT_ATTACKS[origin] & wanted)
        knights = without_lowest(knights)
    sliders = diagonal_sliders(position) & ours
    while sliders:
        origin = lowest(sliders)
        targets = bishop_attacks(origin, blockers) & wanted & pin_mask(position, origin)
        count = add_moves(moves, count, origin, targets)
        sliders = without_lowest(sliders)
    sliders = straight_sliders(position) & ours
    while sliders:
        origin = lowest(sliders)
        targets = rook_attacks(origin, blockers) & wanted & pin_mask(position, origin)
        count = add_moves(moves, count, origin, targets)
        sliders = without_lowest(sliders)
    return count


@kernel
def pawn_fronts(position: Position, line: int) -> int:
    """The squares in front of the pawns that no pin keeps from moving along this kind of line."""
    pawns = pieces(position, PAWN, position.side)
    if pawns & position.pinned:
        pawns &= ~position.pinned | LINES[line][position.our_king]
    return forward(pawns, position.side)


@kernel
def add_pawn_moves(moves: Array[U16], count: int, targets: int, step: int, kind: int) -> int:
    """The moves that reach each target from `step` squares before it."""
    return add_series(moves, count, targets, new_move(0, 0, kind) - step, new_move(1, 1, NORMAL))


@large_kernel
def add_promotions(moves: Array[U16], count: int, targets: int, step: int, best: int) -> int:
    """Promotions to every type from `best` down to a knight."""
    for piece_type in range(best, PAWN, -1):
        count = add_pawn_moves(moves, count, targets, step, PROMOTION + piece_type)
    return count


@kernel
def add_pawn_captures(moves: Array[U16], count: int, targets: int, step: int) -> int:
    if targets & BACK_RANKS:
        count = add_promotions(moves, count, targets & BACK_RANKS, step, QUEEN)
    return add_pawn_moves(moves, count, targets & ~BACK_RANKS, step, NORMAL)


@kernel
def add_tactical_pawn_moves(position: Position, moves: Array[U16], count: int) -> int:
    us, allowed = position.side, check_mask(position)
    victims, ahead = position.by_colour[us ^ 1] & allowed, 8 if us == WHITE else -8
    # White's captures toward the a-file run along an antidiagonal, and Black's along a diagonal.
    to_west = west(pawn_fronts(position, ANTIDIAGONAL - us)) & victims
    to_east = east(pawn_fronts(position, DIAGONAL + us)) & victims
    promotions = pawn_fronts(position, FILE) & BACK_RANKS & ~occupied(position) & allowed

    if to_west | to_east | promotions:
        count = add_pawn_captures(moves, count, to_west, ahead - 1)
        count = add_pawn_captures(moves, count, to_east, ahead + 1)
        count = add_pawn_moves(moves, count, promotions, ahead, QUEEN_PROMOTION)
    if position.en_passant != NO_SQUARE:
        takers = en_passant_takers(position, position.en_passant)
        while takers:
            moves[count] = new_move(lowest(takers), position.en_passant, EN_PASSANT)
            count += 1
            takers = without_lowest(takers)
    return count


@kernel
def add_quiet_pawn_moves(position: Position, moves: Array[U16], count: int) -> int:
    us, empty, allowed = position.side, ~occupied(position), check_mask(position)
    single, ahead = pawn_fronts(position, FILE) & empty, 8 if us == WHITE else -8
    double = forward(single & (RANK_3 if us == WHITE else RANK_6), us) & empty

    count = add_pawn_moves(moves, count, single & allowed & ~BACK_RANKS, ahead, NORMAL)
    count = add_pawn_moves(moves, count, double & allowed, 2 * ahead, NORMAL)
    if single & BACK_RANKS:
        count = add_promotions(moves, count, single & allowed & BACK_RANKS, ahead, ROOK)
    return count


@kernel
def add_castling(position: Position, moves: Array[U16], count: int, dangers: int) -> int:
    us = position.side
    king, rooks = position.our_king, position.castling & position.by_colour[us]
    while rooks:
        rook = lowest(rooks)
        is_open = not BETWEEN[king][rook] & occupied(position)
        if is_open and can_castle(position, king, rook, dangers):
            moves[count] = new_move(king, rook, CASTLING)
            count += 1
        rooks = without_lowest(rooks)
    return count


@large_kernel
def generate_tactical(position: Position, moves: Array[U16], count: int) -> int:
    """Captures, and promotions to a queen."""
    theirs = position.by_colour[position.side ^ 1]
    dangers = threatened_among(position, KING_ATTACKS[position.our_king] & theirs)
    count = add_tactical_pawn_moves(position, moves, count)
    return add_piece_moves(position, moves, count, theirs, dangers)


@large_kernel
def generate_quiet(position: Position, moves: Array[U16], count: int) -> int:
    """Every legal move that is not tactical. The position has been through `find_threats`."""
    count = add_quiet_pawn_moves(position, moves, count)
    count = add_castling(position, moves, count, position.threats)
    return add_piece_moves(position, moves, count, ~occupied(position), position.threats)


@kernel
def generate_all(position: Position, moves: Array[U16]) -> int:
    """Fill `moves` with the legal moves, and return how many there are."""
    dangers = king_dangers(position)
    count = add_quiet_pawn_moves(position, moves, add_tactical_pawn_moves(position, moves, 0))
    count = add_castling(position, moves, count, dangers)
    return add_piece_moves(position, moves, count, ~position.by_colour[position.side], dangers)


@kernel
def reach(position: Position, piece_type: int, origin: int) -> int:
    """Where a piece other than the king could go, if its own side were not in the way."""
    if piece_type == PAWN:
        captures = PAWN_ATTACKS[position.side][origin] & occupied(position)
        return captures | pawn_pushes(position, bit(origin))
    if piece_type == KNIGHT:
        return KNIGHT_ATTACKS[origin]
    diagonal = bishop_attacks(origin, occupied(position)) if piece_type != ROOK else 0
    return diagonal | (rook_attacks(origin, occupied(position)) if piece_type != BISHOP else 0)


@large_kernel
def is_legal(position: Position, move: int) -> bool:
    """Would the generators give this move? Any 16 bits are safe to ask about.

    A remembered move may come from another position, or from a table entry that two threads wrote.
    """
    origin, target, kind = origin_of(move), target_of(move), kind_of(move)
    ours, piece_type = position.by_colour[position.side], type_of(position.board[origin])
    if not ours & bit(origin):
        return False
    if kind == CASTLING:
        has_right = piece_type == KING and position.castling & ours & bit(target) != 0
        return has_right and can_castle(position, origin, target, king_dangers(position))
    if kind == EN_PASSANT:
        is_offered = target != NO_SQUARE and target == position.en_passant
        return is_offered and en_passant_takers(position, target) & bit(origin) != 0
    promotes = piece_type == PAWN and BACK_RANKS & bit(target) != 0
    if not (PROMOTION < kind <= QUEEN_PROMOTION if promotes else kind == NORMAL):
        return False
    if piece_type == KING:
        is_step = KING_ATTACKS[origin] & ~ours & bit(target) != 0
        return is_step and not threatened_among(position, bit(target))
    allowed = ~ours & check_mask(position) & pin_mask(position, origin)
    return reach(position, piece_type, origin) & allowed & bit(target) != 0
