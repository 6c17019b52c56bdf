"""What a search found, in python-chess's vocabulary."""

from dataclasses import dataclass, field
from typing import Literal

import chess
from chess.engine import PovScore, PovWdl

Bound = Literal["exact", "lower", "upper"]

LINE_PLIES = 12  # that a notebook shows


@dataclass(frozen=True)
class Line:
    """One move, with the play that the engine expects to follow it."""

    pv: tuple[chess.Move, ...]  # all legal; empty only if the game is over
    score: PovScore  # +100 centipawns means even odds of winning
    wdl: PovWdl  # wins, draws and losses in 1,000 games
    depth: int
    bound: Bound = "exact"  # "lower" if the true score may be higher; "upper" if it may be lower


@dataclass(frozen=True)
class Result:
    """The state of a search, while it runs or at its end."""

    lines: tuple[Line, ...]  # at least one; the move to play comes first
    nodes: int
    time: float  # seconds
    seldepth: int  # the furthest ply reached
    hashfull: int  # thousandths of the transposition table in use
    tbhits: int  # tablebase probes
    _board: chess.Board | None = field(default=None, repr=False, compare=False)

    @property
    def move(self) -> chess.Move | None:
        """The move to play, or None after checkmate or stalemate."""
        return self.pv[0] if self.pv else None

    @property
    def pv(self) -> tuple[chess.Move, ...]:
        return self.lines[0].pv

    @property
    def score(self) -> PovScore:
        return self.lines[0].score

    @property
    def depth(self) -> int:
        return self.lines[0].depth

    @property
    def wdl(self) -> PovWdl:
        return self.lines[0].wdl

    def _repr_html_(self) -> str | None:
        """What a notebook shows."""
        import chess.svg

        if self._board is None:
            return None
        arrows = [(m.from_square, m.to_square) for line in self.lines for m in line.pv[:1]]
        picture = chess.svg.board(
            self._board, arrows=arrows, orientation=self._board.turn, size=360
        )
        lines = "".join(
            f"<br><b>{line.score.white()}</b> {self._board.variation_san(line.pv[:LINE_PLIES])}"
            for line in self.lines
        )
        return f"<div>{picture}<p>For White, at depth {self.depth}:{lines}</p></div>"
