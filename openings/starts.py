"""Start positions for matches: from EPD, FEN lines, PGN or a Polyglot book, or built in."""

import hashlib
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TypeVar

import chess

from ..common.errors import KeelbackError
from ..common.terminal import warn
from ..common.textfile import TextFile
from ..formats.pgn import parse_game
from ..formats.pgn_games import GameText, split_games
from ..formats.positions import check_syntax, holds_games, parse_position, position_lines
from ..formats.problems import Problems
from .book import Book

BUILT_IN_LINES = Path(__file__).with_name("level_lines.txt")
BOOK_SUFFIXES = (".bin", ".book")
BOOK_PLIES = 16  # how far to follow a book, unless told
MAX_REPEATED_WALKS = 200  # a book that repeats itself this often in a row has no more to give
SNIFFED_ENTRIES = 100
CHESS960_POSITIONS = 960

Entry = TypeVar("Entry")


@dataclass(frozen=True)
class Start:
    """A position, and the opening moves that are played from it before the engines take over."""

    fen: str
    moves: tuple[chess.Move, ...] = ()
    chess960: bool = False

    def board(self) -> chess.Board:
        board = chess.Board(self.fen, chess960=self.chess960)
        for move in self.moves:
            board.push(move)
        return board


@dataclass(frozen=True, slots=True)
class _PositionText:
    line: int
    text: str

    @property
    def place(self) -> str:
        return f"line {self.line}"


class _NeedsChess960Error(KeelbackError):
    pass


class Starts:
    """An endless iterator of starts in order or shuffled. None repeats until all are used.

    Those before the `first` come last. Only the syntax of a file is checked at once. An entry is
    set up on a board when its turn comes, so that a huge file costs little before the first game.
    `plies` cuts lines short. `names_flags` lets messages advise those of `keelback match`.
    """

    def __init__(
        self,
        path: Path | None = None,
        *,
        seed: int = 1,
        in_order: bool = False,
        first: int = 1,
        plies: int | None = None,
        chess960: bool = False,
        encoding: str | None = None,
        names_flags: bool = True,
    ) -> None:
        self.say: Callable[[str], None] = warn
        self._path = path or BUILT_IN_LINES
        self._problems = Problems(self._path, lambda message: self.say(message))
        self._encoding = encoding if path else "utf-8"
        self._in_order, self._first = in_order, first
        self._plies = plies
        self._chess960, self._names_flags = chess960, names_flags
        self._rng = random.Random(seed)
        self._digest = hashlib.sha256()
        if path is None and chess960:
            fresh = self._chess960_starts()
        elif self._path.suffix.lower() in BOOK_SUFFIXES:
            fresh = self._book_starts()
        else:
            fresh = self._text_starts()
        if not (earliest := next(fresh, None)):
            raise self._problems.nothing_usable("start positions")
        self._starts = self._repeated(chain([earliest], fresh))

    @property
    def fingerprint(self) -> str:
        """Changes when the file's contents do."""
        return self._digest.hexdigest()[:16]

    def __iter__(self) -> Iterator[Start]:
        return self._starts

    def _repeated(self, fresh: Iterator[Start]) -> Iterator[Start]:
        used = []
        for start in fresh:
            used.append(start)
            yield start
        self.say(
            f"All {len(used):,} openings are used, and now repeat."
            " If the games repeat too, any error bars will be too narrow."
        )
        while True:
            yield from used

    def _chess960_starts(self) -> Iterator[Start]:
        numbers = list(range(CHESS960_POSITIONS))
        numbers = numbers if self._in_order else self._rng.sample(numbers, len(numbers))
        for number in self._from_first(numbers):
            yield self._start(chess.Board.from_chess960_pos(number))

    def _book_starts(self) -> Iterator[Start]:
        if self._in_order or self._first > 1:
            raise KeelbackError(f"{self._path} is a book, whose lines have no order to go by")
        book = Book(self._path)
        if not book.weights(chess.Board()):
            raise KeelbackError(f"{self._path} has no move for the starting position")
        with self._path.open("rb") as file:
            self._digest.update(hashlib.file_digest(file, "sha256").digest())
        seen: set[str] = set()
        repeats = 0
        while repeats < MAX_REPEATED_WALKS:
            board = self._walk(book)
            repeats += 1
            if board.epd() not in seen:
                seen.add(board.epd())
                repeats = 0
                yield from self._usable("a line", self._start, board)

    def _walk(self, book: Book) -> chess.Board:
        board = chess.Board()
        while board.ply() < (self._plies or BOOK_PLIES):
            if not (move := book.choose(board, rng=self._rng)):
                break
            board.push(move)
        return board

    def _text_starts(self) -> Iterator[Start]:
        entries = self._read_entries()
        self._refuse_chess960_file(entries[:SNIFFED_ENTRIES])
        if not self._in_order:
            self._rng.shuffle(entries)
        for entry in self._from_first(entries):
            yield from self._usable(entry.place, self._parse, entry)

    def _from_first(self, entries: list[Entry]) -> list[Entry]:
        if entries and self._first > len(entries):
            raise KeelbackError(
                f"there are {len(entries):,} openings, so no number {self._first:,}"
            )
        return entries[self._first - 1 :] + entries[: self._first - 1]

    def _read_entries(self) -> list[GameText | _PositionText]:
        lines = TextFile(self._path, self._encoding)
        entries: list[GameText | _PositionText] = []
        if holds_games(lines.first_lines()):
            for game in split_games(lines, self._problems.pass_over, line_by_line=True):
                self._digest.update(f"{game.tags}\n{game.moves}\n".encode())
                entries.append(game)
            return entries
        for number, text in position_lines(lines):
            try:
                check_syntax(text)
            except KeelbackError as error:
                self._problems.skip(f"line {number}", error)
            else:
                self._digest.update(f"{text}\n".encode())
                entries.append(_PositionText(number, text))
        return entries

    def _refuse_chess960_file(self, sample: list[GameText | _PositionText]) -> None:
        """Otherwise the match would run on the few positions that ordinary chess shares."""
        needing_chess960 = 0
        for entry in sample:
            try:
                self._parse(entry)
            except KeelbackError as error:
                needing_chess960 += isinstance(error, _NeedsChess960Error)
        if needing_chess960 > len(sample) / 2:
            advice = self._advice(": add --chess960", ", which this command cannot start from")
            raise KeelbackError(f"{self._path} holds Chess960 positions{advice}")

    def _advice(self, with_flags: str, without: str = "") -> str:
        return with_flags if self._names_flags else without

    def _usable(self, place: str, make: Callable[[Entry], Start], entry: Entry) -> Iterator[Start]:
        try:
            yield make(entry)
        except KeelbackError as error:
            self._problems.skip(place, error)

    def _parse(self, entry: GameText | _PositionText) -> Start:
        if isinstance(entry, _PositionText):
            return self._start(parse_position(entry.text, self._plies)[0])
        return self._start(parse_game(entry, variations=False, plies=self._plies).end().board())

    def _start(self, board: chess.Board) -> Start:
        root = board.root()
        if root.has_chess960_castling_rights() and not self._chess960:
            advice = self._advice(", which needs --chess960")
            raise _NeedsChess960Error(f"it is a Chess960 position{advice}")
        if board.is_game_over() or board.is_fifty_moves() or board.is_repetition():
            advice = self._advice("; --opening-plies cuts it short") if board.move_stack else ""
            raise KeelbackError(f"the game is already over{advice}")
        # Castling is spelled differently in Chess960, so the moves are replayed to respell them.
        root.chess960 = self._chess960
        fen = root.fen()
        for move in board.move_stack:
            root.push(move)
        return Start(fen, tuple(root.move_stack), self._chess960)
