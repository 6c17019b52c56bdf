"""`keelback play`: a game against Keelback in the terminal."""

import argparse
import functools
import random
from pathlib import Path

import chess

from ...common.arguments import whole_number
from ...common.outputs import check_outputs, check_suffix
from ...engine.api import Engine
from ...engine.driver.skill import FULL_STRENGTH
from ...engine.limits import Limits
from ...engine.result import Result
from ..arguments import MAX_MOVETIME, board_from_fen
from .terminal_game import TerminalGame

DEFAULT_LEVEL = 5
DEFAULT_MOVETIME = 1000  # milliseconds


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--side",
        type=str.lower,
        choices=("white", "black", "random"),
        help="the side that you play (default: the one to move)",
    )
    parser.add_argument(
        "--level",
        type=whole_number(0, FULL_STRENGTH),
        default=DEFAULT_LEVEL,
        metavar="N",
        help=f"from 0, a beginner, to {FULL_STRENGTH}, full strength (default: %(default)s)",
    )
    parser.add_argument(
        "--movetime",
        type=whole_number(1, MAX_MOVETIME),
        default=DEFAULT_MOVETIME,
        metavar="MS",
        help="the longest that Keelback thinks, in milliseconds (default: %(default)s)",
    )
    parser.add_argument("--fen", help="start from this position")
    parser.add_argument("--pgn", type=Path, metavar="FILE", help="save the game after every move")
    parser.add_argument("--overwrite", action="store_true", help="replace FILE if it exists")


def run(arguments: argparse.Namespace) -> int:
    board = board_from_fen(arguments.fen)
    check_suffix(arguments.pgn, ".pgn")
    check_outputs([arguments.pgn], overwrite=arguments.overwrite)
    sides = {"white": chess.WHITE, "black": chess.BLACK, "random": random.choice(chess.COLORS)}
    limits = Limits(time=arguments.movetime / 1000)

    @functools.lru_cache(maxsize=2)  # the opponent, and the full strength that gives hints
    def engine(level: int) -> Engine:
        return Engine(skill_level=level)

    def think(position: chess.Board, level: int) -> Result:
        return engine(level).search(position, limits)

    engine(arguments.level)  # any wait for the compiler comes before the game, not in it
    human = sides.get(arguments.side, board.turn)
    TerminalGame(board, human, arguments.level, think, arguments.pgn).play()
    return 0
