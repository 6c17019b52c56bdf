"""A position's result by the tables."""

from ..board.bitboards import WHITE, bit
from ..board.movegen import generate_all
from ..board.moves import CASTLING, EN_PASSANT, NO_PIECE, kind_of, target_of, type_of
from ..board.perft import Level
from ..board.play import make_move
from ..board.position import Position, occupied, pieces
from ..machine.intrinsics import lowest, popcount
from ..machine.jit import entry_point, kernel, large_kernel
from ..machine.records import I64, Array, Record, Ref, array
from .numbering import MIRROR_RANKS, leading_pawn, number_of
from .shelf import DRAWN, LOSS, MOST_MEN, UNKNOWN, WIN, Shelf, find_listing, material_key
from .unpacking import unpack


class Prober(Record):
    """One thread's."""

    most_men: I64  # zero if there are no tables
    least_depth: I64  # for a probe with that many men
    obeys_fifty_moves: bool
    hits: I64
    shelf: Ref[Shelf]
    squares: Array[I64] = array(MOST_MEN)
    levels: Array[Level] = array(MOST_MEN)


@kernel
def seen_from(squares: int, mirror: int) -> int:
    seen = 0
    while squares:
        seen |= bit(lowest(squares) ^ mirror)
        squares ^= bit(lowest(squares))
    return seen


@large_kernel
def stored_result(prober: Prober, position: Position) -> int:
    count = popcount(occupied(position))
    place = find_listing(prober.shelf, material_key(position))
    if place < 0:
        return DRAWN if count == 2 else UNKNOWN
    listing, squares = prober.shelf.listings[place], prober.squares
    table = listing.table
    swap = int(position.side != WHITE if table.is_symmetric else listing.swaps_colours)
    mirror, file, first, left = swap * MIRROR_RANKS, 0, 0, occupied(position)
    if table.has_pawns:
        man = table.parts[0][0].men[0] ^ swap
        squares[0] = leading_pawn(seen_from(pieces(position, type_of(man), man & 1), mirror))
        file, first = min(squares[0] & 7, 7 - (squares[0] & 7)), 1
        left ^= bit(squares[0] ^ mirror)
    part = table.parts[file][position.side ^ swap]
    for index in range(first, count):
        man = part.men[index] ^ swap
        square = lowest(left & pieces(position, type_of(man), man & 1))
        squares[index] = square ^ mirror
        left ^= bit(square)
    return unpack(part, number_of(table, part, squares, count))


@kernel
def is_capture(position: Position, move: int) -> bool:
    is_taken = position.board[target_of(move)] != NO_PIECE and kind_of(move) != CASTLING
    return is_taken or kind_of(move) == EN_PASSANT


@large_kernel
def result_of(prober: Prober, position: Position, captures_made: int) -> int:
    """Where a capture is best, a table holds whatever packs smallest, so those are searched."""
    level = prober.levels[captures_made]
    count, best, has_other_moves = generate_all(position, level.moves), LOSS, False
    for index in range(count):
        if not is_capture(position, level.moves[index]):
            has_other_moves = True
            continue
        make_move(position, level.moves[index], level.position)
        reply = result_of(prober, level.position, captures_made + 1)
        if reply == UNKNOWN:
            return UNKNOWN
        best = max(best, -reply)
        if best == WIN:
            return WIN
    if not count:
        return LOSS if position.checkers else DRAWN
    # A table knows nothing of en passant, and may take it for stalemate.
    return max(best, stored_result(prober, position)) if has_other_moves else best


@entry_point
def probe_tables(prober: Prober, position: Position) -> int:
    """For the side to move, which may not castle, just after a capture or a pawn move."""
    return result_of(prober, position, 0)
