"""Runs the reference Monte Carlo search, and turns its tree into an `Explanation`."""

import math
import random
from collections.abc import Callable, Sequence
from typing import Generic

import chess

from ...common.errors import KeelbackError
from ...engine.core import params
from ...engine.reference.chess_game import ChessGame, Evaluation
from ...engine.reference.game import Game, Move
from ...engine.reference.monte_carlo import Branch, MonteCarlo, rollout
from .explainer import for_max
from .explanation import Explanation, Node, Playout, levels_that_fit
from .textbook.tree import MAX_LEVELS

DEFAULT_PLAYOUTS, MAX_PLAYOUTS = 100, 100_000


class MonteCarloExplainer(Generic[Move]):
    """`label` gives a node's move and name, before that move is played."""

    def __init__(
        self,
        search: MonteCarlo[Move],
        playouts: int,
        label: Callable[[Move], tuple[str | int, str]],
        title: str = "",
        sign: int = 1,
        total_leaves: int | None = None,
    ) -> None:
        if search.game.result() is not None:
            raise KeelbackError("the game is over, so there is nothing to search")
        self._search, self._label, self._sign = search, label, sign
        self._title, self._total_leaves = f"Monte Carlo tree search{title}", total_leaves
        self._history: list[tuple[list[Branch[Move]], float]] = []
        for _ in range(playouts):
            before = search.root.total
            if not (path := search.playout()):
                break
            if len(path) > MAX_LEVELS:
                raise KeelbackError(f"the tree is more than {MAX_LEVELS} levels deep")
            self._history.append((path, for_max(search.root.total - before, -sign)))

    def levels_that_fit(self, nodes: int) -> int:
        return levels_that_fit(self._search.root, nodes, _tried)

    def explain(self, levels: int) -> Explanation:
        nodes: dict[int, Node] = {}
        root = self._describe(self._search.root, self._sign, nodes)
        line, branch = [], self._search.best_child(self._search.root)
        while branch:
            line.append(nodes[id(branch)])
            branch = self._search.best_child(branch)
        for node in root, *line:
            node.best = True
        root.value, root.is_proven, root.prior = line[0].value, False, None
        leaves = sum(not node.children for node in nodes.values())
        return Explanation(
            title=self._title,
            algorithm="mcts",
            root=root,
            best_line=[node.move or 0 for node in line],
            line_names=[node.name for node in line],
            nodes=root.hide_below(levels),
            leaves=leaves,
            total_leaves=self._total_leaves,
            number=lambda value: f"{value:+.2f}",
            playouts=[
                Playout([nodes[id(branch)] for branch in path[: levels + 1]], value)
                for path, value in self._history
            ],
        )

    def _describe(self, branch: Branch[Move], sign: int, nodes: dict[int, Node]) -> Node:
        node = nodes[id(branch)] = Node(None, "max" if sign > 0 else "min")
        node.value, node.is_proven = for_max(branch.value, -sign), branch.proof is not None
        node.visits, node.prior = branch.visits, branch.prior
        for child in _tried(branch):
            assert child.move is not None
            label = self._label(child.move)
            self._search.game.play(child.move)
            node.children.append(self._describe(child, -sign, nodes))
            self._search.game.undo()
            node.children[-1].move, node.children[-1].name = label
        node.kind = node.kind if node.children else "leaf"
        return node


def by_rollouts(game: Game[Move], seed: int, scale: float = 1) -> MonteCarlo[Move]:
    rng = random.Random(seed)
    return MonteCarlo(game, lambda: max(-1, min(rollout(game, rng) / scale, 1)), scale=scale)


def explain_chess(
    board: chess.Board, playouts: int, evaluate: Evaluation | None = None
) -> MonteCarloExplainer[chess.Move]:
    """With the engine's own policy, and its value unless there is another."""
    from ...engine.compiled.monte_carlo import MonteCarloSearcher
    from ...engine.compiled.network import SHIPPED_NETWORK, load_network
    from ...engine.compiled.policy_file import SHIPPED_POLICY, load_policy

    engine, game = MonteCarloSearcher(), ChessGame(board, evaluate or (lambda _: 0), ordering=False)
    engine.set_network(load_network(SHIPPED_NETWORK))
    engine.set_policy(load_policy(SHIPPED_POLICY))

    def judge() -> float:
        if not evaluate:
            return engine.impression_of(game.board)[0]
        return math.sin(math.atan(game.estimate() / params.MCTS_VALUE_SCALE))

    def policy(moves: Sequence[chess.Move]) -> list[float]:
        return list(map(engine.impression_of(game.board)[1].__getitem__, moves))

    search = MonteCarlo(
        game, judge, policy, 1, params.MCTS_EXPLORATION, params.MCTS_UNTRIED_DISCOUNT
    )
    title = f". MAX is {chess.COLOR_NAMES[board.turn].title()}"
    return MonteCarloExplainer(search, playouts, lambda move: (game.board.san(move), ""), title)


def _tried(branch: Branch[Move]) -> list[Branch[Move]]:
    return [child for child in branch.children if child.visits]
