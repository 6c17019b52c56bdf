"""`keelback perft`: count legal move sequences, to check the move generator and to time it."""

import argparse
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

import chess

from ...common.arguments import add_encoding_argument, positive_int
from ...common.errors import KeelbackError
from ...common.terminal import say
from ...common.textfile import TextFile
from ...engine.benchmark import Tally
from ...engine.compiled.searcher import perft
from ...formats.positions import parse_position, position_lines
from ...formats.problems import Problems
from .peer import Peer

DEPTH = 5
MAX_LEAVES = 10_000_000
COUNT = re.compile(r"\bD(\d{1,3})\s+(\d{1,30})\s*(?:;|$)", re.IGNORECASE)

Case = tuple[chess.Board, int, int | None]  # the position, the depth, and the count if it is known


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "source",
        nargs="?",
        default=chess.STARTING_FEN,
        metavar="FEN|FILE",
        help="a position (default: the initial one), or a suite of lines like `FEN ;D1 20 ;D2 400`",
    )
    add("--depth", type=positive_int, metavar="N", help=f"default: {DEPTH}; in a suite, the most")
    add(
        "--max-leaves",
        type=positive_int,
        default=MAX_LEAVES,
        metavar="N",
        help="skip a suite's counts above this (default: %(default)s)",
    )
    add_encoding_argument(parser)
    add("--against", metavar="ENGINE", help="also time the `go perft` of this UCI engine")


def run(arguments: argparse.Namespace) -> int:
    is_fen = arguments.source.count("/") == 7 and " " in arguments.source
    if is_fen and not Path(arguments.source).exists():
        problems = None
        cases: list[Case] = [
            (parse_position(arguments.source.strip())[0], arguments.depth or DEPTH, None)
        ]
    else:
        problems = Problems(Path(arguments.source))
        cases = list(
            _suite(
                TextFile(problems.path, arguments.encoding),
                problems,
                arguments.depth,
                arguments.max_leaves,
            )
        )
        if not cases:
            raise problems.nothing_usable("counts within the limits")
    wrong = _count(cases, arguments.against)
    return 1 if wrong or (problems and problems.count) else 0


def _count(cases: list[Case], against: str | None) -> int:
    perft(chess.Board(), 1)  # loads the code, which is not to be timed
    ours, theirs, wrong = Tally(), Tally(), 0
    with ExitStack() as stack:
        peer = stack.enter_context(closing(Peer(against))) if against else None
        if peer:
            peer.check_has_perft()
        for board, depth, expected in cases:
            started = time.perf_counter()
            leaves = perft(board, depth)
            ours.add(leaves, started)
            if peer:
                peer.set_up(board, 1)
                started = time.perf_counter()
                their_leaves = peer.perft(depth)
                theirs.add(their_leaves, started)
                expected = their_leaves if expected is None else expected
            if expected not in (None, leaves):
                wrong += 1
                print(f"{board.fen()} at depth {depth}: counted {leaves}, expected {expected}")
    if cases[0][2] is not None:
        print(f"{len(cases) - wrong} of {len(cases)} counts are right")
    if peer and theirs.speed:
        say(f"{peer.name}: {theirs}\nratio: {ours.speed / theirs.speed:.2f}")
    print(ours)
    return wrong


def _suite(
    file: TextFile, problems: Problems, max_depth: int | None, max_leaves: int
) -> Iterator[Case]:
    for number, line in position_lines(file):
        try:
            board, rest = parse_position(line)
            counts = COUNT.findall(rest)
            if not counts or len(counts) != len(re.findall(r"\bD\d", rest, re.IGNORECASE)):
                raise KeelbackError(f"expected counts like `;D1 20`, found {rest[:60]!r}")
        except KeelbackError as error:
            problems.skip(f"line {number}", error)
            continue
        for depth, leaves in counts:
            if int(leaves) <= max_leaves and int(depth) <= (max_depth or int(depth)):
                yield board, int(depth), int(leaves)
