"""`keelback explain`: draw the tree that minimax or alpha-beta searches."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...common.arguments import add_encoding_argument, whole_number
from ...common.errors import KeelbackError
from ...common.outputs import check_outputs, check_suffix, write_atomically
from ...common.table import format_table
from ...common.terminal import say
from ...common.textfile import TextFile
from ..arguments import board_from_fen
from .as_json import tree_json
from .as_svg import tree_svg
from .as_text import tree_text
from .explainer import ChessExplainer, Explainer, TextbookExplainer
from .textbook_tree import MAX_CHARACTERS, MAX_LEVELS, Tree, parse_tree
from .trace import MAX_VISITS, SearchTooLargeError

DEFAULT_DEPTH = 2
MAX_DEPTH = 20
NODES_DRAWN = 600  # unless --levels says otherwise, draw the levels that hold no more than this
STANDARD_OUTPUT = Path("-")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    subject = parser.add_mutually_exclusive_group()
    subject.add_argument("--fen", help="a chess position (default: the start of a game)")
    subject.add_argument("--tree", metavar="FILE", help="a textbook tree: JSON, or a file of it")
    parser.add_argument(
        "--depth",
        type=whole_number(1, MAX_DEPTH),
        metavar="N",
        help=f"plies of chess to search (default: {DEFAULT_DEPTH})",
    )
    parser.add_argument(
        "--algorithm",
        choices=("minimax", "alphabeta", "expectiminimax"),
        help="default: alphabeta, or expectiminimax for a tree with chance nodes",
    )
    parser.add_argument(
        "--ordering",
        action=argparse.BooleanOptionalAction,
        help="try the most promising chess moves first (default: on)",
    )
    parser.add_argument(
        "--levels",
        type=whole_number(1, MAX_LEVELS),
        metavar="N",
        help=f"levels to draw below the root (default: as many as {NODES_DRAWN} nodes allow)",
    )
    add_encoding_argument(parser)
    output = parser.add_mutually_exclusive_group()
    for flag, what in (("--svg", "a picture"), ("--json", "JSON")):
        output.add_argument(
            flag,
            type=Path,
            nargs="?",
            const=STANDARD_OUTPUT,
            metavar="FILE",
            help=f"write {what} to FILE, or to standard output",
        )
    output.add_argument(
        "--compare", action="store_true", help="count the nodes of each algorithm; draw nothing"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace FILE if it exists")


def run(arguments: argparse.Namespace) -> int:
    file = arguments.svg or arguments.json
    if file not in (None, STANDARD_OUTPUT):
        check_suffix(file, ".svg" if arguments.svg else ".json")
        source = Path(arguments.tree) if arguments.tree and _is_file(arguments.tree) else None
        check_outputs([file], inputs=[source], overwrite=arguments.overwrite)

    chosen, rivals = _chess(arguments) if arguments.tree is None else _textbook(arguments)
    if arguments.compare:
        say(_comparison(rivals))
        return 0

    explainer = chosen()
    levels = MAX_LEVELS if arguments.json else explainer.levels_that_fit(NODES_DRAWN)
    explanation = explainer.explain(arguments.levels or levels)
    render = tree_svg if arguments.svg else tree_json if arguments.json else tree_text
    if file in (None, STANDARD_OUTPUT):
        say(render(explanation))
    else:
        write_atomically(file, render(explanation) + "\n")
        say(explanation.summary())
    return 0


Search = Callable[[], Explainer[Any]]


def _chess(arguments: argparse.Namespace) -> tuple[Search, dict[str, Search]]:
    """The search that was asked for, and by name those that --compare runs."""
    if arguments.algorithm == "expectiminimax":
        raise KeelbackError("chess has no chance nodes: expectiminimax is for --tree")
    board = board_from_fen(arguments.fen)
    depth = arguments.depth or DEFAULT_DEPTH

    def search(algorithm: str, ordering: bool) -> Search:
        return lambda: ChessExplainer(board, algorithm, depth, ordering)

    return search(arguments.algorithm or "alphabeta", arguments.ordering is not False), {
        "minimax": search("minimax", ordering=False),
        "alpha-beta": search("alphabeta", ordering=False),
        "alpha-beta, ordered": search("alphabeta", ordering=True),
    }


def _textbook(arguments: argparse.Namespace) -> tuple[Search, dict[str, Search]]:
    if arguments.depth or arguments.ordering:
        raise KeelbackError(
            "--depth and --ordering are for chess: a tree is searched left to right, to its leaves"
        )
    tree = _read_tree(arguments.tree, arguments.encoding)

    def search(algorithm: str) -> Search:
        return lambda: TextbookExplainer(tree, algorithm)

    if not tree.has_chance():
        rivals = {"minimax": search("minimax"), "alpha-beta": search("alphabeta")}
        return search(arguments.algorithm or "alphabeta"), rivals
    if arguments.algorithm not in (None, "expectiminimax"):
        raise KeelbackError("this tree has chance nodes, so it needs --algorithm expectiminimax")
    return search("expectiminimax"), {"expectiminimax": search("expectiminimax")}


def _is_file(source: str) -> bool:
    return not (source.lstrip().startswith(("[", "{")) and source.rstrip().endswith(("]", "}")))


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
