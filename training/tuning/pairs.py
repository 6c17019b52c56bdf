"""Pairs of games between two settings, as tasks that any worker can take."""

import argparse
import functools
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import chess

from ...common.arguments import add_encoding_argument, positive_int, whole_number
from ...common.cores import usable_cores
from ...common.errors import KeelbackError
from ...engine.compiled.bridge import position_of, weights_of
from ...engine.compiled.network import SHIPPED_NETWORK, load_network
from ...engine.compiled.searcher import new_table
from ...engine.compiled.threads import SearchThread
from ...engine.core.eval.nnue import Weights
from ...engine.core.machine.jit import load, own_copy
from ...engine.core.machine.tunables import TUNABLES, set_values
from ...engine.core.search.state import StopFlag
from ...openings.starts import Starts
from ...runners.time_control import NO_CLOCK, TimeControl
from ...runners.workers.executor import add_executor_arguments
from .arena import Arena, play_game

TABLE_MEGABYTES = 4
DEFAULT_NODES = 10_000
DEFAULT_NODES_A_SECOND = 100_000
MOST_NODES = 10**9

Values = dict[str, int]  # those that differ from the defaults

_own = threading.local()


@dataclass(frozen=True)
class GamePace:
    nodes_a_move: int  # 0 on a clock
    base_time: float
    increment: float
    nodes_a_second: int


@dataclass(frozen=True)
class PairTask:
    number: int
    start: chess.Board
    pace: GamePace
    first: Values
    second: Values
    networks: tuple[Path, Path] = SHIPPED_NETWORK, SHIPPED_NETWORK


def play_pair(task: PairTask) -> tuple[PairTask, int]:
    """The first setting's half points, from 0 to 4, over a game with each colour."""
    if not hasattr(_own, "arena"):
        _own.arena, _own.play = Arena(), own_copy(play_game)
    if getattr(_own, "networks", None) != task.networks:
        _own.networks = task.networks
        _own.threads = [
            SearchThread(new_table(TABLE_MEGABYTES), _weights(path), StopFlag())
            for path in task.networks
        ]
    arena = _own.arena
    arena.start = position_of(task.start)
    for name, value in vars(task.pace).items():
        setattr(arena, name, value)
    for contestant, thread, values in zip(
        arena.contestants, _own.threads, (task.first, task.second), strict=True
    ):
        contestant.thread = thread.state
        set_values(thread.state.tuned, values)
    return task, _own.play(arena, 0) + _own.play(arena, 1)


@functools.cache
def _weights(path: Path) -> Weights:
    return weights_of(load_network(path))


def add_pair_arguments(parser: argparse.ArgumentParser) -> None:
    add, nodes = parser.add_argument, whole_number(1, MOST_NODES)
    add("--games", type=positive_int, default=1000, metavar="N", help="default: %(default)s")
    pace = parser.add_mutually_exclusive_group().add_argument
    pace("--nodes", type=nodes, metavar="N", help=f"for each move (default: {DEFAULT_NODES})")
    pace("--tc", type=TimeControl.parse, help="such as 4+0.04, on a clock that counts nodes")
    meaning = "nodes that count as a second on that clock (default: %(default)s)"
    add("--nps", type=nodes, default=DEFAULT_NODES_A_SECOND, metavar="N", help=meaning)
    add("--openings", type=Path, metavar="FILE", help="EPD, FEN lines, PGN or a Polyglot .bin")
    add("--seed", type=whole_number(), default=1, metavar="N", help="default: %(default)s")
    add_encoding_argument(parser)
    add_executor_arguments(parser, usable_cores())


def pace_of(arguments: argparse.Namespace) -> GamePace:
    if not (tc := arguments.tc):
        return GamePace(arguments.nodes or DEFAULT_NODES, 0, 0, arguments.nps)
    if tc.moves or tc == NO_CLOCK or (tc.base + tc.increment) * arguments.nps > MOST_NODES**2:
        raise KeelbackError(f"--tc must be a time and an increment, such as 4+0.04, not {tc}")
    return GamePace(0, tc.base, tc.increment, arguments.nps)


def starts_of(arguments: argparse.Namespace) -> Starts:
    starts = Starts(
        arguments.openings, seed=arguments.seed, encoding=arguments.encoding, names_flags=False
    )
    load(play_game)  # once, and not in every worker
    return starts


def boards_of(starts: Starts) -> Iterator[chess.Board]:
    return (start.board().copy(stack=False) for start in starts)


def parse_setting(text: str) -> tuple[str, int]:
    name, _, number = (part.strip().upper() for part in text.partition("="))
    if not (tunable := TUNABLES.get(name)):
        raise argparse.ArgumentTypeError(f"{name!r} is not in `keelback spsa --list`")
    try:
        if tunable.least <= int(number) <= tunable.most:
            return name, int(number)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(
        f"{name} must be a whole number from {tunable.least} to {tunable.most}, not {number!r}"
    )
