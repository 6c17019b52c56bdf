"""A textbook's tree, and the `Game` that is played on it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from string import ascii_uppercase

from ....common.errors import KeelbackError

MAX_LEVELS = 100


@dataclass(frozen=True, slots=True)
class Tree:
    value: float | None = None  # for MAX: of a leaf, or a guess for a search that stops here
    children: tuple["Tree", ...] = ()
    odds: tuple[Decimal, ...] = ()  # at a chance node, one for each child
    utilities: tuple[float, ...] = ()  # instead of a value: one for each player
    name: str = ""
    chooser: str = ""  # "max" or "min", if the tree says

    def walk(self) -> Iterator["Tree"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def leaves(self) -> int:
        return sum(child.leaves() for child in self.children) or 1

    def has_chance(self) -> bool:
        return any(node.odds for node in self.walk())


def with_names(tree: Tree) -> Tree:
    """A for the root, then B1, B2 and so on from the left. Names that it has are kept."""
    counts: Counter[int] = Counter()

    def named(node: Tree, level: int) -> Tree:
        counts[level] += 1
        letters = ascii_uppercase[level % 26] * (1 + level // 26)
        name = node.name or (f"{letters}{counts[level]}" if level else letters)
        return replace(node, name=name, children=tuple(named(c, level + 1) for c in node.children))

    return named(tree, 0)


def fault(path: Sequence[int], problem: str) -> KeelbackError:
    node = "node " + ".".join(map(str, path)) if path else "the root"
    return KeelbackError(f"{node} of the tree {problem}")


class TextbookGame:
    """A move is the number of a child, counted from 1."""

    def __init__(self, tree: Tree, sign: int = 1) -> None:
        self.line: list[int] = []
        self._path = [(tree, sign)]  # each node, with 1 if MAX moves next and -1 if MIN does

    @property
    def node(self) -> Tree:
        return self._path[-1][0]

    def result(self) -> float | None:
        return None if self.node.children else self.estimate()

    def estimate(self) -> float:
        node, sign = self._path[-1]
        if node.value is None:
            advice = 'write it as {"value": 4, "children": [...]}'
            raise fault(self.line, f"needs a value, for the search stops there: {advice}")
        return sign * node.value

    def moves(self) -> Sequence[int]:
        return range(1, len(self.node.children) + 1)

    def odds(self) -> Sequence[Decimal]:
        """The probability of each move if chance makes it, and nothing if a player does."""
        return self.node.odds

    def play(self, move: int) -> None:
        node, sign = self._path[-1]
        self._path.append((node.children[move - 1], sign if node.odds else -sign))
        self.line.append(move)

    def undo(self) -> None:
        self._path.pop()
        self.line.pop()
