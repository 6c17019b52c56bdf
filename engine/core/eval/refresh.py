"""The refresh cache: a first layer's sums, from the last position that used the same weights.

When a king enters another bucket, every piece changes its row of weights. But the search was in
that bucket a moment ago, with nearly the same pieces, so only the difference has to be added up.
"""

from ..board.bitboards import BLACK, WHITE
from ..board.moves import NO_TYPE
from ..board.position import Position, occupied
from ..machine.intrinsics import copy_record, lowest, popcount, without_lowest
from ..machine.jit import kernel, large_kernel
from ..machine.records import I16, I32, Array, Record, array
from ..machine.vectors import LANES_16, load_vector, store_vector
from .architecture import BIAS_INPUT, MAX_PIECES, MAX_WIDTH


class CachedSums(Record):
    position: Position  # with no pieces, if there are no sums yet
    added: Array[I32] = array(MAX_PIECES)  # scratch: where the rows of weights start
    removed: Array[I32] = array(MAX_PIECES)
    sums: Array[I16] = array(MAX_WIDTH)


@kernel
def forget_sums(cached: CachedSums) -> None:
    cached.position.by_colour[WHITE] = cached.position.by_colour[BLACK] = 0


@kernel
def changed_squares(before: Position, after: Position) -> int:
    changed = before.by_colour[WHITE] ^ after.by_colour[WHITE]
    changed |= before.by_colour[BLACK] ^ after.by_colour[BLACK]
    for piece_type in range(NO_TYPE):
        changed |= before.by_type[piece_type] ^ after.by_type[piece_type]
    return changed


@kernel
def list_rows(position: Position, squares: int, view: int, width: int, rows: Array[I32]) -> int:
    count = 0
    while squares:
        rows[count] = ((position.board[lowest(squares)] << 6 | lowest(squares)) ^ view) * width
        count += 1
        squares = without_lowest(squares)
    return count


@large_kernel
def refresh_sums(
    hidden: Array[I16], width: int, view: int, position: Position, cached: CachedSums
) -> None:
    """Make `cached.sums` those of a position. It must always get the same weights and view."""
    changed = changed_squares(cached.position, position)
    gone, kept = occupied(cached.position) & changed, occupied(position) & ~changed
    start, start_offset = cached.sums, 0
    if popcount(gone) >= popcount(kept):  # then it is less work to begin with an empty board
        start, start_offset, gone, kept = hidden, BIAS_INPUT * width, 0, 0
    removed = list_rows(cached.position, gone, view, width, cached.removed)
    added = list_rows(position, occupied(position) & ~kept, view, width, cached.added)
    copy_record(cached.position, position)

    for first in range(0, width, 2 * LANES_16):
        second = first + LANES_16
        low = load_vector(start, start_offset + first)
        high = load_vector(start, start_offset + second)
        for index in range(removed):
            low -= load_vector(hidden, cached.removed[index] + first)
            high -= load_vector(hidden, cached.removed[index] + second)
        for index in range(added):
            low += load_vector(hidden, cached.added[index] + first)
            high += load_vector(hidden, cached.added[index] + second)
        store_vector(cached.sums, first, low)
        store_vector(cached.sums, second, high)
