"""A position, its hash keys, and the questions that can be asked of it."""

import random

from ..eval.pst import WORTH
from ..machine.intrinsics import lowest, popcount, without_lowest
from ..machine.jit import kernel, table
from ..machine.records import I32, I64, U8, Array, Record, array
from .bitboards import (
    BLACK,
    DARK_SQUARES,
    KING_ATTACKS,
    KNIGHT_ATTACKS,
    PAWN_ATTACKS,
    SQUARES,
    WHITE,
    bit,
    signed,
)
from .moves import (
    BISHOP,
    CASTLING,
    EN_PASSANT,
    KING,
    KNIGHT,
    NO_PIECE,
    NORMAL,
    PAWN,
    PIECES,
    QUEEN,
    QUEEN_PROMOTION,
    ROOK,
    kind_of,
    origin_of,
    target_of,
    type_of,
)
from .sliders import bishop_attacks, rook_attacks

NO_SQUARE = 0  # for en passant, which never happens on a1

# A key is the exclusive-or of one random number for each fact about the position (Zobrist).
_random = random.Random(1)
PIECE_KEYS: Array[Array[int]] = table(
    [[signed(_random.getrandbits(64)) for _ in SQUARES] for _ in range(PIECES)]
    + [[0 for _ in SQUARES]]  # NO_PIECE
)
BLACK_KEY = signed(_random.getrandbits(64))
# For a rook that may castle, or an en passant square. The two never share a rank.
RIGHT_KEYS: Array[int] = table([signed(_random.getrandbits(64)) for _ in SQUARES])


class Position(Record):
    board: Array[U8] = array(64)  # the piece on each square
    by_type: Array[I64] = array(6)
    by_colour: Array[I64] = array(2)
    key: I64
    pawn_key: I64
    piece_keys: Array[I64] = array(2)  # of each colour's pieces other than pawns
    worth: I64  # the sum of pst.WORTH
    castling: I64  # the rooks that may still castle
    side: U8
    en_passant: U8  # set only if the capture is legal
    halfmove_clock: U8
    our_king: U8  # "we" are the side to move
    reversible_plies: I32  # how far back a repetition could lie
    checkers: I64
    pinned: I64  # our men that alone shield our king

    # Valid after `find_threats`.
    threats: I64  # the squares that they attack
    lesser_threats: Array[I64] = array(6)  # for each type, those that a cheaper one attacks


@kernel
def occupied(position: Position) -> int:
    return position.by_colour[WHITE] | position.by_colour[BLACK]


@kernel
def pieces(position: Position, piece_type: int, colour: int) -> int:
    return position.by_type[piece_type] & position.by_colour[colour]


@kernel
def king_square(position: Position, colour: int) -> int:
    return lowest(pieces(position, KING, colour))


@kernel
def diagonal_sliders(position: Position) -> int:
    return position.by_type[BISHOP] | position.by_type[QUEEN]


@kernel
def straight_sliders(position: Position) -> int:
    return position.by_type[ROOK] | position.by_type[QUEEN]


@kernel
def attackers(position: Position, square: int, colour: int, blockers: int) -> int:
    """The pieces of a colour that would attack a square, if `blockers` were what is occupied."""
    return position.by_colour[colour] & (
        PAWN_ATTACKS[colour ^ 1][square] & position.by_type[PAWN]
        | KNIGHT_ATTACKS[square] & position.by_type[KNIGHT]
        | KING_ATTACKS[square] & position.by_type[KING]
        | bishop_attacks(square, blockers) & diagonal_sliders(position)
        | rook_attacks(square, blockers) & straight_sliders(position)
    )


@kernel
def toggle(position: Position, piece: int, squares: int, key: int) -> None:
    """Add a piece to the bitboards and keys, or take it out again."""
    position.by_type[type_of(piece)] ^= squares
    position.by_colour[piece & 1] ^= squares
    position.key ^= key
    pawn_key = key if type_of(piece) == PAWN else 0
    position.pawn_key ^= pawn_key
    position.piece_keys[piece & 1] ^= key ^ pawn_key


@kernel
def put(position: Position, piece: int, square: int) -> None:
    toggle(position, piece, bit(square), PIECE_KEYS[piece][square])
    position.board[square] = piece
    position.worth += WORTH[piece][square]


@kernel
def remove(position: Position, piece: int, square: int) -> None:
    toggle(position, piece, bit(square), PIECE_KEYS[piece][square])
    position.board[square] = NO_PIECE
    position.worth -= WORTH[piece][square]


@kernel
def shift(position: Position, piece: int, origin: int, target: int) -> None:
    key = PIECE_KEYS[piece][origin] ^ PIECE_KEYS[piece][target]
    toggle(position, piece, bit(origin) ^ bit(target), key)
    position.board[origin] = NO_PIECE
    position.board[target] = piece
    position.worth += WORTH[piece][target] - WORTH[piece][origin]


@kernel
def toggle_rights(position: Position, squares: int) -> None:
    while squares:
        position.key ^= RIGHT_KEYS[lowest(squares)]
        squares = without_lowest(squares)


@kernel
def is_tactical(position: Position, move: int) -> bool:
    """Is the move a capture or a promotion to a queen? All others are quiet."""
    kind = kind_of(move)
    if kind == NORMAL:
        return position.board[target_of(move)] != NO_PIECE
    if kind == CASTLING:
        return False
    return kind in (EN_PASSANT, QUEEN_PROMOTION) or position.board[target_of(move)] != NO_PIECE


@kernel
def has_pieces(position: Position, colour: int) -> bool:
    """Has this side anything besides its king and pawns?"""
    return position.by_colour[colour] & ~(position.by_type[PAWN] | position.by_type[KING]) != 0


@kernel
def is_dead(position: Position) -> bool:
    """Is there too little material for either side to mate, even with help?"""
    if position.by_type[PAWN] | straight_sliders(position):
        return False
    if position.by_type[KNIGHT]:
        return popcount(occupied(position)) == 3
    bishops = position.by_type[BISHOP]
    return not (bishops & DARK_SQUARES and bishops & ~DARK_SQUARES)


@kernel
def key_after(position: Position, move: int) -> int:
    """The key after a plain move. It is wrong for others, so it is only good for prefetching."""
    piece, taken = position.board[origin_of(move)], position.board[target_of(move)]
    key = position.key ^ BLACK_KEY ^ PIECE_KEYS[piece][origin_of(move)]
    return key ^ PIECE_KEYS[piece][target_of(move)] ^ PIECE_KEYS[taken][target_of(move)]
