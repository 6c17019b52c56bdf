"""Records what the engine's own minimax and alpha-beta do, by wrapping each recursive call."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from math import inf
from typing import Generic, Protocol

from ...common.errors import KeelbackError
from ...engine.reference.game import Game, Move
from ...engine.reference.minimax import BestLine, TreeSearch

MAX_VISITS = 600_000  # enough for the whole of tic-tac-toe


class SearchTooLargeError(KeelbackError):
    def __init__(self) -> None:
        super().__init__(f"this search needs over {MAX_VISITS:,} nodes; choose a smaller --depth")


class TracedGame(Game[Move], Protocol[Move]):
    line: list[Move]  # the moves that lead from the root to this position


@dataclass(slots=True)
class Visit(Generic[Move]):
    """One call of the search. Its numbers are for the player who is to move, as in the search."""

    move: Move | None  # that led here
    window: tuple[float, float] | None  # alpha and beta on entry; minimax has none
    value: float = 0
    children: list["Visit[Move]"] = field(default_factory=list)
    moves_cut: int = 0

    def walk(self) -> Iterator["Visit[Move]"]:
        """This visit and all below it, in the order in which they were made."""
        waiting = [self]
        while waiting:
            visit = waiting.pop()
            yield visit
            waiting.extend(reversed(visit.children))


class Tracer(TreeSearch[Move]):
    """After one search, `root` holds every node that it visited."""

    root: Visit[Move]

    def __init__(self, game: TracedGame[Move]) -> None:
        super().__init__(game)
        self._line = game.line
        self._open: list[Visit[Move]] = []
        self._visits = 0

    def minimax(self, depth: int) -> BestLine[Move]:
        self._enter(window=None)
        return self._leave(super().minimax(depth))

    def alphabeta(self, depth: int, alpha: float = -inf, beta: float = inf) -> BestLine[Move]:
        visit = self._enter((alpha, beta))
        line = super().alphabeta(depth, alpha, beta)
        if visit.children and line.value >= beta:
            visit.moves_cut = len(self.game.moves()) - len(visit.children)
        return self._leave(line)

    def _enter(self, window: tuple[float, float] | None) -> Visit[Move]:
        self._visits += 1
        if self._visits > MAX_VISITS:
            raise SearchTooLargeError
        if self._open:
            visit = Visit(self._line[-1], window)
            self._open[-1].children.append(visit)
        else:
            visit = self.root = Visit(None, window)
        self._open.append(visit)
        return visit

    def _leave(self, line: BestLine[Move]) -> BestLine[Move]:
        self._open.pop().value = line.value
        return line
