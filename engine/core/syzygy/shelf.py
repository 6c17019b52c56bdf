"""The tables that are open. `compiled/syzygy_file.py` fills these records, and checks them."""

from ..board.moves import KING, piece_of
from ..board.position import Position, pieces
from ..machine.intrinsics import popcount
from ..machine.jit import kernel
from ..machine.records import I64, U8, Array, Record, Ref, array

MOST_MEN = 7
LONGEST_CODE = 32  # bits
PAWN_FILES = 4  # the other four are their mirror images
COUNT_BITS = 4  # in a material key, for each piece

# Syzygy's five results. In the two next to a draw, the fifty-move rule saves the losing side.
LOSS, BLESSED_LOSS, DRAWN, CURSED_WIN, WIN = range(-2, 3)
UNKNOWN = 3


class TablePart(Record):
    """The positions with one side to move and, if there are pawns, the leading one on one file."""

    # How a position becomes a number.
    men: Array[U8] = array(MOST_MEN)  # pieces, in the order in which they are numbered
    group_sizes: Array[U8] = array(MOST_MEN + 1)  # ends with a zero
    group_weights: Array[I64] = array(MOST_MEN)
    positions: I64

    # How a number becomes a result. Places are offsets into `bytes`.
    only_result: I64  # UNKNOWN, unless all positions have the same
    bytes: Ref[Array[U8]]
    stride_bits: I64  # there is a signpost for every 2 ** this many positions
    signposts_at: I64
    block_bits: I64  # a block has 2 ** this many bytes
    block_count: I64
    block_lengths_at: I64
    block_length_count: I64
    blocks_at: I64
    shortest_code: I64
    least_codes: Array[I64] = array(LONGEST_CODE + 1)  # of each length, padded to the longest
    first_symbols: Array[I64] = array(LONGEST_CODE + 1)  # that those codes stand for
    symbol_count: I64
    pairs_at: I64
    extra_results: Ref[Array[U8]]  # how many results each symbol stands for, less one


class SyzygyTable(Record):
    has_pawns: bool
    both_have_pawns: bool
    leads_with_three: bool  # without pawns, the first group is three unlike men, or else the kings
    is_symmetric: bool  # the sides have the same men, so only White to move is stored
    parts: Array[Array[TablePart]] = array(PAWN_FILES, 2)


class Listing(Record):
    material_key: I64
    swaps_colours: bool
    table: Ref[SyzygyTable]


class Shelf(Record):
    count: I64
    listings: Ref[Array[Listing]]  # by rising key


@kernel
def material_key(position: Position) -> int:
    key = 0
    for piece_type in range(KING):
        for colour in range(2):
            count = popcount(pieces(position, piece_type, colour))
            key += count << COUNT_BITS * piece_of(piece_type, colour)
    return key


@kernel
def find_listing(shelf: Shelf, key: int) -> int:
    """Its place, or -1."""
    low, high = 0, shelf.count
    while low < high:
        middle = (low + high) // 2
        if shelf.listings[middle].material_key < key:
            low = middle + 1
        else:
            high = middle
    return low if low < shelf.count and shelf.listings[low].material_key == key else -1
