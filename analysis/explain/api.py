"""An explanation, for Python programs."""

from collections.abc import Callable
from typing import Any

import chess

from ...engine.arguments import board_of, one_of, refusal, whole
from ...engine.reference.game import Game
from .drawing.as_html import tree_html
from .drawing.as_json import tree_json
from .drawing.as_svg import tree_svg
from .drawing.as_text import tree_text
from .explanation import Explanation
from .monte_carlo import MAX_PLAYOUTS
from .own_game import as_value
from .searches import NODES_DRAWN, Request, search_chess, search_game
from .textbook.tree import MAX_LEVELS


class Explained:
    """A finished search. `print` it, or let a notebook draw it."""

    def __init__(self, explanation: Explanation) -> None:
        self._explanation = explanation
        self.value = explanation.root.value  # for the player who was to move
        self.best_line = list(map(str, explanation.best_line))
        self.nodes, self.leaves = explanation.nodes, explanation.leaves

    def __str__(self) -> str:
        return tree_text(self._explanation)

    def svg(self) -> str:
        return tree_svg(self._explanation)

    def html(self) -> str:
        return tree_html(self._explanation)

    def json(self) -> str:
        return tree_json(self._explanation)

    _repr_svg_ = svg


def explain(
    game: Game[Any] | chess.Board | str,
    algorithm: str = "alphabeta",
    *,
    depth: int | None = None,
    playouts: int | None = None,
    evaluate: Callable[[Any], float] | None = None,
    levels: int | None = None,
    seed: int = 1,
) -> Explained:
    """Search a game of your own, or a chess position, from where it stands."""
    request = Request(
        one_of("algorithm", algorithm, ("minimax", "alphabeta", "mcts")),
        None if depth is None else whole("depth", depth, 1, MAX_LEVELS),
        None if playouts is None else whole("playouts", playouts, 1, MAX_PLAYOUTS),
        whole("seed", seed, None),
    )
    levels = None if levels is None else whole("levels", levels, 1, MAX_LEVELS)
    if evaluate is not None and not callable(evaluate):
        raise refusal("evaluate", "a function", evaluate)
    if isinstance(game, chess.Board | str):
        own = evaluate and (lambda board: round(as_value("evaluate", evaluate(board))))
        searched = search_chess(board_of(game), request, True, own)
    elif all(callable(getattr(game, name, None)) for name in ("result", "moves", "play", "undo")):
        searched = search_game(game, request, evaluate)
    else:
        raise refusal("game", "a chess.Board, or have result, moves, play and undo", game)
    return Explained(searched.explain(levels or searched.levels_that_fit(NODES_DRAWN)))
