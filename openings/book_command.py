"""`keelback book`: making a Polyglot book from a user's games, and looking into one."""

import argparse
from pathlib import Path

import chess

from ..common.arguments import add_encoding_argument
from ..common.errors import KeelbackError
from ..common.outputs import check_outputs, write_atomically
from ..common.progress import advance, note, progress_bar
from ..common.table import format_table
from ..common.terminal import say, warn
from ..common.textfile import TextFile
from ..formats.notation import numbered
from ..formats.pasted import looks_like_a_position, parse_pasted
from ..formats.pgn import parse_game
from ..formats.pgn_games import GameText, split_games
from ..formats.problems import Problems
from ..formats.tags import parse_tags
from .book import Book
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
    add("--variations", action="store_true", help="read them too, and leave out moves marked ?")
    add("--player", metavar="NAME", help="only the moves of players whose names contain this")
    add("--colour", "--color", type=str.lower, choices=chess.COLOR_NAMES, help="only this side's")
    add("--overwrite", action="store_true", help="replace the book if it exists")
    build.set_defaults(action=_build)

    show = actions.add_parser("show", help="list a book's moves in a position")
    show.add_argument("book", type=Path, metavar="BOOK.bin")
    text = "a FEN, or moves from the start (default: the start)"
    show.add_argument("position", nargs="*", metavar="FEN|MOVES", help=text)
    show.set_defaults(action=_show)


def run(arguments: argparse.Namespace) -> int:
    arguments.action(arguments)
    return 0


def _show(arguments: argparse.Namespace) -> None:
    text = " ".join(arguments.position)
    board = parse_pasted(text if looks_like_a_position(text) else f"startpos moves {text}", warn)
    weights = Book(arguments.book).weights(board)
    rows = [
        [numbered(board, move), f"{weight:,}", f"{weight / weights.total():.1%}"]
        for move, weight in weights.most_common()
    ]
    say(
        format_table([["Move", "Weight", "Share"], *rows]) if rows else "The book has no move here."
    )


def _build(arguments: argparse.Namespace) -> None:
    if min(arguments.plies, arguments.min_games) < 1:
        raise KeelbackError("--plies and --min-games must be 1 or more")
    if ".pgn" in map(str.lower, arguments.book.suffixes):
        raise KeelbackError(f"the last name is the book to write, and cannot be {arguments.book}")
    check_outputs([arguments.book], inputs=arguments.games, overwrite=arguments.overwrite)
    files = [TextFile(path, arguments.encoding) for path in arguments.games]

    builder = BookBuilder(heeds_marks=arguments.variations)
    games, problems = _add_games(builder, files, arguments)
    if not games:
        whose = f" of {arguments.player!r}" if arguments.player else ""
        raise problems[0].nothing_usable(f"games{whose}")
    entries = builder.entries(arguments.min_games)
    if not len(entries):
        raise KeelbackError(
            f"the book would be empty: no move that scored is in {arguments.min_games} or more"
            f" of the {games:,} games"
        )
    write_atomically(arguments.book, entries.tobytes())
    skipped = sum(file.count for file in problems)
    say(f"{arguments.book}: {len(entries):,} moves from {games:,} games, {skipped:,} skipped")


def _add_games(
    builder: BookBuilder, files: list[TextFile], arguments: argparse.Namespace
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
                    games += _add_game(builder, text, arguments, file_problems)
                except KeelbackError as error:
                    file_problems.skip(text.place, error)
                kilobytes = int(bytes_before + file.size * file.share_read) // 1000
                advance(progress, kilobytes - progress.n, f"{games:,} games")
            if not number:
                raise file_problems.nothing_usable("games: it does not look like PGN")
            bytes_before += file.size
    return games, problems


def _add_game(
    builder: BookBuilder, text: GameText, arguments: argparse.Namespace, problems: Problems
) -> bool:
    """Was any of it wanted?"""
    tags, player = parse_tags(text.tags), (arguments.player or "").casefold()
    colours = [
        colour
        for colour, name in zip(chess.COLORS, ("white", "black"), strict=True)
        if arguments.colour in (None, name) and player in tags[name.title()].casefold()
    ]
    if colours:
        game = parse_game(
            text,
            variations=arguments.variations,
            plies=arguments.plies,
            warn=lambda message: problems.remark(f"game {text.number}: {message}"),
        )
        builder.add(game, colours)
    return bool(colours)
