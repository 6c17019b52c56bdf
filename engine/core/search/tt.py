"""The transposition table: what earlier searches found, by position.

Threads share it without locks, so an entry may be half one position's and half another's. That is
harmless: its move is checked with `is_legal` before use, and the rest is only numbers.
"""

from .. import params
from ..board.moves import NO_MOVE
from ..board.position import Position, key_after
from ..machine.intrinsics import prefetch, scale_to_range
from ..machine.jit import kernel
from ..machine.records import I16, I64, U8, U16, U32, Array, Record, Ref, array
from ..scores import FIFTY_MOVES, MATE, MATE_BOUND, NO_SCORE, PROVEN_BOUND

# What a stored score says about the true one.
NO_BOUND, UPPER_BOUND, LOWER_BOUND, EXACT = range(4)

# An entry's flags are its bound (2 bits), whether it lay on a principal variation (1), its age (5).
BOUND_MASK, WAS_PV, AGE_SHIFT, AGES = 3, 4, 3, 32
ENTRIES_A_BUCKET = 5
CHECK_MASK = 0xFFFF_FFFF


class Entry(Record):
    check: U32  # the low half of the key; the high half chose the bucket
    move: U16
    score: I16
    raw_eval: I16
    depth: U8
    flags: U8


class Bucket(Record):
    """One cache line."""

    entries: Array[Entry] = array(ENTRIES_A_BUCKET)
    padding: U32


class TranspositionTable(Record):
    buckets: Ref[Array[Bucket]]
    size: I64
    age: I64  # counts searches, modulo AGES


@kernel
def bucket_for(table: TranspositionTable, key: int) -> Bucket:
    return table.buckets[scale_to_range(key, table.size)]


@kernel
def prefetch_after(table: TranspositionTable, position: Position, move: int) -> None:
    """Start to fetch the bucket that a move leads to, which takes longer than making the move."""
    prefetch(bucket_for(table, key_after(position, move)))


@kernel
def holds(entry: Entry, key: int) -> bool:
    return entry.check == key & CHECK_MASK


@kernel
def find_entry(table: TranspositionTable, key: int) -> Entry:
    """The position's entry, or else the one in its bucket that is least worth keeping."""
    entries = bucket_for(table, key).entries
    for index in range(ENTRIES_A_BUCKET):
        if holds(entries[index], key):
            return entries[index]
    weakest, least_worth = 0, 1 << 16
    for index in range(ENTRIES_A_BUCKET):
        staleness = (table.age - (entries[index].flags >> AGE_SHIFT)) & (AGES - 1)
        worth = entries[index].depth - params.TABLE_AGE_PENALTY * staleness
        if worth < least_worth:
            weakest, least_worth = index, worth
    return entries[weakest]


@kernel
def store(
    table: TranspositionTable,
    entry: Entry,
    key: int,
    depth: int,
    flags: int,
    move: int,
    score: int,
    raw_eval: int,
) -> None:
    """Fill the entry that `find_entry` gave. The score has been through `to_stored`."""
    is_same = holds(entry, key)
    if move != NO_MOVE or not is_same:
        entry.move = move
    is_fresh = is_same and entry.flags >> AGE_SHIFT == table.age
    if (
        is_fresh
        and flags & BOUND_MASK != EXACT
        and depth + params.TABLE_REPLACE_MARGIN <= entry.depth
    ):
        return
    entry.check = key
    entry.score = score
    entry.raw_eval = raw_eval
    entry.depth = depth
    entry.flags = flags | table.age << AGE_SHIFT


@kernel
def to_stored(score: int, ply: int) -> int:
    """A mate is stored as its distance from this position, which other paths can reach too."""
    if abs(score) < PROVEN_BOUND:
        return score
    return score + ply if score > 0 else score - ply


@kernel
def from_stored(score: int, ply: int, halfmove_clock: int) -> int:
    if abs(score) < PROVEN_BOUND:
        return score
    # The key does not cover the fifty-move count, so the mate may now come too late.
    is_late = abs(score) >= MATE_BOUND and MATE - abs(score) > FIFTY_MOVES - halfmove_clock
    if is_late or abs(score) > MATE:
        return NO_SCORE
    return score - ply if score > 0 else score + ply


@kernel
def is_decisive_bound(bound: int, score: int, threshold: int) -> bool:
    """Does a score with this bound tell on which side of the threshold the true score lies?"""
    return bound & (LOWER_BOUND if score >= threshold else UPPER_BOUND) != 0
