"""The compiled Monte Carlo search behind the `Searcher` interface."""

from collections.abc import Sequence

import chess
import numpy as np

from ..core import params
from ..core.board.moves import MAX_MOVES
from ..core.deepening.whole_search import UNLIMITED
from ..core.machine import jit
from ..core.mcts.policy import PolicyWeights
from ..core.mcts.root import begin_tree, first_impression, grow_tree
from ..core.mcts.tree import SearchTree, TreeNode
from ..searcher import Iteration
from .policy_file import Policy
from .searcher import CompiledSearcher

TREE_ENTRY_POINTS = begin_tree, grow_tree
TABLE_ONE_PART_IN = 16  # of the memory; it keeps the static scores of the quiescence searches


def new_tree(policy: PolicyWeights, memory: np.ndarray) -> SearchTree:
    tree = SearchTree()
    tree.policy, tree.nodes = policy, memory.view(np.uint8).view(TreeNode.dtype)
    tree.capacity = memory.nbytes // TreeNode.dtype.itemsize - MAX_MOVES
    for name in "exploration", "untried_discount", "caution", "temperature", "value_scale":
        setattr(tree, name, getattr(params, f"MCTS_{name.upper()}"))
    return tree


class MonteCarloSearcher(CompiledSearcher):
    """It has one thread. A node is a playout, and each depth asks for more of them."""

    def __init__(self, techniques: int = params.ALL_TECHNIQUES) -> None:
        super().__init__(techniques)
        for function in TREE_ENTRY_POINTS:
            jit.load(function)
        self._policy = PolicyWeights()  # all moves alike
        self._plant()

    def set_policy(self, policy: Policy) -> None:
        self._policy = policy.weights()
        self._plant()

    def set_hash(self, megabytes: int) -> int:
        del self.tree  # which holds the old memory
        granted = super().set_hash(megabytes)
        self._plant()
        return granted

    def set_threads(self, count: int) -> int:
        return 1

    @property
    def nodes(self) -> int:
        return self.tree.playouts

    @property
    def hashfull(self) -> int:
        return min(1000 * self.tree.written // self.tree.capacity, 1000)

    def new_game(self) -> None:
        super().new_game()
        self._plant()

    def begin(self, board: chess.Board, max_nodes: int | None) -> None:
        super().begin(board, None)
        self._most_playouts = min(max_nodes or UNLIMITED, UNLIMITED)
        begin_tree(self.tree, self._main.state)

    def search(self, depth: int, alpha: int, beta: int, moves: Sequence[chess.Move]) -> Iteration:
        self._main.set_root_moves([self._numbers.get(m) or self._encode(m) for m in moves])
        state, until = (
            self._main.state,
            self.nodes + _playouts_for(depth) - _playouts_for(depth - 1),
        )
        visits = grow_tree(self.tree, state, min(until, self._most_playouts))
        return Iteration(
            score=state.root_score,
            pv=self._decode(self._main.line()) if visits else (),
            complete=visits > 0 and not state.stopped and until <= self._most_playouts,
            # Those of earlier searches count too, so it is their share that is passed on.
            best_move_nodes=self.nodes * visits // max(self.tree.root.visits, 1),
        )

    def impression_of(self, board: chess.Board) -> tuple[float, dict[chess.Move, float]]:
        """The value and the priors that a playout would get, for the reference search to use."""
        super().begin(board.copy(stack=False), None)
        value, root = first_impression(self.tree, self._main.state), self.tree.root
        first = root.children_at % self.tree.capacity
        children = self.tree.referents["nodes"][first : first + root.child_count]
        moves = self._decode(children["move"].tolist())
        return value, dict(zip(moves, children["prior"].tolist(), strict=True))

    def _plant(self) -> None:
        """The tree takes most of the table's memory."""
        buckets = self._table.referents["buckets"]
        self._table.size = len(buckets) // TABLE_ONE_PART_IN
        self.tree = new_tree(self._policy, buckets[self._table.size :])


def _playouts_for(depth: int) -> int:
    return round(params.MCTS_FIRST_PLAYOUTS * params.MCTS_GROWTH ** (depth - 1)) if depth else 0
