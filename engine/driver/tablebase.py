"""Syzygy tablebases: opening them, and ranking the root's moves through python-chess.

The tables say which moves hold the best result, and the search chooses among those. While the root
has too many men for that, the compiled search probes for itself.
"""

import contextlib
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import chess
import chess.syzygy

from ...common.errors import KeelbackError
from ..compiled.syzygy_file import TableFile, allow_many_open_files, shelve
from ..core.scores import FIFTY_MOVES
from ..core.syzygy.shelf import DRAWN, WIN, Shelf
from ..searcher import DEFAULT_PROBING, Probing

TABLE_NAME = re.compile(r"K[QRBNP]*vK[QRBNP]*\.rtbw")

# The fastest way to a capture or pawn move is often ugly, and slow to mate. So the search may try
# its own winning plan for this long, and after that only moves that make progress are left to it.
PLIES_OF_FREEDOM = 16
SPARE_PLIES = 4  # some tables round their distances

Reply = TypeVar("Reply")


@dataclass(frozen=True)
class TablebaseAnswer:
    ranks: list[list[chess.Move]]  # best first. Only those of the first should be played
    results: dict[chess.Move, int]  # 1, 0 or -1, for the side to move
    probes: int


class _ProbedBoard(chess.Board):
    """A damaged table may name a man that is absent, and python-chess would seek it for ever."""

    def pieces_mask(self, piece_type: chess.PieceType, color: chess.Color) -> chess.Bitboard:
        if mask := super().pieces_mask(piece_type, color):
            return mask
        raise ValueError("it lists the wrong men")


class Tablebases:
    def __init__(self, path: str, notify: Callable[[str], None]) -> None:
        """`path` lists folders as the PATH variable does. `notify` hears of any that are no use."""
        self._notify = notify
        self._tables = chess.syzygy.Tablebase()
        self._complaints: set[str] = set()
        self._files: dict[str, Path] = {}
        self._shelf: Shelf | None = None
        self.most_men = 0
        for folder in filter(None, path.split(os.pathsep)):
            try:
                self._add(folder)
            except (OSError, ValueError) as error:
                reason = getattr(error, "strerror", error)
                notify(f"cannot read the Syzygy folder {folder}: {reason}")

    def _add(self, folder: str) -> None:
        if not self._tables.add_directory(folder):
            self._notify(f"there are no Syzygy tables in {folder}")
        for path in Path(folder).iterdir():
            if TABLE_NAME.fullmatch(path.name):
                self._files[path.stem] = path
                self.most_men = max(self.most_men, len(path.stem) - len("v"))

    def shelf(self) -> Shelf:
        """For the compiled search. The first call reads the header of every table."""
        if self._shelf is None:
            allow_many_open_files()
            self._shelf = shelve(filter(None, map(self._open, self._files.values())))
        return self._shelf

    def _open(self, path: Path) -> TableFile | None:
        try:
            return TableFile(path)
        except OSError as error:
            self._complain(path.stem, f"cannot read {path}: {error.strerror}")
        except ValueError as error:
            self._complain(path.stem, f"the Syzygy table {path.stem} is damaged: {error}")
        return None

    def _complain(self, name: str, message: str) -> None:
        if name not in self._complaints:
            self._complaints.add(name)
            self._notify(message)

    def close(self) -> None:
        self._tables.close()

    def result(self, board: chess.Board) -> int | None:
        """1, 0 or -1 for the side to move, just after a capture or a pawn move."""
        return self._ask(board, lambda: False, lambda root: int(root.result() / WIN))

    def judge(
        self,
        board: chess.Board,
        moves: Sequence[chess.Move],
        is_out_of_time: Callable[[], bool],
        lines: int = 1,
        probing: Probing = DEFAULT_PROBING,
    ) -> TablebaseAnswer | None:
        """Rank enough moves for so many lines. None if the tables cannot, or not in time."""
        if board.occupied.bit_count() > probing.most_men:
            return None
        rule = probing.obeys_fifty_moves
        return self._ask(board, is_out_of_time, lambda root: root.judge(moves, lines, rule))

    def _ask(
        self,
        board: chess.Board,
        is_out_of_time: Callable[[], bool],
        question: Callable[["_Root"], Reply],
    ) -> Reply | None:
        if board.occupied.bit_count() > self.most_men or board.castling_rights:
            return None
        try:
            return question(_Root(self._tables, board, is_out_of_time))
        except (chess.syzygy.MissingTableError, TimeoutError):
            return None
        except KeelbackError as error:
            self._complain(
                chess.syzygy.normalize_tablename(chess.syzygy.calc_key(board)), str(error)
            )
            return None


class _Root:
    """The probes for one position."""

    def __init__(
        self, tables: chess.syzygy.Tablebase, board: chess.Board, is_out_of_time: Callable[[], bool]
    ) -> None:
        self._tables = tables
        self._board = board
        self._is_out_of_time = is_out_of_time
        self._probes = 0

    def result(self) -> int:
        return self._probe(self._tables.probe_wdl)

    def judge(
        self, moves: Sequence[chess.Move], lines: int, obeys_fifty_moves: bool
    ) -> TablebaseAnswer:
        results = {move: self._result_after(move) for move in moves}
        if not obeys_fifty_moves:
            results = {move: WIN * max(-1, min(result, 1)) for move, result in results.items()}
        signs = {move: int(result / WIN) for move, result in results.items()}
        ranks: list[list[chess.Move]] = []
        for result in sorted(set(results.values()), reverse=True):
            if sum(map(len, ranks)) >= lines:
                break
            preferred = equals = [move for move in moves if results[move] == result]
            # Distances are slower to probe, and in other files. Results alone are still of use.
            with contextlib.suppress(chess.syzygy.MissingTableError, TimeoutError):
                if abs(result) == WIN:
                    counts = {move: self._count_at_next_reset(move) for move in equals}
                    if obeys_fifty_moves:
                        signs |= {move: 0 for move in equals if counts[move] > FIFTY_MOVES}
                    preferred = self._winning(counts) if result == WIN else self._resisting(counts)
            others = [move for move in equals if move not in preferred]
            ranks += [preferred, *([m for m in others if signs[m] == sign] for sign in (1, 0, -1))]
        return TablebaseAnswer([rank for rank in ranks if rank], signs, self._probes)

    def _winning(self, counts: dict[chess.Move, int]) -> list[chess.Move]:
        quickest = min(counts.values())
        is_free = self._board.halfmove_clock < PLIES_OF_FREEDOM and not self._has_repeated()
        allowed = max(quickest, FIFTY_MOVES - SPARE_PLIES) if is_free else quickest
        return [move for move, count in counts.items() if count <= allowed]

    def _resisting(self, counts: dict[chess.Move, int]) -> list[chess.Move]:
        return [move for move, count in counts.items() if count > FIFTY_MOVES] or list(counts)

    def _result_after(self, move: chess.Move) -> int:
        self._board.push(move)
        try:
            return DRAWN if self._board.is_repetition(3) else -self.result()
        finally:
            self._board.pop()

    def _count_at_next_reset(self, move: chess.Move) -> int:
        """What the fifty-move count will reach before a capture, a pawn move or mate ends it."""
        if self._board.is_zeroing(move):
            return 0
        self._board.push(move)
        try:
            if self._board.is_checkmate():
                return 0
            return self._board.halfmove_clock + abs(self._probe(self._tables.probe_dtz))
        finally:
            self._board.pop()

    def _has_repeated(self) -> bool:
        """Has any position come twice since the fifty-move count was last reset?"""
        past = self._board.copy(stack=self._board.halfmove_clock)
        while past.move_stack:
            if past.is_repetition(2):
                return True
            past.pop()
        return False

    def _probe(self, probe: Callable[[chess.Board], int]) -> int:
        if self._is_out_of_time():
            raise TimeoutError
        self._probes += 1
        try:
            return probe(_ProbedBoard(self._board.fen()))
        except chess.syzygy.MissingTableError:
            raise
        except Exception as error:  # decoding damaged bytes can fail in any way at all
            name = chess.syzygy.calc_key(self._board)
            raise KeelbackError(f"a Syzygy table needed for {name} is damaged: {error}") from None
