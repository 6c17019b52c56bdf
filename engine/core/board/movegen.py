"""Legal move generation, for a position that has been through `find_pins_and_threats`.

Each generator appends to `moves`, which already holds `count` of them, and returns the new count.
"""

import numpy as np

from ..machine.intrinsics import lowest, popcount, without_lowest
from ..machine.jit import kernel, large_kernel
from ..machine.records import U16, Array
from ..machine.vectors import can_list_bits, filled, list_bits, store_vector
from .bitboards import (
    ALL_SQUARES,
    BETWEEN,
    KING_ATTACKS,
    KNIGHT_ATTACKS,
    PAWN_ATTACKS,
    RANK_1,
    RANK_3,
    RANK_6,
    RANK_8,
    WHITE,
    bishop_attacks,
    bit,
    east,
    forward,
    line_through,
    rook_attacks,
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
    find_pins_and_threats,
    king_square,
    occupied,
    pieces,
    straight_sliders,
)

BACK_RANKS = RANK_1 | RANK_8


@kernel
def check_mask(position: Position) -> int:
    """Where a piece other than the king may go without leaving it in a check that it is in."""
    checkers = position.checkers
    if not checkers:
        return ALL_SQUARES
    if without_lowest(checkers):
        return 0
    return checkers | BETWEEN[king_square(position, position.side)][lowest(checkers)]


@kernel
def pin_mask(position: Position, origin: int) -> int:
    """Where a piece may go without uncovering its king."""
    if position.pinned & bit(origin):
        return line_through(king_square(position, position.side), origin)
    return ALL_SQUARES


@kernel
def pawn_pushes(position: Position, pawns: int) -> int:
    us, empty = position.side, ~occupied(position)
    single = forward(pawns, us) & empty
    return single | forward(single & (RANK_3 if us == WHITE else RANK_6), us) & empty


@large_kernel
def can_castle(position: Position, king: int, rook: int) -> bool:
    king_to, rook_to = castled_king(king, rook), castled_rook(king, rook)
    king_path = BETWEEN[king][king_to] | bit(king_to) | bit(king)
    rook_path = BETWEEN[rook][rook_to] | bit(rook_to)
    others = occupied(position) ^ bit(king) ^ bit(rook)
    # In Chess960 the rook may be all that stands between the king and an attacker on its rank.
    snipers = straight_sliders(position) & position.by_colour[position.side ^ 1]
    return not (
        (king_path | rook_path) & others
        or king_path & position.threats
        or rook_attacks(king_to, others) & snipers
    )


@kernel
def add_series(moves: Array[U16], count: int, targets: int, first: int, stride: int) -> int:
    """For each target, the move numbered `first + stride * target`."""
    if can_list_bits():  # all at once: the end of a loop is a branch that is hard to predict
        series = filled(np.uint16, first) + filled(np.uint16, stride) * list_bits(targets)
        store_vector(moves, count, series)
        return count + popcount(targets)
    while targets:
        moves[count] = first + stride * lowest(targets)
        count += 1
        targets = without_lowest(targets)
    return count


@kernel
def add_moves(moves: Array[U16], count: int, origin: int, targets: int) -> int:
    return add_series(moves, count, targets, new_move(origin, 0, NORMAL), new_move(0, 1, NORMAL))


@kernel
def add_piece_moves(position: Position, moves: Array[U16], count: int, wanted: int) -> int:
    """The moves of everything but pawns to the wanted squares."""
    king = king_square(position, position.side)
    count = add_moves(moves, count, king, KING_ATTACKS[king] & wanted & ~position.threats)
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
def add_pawn_moves(
    position: Position, moves: Array[U16], count: int, targets: int, step: int, kind: int
) -> int:
    """The moves that reach each target from `step` squares before it, unless a pin forbids."""
    pinned = position.pinned & position.by_type[PAWN]
    while pinned:
        targets &= pin_mask(position, lowest(pinned)) | ~bit((lowest(pinned) + step) & 63)
        pinned = without_lowest(pinned)
    return add_series(moves, count, targets, new_move(0, 0, kind) - step, new_move(1, 1, NORMAL))


@large_kernel
def add_promotions(
    position: Position, moves: Array[U16], count: int, targets: int, step: int, best: int
) -> int:
    """Promotions to every type from `best` down to a knight."""
    for piece_type in range(best, PAWN, -1):
        count = add_pawn_moves(position, moves, count, targets, step, PROMOTION + piece_type)
    return count


@kernel
def add_pawn_captures(
    position: Position, moves: Array[U16], count: int, targets: int, step: int
) -> int:
    if targets & BACK_RANKS:
        count = add_promotions(position, moves, count, targets & BACK_RANKS, step, QUEEN)
    return add_pawn_moves(position, moves, count, targets & ~BACK_RANKS, step, NORMAL)


@kernel
def add_tactical_pawn_moves(position: Position, moves: Array[U16], count: int) -> int:
    us = position.side
    theirs, allowed = position.by_colour[us ^ 1], check_mask(position)
    fronts, ahead = forward(pieces(position, PAWN, us), us), 8 if us == WHITE else -8

    count = add_pawn_captures(position, moves, count, west(fronts) & theirs & allowed, ahead - 1)
    count = add_pawn_captures(position, moves, count, east(fronts) & theirs & allowed, ahead + 1)
    promotions = fronts & BACK_RANKS & ~occupied(position) & allowed
    count = add_pawn_moves(position, moves, count, promotions, ahead, QUEEN_PROMOTION)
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
    single, ahead = forward(pieces(position, PAWN, us), us) & empty, 8 if us == WHITE else -8
    double = forward(single & (RANK_3 if us == WHITE else RANK_6), us) & empty

    count = add_pawn_moves(position, moves, count, single & allowed & ~BACK_RANKS, ahead, NORMAL)
    count = add_pawn_moves(position, moves, count, double & allowed, 2 * ahead, NORMAL)
    if single & BACK_RANKS:
        count = add_promotions(position, moves, count, single & allowed & BACK_RANKS, ahead, ROOK)
    return count


@kernel
def add_castling(position: Position, moves: Array[U16], count: int) -> int:
    us = position.side
    king, rooks = king_square(position, us), position.castling & position.by_colour[us]
    while rooks:
        rook = lowest(rooks)
        if not BETWEEN[king][rook] & occupied(position) and can_castle(position, king, rook):
            moves[count] = new_move(king, rook, CASTLING)
            count += 1
        rooks = without_lowest(rooks)
    return count


@large_kernel
def generate_tactical(position: Position, moves: Array[U16], count: int) -> int:
    """Captures, and promotions to a queen."""
    count = add_tactical_pawn_moves(position, moves, count)
    return add_piece_moves(position, moves, count, position.by_colour[position.side ^ 1])


@large_kernel
def generate_quiet(position: Position, moves: Array[U16], count: int) -> int:
    """Every legal move that is not tactical."""
    count = add_castling(position, moves, add_quiet_pawn_moves(position, moves, count))
    return add_piece_moves(position, moves, count, ~occupied(position))


@kernel
def generate_all(position: Position, moves: Array[U16]) -> int:
    """Find pins and threats, fill `moves` with the legal moves, and return how many there are."""
    find_pins_and_threats(position)
    count = add_quiet_pawn_moves(position, moves, add_tactical_pawn_moves(position, moves, 0))
    count = add_castling(position, moves, count)
    return add_piece_moves(position, moves, count, ~position.by_colour[position.side])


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
        return has_right and can_castle(position, origin, target)
    if kind == EN_PASSANT:
        is_offered = target != NO_SQUARE and target == position.en_passant
        return is_offered and en_passant_takers(position, target) & bit(origin) != 0
    promotes = piece_type == PAWN and BACK_RANKS & bit(target) != 0
    if not (PROMOTION < kind <= QUEEN_PROMOTION if promotes else kind == NORMAL):
        return False
    if piece_type == KING:
        return KING_ATTACKS[origin] & ~ours & ~position.threats & bit(target) != 0
    allowed = ~ours & check_mask(position) & pin_mask(position, origin)
    return reach(position, piece_type, origin) & allowed & bit(target) != 0
