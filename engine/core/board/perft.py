"""Counting the leaves of the tree of legal moves: the standard test of a move generator."""

from ..machine.jit import entry_point, large_kernel
from ..machine.records import CACHE_LINE, U8, U16, Array, Record, array
from ..scores import MAX_PLY
from .movegen import generate_all
from .moves import MAX_MOVES
from .play import make_move
from .position import Position


class Level(Record):
    """Padded to a quarter of a page. A list of moves across two pages would halve the speed."""

    position: Position
    moves: Array[U16] = array(MAX_MOVES)
    padding: Array[U8] = array(CACHE_LINE)


class PerftStack(Record):
    levels: Array[Level] = array(MAX_PLY + 1)


@large_kernel
def leaves_below(stack: PerftStack, ply: int, count: int, depth: int) -> int:
    """The level holds its `count` moves already, and the depth is at least two."""
    level, child, leaves = stack.levels[ply], stack.levels[ply + 1], 0
    for index in range(count):
        make_move(level.position, level.moves[index], child.position)
        replies = generate_all(child.position, child.moves)
        # The moves are legal, so the last ones need not be made.
        leaves += replies if depth == 2 else leaves_below(stack, ply + 1, replies, depth - 1)
    return leaves


@entry_point
def count_leaves(stack: PerftStack, depth: int) -> int:
    """Count from the position in the first level, whose `moves` are left as the legal ones."""
    count = generate_all(stack.levels[0].position, stack.levels[0].moves)
    if depth < 2:
        return count if depth else 1
    return leaves_below(stack, 0, count, depth)
