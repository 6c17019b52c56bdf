"""Draws an explanation as an indented tree, for the terminal."""

from collections.abc import Iterator

from ..explanation import ALPHA, BETA, Explanation, Node

KINDS = {"max": "MAX", "min": "MIN", "chance": "chance", "leaf": ""}
CUT_MOVES_NAMED = 3  # a longer list of chess moves is only counted


def tree_text(explanation: Explanation) -> str:
    legend = "* marks the best line."
    if explanation.root.window:
        legend += f" [{ALPHA}, {BETA}] is the window on entering a node."
    legend += f" {explanation.legend()}." if explanation.legend() else ""
    lines = [f"{explanation.title}.", legend, "", *_branch(explanation, explanation.root)]
    lines += ["", explanation.summary()]
    if explanation.free_leaves is not None:
        free = ", ".join(explanation.free_leaves) or "none"
        lines.append(f"Leaves that could take any value without changing the choice: {free}.")
    return "\n".join(lines)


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
        f"{node.name or node.move}:" if node.name or node.move else "",
        "" if node.probability is None else f"p={float(node.probability):.4g}",
        f"player {node.player}" if node.player else KINDS[node.kind],
        explanation.value_text(node) + "?" * node.is_free,
        explanation.visits_text(node),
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
    name = f"{node.name}=" if node.name else ""
    if node.kind == "leaf":
        return name + explanation.value_text(node) + "?" * node.is_free
    return f"{name}[{','.join(_as_written(explanation, child) for child in node.children) or '…'}]"
