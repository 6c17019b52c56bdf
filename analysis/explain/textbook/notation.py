"""The game trees of textbooks, written as JSON, and played as a `Game`.

A number is a leaf, valued for MAX. A list is a choice, MAX's at the root and then MIN's and
MAX's in turn. `{"chance": [[0.5, A], [0.5, B]]}` is a roll of the dice, which is nobody's turn.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from ...common.errors import KeelbackError

MAX_CHARACTERS = 10_000_000
MAX_NODES = 200_000
MAX_LEVELS = 100
MAX_LEAF = 10**15  # whole numbers up to here survive every JSON reader
SUM_TOLERANCE = Decimal("0.000001")  # how far from 1 rounded probabilities may sum

_FRACTION = re.compile(r"\s*(\d{1,15})\s*/\s*([1-9]\d{0,14})\s*")
_TYPOGRAPHY = str.maketrans("\u00a0\u2212\u2013\u201c\u201d", ' --""')
_COMMENT_LINE = re.compile(r"^[ \t]*(?:#|//|```).*", re.MULTILINE)
_TITLE = re.compile(r"\A\s*[^\W\d][^\[{]*\n(?=[ \t]*[\[{])")
_TRAILING_COMMA = re.compile(r",(?=\s*[\]}])")
_TOO_DEEP = f"the tree is more than {MAX_LEVELS} levels deep"


@dataclass(frozen=True, slots=True)
class Tree:
    value: float = 0  # of a leaf
    children: tuple["Tree", ...] = ()
    odds: tuple[Decimal, ...] = ()  # at a chance node, one for each child

    def leaves(self) -> int:
        return sum(child.leaves() for child in self.children) or 1

    def has_chance(self) -> bool:
        return bool(self.odds) or any(child.has_chance() for child in self.children)


class TextbookGame:
    """A move is the number of a child, counted from 1."""

    def __init__(self, tree: Tree) -> None:
        self.line: list[int] = []
        self._path = [(tree, 1)]  # each node, with 1 if MAX moves next and -1 if MIN does

    def result(self) -> float | None:
        node, sign = self._path[-1]
        return None if node.children else sign * node.value

    def estimate(self) -> float:
        raise AssertionError("a textbook tree is always searched to its leaves")

    def moves(self) -> Sequence[int]:
        return range(1, len(self._path[-1][0].children) + 1)

    def odds(self) -> Sequence[Decimal]:
        """The probability of each move if chance makes it, and nothing if a player does."""
        return self._path[-1][0].odds

    def play(self, move: int) -> None:
        node, sign = self._path[-1]
        self._path.append((node.children[move - 1], sign if node.odds else -sign))
        self.line.append(move)

    def undo(self) -> None:
        self._path.pop()
        self.line.pop()


def parse_tree(text: str) -> Tree:
    if len(text) > MAX_CHARACTERS:
        raise KeelbackError(f"the tree is longer than {MAX_CHARACTERS:,} characters")
    if not text.strip():
        raise KeelbackError("the tree is empty; write one like [[3, 5], [2, 9]]")
    try:
        data = json.loads(_tidy(text), parse_int=_parse_int, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise KeelbackError(f"the tree is not valid JSON at {where}: {error.msg}") from None
    except RecursionError:
        raise KeelbackError(_TOO_DEEP) from None
    return _TreeBuilder().build(data, path=())


def _tidy(text: str) -> str:
    """Trees get typed, or pasted from slides. Blank what JSON forbids; keep lines and columns."""
    text = text.translate(_TYPOGRAPHY)
    for noise in (_COMMENT_LINE, _TITLE, _TRAILING_COMMA):
        text = noise.sub(lambda found: re.sub(".", " ", found[0]), text)
    return text


def _parse_int(digits: str) -> float:
    # `int` raises on thousands of digits, where `float` lets the range check name the leaf.
    return int(digits) if len(digits) < 20 else float(digits)


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """JSON readers keep only the last of two equal keys, which would silently drop a branch."""
    fields = {key.strip().lower(): value for key, value in pairs}
    if len(fields) < len(pairs):
        raise KeelbackError("an object in the tree has the same key twice")
    return fields


class _TreeBuilder:
    """Checks each node. `path` holds the child numbers that lead to it, for messages."""

    def __init__(self) -> None:
        self._nodes = 0

    def build(self, data: object, path: tuple[int, ...]) -> Tree:
        self._nodes += 1
        if self._nodes > MAX_NODES:
            raise KeelbackError(f"the tree has more than {MAX_NODES:,} nodes")
        if len(path) > MAX_LEVELS:
            raise KeelbackError(_TOO_DEEP)

        match data:
            case int() | float() if not isinstance(data, bool):
                if not abs(data) <= MAX_LEAF:
                    raise _fault(path, f"is not a number between -{MAX_LEAF:g} and {MAX_LEAF:g}")
                return Tree(value=data)
            case list():
                return Tree(children=self._children(data, path))
            case {"chance": list(outcomes), **other_keys} if not other_keys:
                return self._chance(outcomes, path)
        raise _fault(path, f'is {_quote(data)}, not a number, a list or {{"chance": [...]}}')

    def _children(self, items: list[object], path: tuple[int, ...]) -> tuple[Tree, ...]:
        if not items:
            raise _fault(path, "is empty; it needs at least one child")
        return tuple(self.build(item, (*path, number)) for number, item in enumerate(items, 1))

    def _chance(self, outcomes: list[object], path: tuple[int, ...]) -> Tree:
        odds, items = [], []
        for outcome in outcomes:
            if not isinstance(outcome, list) or len(outcome) != 2:
                raise _fault(path, f"has the outcome {_quote(outcome)}, not [probability, node]")
            odds.append(_probability(outcome[0], path))
            items.append(outcome[1])
        children = self._children(items, path)
        if abs((total := sum(odds, Decimal(0))) - 1) > SUM_TOLERANCE:
            advice = 'a third can be written "1/3"'
            raise _fault(path, f"has probabilities that sum to {total:.7g}, not 1 ({advice})")
        return Tree(children=children, odds=tuple(odds))


def _probability(data: object, path: tuple[int, ...]) -> Decimal:
    if isinstance(data, int | float) and not isinstance(data, bool) and 0 <= data <= 1:
        return Decimal(str(data))
    if isinstance(data, str) and (fraction := _FRACTION.fullmatch(data)):
        return Decimal(fraction[1]) / Decimal(fraction[2])
    raise _fault(path, f'has the probability {_quote(data)}, not 0 to 1 or a fraction like "1/6"')


def _fault(path: tuple[int, ...], problem: str) -> KeelbackError:
    node = "node " + ".".join(map(str, path)) if path else "the root"
    return KeelbackError(f"{node} of the tree {problem}")


def _quote(data: object) -> str:
    if isinstance(data, list):
        return f"a list of {len(data)}"
    if isinstance(data, dict):
        return f"an object with the keys {json.dumps(list(data))[:60]}"
    return json.dumps(data)[:60]
