"""What the deepening driver asks of a searcher."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import chess


@dataclass(frozen=True)
class Iteration:
    """The outcome of one search of the root, to one depth, within one window.

    `score` is for the side to move, on the scale of `core.scores`. At or below alpha it is only an
    upper bound, and `pv` may be empty; at or above beta it is only a lower bound.

    A search that was stopped is not `complete`. It has a `pv` only if some root move was searched
    to the end and beat alpha, and `score` is then that move's.
    """

    score: int
    pv: tuple[chess.Move, ...]
    complete: bool
    best_move_nodes: int = 0  # spent on pv[0] since `begin`, over all iterations


@dataclass(frozen=True)
class Probing:
    """How tablebases are used."""

    most_men: int = 7
    least_depth: int = 1  # for a probe of the largest tables in use
    obeys_fifty_moves: bool = True


DEFAULT_PROBING = Probing()


class Searcher(Protocol):
    """Searches one root position at a time: `begin`, any number of `search` calls, then `end`."""

    @property
    def nodes(self) -> int:
        """Positions visited since `begin`, by all threads."""

    @property
    def seldepth(self) -> int:
        """The furthest ply reached since `begin`."""

    @property
    def hashfull(self) -> int:
        """Thousandths of the transposition table that this search has filled."""

    @property
    def tbhits(self) -> int:
        """Tablebase probes since `begin`."""

    def new_game(self) -> None:
        """Forget everything learnt from earlier searches."""

    def begin(self, board: chess.Board, max_nodes: int | None) -> None:
        """Take a valid position with its history, and forget any earlier `stop`.

        The searcher stops by itself on reaching `max_nodes`. It does not change `board`.
        """

    def search(self, depth: int, alpha: int, beta: int, moves: Sequence[chess.Move]) -> Iteration:
        """Search these legal root moves, of which there is at least one, the first one first."""

    def stop(self) -> None:
        """Make the running `search`, and any later one, return at once. Safe from any thread."""

    def end(self) -> list[tuple[int, Iteration]]:
        """Finish with this root. Returns the depth and last iteration of each extra thread."""
