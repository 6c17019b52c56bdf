"""The engine behind an analysis: Keelback itself, or any UCI program."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Protocol

import chess
import chess.engine

from ...common.errors import KeelbackError
from ...engine.limits import Limits
from ...runners.sole_engine import EngineFailedError, SoleEngine

HASH_MB = 64


@dataclass(frozen=True)
class Assessment:
    score: chess.engine.Score  # for the side to move
    pv: tuple[chess.Move, ...]
    depth: int = 0


class Analyst(Protocol):
    name: str

    def new_game(self) -> None:
        """Forget earlier searches."""

    def best_lines(self, board: chess.Board, count: int) -> list[Assessment]:
        """At least one and at most `count`, best first, for a position with a legal move."""


@contextmanager
def open_analyst(
    command: str | None, limits: Limits, threads: int, timeout: float
) -> Iterator[Analyst]:
    """Keelback, unless there is a `command` that starts another engine."""
    if command is None:
        yield KeelbackAnalyst(limits, threads)
        return
    with closing(SoleEngine(command)) as engine:
        yield UciAnalyst(engine, limits, threads, timeout)


class KeelbackAnalyst:
    name = "Keelback"

    def __init__(self, limits: Limits, threads: int) -> None:
        # Imported here, so that a mistake on the command line is reported without a wait.
        from ...engine.api import Engine

        self._engine = Engine(hash_mb=HASH_MB, threads=threads)
        self._limits = limits

    def new_game(self) -> None:
        self._engine.new_game()

    def best_lines(self, board: chess.Board, count: int) -> list[Assessment]:
        lines = self._engine.search(board, self._limits, multipv=count).lines
        return [Assessment(line.score.relative, line.pv, line.depth) for line in lines]


class UciAnalyst:
    def __init__(self, sole: SoleEngine, limits: Limits, threads: int, timeout: float) -> None:
        self.name = sole.name
        self._run, self._engine, self._timeout = sole.run, sole.engine, timeout
        self._limit = chess.engine.Limit(time=limits.time, depth=limits.depth, nodes=limits.nodes)
        self._run(self._engine.set_if_offered({"Hash": HASH_MB, "Threads": threads}))

    def new_game(self) -> None:
        self._run(self._engine.new_game())

    def best_lines(self, board: chess.Board, count: int) -> list[Assessment]:
        if board.chess960 and not self._engine.has_option("UCI_Chess960"):
            raise KeelbackError(f"{self.name} does not play Chess960")
        reports = self._run(self._engine.analyse(board, self._limit, count, self._timeout))
        lines = [
            Assessment(report["score"].relative, tuple(report["pv"]), report.get("depth", 0))
            for report in reports
            if "score" in report and report.get("pv")
        ]
        if not lines:
            raise EngineFailedError(f"{self.name} gave no scored line for {board.fen()}")
        return lines
