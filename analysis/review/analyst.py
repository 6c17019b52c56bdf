"""The engine behind an analysis: Keelback itself, or any UCI program."""

from dataclasses import dataclass
from typing import Protocol

import chess
import chess.engine

from ...common.errors import KeelbackError
from ...engine.api import Engine
from ...engine.limits import Limits
from ...runners.sole_engine import EngineFailedError, SoleEngine

HASH_MB = 64
GLANCE_SHARE, GLANCE_PLIES_FEWER = 0.1, 4


@dataclass(frozen=True)
class Assessment:
    score: chess.engine.Score  # for the side to move
    pv: tuple[chess.Move, ...]
    depth: int = 0


class Analyst(Protocol):
    name: str

    def new_game(self) -> None:
        """Forget earlier searches."""

    def best_lines(self, board: chess.Board, count: int, glance: bool = False) -> list[Assessment]:
        """At least one and at most `count`, best first, for a position with a legal move."""

    def close(self) -> None:
        """Also ends a search on another thread."""


class KeelbackAnalyst:
    name = "Keelback"

    def __init__(self, engine: Engine, limits: Limits) -> None:
        self._engine, self._limits = engine, limits

    def new_game(self) -> None:
        self._engine.new_game()

    def best_lines(self, board: chess.Board, count: int, glance: bool = False) -> list[Assessment]:
        lines = self._engine.search(board, _limit(self._limits, glance), multipv=count).lines
        return [Assessment(line.score.relative, line.pv, line.depth) for line in lines]

    def close(self) -> None:
        self._engine.close()


class UciAnalyst:
    def __init__(self, sole: SoleEngine, limits: Limits, threads: int, timeout: float) -> None:
        self.name, self._sole, self._limits, self._timeout = sole.name, sole, limits, timeout
        self._settings = {"Hash": HASH_MB, "Threads": threads}

    def new_game(self) -> None:
        if self._settings:
            self._sole.run(self._sole.engine.set_if_offered(self._settings))
            self._settings = {}
        self._sole.run(self._sole.engine.new_game())

    def best_lines(self, board: chess.Board, count: int, glance: bool = False) -> list[Assessment]:
        engine, limit = self._sole.engine, _limit(self._limits, glance)
        if board.chess960 and not engine.has_option("UCI_Chess960"):
            raise KeelbackError(f"{self.name} does not play Chess960")
        reports = self._sole.run(engine.analyse(board, limit, count, self._timeout))
        lines = [
            Assessment(report["score"].relative, tuple(report["pv"]), report.get("depth", 0))
            for report in reports
            if "score" in report and report.get("pv")
        ]
        if not lines:
            raise EngineFailedError(f"{self.name} gave no scored line for {board.fen()}")
        return lines

    def close(self) -> None:
        self._sole.close()


def _limit(limits: Limits, glance: bool) -> chess.engine.Limit:
    share, fewer = (GLANCE_SHARE, GLANCE_PLIES_FEWER) if glance else (1, 0)
    return chess.engine.Limit(
        time=limits.time and max(limits.time * share, 0.001),
        depth=limits.depth and max(limits.depth - fewer, 1),
        nodes=limits.nodes and max(round(limits.nodes * share), 1),
    )
