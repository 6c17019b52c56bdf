"""A search as a reader wants to see it: MAX and MIN, bounds, cuts and their reasons.

As in textbooks, every value here is for MAX, the player at the root.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from math import isinf
from typing import Literal

ALPHA, BETA = "\N{GREEK SMALL LETTER ALPHA}", "\N{GREEK SMALL LETTER BETA}"

Kind = Literal["max", "min", "chance", "leaf"]
Bound = Literal["exact", "lower", "upper"]


@dataclass
class Node:
    move: str | int | None  # SAN, or the number of the child; None at the root
    kind: Kind
    value: float | None = None  # a node that was cut has one only if it is a textbook leaf
    bound: Bound = "exact"
    window: tuple[float, float] | None = None  # alpha and beta on entry
    probability: Decimal | None = None  # if chance led here
    best: bool = False  # is on the best line
    children: list["Node"] = field(default_factory=list)
    cut: list["Node"] = field(default_factory=list)  # the moves that were never searched
    nodes_hidden: int = 0  # visited below this node, but on levels that are not shown


@dataclass
class Explanation:
    title: str
    algorithm: str
    root: Node
    best_line: list[str | int]
    nodes: int
    leaves: int  # that were read
    total_leaves: int | None  # of a textbook tree; None for chess
    number: Callable[[float], str]  # writes a value

    def value_text(self, node: Node) -> str:
        sign = {"exact": "", "lower": "≥ ", "upper": "≤ "}[node.bound]
        return "" if node.value is None else sign + self.number(node.value)

    def window_text(self, node: Node) -> str:
        if node.window is None or node.kind == "leaf":
            return ""
        return "[{}, {}]".format(*map(self._limit, node.window))

    def cut_test(self, node: Node) -> str:
        """The comparison that ended this node's search early."""
        assert node.value is not None
        test = f"≥ {BETA}" if node.kind == "max" else f"≤ {ALPHA}"
        return f"{self.number(node.value)} {test}"

    def cut_reason(self, node: Node) -> str:
        assert node.window is not None
        alpha, beta = map(self._limit, node.window)
        chooser, assured = ("MIN", beta) if node.kind == "max" else ("MAX", alpha)
        return f"{self.cut_test(node)}, and {chooser} can already get {assured} elsewhere"

    def summary(self) -> str:
        line = " ".join(map(str, self.best_line))
        if self.total_leaves is not None:
            line = ", then ".join(f"move {move}" for move in self.best_line)
        leaves = f"{self.leaves:,}" + (f" of {self.total_leaves:,}" if self.total_leaves else "")
        value = f"Value {self.value_text(self.root)}" + (f", by {line}" if line else "")
        return f"{value}. Nodes visited: {self.nodes:,}. Leaves read: {leaves}."

    def _limit(self, value: float) -> str:
        return ("∞" if value > 0 else "-∞") if isinf(value) else self.number(value)
