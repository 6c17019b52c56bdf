"""`keelback analyse`: the best lines in a position, or a review of the games in a PGN file."""

import argparse
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path

import chess

from ...common.arguments import add_encoding_argument, positive_float, whole_number
from ...common.errors import KeelbackError
from ...common.outputs import check_outputs, check_suffix
from ...common.terminal import say, warn
from ...common.textfile import TextFile
from ...engine.core.scores import MAX_DEPTH
from ...engine.driver.searchers import MAX_THREADS
from ...engine.limits import Limits
from ...formats.pasted import looks_like_a_position, parse_pasted
from ...formats.pgn import parse_game
from ...formats.pgn_games import split_games
from ...formats.positions import holds_games, position_lines
from ...formats.problems import Problems
from ...runners.engine_spec import DEFAULT_TIMEOUT
from ..arguments import MAX_MOVETIME, board_from_fen
from ..diagram import show_board
from .analyst import Analyst, open_analyst
from .as_text import lines_text
from .file_review import FileReview, GamesToReview

POSITION_MOVETIME = 3000  # milliseconds
GAME_MOVETIME = 500
DEFAULT_LINES = 3
MAX_LINES = 256
MAX_NODES = 10**15
MAX_THREADS_OF_ANY_ENGINE = 1024
FILE_NAME = re.compile(r"\.(?:pgn|fen|epd|txt|gz|bz2|xz|zst)$", re.IGNORECASE)  # not move 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    def add_number(flag: str, most: int, meaning: str, metavar: str = "N") -> None:
        parser.add_argument(flag, type=whole_number(1, most), metavar=metavar, help=meaning)

    subject = "a position, moves, a file of games or positions, or - for the standard input"
    parser.add_argument("subject", nargs="+", metavar="FEN|FILE", help=subject)
    defaults = f"{POSITION_MOVETIME} for a FEN, {GAME_MOVETIME} in games"
    add_number("--movetime", MAX_MOVETIME, f"milliseconds a position (default: {defaults})", "MS")
    add_number("--depth", MAX_DEPTH, "plies to search in each position")
    add_number("--nodes", MAX_NODES, "nodes to search in each position")
    threads = f"threads to search with (default: 1; Keelback takes up to {MAX_THREADS})"
    add_number("--threads", MAX_THREADS_OF_ANY_ENGINE, threads)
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
    if not arguments.engine and (arguments.threads or 1) > MAX_THREADS:
        raise KeelbackError(f"--threads can be at most {MAX_THREADS}, not {arguments.threads}")
    subject = " ".join(arguments.subject)
    # Unlike pathlib, os.path takes a name that is too long for a file as simply absent.
    if not os.path.exists(subject):  # noqa: PTH110
        if looks_like_a_position(subject):
            return _analyse_positions(arguments, [("", board_from_fen(subject))])
        if not FILE_NAME.search(subject) and (games := list(split_games(subject.splitlines()))):
            if arguments.lines and len(games) == 1:
                return _analyse_positions(arguments, [("", parse_game(games[0]).end().board())])
            return _review_games(arguments, GamesToReview("the text", subject.splitlines()))
        if len(arguments.subject) > 1 and all(map(os.path.exists, arguments.subject)):
            raise KeelbackError("give one file at a time")
    file = TextFile(subject, arguments.encoding)
    if not holds_games(file.first_lines()) and any(position_lines(file.first_lines())):
        problems = Problems(Path(file.name))
        status = _analyse_positions(arguments, _positions_in(file, problems))
        if problems.count:
            raise KeelbackError(f"skipped {problems.count:,} of the positions in {file.name}")
        return status
    games_in_file = GamesToReview(file.name, file, lambda: file.share_read)
    return _review_games(arguments, games_in_file, file.path)


def _positions_in(file: TextFile, problems: Problems) -> Iterator[tuple[str, chess.Board]]:
    for number, line in position_lines(file):
        try:
            yield f"Line {number}: {line[:200]}", parse_pasted(line, warn, in_file=True)
        except KeelbackError as error:
            problems.skip(f"line {number}", error)


def _analyse_positions(
    arguments: argparse.Namespace, positions: Iterable[tuple[str, chess.Board]]
) -> int:
    """Each comes with its heading, which may be empty."""
    if arguments.pgn or arguments.html:
        raise KeelbackError("--pgn and --html write reviews of games, so they need a PGN file")
    with _analyst(arguments, _limits(arguments, POSITION_MOVETIME)) as analyst:
        for index, (heading, board) in enumerate(positions):
            if heading:
                say(f"\n{heading}" if index else heading)
            show_board(board, bottom=board.turn)
            say()
            if board.is_checkmate():
                say(f"Checkmate: {chess.COLOR_NAMES[not board.turn].title()} has won.")
            elif board.is_stalemate():
                say("Stalemate: the game is drawn.")
            else:
                analyst.new_game()
                say(lines_text(board, analyst.best_lines(board, arguments.lines or DEFAULT_LINES)))
    return 0


def _review_games(
    arguments: argparse.Namespace, games: GamesToReview, path: Path | None = None
) -> int:
    if arguments.lines:
        raise KeelbackError("--lines is for a FEN: a review gives one better line for a move")
    check_suffix(arguments.pgn, ".pgn")
    check_suffix(arguments.html, ".html")
    outputs = [arguments.pgn, arguments.html]
    check_outputs(outputs, inputs=[path], overwrite=arguments.overwrite)
    limits = _limits(arguments, GAME_MOVETIME)
    with _analyst(arguments, limits) as analyst:
        credit = f"Reviewed by {analyst.name} at {_in_words(limits)} a move. Scores are for White."
        review = FileReview(games, analyst, credit)
        review.run(*outputs)
    if review.skipped:
        total = review.reviewed + review.skipped
        raise KeelbackError(f"skipped {review.skipped:,} of {total:,} games, and reviewed the rest")
    return 0


def _analyst(arguments: argparse.Namespace, limits: Limits) -> AbstractContextManager[Analyst]:
    return open_analyst(arguments.engine, limits, arguments.threads or 1, arguments.timeout)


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
