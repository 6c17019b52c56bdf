"""The engine behind an analysis: Keelback itself, or any UCI program."""

import os
import shlex
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Protocol

import chess
import chess.engine

from ...common.errors import KeelbackError
from ...engine.limits import Limits

HASH_MB = 64


class EngineFailedError(KeelbackError):
    """The engine is at fault, not the game, so there is no point in going on to the next."""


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
def open_analyst(command: str | None, limits: Limits, threads: int) -> Iterator[Analyst]:
    """Keelback, unless there is a `command` that starts another engine."""
    if command is None:
        yield KeelbackAnalyst(limits, threads)
        return
    with _blaming(command):
        engine = chess.engine.SimpleEngine.popen_uci(_words(command))
    try:
        yield UciAnalyst(engine, command, limits, threads)
    finally:
        engine.close()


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
    def __init__(
        self, engine: chess.engine.SimpleEngine, command: str, limits: Limits, threads: int
    ) -> None:
        self.name = engine.id.get("name", command)
        self._engine = engine
        self._limit = chess.engine.Limit(time=limits.time, depth=limits.depth, nodes=limits.nodes)
        self._game = 0  # python-chess sends `ucinewgame` when this changes
        options = {"Hash": HASH_MB, "Threads": threads}
        with _blaming(self.name):
            engine.configure({name: options[name] for name in options if name in engine.options})

    def new_game(self) -> None:
        self._game += 1

    def best_lines(self, board: chess.Board, count: int) -> list[Assessment]:
        if board.chess960 and "UCI_Chess960" not in self._engine.options:
            raise KeelbackError(f"{self.name} does not play Chess960")
        multipv = self._engine.options.get("MultiPV")
        count = min(count, multipv.max or count) if multipv else 1
        with _blaming(self.name):
            reports = self._engine.analyse(board, self._limit, multipv=count, game=self._game)
        lines = [
            Assessment(report["score"].relative, tuple(report["pv"]), report.get("depth", 0))
            for report in reports
            if "score" in report and report.get("pv")
        ]
        if not lines:
            raise EngineFailedError(f"{self.name} gave no scored line for {board.fen()}")
        return lines


def _words(command: str) -> list[str]:
    if shutil.which(command):
        return [command]  # a path, perhaps with spaces in it
    # Windows paths are full of backslashes, which POSIX rules would take for escapes.
    if words := [word.strip('"') for word in shlex.split(command, posix=os.name != "nt")]:
        return words
    raise ValueError("the command is empty")


@contextmanager
def _blaming(engine: str) -> Iterator[None]:
    try:
        yield
    except TimeoutError:
        raise EngineFailedError(f"the engine {engine!r} does not answer in UCI") from None
    except (chess.engine.EngineError, OSError, ValueError) as error:
        raise EngineFailedError(f"the engine {engine!r} failed: {error}") from error
