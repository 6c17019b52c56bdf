"""Reading the game trees of textbooks. `docs/explain.md` has the notation."""

import json
import math
import re
from dataclasses import replace
from decimal import Decimal
from typing import Any

from ....common.errors import KeelbackError
from ....common.terminal import printable
from .as_typed import read_typed
from .tree import MAX_LEVELS, Tree, fault

MAX_CHARACTERS = 10_000_000
MAX_NODES = 200_000
MAX_LEAF = 10**15  # whole numbers up to here survive every JSON reader
MAX_NAME = 40
SUM_TOLERANCE = Decimal("0.000001")  # how far from 1 rounded probabilities may sum
KEYWORDS = {"chance", "utilities", "max", "min", "children", "value", "name"}

_FRACTION = re.compile(r"\s*(\d{1,15})\s*/\s*([1-9]\d{0,14})\s*")
_TOO_DEEP = f"the tree is more than {MAX_LEVELS} levels deep"

Place = tuple[int, ...]  # the child numbers that lead to a node, for messages


def parse_tree(text: str) -> Tree:
    if len(text) > MAX_CHARACTERS:
        raise KeelbackError(f"the tree is longer than {MAX_CHARACTERS:,} characters")
    if not text.strip():
        raise KeelbackError("the tree is empty; write one like [[3, 5], [2, 9]]")
    try:
        return _TreeBuilder().build(read_typed(text, _without_repeats), path=())
    except RecursionError:
        raise KeelbackError(_TOO_DEEP) from None


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """JSON readers keep only the last of two equal keys, which would silently drop a branch."""
    keys = [key.strip() for key, _ in pairs]
    keys = [key.lower() if key.lower() in KEYWORDS else key for key in keys]
    if len(set(keys)) < len(keys):
        raise KeelbackError("an object in the tree has the same key twice")
    return {key: value for key, (_, value) in zip(keys, pairs, strict=True)}


class _TreeBuilder:
    def __init__(self) -> None:
        self._nodes = 0

    def build(self, data: object, path: Place, name: object = None) -> Tree:
        """Under a name, an object of names holds the children, even if there is only one."""
        if isinstance(data, dict) and not data.keys() & KEYWORDS:
            if len(data) == 1 and name is None:
                ((name, inner),) = data.items()
                return self.build(inner, path, name)
            data = [{key: inner} for key, inner in data.items()]
        self._nodes += 1
        if self._nodes > MAX_NODES:
            raise KeelbackError(f"the tree has more than {MAX_NODES:,} nodes")
        if len(path) > MAX_LEVELS:
            raise KeelbackError(_TOO_DEEP)
        if isinstance(data, dict):
            name = data.get("name", name)
            tree = self._described(data, path)
        elif isinstance(data, list):
            tree = Tree(children=self._children(data, path))
        else:
            tree = Tree(value=_number(data, path, ', a list or {"chance": [...]}'))
        if name is not None and not (isinstance(name, str) and len(name) <= MAX_NAME):
            raise fault(path, f"has the name {_quote(name)}, not text of up to {MAX_NAME} letters")
        return replace(tree, name=printable(" ".join(name.split()))) if name else tree

    def _described(self, fields: dict[str, Any], path: Place) -> Tree:
        value = _number(fields["value"], path) if "value" in fields else None
        match [(key, data) for key, data in fields.items() if key not in ("name", "value")]:
            case [] if value is not None:
                return Tree(value)
            case [("chance", list(outcomes))]:
                return replace(self._chance(outcomes, path), value=value)
            case [("children" | "max" | "min" as key, list() | dict() as items)]:
                if isinstance(items, dict):
                    items = [{name: inner} for name, inner in items.items()]
                return Tree(value, self._children(items, path), chooser=key.replace("children", ""))
            case [("utilities", list(numbers))] if len(numbers) > 1 and value is None:
                advice = ": round brackets hold the players' utilities, and square ones a choice"
                return Tree(utilities=tuple(_number(each, path, advice) for each in numbers))
        raise fault(path, f'is {_quote(fields)}, not a number, a list or {{"chance": [...]}}')

    def _children(self, items: list[Any], path: Place) -> tuple[Tree, ...]:
        if not items:
            raise fault(path, "is empty; it needs at least one child")
        return tuple([self.build(item, (*path, number)) for number, item in enumerate(items, 1)])

    def _chance(self, outcomes: list[object], path: Place) -> Tree:
        odds, items = [], []
        for outcome in outcomes:
            if not isinstance(outcome, list) or len(outcome) != 2:
                raise fault(path, f"has the outcome {_quote(outcome)}, not [probability, node]")
            odds.append(_probability(outcome[0], path))
            items.append(outcome[1])
        children = self._children(items, path)
        if abs((total := sum(odds, Decimal(0))) - 1) > SUM_TOLERANCE:
            advice = 'a third can be written "1/3"'
            raise fault(path, f"has probabilities that sum to {total:.7g}, not 1 ({advice})")
        return Tree(children=children, odds=tuple(odds))


def _number(data: object, path: Place, otherwise: str = "") -> float:
    if not isinstance(data, int | float) or isinstance(data, bool):
        raise fault(path, f"is {_quote(data)}, not a number{otherwise}")
    if not (abs(data) <= MAX_LEAF or math.isinf(data)):
        raise fault(path, f"is not a number between -{MAX_LEAF:g} and {MAX_LEAF:g}")
    return data


def _probability(data: object, path: Place) -> Decimal:
    if isinstance(data, int | float) and not isinstance(data, bool) and 0 <= data <= 1:
        return Decimal(str(data))
    if isinstance(data, str) and (fraction := _FRACTION.fullmatch(data)):
        return Decimal(fraction[1]) / Decimal(fraction[2])
    raise fault(path, f'has the probability {_quote(data)}, not 0 to 1 or a fraction like "1/6"')


def _quote(data: object) -> str:
    if isinstance(data, list):
        return f"a list of {len(data)}"
    if isinstance(data, dict):
        return f"an object with the keys {json.dumps(list(data))[:60]}"
    return json.dumps(data)[:60]
