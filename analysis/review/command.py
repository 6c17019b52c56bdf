"""`keelback analyse`: the best lines in a position, or a review of the games in a PGN file."""

import argparse
import os
from pathlib import Path

import chess

from ...common.arguments import add_encoding_argument, positive_float, whole_number
from ...common.errors import KeelbackError
from ...common.outputs import check_outputs
from ...common.terminal import say
from ...common.textfile import TextFile
from ...engine.core.scores import MAX_DEPTH
from ...engine.limits import Limits
from ...runners.engine_spec import DEFAULT_TIMEOUT
from ..arguments import MAX_MOVETIME, board_from_fen
from ..diagram import show_board
from .analyst import open_analyst
from .as_text import lines_text
from .file_review import FileReview

POSITION_MOVETIME = 3000  # milliseconds
GAME_MOVETIME = 500
DEFAULT_LINES = 3
MAX_LINES = 256
MAX_NODES = 10**15
MAX_THREADS = 1024


def add_arguments(parser: argparse.ArgumentParser) -> None:
    def add_number(flag: str, most: int, meaning: str, metavar: str = "N") -> None:
        parser.add_argument(flag, type=whole_number(1, most), metavar=metavar, help=meaning)

    parser.add_argument("subject", metavar="FEN|FILE", help="a position in quotes, or a PGN file")
    defaults = f"{POSITION_MOVETIME} for a FEN, {GAME_MOVETIME} in games"
    add_number("--movetime", MAX_MOVETIME, f"milliseconds a position (default: {defaults})", "MS")
    add_number("--depth", MAX_DEPTH, "plies to search in each position")
    add_number("--nodes", MAX_NODES, "nodes to search in each position")
    add_number("--threads", MAX_THREADS, "threads to search with (default: 1)")
    add_number("--lines", MAX_LINES, f"best lines to show for a FEN (default: {DEFAULT_LINES})")
    parser.add_argument("--pgn", type=Path, metavar="FILE", help="write the annotated games")
    parser.add_argument("--html", type=Path, metavar="FILE", help="write the review as a web page")
    parser.add_argument("--overwrite", action="store_true", help="replace outputs that exist")
    add_encoding_argument(parser)
    parser.add_argument("--engine", metavar="COMMAND", help="analyse with another UCI engine")
    parser.add_argument(
        "--timeout",
        type=positive_float,
        default=DEFAULT_TIMEOUT,
        metavar="SECONDS",
        help="after which that engine has hung, if it is silent or late (default: %(default)g)",
    )


def run(arguments: argparse.Namespace) -> int:
    if _is_fen(arguments.subject):
        return _analyse_position(arguments)
    return _review_games(arguments)


def _is_fen(subject: str) -> bool:
    """A FEN has many slashes and no dot. Even a wrong one should be reported as a FEN."""
    # Unlike pathlib, os.path takes a name that is too long for a file as simply absent.
    if os.path.exists(subject):  # noqa: PTH110
        return False
    first_word = subject.strip().partition(" ")[0]
    return first_word.count("/") > 3 and "." not in first_word and not first_word.startswith("/")


def _analyse_position(arguments: argparse.Namespace) -> int:
    if arguments.pgn or arguments.html:
        raise KeelbackError("--pgn and --html write reviews of games, so they need a PGN file")
    board = board_from_fen(arguments.subject)
    show_board(board, bottom=board.turn)
    say()
    if board.is_checkmate():
        say(f"Checkmate: {chess.COLOR_NAMES[not board.turn].title()} has won.")
    elif board.is_stalemate():
        say("Stalemate: the game is drawn.")
    else:
        limits = _limits(arguments, POSITION_MOVETIME)
        with open_analyst(
            arguments.engine, limits, arguments.threads or 1, arguments.timeout
        ) as analyst:
            say(lines_text(board, analyst.best_lines(board, arguments.lines or DEFAULT_LINES)))
    return 0


def _review_games(arguments: argparse.Namespace) -> int:
    if arguments.lines:
        raise KeelbackError("--lines is for a FEN: a review gives one better line for a move")
    source = TextFile(arguments.subject, arguments.encoding)
    outputs = [arguments.pgn, arguments.html]
    check_outputs(outputs, inputs=[source.path], overwrite=arguments.overwrite)
    limits = _limits(arguments, GAME_MOVETIME)
    with open_analyst(
        arguments.engine, limits, arguments.threads or 1, arguments.timeout
    ) as analyst:
        credit = f"Reviewed by {analyst.name} at {_in_words(limits)} a move. Scores are for White."
        review = FileReview(source, analyst, credit)
        review.run(*outputs)
    if review.skipped:
        total = review.reviewed + review.skipped
        raise KeelbackError(f"skipped {review.skipped:,} of {total:,} games, and reviewed the rest")
    return 0


def _limits(arguments: argparse.Namespace, default_movetime: int) -> Limits:
    movetime = arguments.movetime
    if not (movetime or arguments.depth or arguments.nodes):
        movetime = default_movetime
    seconds = movetime / 1000 if movetime else None
    return Limits(time=seconds, depth=arguments.depth, nodes=arguments.nodes)


def _in_words(limits: Limits) -> str:
    parts = [
        f"{limits.time:g} s" if limits.time else "",
        f"depth {limits.depth}" if limits.depth else "",
        f"{limits.nodes:,} nodes" if limits.nodes else "",
    ]
    return " or ".join(filter(None, parts))
