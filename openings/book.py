"""Choosing a move from a Polyglot book, or from the small built-in one."""

import functools
import random
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

import chess
import chess.polyglot

from ..common.errors import KeelbackError
from .names import load_names

ENTRY_BYTES = 16
SAMPLED_ENTRIES = 256  # enough to tell a book from any other file, without reading a huge one


class Book:
    """A Polyglot file, or the built-in book if `path` is None.

    The file is opened for each look-up, so there is nothing to close, and a book that is replaced
    in the meantime cannot crash the reader. A missing or damaged one raises KeelbackError.
    """

    def __init__(self, path: str | Path | None = None) -> None:
        self.path = None if path is None else Path(path)
        if self.path:
            with _open(self.path) as reader:
                _check_entries(self.path, reader)

    def weights(self, board: chess.Board) -> Counter[chess.Move]:
        """The book's legal moves in this position."""
        if self.path is None:
            return _built_in_weights(board)
        weights: Counter[chess.Move] = Counter()
        with _open(self.path) as reader:
            for entry in reader.find_all(board):
                weights[entry.move] += entry.weight
        return weights

    def choose(
        self,
        board: chess.Board,
        *,
        best: bool = False,
        rng: random.Random | None = None,
        may_repeat: bool = True,
    ) -> chess.Move | None:
        """The heaviest move if `best`, else one drawn by weight. None when out of book."""
        weights = self.weights(board)
        if not may_repeat:
            weights = Counter({m: w for m, w in weights.items() if not _risks_a_draw(board, m)})
        if not weights:
            return None
        if best:
            return weights.most_common(1)[0][0]
        return (rng or random).choices(list(weights), list(weights.values()))[0]


def _risks_a_draw(board: chess.Board, move: chess.Move) -> bool:
    """A book knows positions, and not how often they have stood. The search does."""
    if board.is_zeroing(move):
        return False
    later = board.copy(stack=board.halfmove_clock)
    later.push(move)
    while later.move_stack and not later.is_repetition(2):
        later.pop()
    return bool(later.move_stack)


def _open(path: Path) -> chess.polyglot.MemoryMappedReader:
    if path.is_dir():
        raise KeelbackError(f"{path} is a folder, not a Polyglot book")
    try:
        size = path.stat().st_size
        if not size:
            raise KeelbackError(f"{path} is empty, not a Polyglot book")
        if size % ENTRY_BYTES:
            raise KeelbackError(
                f"{path} is cut short or not a Polyglot book:"
                f" its size is not a multiple of {ENTRY_BYTES} bytes"
            )
        return chess.polyglot.open_reader(path)
    except OSError as error:
        raise KeelbackError(f"cannot read the book {path}: {error.strerror}") from error


def _check_entries(path: Path, reader: chess.polyglot.MemoryMappedReader) -> None:
    """The format has no signature, but its entries are sorted by key."""
    step = max(1, len(reader) // SAMPLED_ENTRIES)
    sample = [reader[index] for index in range(0, len(reader), step)]
    if any(earlier.key > later.key for earlier, later in pairwise(sample)):
        raise KeelbackError(f"{path} is damaged or not a Polyglot book: its keys are out of order")
    if not any(entry.raw_move for entry in sample):
        raise KeelbackError(f"{path} is damaged or not a Polyglot book: it holds no moves")


def _built_in_weights(board: chess.Board) -> Counter[chess.Move]:
    sans = _built_in_book().get(chess.polyglot.zobrist_hash(board), Counter())
    return Counter({board.parse_san(san): weight for san, weight in sans.items()})


@functools.cache
def _built_in_book() -> dict[int, Counter[str]]:
    """The lines of the built-in names. A move weighs as much as the named lines that follow it.

    Moves are kept as SAN, which spells castling alike in chess and Chess960.
    """
    book: dict[int, Counter[str]] = defaultdict(Counter)
    for opening in load_names().openings:
        board = chess.Board()
        for move in opening.moves:
            book[chess.polyglot.zobrist_hash(board)][board.san(move)] += 1
            board.push(move)
    return dict(book)
