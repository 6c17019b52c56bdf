"""Naming openings, from Keelback's short table or from a user's full one."""

import csv
import functools
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import chess

from ..common.errors import KeelbackError
from ..common.textfile import TextFile
from ..formats.pgn import parse_game
from ..formats.pgn_games import GameText

BUILT_IN_TABLE = Path(__file__).with_name("names.tsv")
COLUMNS = ("eco", "name", "pgn")
TABLE_SUFFIXES = (".tsv", ".csv")


@dataclass(frozen=True)
class Opening:
    eco: str
    name: str
    moves: tuple[chess.Move, ...]

    def __str__(self) -> str:
        return f"{self.eco} {self.name}".strip()


class OpeningNames:
    """Openings by the position that they reach, so that transpositions are recognised."""

    def __init__(self, openings: Iterable[Opening], problems: Iterable[str] = ()) -> None:
        self.openings = list(openings)
        self.problems = list(problems)
        """The rows that could not be read, for the caller to report."""
        self._by_position: dict[object, Opening] = {}
        self._fewest_pieces = 32
        for opening in self.openings:
            board = chess.Board()
            for move in opening.moves:
                board.push(move)
            self._by_position.setdefault(_key(board), opening)
            self._fewest_pieces = min(self._fewest_pieces, chess.popcount(board.occupied))

    def of_position(self, board: chess.Board) -> Opening | None:
        """The opening that has exactly this position."""
        return self._by_position.get(_key(board))

    def of_game(self, board: chess.Board) -> Opening | None:
        """The last named position on the way to this board."""
        replay = board.root()
        opening = self.of_position(replay)
        for move in board.move_stack:
            replay.push(move)
            if chess.popcount(replay.occupied) < self._fewest_pieces:
                break
            opening = self.of_position(replay) or opening
        return opening


def load_names(path: str | Path | None = None, encoding: str | None = None) -> OpeningNames:
    """Read a table with the columns eco, name and pgn, or a folder of them; by default, ours."""
    if path is None:
        return _built_in_names()
    return _read_names(Path(path), lambda table: TextFile(table, encoding))


@functools.cache
def _built_in_names() -> OpeningNames:
    # The engine's own book is made of these, and must not wait for what reads users' files.
    return _read_names(BUILT_IN_TABLE, lambda table: table.read_text("utf-8").splitlines())


def _read_names(path: Path, lines_of: Callable[[Path], Iterable[str]]) -> OpeningNames:
    tables = [path]
    if path.is_dir():
        tables = sorted(file for file in path.iterdir() if file.suffix.lower() in TABLE_SUFFIXES)
    openings, problems = [], []
    for table in tables:
        for number, row in _rows(table, lines_of(table)):
            try:
                openings.append(_opening(row))
            except KeelbackError as error:
                problems.append(f"{table}: line {number}: {error}")
    if not openings:
        raise KeelbackError(f"{path} has no usable opening names. {''.join(problems[:1])}".strip())
    return OpeningNames(openings, problems)


def _rows(table: Path, text: Iterable[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """The rows under the header, which also shows what separates the columns."""
    lines = enumerate(text, 1)
    for _, header in lines:
        columns = [cell.strip(' "').lower() for cell in re.split(r"[\t,;|]", header)]
        if set(COLUMNS) <= set(columns):
            break
    else:
        raise KeelbackError(f"{table} has no header with the columns {', '.join(COLUMNS)}")
    separator = max("\t,;|", key=header.count)
    for number, line in lines:
        try:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        except csv.Error as error:
            raise KeelbackError(f"{table}: line {number}: {error}") from error
        cells = [cell.strip() for cell in cells]
        if any(cells) and [cell.lower() for cell in cells] != columns:
            yield number, dict(zip(columns, cells, strict=False))


def _opening(row: dict[str, str]) -> Opening:
    for column in ("name", "pgn"):
        if not row.get(column):
            raise KeelbackError(f"the {column} column is empty")
    game = parse_game(GameText(number=1, line=1, tags="", moves=row["pgn"]), variations=False)
    if not (moves := tuple(game.mainline_moves())):
        raise KeelbackError(f"there are no moves in {row['pgn'][:40]!r}")
    return Opening(row.get("eco", "").upper(), row["name"], moves)


def _key(board: chess.Board) -> object:
    pieces = board.pawns, board.knights, board.bishops, board.rooks, board.queens, board.kings
    return pieces, board.occupied_co[chess.WHITE], board.turn, board.clean_castling_rights()
