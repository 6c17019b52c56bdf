"""Max-n: minimax for any number of players. Each takes the child that is best for themselves."""

from ..explanation import Explanation, Node, plain_number
from .tree import Tree, fault


def explain_max_n(tree: Tree, levels: int) -> Explanation:
    players = len(next(node.utilities for node in tree.walk() if node.utilities))
    root = _solve(tree, (), 0, players)
    line, node = [], root
    while node.children and node.kind != "chance":
        node.best, mover = True, (node.player or 1) - 1
        node = max(node.children, key=lambda child: child.utilities[mover])
        line.append(node)
    node.best = True
    nodes = root.hide_below(levels)
    return Explanation(
        title=f"Max-n for {players} players, who choose in turn",
        algorithm="maxn",
        root=root,
        best_line=[each.move or 0 for each in line],
        line_names=[each.name for each in line],
        nodes=nodes,
        leaves=tree.leaves(),
        total_leaves=tree.leaves(),
        number=plain_number,
    )


def _solve(tree: Tree, path: tuple[int, ...], mover: int, players: int) -> Node:
    node = Node(path[-1] if path else None, "leaf", name=tree.name, utilities=tree.utilities)
    if not tree.children:
        if len(tree.utilities) != players:
            raise fault(path, f"needs {players} utilities in round brackets, as the first has")
        return node
    next_mover = mover if tree.odds else (mover + 1) % players
    for number, child in enumerate(tree.children, 1):
        node.children.append(_solve(child, (*path, number), next_mover, players))
    if tree.odds:
        for child_node, odds in zip(node.children, tree.odds, strict=True):
            child_node.probability = odds
        node.kind, node.utilities = "chance", tuple(_average(node, p) for p in range(players))
    else:
        node.kind, node.player = "max", mover + 1
        node.utilities = max((c.utilities for c in node.children), key=lambda each: each[mover])
    return node


def _average(node: Node, player: int) -> float:
    return sum(float(each.probability or 0) * each.utilities[player] for each in node.children)
