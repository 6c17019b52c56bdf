"""Reads and checks the header of a Syzygy win/draw/loss file, for the compiled probe."""

import itertools
import math
import mmap
import sys
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np

from ..core.board.moves import KING, PAWN
from ..core.machine.records import aligned_zeros
from ..core.syzygy.numbering import KING_PAIRS, LEADER_START, PAWN_SQUARES, TRIPLES
from ..core.syzygy.shelf import (
    COUNT_BITS,
    LONGEST_CODE,
    LOSS,
    MOST_MEN,
    PAWN_FILES,
    UNKNOWN,
    WIN,
    Listing,
    Shelf,
    SyzygyTable,
    TablePart,
)
from ..core.syzygy.unpacking import CODE_BYTES, NO_SYMBOL, PAIR_BYTES, SIGNPOST_BYTES, SYMBOL_BITS

MAGIC = 0x5D23E871
HAS_ONE_RESULT = 0x80
MOST_RESULTS_A_SYMBOL = 256
BLOCK_ALIGNMENT = 64
MOST_SIZE_BITS = 30
OPEN_FILES_WANTED = 8192  # a full set has 1,511 tables, and each that is mapped stays open


class TableFile:
    """Raises ValueError if the file is damaged."""

    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        if sys.platform != "win32":
            mapped.madvise(mmap.MADV_RANDOM)  # reading ahead would only crowd out other blocks
        self._bytes, self._at = np.frombuffer(mapped, np.uint8), 0
        _require(self._number(4) == MAGIC, "it is not a table of results")
        self._skip(1)  # flags that the name gives too
        self.men = _men_in(path.stem)
        self.table = table = SyzygyTable()
        table.is_symmetric = self.men == _swapped(self.men)
        table.has_pawns = any(man >> 1 == PAWN for man in self.men)
        table.both_have_pawns = {2 * PAWN, 2 * PAWN + 1} <= set(self.men)
        table.leads_with_three = 1 in Counter(m for m in self.men if m >> 1 != KING).values()
        self._parts: list[TablePart] = []
        for pawn_file in range(PAWN_FILES if table.has_pawns else 1):
            self._read_men(pawn_file)
        self._align(2)
        packed = [part for part in self._parts if self._read_code(part)]
        for part in packed:
            part.signposts_at = self._skip(SIGNPOST_BYTES * -(-part.positions >> part.stride_bits))
        for part in packed:
            part.block_lengths_at = self._skip(2 * part.block_length_count)
        for part in packed:
            self._align(BLOCK_ALIGNMENT)
            part.blocks_at = self._skip(part.block_count << part.block_bits)
        self._skip(CODE_BYTES)

    def _read_men(self, pawn_file: int) -> None:
        """Each byte has a half for each side to move."""
        table, orders = self.table, 1 + self.table.both_have_pawns
        header = [self._number(1) for _ in range(orders + len(self.men))]
        for side in range(1 if table.is_symmetric else 2):
            halves = [byte >> 4 * side & 15 for byte in header]
            men = [2 * ((code & 7) - 1) + (code >> 3) for code in halves[orders:]]
            if not self._parts and sorted(men) == _swapped(self.men):
                self.men = sorted(men)  # some are stored with the colours of their names swapped
            _require(sorted(men) == self.men, "it lists the wrong men")
            part = TablePart(table.data["parts"][pawn_file, side, ...])
            part.data["men"][: len(men)] = men
            self._parts.append(part)
            self._weigh_groups(part, men, halves[:orders], pawn_file)

    def _weigh_groups(self, part: TablePart, men: list[int], orders: list[int], file: int) -> None:
        """`orders` says where the first group, and any other side's pawns, come by weight."""
        table = self.table
        first = men.count(men[0]) if table.has_pawns else 3 if table.leads_with_three else 2
        sizes = [first, *(len(list(group)) for _, group in itertools.groupby(men[first:]))]
        counts = [TRIPLES if table.leads_with_three else KING_PAIRS]
        if table.has_pawns:
            leader = self._parts[0].men[0]
            pawns = sorted((m for m in men if m >> 1 == PAWN), key=lambda m: m != leader)
            _require(men[: len(pawns)] == pawns, "its pawns do not lead")
            counts = [LEADER_START[first - 1][file][-1]]
        if table.both_have_pawns:
            counts.append(math.comb(PAWN_SQUARES - first, sizes[1]))
        counts += [math.comb(64 - sum(sizes[:n]), sizes[n]) for n in range(len(counts), len(sizes))]
        _require(len(set(orders)) == len(orders) and max(orders) < len(sizes), "its groups clash")
        others = iter(range(len(orders), len(sizes)))
        part.positions = 1
        for place in range(len(sizes)):
            group = orders.index(place) if place in orders else next(others)
            part.group_sizes[group], part.group_weights[group] = sizes[group], part.positions
            part.positions *= counts[group]

    def _read_code(self, part: TablePart) -> bool:
        """Has the part any blocks?"""
        if self._number(1) & HAS_ONE_RESULT:
            part.only_result = LOSS + self._number(1)
            _require(part.only_result <= WIN, "it has an unknown result")
            return False
        part.only_result, part.bytes = UNKNOWN, self._bytes
        part.block_bits, part.stride_bits, spare = (self._number(1) for _ in range(3))
        part.block_count = self._number(4)
        part.block_length_count = part.block_count + spare
        longest, part.shortest_code = self._number(1), self._number(1)
        _require(max(part.block_bits, part.stride_bits) <= MOST_SIZE_BITS, "its blocks are huge")
        _require(0 < part.shortest_code <= longest <= LONGEST_CODE, "its codes are impossible")
        firsts = {length: self._number(2) for length in range(part.shortest_code, longest + 1)}
        least = 0
        for length in reversed(firsts):
            _require(0 <= least <= 1 << length, "its codes are impossible")
            part.least_codes[length] = least << LONGEST_CODE - length
            part.first_symbols[length] = firsts[length]
            least = (least + firsts.get(length - 1, 0) - firsts[length]) // 2
        part.symbol_count = count = self._number(2)
        _require(0 < count <= NO_SYMBOL, "it has too many symbols")
        part.pairs_at = at = self._skip(PAIR_BYTES * count + count % 2)
        part.extra_results = _extra_results(self._bytes[at : at + PAIR_BYTES * count])
        return True

    def _skip(self, size: int) -> int:
        """Returns where it was."""
        self._at += size
        _require(self._at <= len(self._bytes), "it is cut short")
        return self._at - size

    def _number(self, size: int) -> int:
        return int.from_bytes(self._bytes[self._skip(size) : self._at].tobytes(), "little")

    def _align(self, size: int) -> None:
        self._skip(-self._at % size)


def shelve(files: Iterable[TableFile]) -> Shelf:
    by_key = {
        _material_key(men): (swaps, file)
        for file in files
        for swaps, men in ((True, _swapped(file.men)), (False, file.men))
    }
    shelf, listings = Shelf(), aligned_zeros((len(by_key),), Listing.dtype)
    for index, (key, (swaps, file)) in enumerate(sorted(by_key.items())):
        listings[index] = key, swaps, file.table.address
    shelf.count, shelf.listings, shelf.referents["files"] = len(by_key), listings, by_key
    return shelf


def allow_many_open_files() -> None:
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = OPEN_FILES_WANTED if hard < 0 else min(hard, OPEN_FILES_WANTED)
        with suppress(ValueError, OSError):
            if 0 <= soft < wanted:
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _extra_results(raw: np.ndarray) -> np.ndarray:
    pairs = raw.reshape(-1, PAIR_BYTES) @ (1 << 8 * np.arange(PAIR_BYTES))
    (joined,) = np.nonzero(pairs >> SYMBOL_BITS != NO_SYMBOL)
    left, right = pairs[joined] & NO_SYMBOL, pairs[joined] >> SYMBOL_BITS
    extra = np.zeros(NO_SYMBOL + 1, np.int64)
    while not np.array_equal(longer := extra[left] + extra[right] + 1, extra[joined]):
        _require(longer.max() < MOST_RESULTS_A_SYMBOL, "a symbol contains itself")
        extra[joined] = longer
    return extra.astype(np.uint8)


def _men_in(name: str) -> list[int]:
    sides = name.split("v")
    men = [2 * "PNBRQK".index(each) + colour for colour in (0, 1) for each in sides[colour]]
    _require(len(men) <= MOST_MEN, f"it has over {MOST_MEN} men")
    return sorted(men)


def _swapped(men: list[int]) -> list[int]:
    return sorted(man ^ 1 for man in men)


def _material_key(men: list[int]) -> int:
    return sum(1 << COUNT_BITS * man for man in men if man >> 1 != KING)


def _require(condition: bool, otherwise: str) -> None:
    if not condition:
        raise ValueError(otherwise)
