"""`keelback duel`: the Elo between two settings of the search, from games in compiled code."""

import argparse
import math
import time
from pathlib import Path

from ...bench.stats.elo import PAIR_SCORES, estimate
from ...common.progress import advance, progress_bar
from ...common.terminal import say
from ...engine.compiled.network import SHIPPED_NETWORK, load_network
from ...runners.workers.executor import open_executor
from .pairs import (
    PairTask,
    add_pair_arguments,
    boards_of,
    pace_of,
    parse_setting,
    play_pair,
    starts_of,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    def add_settings(name: str, meaning: str) -> None:
        parser.add_argument(
            name, type=parse_setting, nargs="*", default=[], metavar="NAME=VALUE", help=meaning
        )

    add_settings("settings", "where the first player differs from the defaults")
    add_settings("--against", "where the second does")
    parser.add_argument(
        "--networks",
        type=Path,
        nargs=2,
        default=[SHIPPED_NETWORK] * 2,
        metavar=("FIRST", "SECOND"),
        help="each player's network (default: the one that ships)",
    )
    add_pair_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    pace, count = pace_of(arguments), math.ceil(arguments.games / 2)
    first, second = dict(arguments.settings), dict(arguments.against)
    for path in arguments.networks:
        load_network(path)  # a bad one is refused before any worker starts
    networks = tuple(path.absolute() for path in arguments.networks)
    boards = zip(range(count), boards_of(starts_of(arguments)), strict=False)
    tasks = (PairTask(number, board, pace, first, second, networks) for number, board in boards)
    pairs, started = [0] * len(PAIR_SCORES), time.perf_counter()
    try:
        with (
            open_executor(arguments.concurrency, arguments.scheduler) as executor,
            progress_bar(2 * count, "games") as progress,
        ):
            for _, half_points in executor.map_unordered(play_pair, tasks):
                pairs[half_points] += 1
                advance(progress, 2, _elo_text(pairs))
    finally:
        if games := 2 * sum(pairs):
            hourly = games * 3600 / (time.perf_counter() - started)
            say(f"{games:,} games, {hourly:,.0f} an hour. Pairs by points, 0 to 2: {pairs}")
            say(_elo_text(pairs))
    return 0


def _elo_text(pairs: list[int]) -> str:
    found = estimate(pairs)
    assert found
    return f"Elo {found.elo:+.1f}" + (f" +/- {found.margin:.1f} (95%)" if found.margin else "")
