"""`keelback bench`: nodes a second on fixed positions, alone or beside another engine."""

import argparse
import time
from contextlib import ExitStack, closing

from ...common.arguments import positive_int
from ...common.terminal import say
from ...engine.api import Engine
from ...engine.benchmark import DEPTH, HASH_MB, Tally, search_each
from ...engine.driver.searchers import EVALUATIONS
from .peer import Peer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--depth", type=positive_int, default=DEPTH, metavar="N", help="default: %(default)s")
    add("--threads", type=positive_int, default=1, metavar="N", help="over 1, the count varies")
    add("--evaluation", choices=EVALUATIONS, help="default: the engine's own")
    add("--against", metavar="ENGINE", help="also measure this UCI engine, on one thread")


def run(arguments: argparse.Namespace) -> int:
    ours, theirs = Tally(), Tally()
    with ExitStack() as stack:
        peer = arguments.against and stack.enter_context(closing(Peer(arguments.against)))
        engine = Engine(hash_mb=HASH_MB, threads=arguments.threads, evaluation=arguments.evaluation)
        # The engines take turns, so that a change in the machine's speed meets both.
        for board, line in search_each(engine, arguments.depth, ours):
            say(line)
            if peer:
                peer.set_up(board, HASH_MB)
                started = time.perf_counter()
                theirs.add(peer.search(arguments.depth), started)
    if peer:
        say(f"{peer.name}: {theirs}\nratio: {ours.speed / theirs.speed:.2f}")
    print(ours)
    return 0
