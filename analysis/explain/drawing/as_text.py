"""Draws an explanation as an indented tree, for the terminal."""

from collections.abc import Iterator

from .explanation import ALPHA, BETA, Explanation, Node

CUT_MOVES_NAMED = 3  # a longer list of chess moves is only counted


def tree_text(explanation: Explanation) -> str:
    legend = "* marks the best line."
    if explanation.root.window:
        legend += f" [{ALPHA}, {BETA}] is the window on entering a node."
    lines = [f"{explanation.title}.", legend, "", *_branch(explanation, explanation.root)]
    return "\n".join([*lines, "", explanation.summary()])


def _branch(explanation: Explanation, node: Node) -> Iterator[str]:
    yield _label(explanation, node)
    for child in node.children:
        last = child is node.children[-1] and not node.cut
        first_prefix, prefix = ("└─ ", "   ") if last else ("├─ ", "│  ")
        for index, line in enumerate(_branch(explanation, child)):
            yield (prefix if index else first_prefix) + line
    if node.cut:
        yield f"└─ cut {_cut_moves(explanation, node)}: {explanation.cut_reason(node)}"


def _label(explanation: Explanation, node: Node) -> str:
    parts = [
        "" if node.move is None else f"{node.move}:",
        "" if node.probability is None else f"p={float(node.probability):.4g}",
        {"max": "MAX", "min": "MIN", "chance": "chance", "leaf": ""}[node.kind],
        explanation.value_text(node),
        "*" if node.best else "",
        explanation.window_text(node),
        f"({node.nodes_hidden:,} more below)" if node.nodes_hidden else "",
    ]
    return " ".join(filter(None, parts))


def _cut_moves(explanation: Explanation, node: Node) -> str:
    if explanation.total_leaves is not None:
        return " ".join(_as_written(explanation, branch) for branch in node.cut)
    names = " ".join(str(branch.move) for branch in node.cut[:CUT_MOVES_NAMED])
    others = len(node.cut) - CUT_MOVES_NAMED
    return f"{names} and {others} more" if others > 0 else names


def _as_written(explanation: Explanation, node: Node) -> str:
    """A part of a textbook tree, as it stood in the file."""
    if node.kind == "leaf":
        return explanation.value_text(node)
    return "[" + (",".join(_as_written(explanation, child) for child in node.children) or "…") + "]"
