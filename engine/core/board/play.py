"""Setting up a position and making moves in it.

A move is made on a copy of the position, so nothing ever has to be unmade.
"""

from ..machine.intrinsics import clear_record, copy_record, lowest, popcount, without_lowest
from ..machine.jit import entry_point, kernel, large_kernel
from ..machine.records import I64, Array
from ..scores import FIFTY_MOVES, MOST_MEN_A_SIDE
from .bitboards import BLACK, PAWN_ATTACKS, RANK_1, RANK_8, WHITE, bit
from .moves import (
    CASTLING,
    EN_PASSANT,
    KING,
    NO_PIECE,
    NORMAL,
    PAWN,
    PIECES,
    PROMOTION,
    kind_of,
    origin_of,
    piece_of,
    target_of,
    type_of,
)
from .position import (
    BLACK_KEY,
    NO_SQUARE,
    RIGHT_KEYS,
    Position,
    attackers,
    king_square,
    occupied,
    pieces,
    put,
    remove,
    shift,
    toggle_rights,
)
from .threats import find_checks_and_pins

FILE_C, FILE_D, FILE_F, FILE_G = 2, 3, 5, 6


@kernel
def castled_king(king: int, rook: int) -> int:
    return king & 56 | (FILE_G if rook > king else FILE_C)


@kernel
def castled_rook(king: int, rook: int) -> int:
    return king & 56 | (FILE_F if rook > king else FILE_D)


@kernel
def passed_pawn_square(en_passant: int) -> int:
    """Where the pawn stands that can be taken by moving to the en passant square."""
    return en_passant ^ 8


@large_kernel
def en_passant_takers(position: Position, square: int) -> int:
    """The pawns that can legally capture en passant on a square."""
    us, victim = position.side, bit(passed_pawn_square(square))
    candidates = PAWN_ATTACKS[us ^ 1][square] & pieces(position, PAWN, us)
    takers = 0
    while candidates:
        # Two pawns leave one rank at once, which no test for pins would catch.
        taker = bit(lowest(candidates))
        blockers = occupied(position) ^ taker ^ victim | bit(square)
        if not attackers(position, king_square(position, us), us ^ 1, blockers) & ~victim:
            takers |= taker
        candidates = without_lowest(candidates)
    return takers


@kernel
def offer_en_passant(position: Position, square: int) -> None:
    # A capture that cannot be made must not change the key, or a repetition would be missed.
    beside = PAWN_ATTACKS[position.side ^ 1][square] & pieces(position, PAWN, position.side)
    if beside and en_passant_takers(position, square):
        position.en_passant = square
        position.key ^= RIGHT_KEYS[square]


@kernel
def pass_turn(position: Position) -> None:
    position.side ^= 1
    position.key ^= BLACK_KEY
    if position.en_passant != NO_SQUARE:
        position.key ^= RIGHT_KEYS[position.en_passant]
        position.en_passant = NO_SQUARE


@kernel
def update_castling_rights(position: Position, piece: int, move: int) -> None:
    lost = bit(origin_of(move)) | bit(target_of(move))
    if type_of(piece) == KING:
        lost |= RANK_1 if piece & 1 == WHITE else RANK_8
    toggle_rights(position, position.castling & lost)
    position.castling &= ~lost


@large_kernel
def make_move(before: Position, move: int, after: Position) -> None:
    """Write into `after` the position that a legal move leads to."""
    us, origin, target, kind = before.side, origin_of(move), target_of(move), kind_of(move)
    piece, captured = before.board[origin], before.board[target]
    copy_record(after, before)
    pass_turn(after)

    if captured != NO_PIECE:
        remove(after, captured, target)  # in castling, our own rook
    if kind == NORMAL:
        shift(after, piece, origin, target)
    elif kind == CASTLING:
        shift(after, piece, origin, castled_king(origin, target))
        put(after, captured, castled_rook(origin, target))
        captured = NO_PIECE
    elif kind == EN_PASSANT:
        shift(after, piece, origin, target)
        remove(after, piece_of(PAWN, us ^ 1), passed_pawn_square(target))
    else:
        remove(after, piece, origin)
        put(after, piece_of(kind - PROMOTION, us), target)

    is_reversible = type_of(piece) != PAWN and captured == NO_PIECE
    after.halfmove_clock = min(before.halfmove_clock + 1, FIFTY_MOVES) if is_reversible else 0
    after.reversible_plies = before.reversible_plies + 1 if is_reversible else 0
    if before.castling & (bit(origin) | bit(target)) or type_of(piece) == KING:
        update_castling_rights(after, piece, move)
    if type_of(piece) == PAWN and origin ^ target == 16:
        offer_en_passant(after, (origin + target) // 2)
    find_checks_and_pins(after)


@kernel
def make_null_move(before: Position, after: Position) -> None:
    """Give the opponent two moves in a row. The side to move must not be in check."""
    copy_record(after, before)
    pass_turn(after)
    after.reversible_plies = 0  # a repetition across a pass is not a real one
    find_checks_and_pins(after)


@entry_point
def set_up(
    position: Position,
    squares_of_piece: Array[I64],
    side: int,
    castling: int,
    en_passant: int,
    halfmove_clock: int,
) -> None:
    clear_record(position)
    for square in range(64):
        position.board[square] = NO_PIECE
    for piece in range(PIECES):
        squares = squares_of_piece[piece]
        while squares:
            put(position, piece, lowest(squares))
            squares = without_lowest(squares)
    position.side = side
    if side == BLACK:
        position.key ^= BLACK_KEY
    position.castling = castling
    toggle_rights(position, castling)
    if en_passant != NO_SQUARE:
        offer_en_passant(position, en_passant)
    position.halfmove_clock = min(halfmove_clock, FIFTY_MOVES)
    find_checks_and_pins(position)


@kernel
def set_up_if_legal(
    position: Position, squares_of_piece: Array[I64], side: int, castling: int, en_passant: int
) -> bool:
    """By the tests of `engine/validity.py`. No two pieces may be given the same square."""
    for colour in range(2):
        men, kings = 0, popcount(squares_of_piece[piece_of(KING, colour)])
        for piece in range(colour, PIECES, 2):
            men += popcount(squares_of_piece[piece])
        has_stray_pawn = squares_of_piece[piece_of(PAWN, colour)] & (RANK_1 | RANK_8) != 0
        if kings != 1 or men > MOST_MEN_A_SIDE or has_stray_pawn:
            return False
    set_up(position, squares_of_piece, side, castling, en_passant, 0)
    return not attackers(position, king_square(position, side ^ 1), side, occupied(position))


@entry_point
def advance(position: Position, move: int, scratch: Position) -> None:
    """Make a legal move in place."""
    make_move(position, move, scratch)
    copy_record(position, scratch)
