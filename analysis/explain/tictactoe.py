"""Tic-tac-toe: the smallest example of a `Game`."""

from ...common.errors import KeelbackError

SQUARES = [file + rank for rank in "321" for file in "abc"]  # in reading order, named as in chess
LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]
EMPTY = "."
_AS_TYPED = str.maketrans("0-_", "O..", "/|, \r\n")


class TicTacToe:
    """X is to move, unless it has more marks than O."""

    def __init__(self, board: str = EMPTY * 9) -> None:
        self._cells = cells = list(board.upper().translate(_AS_TYPED))
        self._played: list[int] = []
        if len(cells) != len(SQUARES) or not set(cells) <= {"X", "O", EMPTY}:
            raise KeelbackError(f"expected nine of X, O and . such as X.O/.X./..., not {board!r}")
        self.mover, self._waiter = "OX" if cells.count("X") > cells.count("O") else "XO"
        if abs(cells.count("X") - cells.count("O")) > 1 or self._has_won(self.mover):
            raise KeelbackError(f"no game in which the players take turns leads to {board}")

    def result(self) -> float | None:
        return -1 if self._has_won(self._waiter) else None if EMPTY in self._cells else 0

    def estimate(self) -> float:
        """The lines that are still open to the player, less those open to the opponent."""
        lines = [{self._cells[square] for square in line} for line in LINES]
        return sum((self._waiter not in line) - (self.mover not in line) for line in lines) / 10

    def moves(self) -> list[str]:
        return [name for name, cell in zip(SQUARES, self._cells, strict=True) if cell == EMPTY]

    def play(self, move: str) -> None:
        self._played.append(SQUARES.index(move))
        self._cells[self._played[-1]] = self.mover
        self.mover, self._waiter = self._waiter, self.mover

    def undo(self) -> None:
        self._cells[self._played.pop()] = EMPTY
        self.mover, self._waiter = self._waiter, self.mover

    def _has_won(self, player: str) -> bool:
        cells = self._cells
        return any(cells[a] == player == cells[b] == cells[c] for a, b, c in LINES)
