"""Sets of squares as 64-bit integers, and what each piece attacks on an empty board.

Bit 0 is a1, bit 7 is h1 and bit 63 is h8, as in python-chess. Every bitboard is a signed int64,
because numba turns a mix of signed and unsigned integers into a float.
"""

from collections.abc import Iterable

from ..machine.intrinsics import rotate_left, shift_right
from ..machine.jit import kernel, table
from ..machine.records import Array

WHITE, BLACK = 0, 1
SQUARES = range(64)


def signed(bits: int) -> int:
    return bits - (1 << 64) if bits >> 63 else bits


def _bitboard(squares: Iterable[int]) -> int:
    return signed(sum(1 << square for square in squares))


ALL_SQUARES = -1
FILE_A, FILE_H = _bitboard(range(0, 64, 8)), _bitboard(range(7, 64, 8))
RANK_1, RANK_3, RANK_6, RANK_8 = (signed(0xFF << (8 * rank)) for rank in (0, 2, 5, 7))
DARK_SQUARES = _bitboard(square for square in SQUARES if square % 8 % 2 == square // 8 % 2)

# Steps as (files, ranks). Each line's step leads to higher squares.
Step = tuple[int, int]
RANK, FILE, DIAGONAL, ANTIDIAGONAL = range(4)
LINE_STEPS = [(1, 0), (0, 1), (1, 1), (-1, 1)]
KING_STEPS = [*LINE_STEPS, *((-files, -ranks) for files, ranks in LINE_STEPS)]
KNIGHT_STEPS = [(f, r) for f in (-2, -1, 1, 2) for r in (-2, -1, 1, 2) if abs(f) != abs(r)]


def _ray(square: int, step: Step) -> list[int]:
    """The squares from the next one to the edge of the board."""
    file, rank = square % 8 + step[0], square // 8 + step[1]
    on_board = 0 <= file < 8 and 0 <= rank < 8
    return [rank * 8 + file, *_ray(rank * 8 + file, step)] if on_board else []


def _line(square: int, step: Step) -> int:
    return _bitboard(_ray(square, step) + _ray(square, (-step[0], -step[1])))


def _leaps(steps: list[Step]) -> list[int]:
    return [_bitboard(to for step in steps for to in _ray(square, step)[:1]) for square in SQUARES]


def _between() -> list[list[int]]:
    between = [[0] * 64 for _ in SQUARES]
    for square in SQUARES:
        for step in LINE_STEPS:
            ray = _ray(square, step)
            for distance, other in enumerate(ray):
                between[square][other] = between[other][square] = _bitboard(ray[:distance])
    return between


KNIGHT_ATTACKS: Array[int] = table(_leaps(KNIGHT_STEPS))
KING_ATTACKS: Array[int] = table(_leaps(KING_STEPS))
PAWN_ATTACKS: Array[Array[int]] = table(
    [_leaps([(-1, 1), (1, 1)]), _leaps([(-1, -1), (1, -1)])]
)  # [colour, square]
BETWEEN: Array[Array[int]] = table(
    _between()
)  # [square, square]: strictly between, if they share a line

# What a slider would attack on an empty board.
LINES: Array[Array[int]] = table(
    [[_line(square, step) for square in SQUARES] for step in LINE_STEPS]
)  # [line, square]
BISHOP_LINES: Array[int] = table([LINES[DIAGONAL][at] | LINES[ANTIDIAGONAL][at] for at in SQUARES])
ROOK_LINES: Array[int] = table([LINES[RANK][at] | LINES[FILE][at] for at in SQUARES])


@kernel
def bit(square: int) -> int:
    return 1 << square


@kernel
def line_through(square: int, other: int) -> int:
    """The whole line that two aligned squares share, less the first of them."""
    for line in range(4):
        if LINES[line][square] & bit(other):
            return LINES[line][square]
    return 0


@kernel
def forward(squares: int, colour: int) -> int:
    """None of the squares may be on the colour's last rank."""
    return rotate_left(squares, 8 + colour * (64 - 16))


@kernel
def west(squares: int) -> int:
    return shift_right(squares & ~FILE_A, 1)


@kernel
def east(squares: int) -> int:
    return (squares & ~FILE_H) << 1
