"""The squares that bishops, rooks and queens attack, by kindergarten bitboards.

One multiplication packs the six inner squares of a line into a number, which picks the answer from
a table that all lines share. It is the same on every processor, and at 8 KB, unlike a magic or
PEXT table, it leaves the cache to the network.
"""

from ..machine.intrinsics import shift_right, wrapping_multiply
from ..machine.jit import kernel, table
from ..machine.records import Array
from .bitboards import ANTIDIAGONAL, DIAGONAL, FILE, FILE_A, LINES, RANK, RANK_1, signed

INNER_SQUARES = 6  # a man at the end of a line has nothing behind him to block
PATTERNS = 1 << INNER_SQUARES
# Times these, the inner squares of a diagonal, or of the a-file, meet in the top six bits.
PACK_DIAGONAL = FILE_A << 1
PACK_FILE_A = sum(1 << (57 - 7 * rank) for rank in range(1, 7))  # from bit 8r to bit 57 + r


def _places_seen(place: int, pattern: int) -> range:
    """Along a line of eight: from the nearest blocker on one side to the nearest on the other."""
    first, last = max(place - 1, 0), min(place + 1, 7)
    while first > 0 and not pattern << 1 >> first & 1:
        first -= 1
    while last < 7 and not pattern << 1 >> last & 1:
        last += 1
    return range(first, last + 1)


_SEEN = [[_places_seen(place, pattern) for pattern in range(PATTERNS)] for place in range(8)]
# [the slider's file or rank][pattern]: the whole files, or ranks, that it sees along its line
FILES_SEEN: Array[Array[int]] = table(
    [[signed(sum(FILE_A << file for file in seen)) for seen in row] for row in _SEEN]
)
RANKS_SEEN: Array[Array[int]] = table(
    [[signed(sum(RANK_1 << 8 * rank for rank in seen)) for seen in row] for row in _SEEN]
)


@kernel
def packed(squares: int, multiplier: int) -> int:
    return shift_right(wrapping_multiply(squares, multiplier), 64 - INNER_SQUARES)


@kernel
def line_attacks(square: int, line: int, occupied: int) -> int:
    """The squares that a slider sees along one line, up to and including the first blockers."""
    squares, file, rank = LINES[line][square], square & 7, square >> 3
    if line == FILE:
        return RANKS_SEEN[rank][packed(occupied >> file & FILE_A, PACK_FILE_A)] & squares
    if line == RANK:  # its squares are side by side already
        return FILES_SEEN[file][occupied >> (8 * rank + 1) & (PATTERNS - 1)] & squares
    return FILES_SEEN[file][packed(occupied & squares, PACK_DIAGONAL)] & squares


@kernel
def bishop_attacks(square: int, occupied: int) -> int:
    return line_attacks(square, DIAGONAL, occupied) | line_attacks(square, ANTIDIAGONAL, occupied)


@kernel
def rook_attacks(square: int, occupied: int) -> int:
    return line_attacks(square, RANK, occupied) | line_attacks(square, FILE, occupied)
