"""Pieces and moves as small integers."""

from ..machine.jit import kernel

PAWN, KNIGHT, BISHOP, ROOK, QUEEN, KING, NO_TYPE = range(7)

# A piece is its type times two, plus its colour.
PIECES = 12
NO_PIECE = 2 * NO_TYPE

# A move is 15 bits: origin (6), target (6) and kind (3). Castling is "king takes own rook", which
# serves Chess960 too. The kind of a promotion is PROMOTION plus the new piece's type.
NORMAL, CASTLING, EN_PASSANT, PROMOTION = range(4)
QUEEN_PROMOTION = PROMOTION + QUEEN
NO_MOVE = 0

# A game can reach 218 moves. A set-up position with fifteen queens can have nearer 300, and
# the generator may write 32 slots past the last move.
MAX_MOVES = 352


@kernel
def piece_of(piece_type: int, colour: int) -> int:
    return piece_type << 1 | colour


@kernel
def type_of(piece: int) -> int:
    return piece >> 1


@kernel
def new_move(origin: int, target: int, kind: int) -> int:
    return origin | target << 6 | kind << 12


@kernel
def origin_of(move: int) -> int:
    return move & 63


@kernel
def target_of(move: int) -> int:
    return move >> 6 & 63


@kernel
def kind_of(move: int) -> int:
    return move >> 12
