"""The position that the GUI has set up."""

import chess

from ..common.errors import KeelbackError
from ..engine.validity import make_searchable
from .parse import parse_position


class CurrentPosition:
    """A GUI sends the whole game before each move. Only the moves that are new get played."""

    def __init__(self) -> None:
        self._board: chess.Board | None = chess.Board()
        self._chess960 = False
        self._text = "startpos"
        self._fen = chess.STARTING_FEN
        self._moves: list[str] = []

    @property
    def board(self) -> chess.Board:
        if self._board is None:
            raise KeelbackError("there is no position, because the last one was refused")
        return self._board

    def set_chess960(self, chess960: bool) -> None:
        if chess960 != self._chess960:
            self._chess960, self._board = chess960, None
            self.set(self._text)  # castling may now mean something else

    def set(self, text: str) -> list[str]:
        """Obey a `position` command, and return the words that it skipped.

        A bad command leaves no position, rather than an older one.
        """
        board, self._board, self._text = self._board, None, text
        fen, moves, skipped = parse_position(text)
        if board is None or fen != self._fen:
            board = self._start_from(fen)
        kept = _common_length(moves, self._moves[: len(board.move_stack)])
        while len(board.move_stack) > kept:
            board.pop()
        for move in moves[kept:]:
            _play(board, move)
        self._board, self._fen, self._moves = board, fen, moves
        return skipped

    def _start_from(self, fen: str) -> chess.Board:
        try:
            board = chess.Board(fen, chess960=self._chess960)
        except ValueError as error:
            raise KeelbackError(f"cannot read the FEN: {error}") from None
        make_searchable(board)
        return board


def _common_length(new: list[str], old: list[str]) -> int:
    if new[: len(old)] == old:
        return len(old)
    pairs = enumerate(zip(new, old, strict=False))
    return next((index for index, (a, b) in pairs if a != b), len(new))


def _play(board: chess.Board, text: str) -> None:
    try:
        move = board.parse_uci(text)
    except ValueError:
        move = None
    # Analysis GUIs pass the turn with 0000, which is harmless unless it leaves a king in check.
    if move is None or (not move and board.is_check()):
        raise KeelbackError(f"illegal move {text} in {board.fen()}")
    board.push(move)
