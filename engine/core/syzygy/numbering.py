"""A position's number in its table.

The board is first turned so that the leading man stands in a small part of it. The men are then
numbered in groups, each among the squares that the earlier groups have left free.
"""

from itertools import accumulate
from math import comb

from ..board.bitboards import KING_ATTACKS, SQUARES, bit
from ..machine.intrinsics import lowest, popcount, without_lowest, wrapping_subtract
from ..machine.jit import kernel, table
from ..machine.records import I64, Array
from .shelf import MOST_MEN, PAWN_FILES, SyzygyTable, TablePart

MIRROR_FILES, MIRROR_RANKS = 7, 56
PAWN_SQUARES = 48

_DIAGONAL = range(0, 64, 9)
_BELOW = [square for square in SQUARES if square >> 3 < square & 7]  # the diagonal a1-h8
_CORNER = [square for square in [*_BELOW, *_DIAGONAL] if square & 7 < 4]  # a1-d1-d4
_PAWN_FILES = [range(8 + file, 56, 8) for file in range(PAWN_FILES)]
# A pawn leads if it is nearer the edge, and then if it is further back. So the leader comes last.
_PAWNS = [each for file in _PAWN_FILES for s in file for each in (s, s ^ MIRROR_FILES)][::-1]


def _places(squares: list[int]) -> list[int]:
    return [squares.index(square) if square in squares else 0 for square in SQUARES]


def _king_pairs() -> list[list[int]]:
    pairs = [
        (first, second)
        for first in _CORNER
        for second in SQUARES
        if not (KING_ATTACKS[first] | 1 << first) >> second & 1
        and (first not in _DIAGONAL or second in _BELOW or second in _DIAGONAL)
    ]
    pairs.sort(key=lambda pair: pair[0] in _DIAGONAL and pair[1] in _DIAGONAL)
    numbers = {pair: number for number, pair in enumerate(pairs)}
    return [[numbers.get((first, second), 0) for second in SQUARES] for first in _CORNER]


def _leader_starts(pawns: int, file: range) -> list[int]:
    """The first number for each rank of the leader, and then the total for its file."""
    return [0, *accumulate(comb(_PAWNS.index(square), pawns) for square in file)]


CHOOSE: Array[Array[int]] = table([[comb(n, k) for n in SQUARES] for k in range(MOST_MEN + 1)])
BELOW_PLACE: Array[int] = table(_places(_BELOW))
CORNER_PLACE: Array[int] = table(_places(_CORNER))
PAWN_PLACE: Array[int] = table(_places(_PAWNS))
KING_PAIR: Array[Array[int]] = table(_king_pairs())
# [pawns behind the leader][its file][its rank, from the second]
LEADER_START: Array[Array[Array[int]]] = table(
    [[_leader_starts(pawns, file) for file in _PAWN_FILES] for pawns in range(MOST_MEN)]
)
KING_PAIRS = 462
# Three unlike men, by which is the first to stand off the diagonal: where each case's numbers end.
FIRST_OFF, SECOND_OFF, THIRD_OFF, TRIPLES = accumulate(
    [6 * 63 * 62, 4 * 28 * 62, 4 * 7 * 28, 4 * 7 * 6]
)


@kernel
def leading_pawn(pawns: int) -> int:
    leader = lowest(pawns)
    while pawns:
        if PAWN_PLACE[lowest(pawns)] > PAWN_PLACE[leader]:
            leader = lowest(pawns)
        pawns = without_lowest(pawns)
    return leader


@kernel
def count_below(squares: int, square: int) -> int:
    return popcount(squares & wrapping_subtract(bit(square), 1))


@kernel
def above_diagonal(square: int) -> int:
    return (square >> 3) - (square & 7)


@kernel
def turn_board(squares: Array[I64], count: int, leaders: int, has_pawns: bool) -> None:
    mirror = MIRROR_FILES if squares[0] & 7 >= 4 else 0
    if not has_pawns and squares[0] >> 3 >= 4:
        mirror |= MIRROR_RANKS
    for index in range(count):
        squares[index] ^= mirror
    first_off = 0
    while first_off < leaders - 1 and not above_diagonal(squares[first_off]):
        first_off += 1
    if not has_pawns and above_diagonal(squares[first_off]) > 0:
        for index in range(count):
            squares[index] = squares[index] >> 3 | (squares[index] & 7) << 3


@kernel
def number_of_pawns(squares: Array[I64], count: int) -> int:
    places = 0
    for index in range(1, count):
        places |= bit(PAWN_PLACE[squares[index]])
    number = LEADER_START[count - 1][squares[0] & 7][(squares[0] >> 3) - 1]
    for order in range(1, count):
        number += CHOOSE[order][lowest(places)]
        places = without_lowest(places)
    return number


@kernel
def number_of_three(first: int, second: int, third: int) -> int:
    before_second, before_third = int(second > first), int(third > first) + int(third > second)
    if above_diagonal(first):
        return (CORNER_PLACE[first] * 63 + second - before_second) * 62 + third - before_third
    if above_diagonal(second):
        return FIRST_OFF + ((first >> 3) * 28 + BELOW_PLACE[second]) * 62 + third - before_third
    pair = (first >> 3) * 7 + (second >> 3) - before_second
    if above_diagonal(third):
        return SECOND_OFF + pair * 28 + BELOW_PLACE[third]
    return THIRD_OFF + pair * 6 + (third >> 3) - before_third


@kernel
def number_of(syzygy: SyzygyTable, part: TablePart, squares: Array[I64], count: int) -> int:
    """`squares` has those of `part.men`, with any leading pawn first. It is changed."""
    start = part.group_sizes[0]
    turn_board(squares, count, start, syzygy.has_pawns)
    if syzygy.has_pawns:
        number = number_of_pawns(squares, start)
    elif syzygy.leads_with_three:
        number = number_of_three(squares[0], squares[1], squares[2])
    else:
        number = KING_PAIR[CORNER_PLACE[squares[0]]][squares[1]]
    number *= part.group_weights[0]

    taken, group = 0, 1
    for index in range(start):
        taken |= bit(squares[index])
    while part.group_sizes[group]:
        members, size = 0, part.group_sizes[group]
        for index in range(start, start + size):
            members |= bit(squares[index])
        first_square = 8 if group == 1 and syzygy.both_have_pawns else 0
        for index in range(start, start + size):
            place = squares[index] - first_square - count_below(taken, squares[index])
            order = count_below(members, squares[index]) + 1
            number += CHOOSE[order][place] * part.group_weights[group]
        taken, start, group = taken | members, start + size, group + 1
    return number
