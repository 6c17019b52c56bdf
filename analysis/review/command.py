"""`keelback analyse`: the best lines in a position, or a review of the games in a PGN file."""

import argparse
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

import chess

from ...common.arguments import add_encoding_argument, positive_float, whole_number
from ...common.cores import usable_cores
from ...common.errors import KeelbackError
from ...common.outputs import check_outputs, check_suffix
from ...common.terminal import say, warn
from ...common.textfile import TextFile
from ...engine.api import MAX_WORKERS, Engine
from ...engine.core.scores import MAX_DEPTH
from ...engine.driver.searchers import MAX_THREADS
from ...engine.limits import Limits
from ...formats.pasted import looks_like_a_position, parse_pasted
from ...formats.pgn import parse_game
from ...formats.pgn_games import split_games
from ...formats.positions import holds_games, position_lines
from ...formats.problems import Problems
from ...openings.names import OpeningNames, load_names
from ...runners.engine_spec import DEFAULT_TIMEOUT
from ...runners.sole_engine import SoleEngine
from ..arguments import MAX_MOVETIME, board_from_fen
from ..diagram import show_board
from .analyst import HASH_MB, Analyst, KeelbackAnalyst, UciAnalyst
from .api import SECONDS_A_MOVE
from .file_review import FileReview, GamesToReview
from .outputs.as_data import CsvForm, JsonForm, PuzzleForm
from .outputs.as_html import PageForm
from .outputs.as_pgn import PgnForm
from .outputs.as_text import lines_text
from .panel import Panel
from .selection import Selection, game_numbers

POSITION_MOVETIME = 3000  # milliseconds
GAME_MOVETIME = round(1000 * SECONDS_A_MOVE)
DEFAULT_LINES = 3
MAX_LINES = 256
MAX_NODES = 10**15
MAX_THREADS_OF_ANY_ENGINE = 1024
FILE_NAME = re.compile(r"\.(?:pgn|fen|epd|txt|gz|bz2|xz|zst)$", re.IGNORECASE)  # not move 1
# PGN comes last: the page shows the user's own comments, which annotating then adds to.
OUTPUTS = {
    "html": (PageForm, ".html", "the review as a web page"),
    "json": (JsonForm, ".json", "the review and the report as JSON"),
    "csv": (CsvForm, ".csv", "the report as CSV"),
    "puzzles": (PuzzleForm, ".epd", "the errors as EPD puzzles"),
    "pgn": (PgnForm, ".pgn", "the annotated games"),
}
FOR_GAMES_ONLY = (*OUTPUTS, "player", "games", "names")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    def add_number(flag: str, most: int, meaning: str, metavar: str = "N") -> None:
        parser.add_argument(flag, type=whole_number(1, most), metavar=metavar, help=meaning)

    subject = "a position, moves, files of games, a file of positions, or - for the standard input"
    parser.add_argument("subject", nargs="+", metavar="FEN|FILE", help=subject)
    defaults = f"{POSITION_MOVETIME} for a FEN, {GAME_MOVETIME} in games"
    add_number("--movetime", MAX_MOVETIME, f"milliseconds a position (default: {defaults})", "MS")
    add_number("--depth", MAX_DEPTH, "plies to search in each position")
    add_number("--nodes", MAX_NODES, "nodes to search in each position")
    threads = f"threads to search with (default: 1; Keelback takes up to {MAX_THREADS})"
    add_number("--threads", MAX_THREADS_OF_ANY_ENGINE, threads)
    add_number("--lines", MAX_LINES, f"best lines to show for a FEN (default: {DEFAULT_LINES})")
    add = parser.add_argument
    add("--player", metavar="NAME", help="only the games of players whose names contain this")
    add("--games", type=game_numbers, metavar="NUMBERS", help="only these, as in 3,7-9,20-")
    add_number("--concurrency", MAX_WORKERS, "games to review at once (default: to use all cores)")
    add("--names", type=Path, metavar="FILE|FOLDER", help="a table of the names of openings")
    for name, (_, _, meaning) in OUTPUTS.items():
        add(f"--{name}", type=Path, metavar="FILE", help=f"write {meaning}")
    parser.add_argument("--overwrite", action="store_true", help="replace outputs that exist")
    add_encoding_argument(parser)
    engine = parser.add_mutually_exclusive_group()
    engine.add_argument("--eval-file", type=Path, metavar="FILE", help="analyse with this network")
    engine.add_argument("--engine", metavar="COMMAND", help="analyse with another UCI engine")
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
            return _review_games(arguments, [GamesToReview("the text", subject.splitlines())])
        if len(arguments.subject) > 1 and any(map(os.path.exists, arguments.subject)):
            return _review_files(
                arguments, [TextFile(n, arguments.encoding) for n in arguments.subject]
            )
    file = TextFile(subject, arguments.encoding)
    if not holds_games(file.first_lines()) and any(position_lines(file.first_lines())):
        problems = Problems(Path(file.name))
        status = _analyse_positions(arguments, _positions_in(file, problems))
        if problems.count:
            raise KeelbackError(f"skipped {problems.count:,} of the positions in {file.name}")
        return status
    return _review_files(arguments, [file])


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
    if flag := next((name for name in FOR_GAMES_ONLY if getattr(arguments, name)), None):
        raise KeelbackError(f"--{flag} is for reviews of games, which need a PGN file")
    with closing(_analyst(arguments, _limits(arguments, POSITION_MOVETIME))) as analyst:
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


def _review_files(arguments: argparse.Namespace, files: list[TextFile]) -> int:
    def games_in(file: TextFile) -> GamesToReview:
        return GamesToReview(file.name, file, file.size or 1, lambda: file.share_read)

    for file in files[1:]:
        file.share_read = 0
    return _review_games(arguments, list(map(games_in, files)), [file.path for file in files])


def _review_games(
    arguments: argparse.Namespace, sources: list[GamesToReview], inputs: Iterable[Path] = ()
) -> int:
    if arguments.lines:
        raise KeelbackError("--lines is for a FEN: a review gives one better line for a move")
    paths = {name: path for name in OUTPUTS if (path := getattr(arguments, name))}
    for name, path in paths.items():
        check_suffix(path, OUTPUTS[name][1])
    inputs = [*inputs, arguments.names, arguments.eval_file]
    check_outputs(paths.values(), inputs=inputs, overwrite=arguments.overwrite)
    names, limits = _names(arguments), _limits(arguments, GAME_MOVETIME)
    selection = Selection(arguments.games or Selection.numbers, arguments.player)
    size = arguments.concurrency or max(usable_cores() // (arguments.threads or 1), 1)
    with closing(Panel(lambda: _analyst(arguments, limits), size)) as panel:
        credit = f"Reviewed by {panel.name} at {_in_words(limits)} a move. Scores are for White."
        review = FileReview(panel, selection, names)
        review.run(sources, {p: OUTPUTS[name][0](panel.name, credit) for name, p in paths.items()})
    if review.skipped:
        total = review.totals.games + review.skipped
        raise KeelbackError(f"skipped {review.skipped:,} of {total:,} games, and reviewed the rest")
    return 0


def _names(arguments: argparse.Namespace) -> OpeningNames | None:
    if not arguments.names:
        return None
    names = load_names(arguments.names, arguments.encoding)
    for problem in names.problems:
        warn(f"keelback: skipped {problem}")
    return names


def _analyst(arguments: argparse.Namespace, limits: Limits) -> Analyst:
    threads = arguments.threads or 1
    if arguments.engine:
        return UciAnalyst(SoleEngine(arguments.engine), limits, threads, arguments.timeout)
    engine = Engine(hash_mb=HASH_MB, threads=threads, eval_file=arguments.eval_file)
    return KeelbackAnalyst(engine, limits)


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
