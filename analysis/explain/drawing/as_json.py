"""Gives an explanation as JSON, for other programs. docs/explain.md describes the fields."""

import json
from math import isinf

from ..explanation import Explanation, Node

VERSION = 1


def tree_json(explanation: Explanation) -> str:
    return json.dumps(
        {
            "version": VERSION,
            "algorithm": explanation.algorithm,
            "value": _value(explanation.root),
            "best_line": explanation.best_line,
            "nodes": explanation.nodes,
            "leaves": explanation.leaves,
            "total_leaves": explanation.total_leaves,
            "tree": _visited(explanation, explanation.root),
        }
        | ({} if explanation.free_leaves is None else {"free_leaves": explanation.free_leaves})
    )


def _visited(explanation: Explanation, node: Node) -> dict[str, object]:
    fields: dict[str, object] = {
        "move": node.move,
        "kind": node.kind,
        "value": _value(node),
        "bound": node.bound,
        "best": node.best,
    }
    extras = {"name": node.name, "player": node.player, "visits": node.visits, "prior": node.prior}
    extras["proven"] = node.is_proven
    fields |= {key: value for key, value in extras.items() if value}
    if node.window:
        # JSON has no infinity.
        fields["alpha"], fields["beta"] = (None if isinf(end) else end for end in node.window)
    if node.probability is not None:
        fields["probability"] = float(node.probability)
    if node.children:
        fields["children"] = [_visited(explanation, child) for child in node.children]
    if node.cut:
        moves = [branch.move for branch in node.cut]
        fields["cut"] = {"moves": moves, "reason": explanation.cut_reason(node)}
    if node.nodes_hidden:
        fields["nodes_hidden"] = node.nodes_hidden
    return fields


def _value(node: Node) -> object:
    numbers = [str(n) if n and isinf(n) else n for n in node.utilities or [node.value]]
    return numbers if node.utilities else numbers[0]
