"""Which search explains what: chess, a textbook tree, or any other game."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import chess

from ...common.errors import KeelbackError
from ...common.terminal import printable
from ...engine.reference import piece_square
from ...engine.reference.chess_game import Evaluation
from ...engine.reference.game import Game
from ...engine.reference.monte_carlo import MonteCarlo
from .explainer import ChessExplainer, GameExplainer
from .explanation import Explanation, levels_that_fit
from .monte_carlo import DEFAULT_PLAYOUTS, MonteCarloExplainer, by_rollouts, explain_chess
from .own_game import FollowedGame
from .textbook.explainer import TextbookExplainer, check_tree
from .textbook.max_n import explain_max_n
from .textbook.tree import MAX_LEVELS, TextbookGame, Tree

ALGORITHMS = ("minimax", "alphabeta", "expectiminimax", "maxn", "mcts")
CHESS_DEPTH = 2
NODES_DRAWN = 600  # unless told otherwise, draw the levels that hold no more than this


class Searched(Protocol):
    def levels_that_fit(self, nodes: int) -> int: ...
    def explain(self, levels: int) -> Explanation: ...


@dataclass(frozen=True)
class Request:
    algorithm: str | None = None
    depth: int | None = None
    playouts: int | None = None
    seed: int = 1

    def __post_init__(self) -> None:
        if self.algorithm == "mcts" and self.depth:
            raise KeelbackError("mcts has no depth: give it a number of playouts")
        if self.algorithm != "mcts" and self.playouts:
            raise KeelbackError("playouts are for the algorithm mcts")

    def for_two_without_dice(self, game: str) -> str:
        if self.algorithm in ("expectiminimax", "maxn"):
            lack = "two players" if self.algorithm == "maxn" else "no chance nodes"
            raise KeelbackError(f"{game} has {lack}: {self.algorithm} is for --tree")
        return self.algorithm or "alphabeta"


def search_chess(
    board: chess.Board, request: Request, ordering: bool, evaluate: Evaluation | None = None
) -> Searched:
    if (algorithm := request.for_two_without_dice("chess")) == "mcts":
        return explain_chess(board, request.playouts or DEFAULT_PLAYOUTS, evaluate)
    depth = request.depth or CHESS_DEPTH
    return ChessExplainer(board, algorithm, depth, ordering, evaluate or piece_square.evaluate)


def search_game(
    own: Game[Any],
    request: Request,
    evaluate: Callable[[Any], float] | None = None,
    title: str = "",
) -> Searched:
    """With no dice, expectiminimax is minimax, and so is max-n for two."""
    game = FollowedGame(own, evaluate)
    if request.algorithm != "mcts":
        is_plain = request.algorithm in ("expectiminimax", "maxn")
        algorithm = "minimax" if is_plain else request.algorithm or "alphabeta"
        return GameExplainer(game, algorithm, request.depth or MAX_LEVELS, title)
    search = by_rollouts(game, request.seed)
    if evaluate:
        search = MonteCarlo(game, lambda: max(-1, min(game.estimate(), 1)))
    playouts = request.playouts or DEFAULT_PLAYOUTS
    return MonteCarloExplainer(search, playouts, lambda move: (printable(str(move)), ""), title)


def algorithm_for(tree: Tree) -> str | None:
    """The only one that can search it, if there is just one."""
    if any(node.utilities for node in tree.walk()):
        return "maxn"
    return "expectiminimax" if tree.has_chance() else None


def search_tree(tree: Tree, request: Request, sign: int, marks_free_leaves: bool) -> Searched:
    check_tree(tree, sign)
    needed = algorithm_for(tree)
    algorithm = request.algorithm or needed or "alphabeta"
    if needed and algorithm != needed:
        cause = "utilities" if needed == "maxn" else "chance nodes"
        raise KeelbackError(f"this tree has {cause}, so it needs --algorithm {needed}")
    if algorithm in ("maxn", "mcts") and (marks_free_leaves or request.depth):
        raise KeelbackError(f"--free-leaves and --depth do not go with {algorithm}")
    if algorithm == "maxn":
        if not needed or sign < 0:
            raise KeelbackError("maxn needs leaves like (3, 1, 2), and has no MIN")
        return _MaxN(tree)
    if algorithm != "mcts":
        return TextbookExplainer(
            tree, algorithm, request.depth or MAX_LEVELS, sign, marks_free_leaves
        )

    game, sizes = TextbookGame(tree, sign), [abs(node.value or 0) for node in tree.walk()]
    scale = max(filter(math.isfinite, sizes), default=0) or 1
    scale *= 2 if math.inf in sizes else 1

    def label(move: int) -> tuple[int, str]:
        return move, game.node.children[move - 1].name

    search, playouts = by_rollouts(game, request.seed, scale), request.playouts or DEFAULT_PLAYOUTS
    title = f", with values divided by {scale:g}"
    return MonteCarloExplainer(search, playouts, label, title, sign, tree.leaves())


@dataclass(frozen=True)
class _MaxN:
    tree: Tree

    def levels_that_fit(self, nodes: int) -> int:
        return levels_that_fit(self.tree, nodes, lambda node: node.children)

    def explain(self, levels: int) -> Explanation:
        return explain_max_n(self.tree, levels)
