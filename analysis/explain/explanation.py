"""A search as a reader wants to see it: MAX and MIN, bounds, cuts and their reasons.

As in textbooks, every value here is for MAX, who is usually the player at the root.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import zip_longest
from math import isinf
from typing import Any, Literal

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
    name: str = ""
    is_free: bool = False  # a leaf whose value cannot change the choice

    # With max-n.
    utilities: tuple[float, ...] = ()
    player: int | None = None  # who chooses here, counted from 1

    # With Monte Carlo search.
    visits: int | None = None
    prior: float | None = None
    is_proven: bool = False

    def hide_below(self, levels: int) -> int:
        """Returns how many nodes there were, this one included."""
        count = 1 + sum(child.hide_below(levels - 1) for child in self.children)
        if levels == 0:
            self.children, self.nodes_hidden = [], count - 1
        return count


@dataclass(frozen=True)
class Playout:
    path: list[Node]  # from the root
    value: float  # that was backed up


def plain_number(value: float) -> str:
    if isinf(value):
        return "∞" if value > 0 else "-∞"
    return f"{value:.15g}" if value == int(value) else f"{value:.6g}"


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
    line_names: list[str] = field(default_factory=list)  # of the best line's nodes, if any have one
    free_leaves: list[str] | None = None  # if they were asked for
    playouts: list[Playout] = field(default_factory=list)

    def visits_text(self, node: Node) -> str:
        if node.visits is None:
            return ""
        return f"N={node.visits:,}" + ("" if node.prior is None else f" P={node.prior:.0%}")

    def value_text(self, node: Node) -> str:
        if node.utilities:
            return f"({', '.join(map(self.number, node.utilities))})"
        sign = {"exact": "", "lower": "≥ ", "upper": "≤ "}[node.bound]
        return "" if node.value is None else sign + self.number(node.value) + "!" * node.is_proven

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
            named = zip_longest(self.best_line, self.line_names)
            line = ", then ".join(name or f"move {move}" for move, name in named)
        value = f"Value {self.value_text(self.root)}" + (f", by {line}" if line else "")
        if self.root.visits is not None:
            return f"{value}. Playouts: {self.root.visits:,}. Nodes in the tree: {self.nodes:,}."
        leaves = f"{self.leaves:,}" + (f" of {self.total_leaves:,}" if self.total_leaves else "")
        return f"{value}. Nodes visited: {self.nodes:,}. Leaves read: {leaves}."

    def legend(self) -> str:
        if self.root.visits is not None:
            return "N counts visits, P is the prior, and ! marks a proven value"
        return "? marks a leaf that cannot change the choice" if self.free_leaves else ""

    def _limit(self, value: float) -> str:
        return ("∞" if value > 0 else "-∞") if isinf(value) else self.number(value)


def levels_that_fit(root: Any, nodes: int, below: Callable[[Any], Sequence[Any]]) -> int:
    """How many levels under the root hold no more than this many nodes. At least one."""
    levels, level = 0, below(root)
    while level and (nodes := nodes - len(level)) >= 0:
        levels, level = levels + 1, [child for node in level for child in below(node)]
    return max(levels, 1)
