"""The leaves that could take any value without changing the move chosen at the root.

A leaf can only pull the values above it its own way, so it is enough to try the two infinities.
"""

import math
from collections.abc import Callable, Iterator

from .tree import Tree

Place = tuple[int, ...]


def free_leaves(tree: Tree, sign: int, depth: int) -> set[Place]:
    """Each by its child numbers. They are free one at a time, and not all together."""
    values: dict[int, float] = {}

    def below(node: Tree, sign: int, depth: int) -> list[tuple[Tree, int, int]]:
        return [
            (child, sign if node.odds else -sign, depth - 1) for child in node.children if depth
        ]

    def weigh(node: Tree, sign: int, depth: int) -> float:
        found = [weigh(*each) for each in below(node, sign, depth)]
        if found and node.odds:
            value = sum(float(odds) * each for odds, each in zip(node.odds, found, strict=True))
        else:
            value = (max if sign > 0 else min)(found, default=node.value or 0)
        values[id(node)] = value
        return value

    def visit(
        node: Tree, sign: int, depth: int, place: Place, holds: Callable[[float], bool]
    ) -> Iterator[Place]:
        """`holds` says whether the choice would stand if this node had that value."""
        if not (children := below(node, sign, depth)):
            yield from [place] if holds(-math.inf) and holds(math.inf) else []
        found = [sign * values[id(child)] for child, _, _ in children]
        best, runner_up, *_ = [*sorted(found, reverse=True), -math.inf, -math.inf]
        chosen = found.index(best) if found else 0
        next_best = next((i for i, v in enumerate(found) if v == runner_up and i != chosen), chosen)
        for index, child in enumerate(children):
            rival = runner_up if index == chosen else best

            def holds_with(value: float, index: int = index, rival: float = rival) -> bool:
                if node.odds:
                    change = float(node.odds[index]) * (value - sign * found[index])
                    return holds(values[id(node)] + (change if node.odds[index] else 0))
                if place:
                    return holds(sign * max(sign * value, rival))
                # Of equal moves, the first is chosen.
                rival_index = next_best if index == chosen else chosen
                wins = (sign * value, -index) >= (rival, -rival_index)
                return wins == (index == chosen)

            yield from visit(*child, (*place, index + 1), holds_with)

    weigh(tree, sign, depth)
    return set(visit(tree, sign, depth, (), lambda _: True))
