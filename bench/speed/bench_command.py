"""`keelback bench`: nodes a second on fixed positions, alone or beside another engine."""

import argparse
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

import chess

from ...common.arguments import positive_int
from ...common.terminal import say
from ...engine.api import Engine
from ...engine.driver.searchers import EVALUATIONS
from ...engine.limits import Limits
from .peer import Peer

POSITIONS = Path(__file__).with_name("positions.epd")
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


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--depth", type=positive_int, default=DEPTH, metavar="N", help="default: %(default)s")
    add("--threads", type=positive_int, default=1, metavar="N", help="over 1, the count varies")
    add("--evaluation", choices=EVALUATIONS, help="default: the engine's own")
    add("--against", metavar="ENGINE", help="also measure this UCI engine, on one thread")


def bench_positions() -> Iterator[chess.Board]:
    return (chess.Board(line) for line in POSITIONS.read_text().splitlines())


def run(arguments: argparse.Namespace) -> int:
    ours, theirs = Tally(), Tally()
    with ExitStack() as stack:
        peer = arguments.against and stack.enter_context(closing(Peer(arguments.against)))
        engine = Engine(hash_mb=HASH_MB, threads=arguments.threads, evaluation=arguments.evaluation)
        # The engines take turns, so that a change in the machine's speed meets both.
        for number, board in enumerate(bench_positions(), start=1):
            engine.new_game()
            started = time.perf_counter()
            result = engine.search(board, Limits(depth=arguments.depth))
            ours.add(result.nodes, started)
            print(f"{number:2} {result.move!s:5} {result.nodes:9}  {board.fen()}", flush=True)
            if peer:
                peer.set_up(board, HASH_MB)
                started = time.perf_counter()
                theirs.add(peer.search(arguments.depth), started)
    if peer:
        say(f"{peer.name}: {theirs}\nratio: {ours.speed / theirs.speed:.2f}")
    print(ours)
    return 0
