"""Choosing and explaining the search of a textbook tree."""

import math
from collections.abc import Sequence
from decimal import Decimal

from ....common.errors import KeelbackError
from ..explainer import TITLES, Explainer, for_max
from ..explanation import Explanation, Node, plain_number
from ..trace import Tracer
from .expectiminimax import Expectiminimax
from .free_leaves import free_leaves
from .tree import MAX_LEVELS, TextbookGame, Tree, fault


class ChanceTracer(Tracer[int], Expectiminimax):
    """Traces expectiminimax."""


class TextbookExplainer(Explainer[int]):
    game: TextbookGame

    def __init__(
        self,
        tree: Tree,
        algorithm: str,
        depth: int = MAX_LEVELS,
        sign: int = 1,
        marks_free_leaves: bool = False,
    ) -> None:
        self.game, self._tree, self._sign = TextbookGame(tree, sign), tree, sign
        tracer = ChanceTracer(self.game) if algorithm == "expectiminimax" else Tracer(self.game)
        super().__init__(tracer, algorithm, depth)
        self._free = None
        if marks_free_leaves:
            Tracer(self.game).minimax(depth)  # which complains of any value that is missing
            self._free = free_leaves(tree, sign, depth)

    def explain(self, levels: int) -> Explanation:
        return Explanation(
            title=TITLES[self._algorithm],
            algorithm=self._algorithm,
            root=self._describe(self._root, self._sign, levels),
            best_line=list(self._best_line),
            line_names=names_along(self._tree, self._best_line),
            nodes=self.nodes,
            leaves=self.leaves,
            total_leaves=self._tree.leaves(),
            number=plain_number,
            free_leaves=None if self._free is None else list(map(self._label, sorted(self._free))),
        )

    def _label(self, place: Sequence[int]) -> str:
        return "".join(names_along(self._tree, place)[-1:]) or ".".join(map(str, place))

    def _name(self, move: int) -> int:
        return move

    def _odds(self) -> Sequence[Decimal]:
        return self.game.odds()

    def _annotate(self, node: Node) -> None:
        node.name, node.is_free = self.game.node.name, tuple(self.game.line) in (self._free or ())

    def _cut_node(self, move: int, sign: int, levels: int) -> Node:
        """The whole tree is known, so show the reader what the search never saw."""
        node = super()._cut_node(move, sign, levels)
        self.game.play(move)
        self._annotate(node)
        if (result := self.game.result()) is not None:
            node.kind, node.value = "leaf", for_max(result, sign)
        elif levels > 0:
            node.children = [self._cut_node(each, -sign, levels - 1) for each in self.game.moves()]
        self.game.undo()
        return node


def names_along(tree: Tree, moves: Sequence[int]) -> list[str]:
    return [(tree := tree.children[move - 1]).name for move in moves]


def check_tree(tree: Tree, sign: int) -> None:
    numbers = (each for node in tree.walk() for each in (node.value or 0, *node.utilities))
    if tree.has_chance() and any(map(math.isinf, numbers)):
        raise KeelbackError("a tree with chance nodes cannot have infinite values")
    _check_turns(tree, (), sign)


def _check_turns(tree: Tree, path: tuple[int, ...], sign: int) -> None:
    due = "max" if sign > 0 else "min"
    if tree.chooser not in ("", due):
        raise fault(path, f"is marked {tree.chooser}, but it is {due.upper()}'s turn there")
    for number, child in enumerate(tree.children, 1):
        _check_turns(child, (*path, number), sign if tree.odds else -sign)
