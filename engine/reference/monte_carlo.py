"""Monte Carlo tree search, for any `Game`.

Minimax looks at every move to a fixed depth. This grows a tree one node at a time, toward whatever
has done well so far or has hardly been tried, and trusts averages instead of the best case.
"""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Generic

from .game import Game, Move

EXPLORATION, UNTRIED_DISCOUNT, CAUTION = 1.5, 0.0, 0.5


@dataclass(slots=True)
class Branch(Generic[Move]):
    """A node. Its values run from -1 to 1, for the player whose move led to it."""

    move: Move | None = None
    prior: float = 1.0  # the policy's chance that the move is the best
    visits: int = 0
    total: float = 0.0
    proof: float | None = None  # its true value, once that is known
    children: list["Branch[Move]"] = field(default_factory=list)

    @property
    def value(self) -> float:
        return self.total / max(self.visits, 1) if self.proof is None else self.proof


def all_alike(moves: Sequence[object]) -> list[float]:
    return [1 / len(moves)] * len(moves)


@dataclass
class MonteCarlo(Generic[Move]):
    """`judge` gives the value for the player to move, and `policy` a chance for each move."""

    game: Game[Move]
    judge: Callable[[], float]
    policy: Callable[[Sequence[Move]], Sequence[float]] = all_alike
    scale: float = 1  # a result this large is a win
    exploration: float = EXPLORATION
    untried_discount: float = UNTRIED_DISCOUNT
    root: Branch[Move] = field(default_factory=Branch)

    def playout(self) -> list[Branch[Move]]:
        """Returns the path that it took, which is empty if no move is left worth trying."""
        path = [self.root]
        # 1. Select moves, down to a node that is new or settled. 2. Expand nodes on the way.
        while len(path) == 1 or (path[-1].visits and path[-1].proof is None):
            if not path[-1].children:
                moves = self.game.moves()
                path[-1].children = [
                    Branch(*each) for each in zip(moves, self.policy(moves), strict=True)
                ]
            if not (child := self._select(path[-1])):
                return []
            assert child.move is not None
            self.game.play(child.move)
            path.append(child)

        # 3. Evaluate it.
        leaf = path[-1]
        if (result := self.game.result()) is not None:
            leaf.proof = -max(-1, min(result / self.scale, 1))
        value = -self.judge() if leaf.proof is None else leaf.proof

        # 4. Back the value up. It changes sides with every move.
        for node in reversed(path):
            if node is not self.root:
                self.game.undo()
                self._try_to_prove(node)
            node.visits += 1
            node.total += value
            value = -value
        return path

    def best_child(self, node: Branch[Move], caution: float = CAUTION) -> Branch[Move] | None:
        """By the value that each can be trusted to have: an average of few visits may be luck."""

        def trust(child: Branch[Move]) -> float:
            if child.proof is None:
                return child.value - caution / math.sqrt(child.visits)
            return -math.inf if child.proof == -1 else child.proof

        return max((child for child in node.children if child.visits), key=trust, default=None)

    def _select(self, node: Branch[Move]) -> Branch[Move] | None:
        """PUCT: the child with the best value, plus a bonus for being likely and little tried."""
        untried_value = -node.value - self.untried_discount
        curiosity = self.exploration * math.sqrt(max(node.visits, 1))

        def appeal(child: Branch[Move]) -> float:
            value = child.value if child.visits else untried_value
            return value + curiosity * child.prior / (1 + child.visits)

        open_children = (child for child in node.children if child.proof not in (-1, 1))
        return max(open_children, key=appeal, default=None)

    def _try_to_prove(self, node: Branch[Move]) -> None:
        """One reply that wins settles a node. Otherwise all of them have to be settled."""
        proofs = [child.proof for child in node.children if child.proof is not None]
        if proofs and (1 in proofs or len(proofs) == len(node.children)):
            node.proof = -max(proofs)


def rollout(game: Game[Move], rng: random.Random, most_moves: int = 10_000) -> float:
    """The oldest judge, which needs no knowledge: the result of a game of random moves."""
    played = 0
    while (result := game.result()) is None and played < most_moves:
        game.play(rng.choice(game.moves()))
        played += 1
    for _ in range(played):
        game.undo()
    return -(result or 0) if played % 2 else result or 0
