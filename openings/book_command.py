"""`keelback book build`: a Polyglot book from a user's games."""

import argparse
from pathlib import Path

from ..common.arguments import add_encoding_argument
from ..common.errors import KeelbackError
from ..common.outputs import check_outputs, write_atomically
from ..common.progress import advance, note, progress_bar
from ..common.textfile import TextFile
from ..formats.pgn import parse_game
from ..formats.pgn_games import split_games
from ..formats.problems import Problems
from .book_builder import BookBuilder

DEFAULT_PLIES = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
    build = actions.add_parser("build", help="make a book from games")
    add_encoding_argument(build)
    add = build.add_argument
    add("games", type=Path, nargs="+", metavar="GAMES.pgn", help="the games to learn from")
    add("book", type=Path, metavar="OUT.bin", help="the book to write")
    add(
        "--plies",
        type=int,
        default=DEFAULT_PLIES,
        metavar="N",
        help="how far to follow each game (default: %(default)s)",
    )
    add(
        "--min-games",
        type=int,
        default=1,
        metavar="N",
        help="leave out moves that were played in fewer games (default: %(default)s)",
    )
    add("--overwrite", action="store_true", help="replace the book if it exists")


def run(arguments: argparse.Namespace) -> int:
    if min(arguments.plies, arguments.min_games) < 1:
        raise KeelbackError("--plies and --min-games must be 1 or more")
    if arguments.book.suffix.lower() == ".pgn":
        raise KeelbackError(f"the last name is the book to write, and cannot be {arguments.book}")
    check_outputs([arguments.book], inputs=arguments.games, overwrite=arguments.overwrite)
    files = [TextFile(path, arguments.encoding) for path in arguments.games]

    builder = BookBuilder()
    games, problems = _add_games(builder, files, arguments.plies)
    if not games:
        raise problems[0].nothing_usable("games")
    entries = builder.entries(arguments.min_games)
    if not len(entries):
        raise KeelbackError(
            f"the book would be empty: no move that scored is in {arguments.min_games} or more"
            f" of the {games:,} games"
        )
    write_atomically(arguments.book, entries.tobytes())
    skipped = sum(file.count for file in problems)
    print(f"{arguments.book}: {len(entries):,} moves from {games:,} games, {skipped:,} skipped")
    return 0


def _add_games(
    builder: BookBuilder, files: list[TextFile], plies: int
) -> tuple[int, list[Problems]]:
    games = 0
    with progress_bar(sum(file.size for file in files) // 1000 or None, "kB") as progress:
        problems = [Problems(file.path, note) for file in files]
        bytes_before = 0
        for file, file_problems in zip(files, problems, strict=True):
            number = 0
            for text in split_games(file, file_problems.pass_over, line_by_line=True):
                number = text.number
                try:
                    builder.add(parse_game(text, variations=False, plies=plies))
                    games += 1
                except KeelbackError as error:
                    file_problems.skip(text.place, error)
                kilobytes = int(bytes_before + file.size * file.share_read) // 1000
                advance(progress, kilobytes - progress.n, f"{games:,} games")
            if not number:
                raise file_problems.nothing_usable("games: it does not look like PGN")
            bytes_before += file.size
    return games, problems
