"""`keelback explain`: draw the tree that a search builds."""

import argparse
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from ...common.arguments import add_encoding_argument, whole_number
from ...common.errors import KeelbackError
from ...common.outputs import check_outputs, check_suffix, write_atomically
from ...common.table import format_table
from ...common.terminal import say
from ...common.textfile import TextFile
from ..arguments import board_from_fen
from .drawing.as_html import tree_html
from .drawing.as_json import tree_json
from .drawing.as_svg import tree_svg
from .drawing.as_text import tree_text
from .monte_carlo import DEFAULT_PLAYOUTS, MAX_PLAYOUTS
from .searches import (
    ALGORITHMS,
    CHESS_DEPTH,
    NODES_DRAWN,
    Request,
    Searched,
    algorithm_for,
    search_chess,
    search_game,
    search_tree,
)
from .textbook.notation import MAX_CHARACTERS, parse_tree
from .textbook.tree import MAX_LEVELS, Tree, with_names
from .tictactoe import TicTacToe
from .trace import MAX_VISITS, SearchTooLargeError

MAX_DEPTH = 20
STANDARD_OUTPUT = Path("-")
FORMS = {
    "svg": (tree_svg, "a picture"),
    "json": (tree_json, "JSON"),
    "html": (tree_html, "a page that steps through the search"),
}
FLAGS_OF = {"board": "game", "root": "tree", "names": "tree", "free_leaves": "tree"}

Search = Callable[[], Searched]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    def add_number(flag: str, least: int, most: int, meaning: str) -> None:
        add(flag, type=whole_number(least, most), metavar="N", help=meaning)

    add, subject = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    subject("--fen", help="a chess position (default: the start of a game)")
    subject("--tree", metavar="FILE", help="a textbook tree, or a file of it")
    subject("--game", type=lambda name: name.lower().replace("-", ""), choices=["tictactoe"])
    add("--board", help="for tic-tac-toe, row by row, as in X.O/.X./... (default: empty)")
    add("--algorithm", choices=ALGORITHMS, help="default: alphabeta, or what the tree needs")
    add_number("--depth", 1, MAX_DEPTH, f"plies (default: {CHESS_DEPTH} of chess, or else all)")
    add_number("--playouts", 1, MAX_PLAYOUTS, f"for mcts (default: {DEFAULT_PLAYOUTS})")
    add_number("--seed", 0, 2**63, "for its random games")
    meaning = "try the most promising chess moves first (default: on)"
    add("--ordering", action=argparse.BooleanOptionalAction, help=meaning)
    add("--root", type=str.lower, choices=("max", "min"), help="who chooses first in a tree")
    add("--names", action="store_true", help="name a tree's nodes A, B1, B2, C1 and so on")
    add("--free-leaves", action="store_true", help="mark leaves that cannot change the choice")
    meaning = f"levels to draw below the root (default: as many as {NODES_DRAWN} nodes allow)"
    add_number("--levels", 1, MAX_LEVELS, meaning)
    add_encoding_argument(parser)
    output = parser.add_mutually_exclusive_group().add_argument
    for name, (_, what) in FORMS.items():
        meaning = f"write {what} to FILE, or to standard output"
        output(
            f"--{name}", type=Path, nargs="?", const=STANDARD_OUTPUT, metavar="FILE", help=meaning
        )
    output("--compare", action="store_true", help="count the nodes of each algorithm; draw nothing")
    add("--overwrite", action="store_true", help="replace FILE if it exists")


def run(arguments: argparse.Namespace) -> int:
    form = next((name for name in FORMS if getattr(arguments, name)), None)
    file = getattr(arguments, form) if form else STANDARD_OUTPUT
    if file != STANDARD_OUTPUT:
        check_suffix(file, f".{form}")
        source = Path(arguments.tree) if arguments.tree and _is_file(arguments.tree) else None
        check_outputs([file], inputs=[source], overwrite=arguments.overwrite)

    chosen, rivals = _searches(arguments)
    if arguments.compare:
        say(_comparison(rivals))
        return 0

    searched = chosen()
    shows_all = arguments.json and not arguments.game  # which has half a million nodes
    levels = MAX_LEVELS if shows_all else searched.levels_that_fit(NODES_DRAWN)
    explanation = searched.explain(arguments.levels or levels)
    text = FORMS[form][0](explanation) if form else tree_text(explanation)
    if file == STANDARD_OUTPUT:
        say(text)
    else:
        write_atomically(file, text + "\n")
        say(explanation.summary())
    return 0


def _searches(arguments: argparse.Namespace) -> tuple[Search, dict[str, Search]]:
    """The search that was asked for, and by name those that --compare runs."""
    for flag, subject in FLAGS_OF.items():
        if getattr(arguments, flag) and getattr(arguments, subject) is None:
            raise KeelbackError(f"--{flag.replace('_', '-')} goes with --{subject}")
    asked = Request(arguments.algorithm, arguments.depth, arguments.playouts, arguments.seed or 0)
    plain, pruned = (replace(asked, algorithm=n, playouts=None) for n in ("minimax", "alphabeta"))
    if arguments.tree is None and not arguments.game:
        search = partial(search_chess, board_from_fen(arguments.fen))
        return partial(search, asked, arguments.ordering is not False), {
            "minimax": partial(search, plain, False),
            "alpha-beta": partial(search, pruned, False),
            "alpha-beta, ordered": partial(search, pruned, True),
        }
    if arguments.ordering:
        raise KeelbackError("--ordering is for chess: other games are searched left to right")
    if arguments.game:
        game = TicTacToe(arguments.board) if arguments.board else TicTacToe()
        search = partial(search_game, game, title=f". MAX is {game.mover}")
    else:
        tree = _read_tree(arguments.tree, arguments.encoding)
        tree = with_names(tree) if arguments.names else tree
        sign = -1 if (arguments.root or tree.chooser) == "min" else 1
        search = partial(search_tree, tree, sign=sign, marks_free_leaves=arguments.free_leaves)
        if only := algorithm_for(tree):
            return partial(search, asked), {only: partial(search, asked)}
    rivals: dict[str, Search] = {"minimax": partial(search, plain)}
    return partial(search, asked), rivals | {"alpha-beta": partial(search, pruned)}


def _is_file(source: str) -> bool:
    """A tree ends in a bracket, and begins with one or has a title line."""
    is_begun = source.lstrip().startswith(("[", "{")) or "\n" in source
    return not (is_begun and source.rstrip().endswith(("]", "}")))


def _read_tree(source: str, encoding: str | None) -> Tree:
    if not _is_file(source):
        return parse_tree(source)
    lines, length = [], 0
    for line in TextFile(source, encoding):
        lines.append(line)
        if (length := length + len(line) + 1) > MAX_CHARACTERS + 1:
            break  # enough for parse_tree to refuse
    return parse_tree("\n".join(lines))


def _comparison(searches: dict[str, Search]) -> str:
    rows = [["Search", "Value", "Nodes", "Leaves", "Saved"]]
    plain_nodes = None
    for index, (name, search) in enumerate(searches.items()):
        try:
            found = search().explain(levels=0)
        except SearchTooLargeError:
            rows.append([name, "", f"over {MAX_VISITS:,}", "", ""])
            continue
        saved = f"{1 - found.nodes / plain_nodes:.1%}" if plain_nodes else ""
        plain_nodes = found.nodes if index == 0 else plain_nodes
        value = found.value_text(found.root)
        rows.append([name, value, f"{found.nodes:,}", f"{found.leaves:,}", saved])
    return format_table(rows)
