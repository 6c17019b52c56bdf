"""The fixed searches behind `bench`. Their node count is the signature of a search and network."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import chess

from .api import Engine
from .limits import Limits

POSITIONS = Path(__file__).with_suffix(".epd")
DEPTH = 16
HASH_MB = 16


@dataclass
class Tally:
    nodes: int = 0
    seconds: float = 0.0

    def add(self, nodes: int, since: float) -> None:
        self.nodes += nodes
        self.seconds += time.perf_counter() - since

    @property
    def speed(self) -> float:
        return self.nodes / self.seconds if self.seconds else 0.0

    def __str__(self) -> str:
        return f"{self.nodes} nodes {self.speed:.0f} nps"


def bench_positions() -> Iterator[chess.Board]:
    return (chess.Board(line) for line in POSITIONS.read_text().splitlines())


def search_each(engine: Engine, depth: int, tally: Tally) -> Iterator[tuple[chess.Board, str]]:
    """Each position once it has been searched, with a line to print."""
    for number, board in enumerate(bench_positions(), start=1):
        engine.new_game()
        started = time.perf_counter()
        result = engine.search(board, Limits(depth=depth))
        tally.add(result.nodes, started)
        yield board, f"{number:2} {result.move!s:5} {result.nodes:9}  {board.fen()}"
