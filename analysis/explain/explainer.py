"""Runs a traced search, and turns the trace into an `Explanation`.

The search counts every value for the player who is to move, and the explanation for MAX.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from decimal import Decimal
from math import isinf
from typing import Generic

import chess

from ...common.terminal import printable
from ...engine.reference import piece_square
from ...engine.reference.chess_game import ChessGame, Evaluation
from ...engine.reference.game import Move
from ...formats.notation import score_text, to_score
from .explanation import Explanation, Kind, Node, levels_that_fit, plain_number
from .trace import MAX_VISITS, SearchTooLargeError, TracedGame, Tracer, Visit

TITLES = {"minimax": "Minimax", "alphabeta": "Alpha-beta", "expectiminimax": "Expectiminimax"}


class Explainer(ABC, Generic[Move]):
    """Searches a game with a tracer, then replays the visits to put them into words."""

    game: TracedGame[Move]

    def __init__(self, tracer: Tracer[Move], algorithm: str, depth: int) -> None:
        self._algorithm = algorithm
        search = tracer.alphabeta if algorithm == "alphabeta" else tracer.minimax
        self._best_line = search(depth).moves
        self._root = tracer.root
        self.nodes = sum(1 for _ in self._root.walk())
        self.leaves = sum(not visit.children for visit in self._root.walk())

    def levels_that_fit(self, nodes: int) -> int:
        return levels_that_fit(self._root, nodes, lambda visit: visit.children)

    @abstractmethod
    def explain(self, levels: int) -> Explanation:
        """Describe the search down to this many levels below the root."""

    @abstractmethod
    def _name(self, move: Move) -> str | int:
        """What to call a move that is about to be played."""

    def _odds(self) -> Sequence[Decimal]:
        return ()

    def _annotate(self, node: Node) -> None:
        """Add what else the game knows of the position where it stands."""

    def _cut_node(self, move: Move, sign: int, levels: int) -> Node:
        return Node(self._name(move), "max" if sign > 0 else "min")

    def _describe(self, visit: Visit[Move], sign: int, levels: int) -> Node:
        """`sign` is 1 if MAX is to move, and -1 if MIN is."""
        odds = self._odds()
        player: Kind = "max" if sign > 0 else "min"
        node = Node(None, "leaf" if not visit.children else "chance" if odds else player)
        node.value = for_max(visit.value, sign)
        self._annotate(node)
        node.best = tuple(self.game.line) == self._best_line[: len(self.game.line)]
        if visit.window:
            alpha, beta = sorted(for_max(limit, sign) for limit in visit.window)
            node.window = (alpha, beta)
            # Outside the window a value is only a bound, unless nothing below it was cut.
            is_outside = not (alpha < node.value < beta or isinf(node.value))
            if is_outside and any(below.moves_cut for below in visit.walk()):
                node.bound = "upper" if node.value <= alpha else "lower"

        if levels == 0:
            node.nodes_hidden = sum(1 for _ in visit.walk()) - 1
            return node
        for index, child in enumerate(visit.children):
            node.children.append(self._describe_child(child, sign if odds else -sign, levels - 1))
            node.children[-1].probability = odds[index] if odds else None
        if visit.moves_cut:
            moves = self.game.moves()[-visit.moves_cut :]
            node.cut = [self._cut_node(move, -sign, levels - 1) for move in moves]
        return node

    def _describe_child(self, visit: Visit[Move], sign: int, levels: int) -> Node:
        assert visit.move is not None
        name = self._name(visit.move)
        self.game.play(visit.move)
        node = self._describe(visit, sign, levels)
        self.game.undo()
        node.move = name
        return node


class GameExplainer(Explainer[Move]):
    def __init__(
        self, game: TracedGame[Move], algorithm: str, depth: int, players: str = ""
    ) -> None:
        self.game, self._title = game, TITLES[algorithm] + players
        super().__init__(Tracer(game), algorithm, depth)

    def explain(self, levels: int) -> Explanation:
        return Explanation(
            title=self._title,
            algorithm=self._algorithm,
            root=self._describe(self._root, 1, levels),
            best_line=list(map(self._name, self._best_line)),
            nodes=self.nodes,
            leaves=self.leaves,
            total_leaves=None,
            number=plain_number,
        )

    def _name(self, move: Move) -> str:
        return printable(str(move))


class ChessExplainer(Explainer[chess.Move]):
    game: ChessGame

    def __init__(
        self,
        board: chess.Board,
        algorithm: str,
        depth: int,
        ordering: bool = True,
        evaluate: Evaluation = piece_square.evaluate,
    ) -> None:
        if _expected_nodes(board, algorithm, depth) > MAX_VISITS:
            raise SearchTooLargeError
        self.game = ChessGame(board, evaluate, ordering=ordering)
        order = "with" if ordering else "without"
        self._title = f"{TITLES[algorithm]} to depth {depth}"
        self._title += f", {order} move ordering" if algorithm == "alphabeta" else ""
        self._title += f". MAX is {chess.COLOR_NAMES[board.turn].title()}"
        super().__init__(Tracer(self.game), algorithm, depth)

    def explain(self, levels: int) -> Explanation:
        board = self.game.board.copy()
        return Explanation(
            title=self._title,
            algorithm=self._algorithm,
            root=self._describe(self._root, 1, levels),
            best_line=[board.san_and_push(move) for move in self._best_line],
            nodes=self.nodes,
            leaves=self.leaves,
            total_leaves=None,
            number=lambda value: score_text(to_score(round(value))),
        )

    def _name(self, move: chess.Move) -> str:
        return self.game.board.san(move)


def for_max(value: float, sign: int) -> float:
    return sign * value + 0  # adding 0 turns -0.0 into 0.0


def _expected_nodes(board: chess.Board, algorithm: str, depth: int) -> float:
    """A low guess from the first two plies, so that a hopeless search is refused at once."""
    two_plies = 0
    for move in list(board.legal_moves):
        board.push(move)
        two_plies += board.legal_moves.count()
        board.pop()
    # At its very best, alpha-beta reads the square root of what minimax does.
    return float(two_plies ** (depth / 2 if algorithm == "minimax" else depth / 4))
