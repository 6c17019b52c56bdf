"""Where Python enters the Monte Carlo search, and what it reads off the tree."""

import math

from ..machine.intrinsics import clear_record, is_raised, root_of
from ..machine.jit import entry_point, kernel, large_kernel
from ..scores import MATE_BOUND, NO_SCORE
from ..search.root import start_search
from ..search.search import is_root_move
from ..search.state import ROOT, Thread
from .playout import LONGEST_PATH, NO_CHILD, expand, judge_leaf, mean_value, playout
from .tree import (
    SearchTree,
    TreeNode,
    first_child,
    has_children,
    keep_children,
    move_root,
    proven_score,
)

MOST_VISITS = 2**32 - 1
PLAYOUTS_BETWEEN_REMINDERS = 64
MOST_VALUE = 0.998  # nearer to 1, the score that it stands for would run off to infinity


@kernel
def best_child(tree: SearchTree, thread: Thread, node: TreeNode, is_root: bool) -> int:
    """By the value that each can be trusted to have: an average of few visits may be luck."""
    first, best, best_trust = first_child(tree, node), NO_CHILD, -math.inf
    for place in range(first, first + node.child_count if has_children(tree, node) else 0):
        child = tree.nodes[place]
        if is_root and not is_root_move(thread, child.move):
            continue
        trust = float(proven_score(tree, child))
        if not child.visits:
            trust = child.prior - MATE_BOUND // 2 if is_root else -math.inf
        elif trust == NO_SCORE:
            trust = mean_value(tree, child) - tree.caution / root_of(child.visits)
        if trust > best_trust:
            best, best_trust = place, trust
    return best


@kernel
def score_of(tree: SearchTree, node: TreeNode) -> int:
    """On the scale of the other searchers."""
    if proven_score(tree, node) != NO_SCORE:
        return proven_score(tree, node)
    value = max(-MOST_VALUE, min(node.total / max(node.visits, 1), MOST_VALUE))
    return round(tree.value_scale * value / root_of(1 - value * value))


@kernel
def start_playouts(tree: SearchTree, thread: Thread) -> None:
    start_search(thread)
    move_root(tree, thread.frames[ROOT].position)


@large_kernel
def follow_best_line(tree: SearchTree, thread: Thread) -> int:
    """Leave it in the root's frame, and its score. Returns its first move's visits."""
    root, visits = thread.frames[ROOT], 0
    place, root.pv_length = best_child(tree, thread, tree.root, True), 0
    while place != NO_CHILD and root.pv_length < LONGEST_PATH:
        node = tree.nodes[place]
        if not root.pv_length:
            thread.root_score, visits = score_of(tree, node), node.visits
        root.pv[root.pv_length] = node.move
        root.pv_length += 1
        if has_children(tree, node):
            keep_children(tree, node)
        place = best_child(tree, thread, node, False)
    return visits


@kernel
def run_playouts(tree: SearchTree, thread: Thread, until: int) -> int:
    """Ends by following the best line."""
    while tree.playouts < until and tree.root.visits < MOST_VISITS and playout(tree, thread):
        thread.stopped = is_raised(thread.stop)
        if thread.stopped:
            break
        # No playout enters a proven mate, so the tree would otherwise forget how it goes.
        if tree.playouts % PLAYOUTS_BETWEEN_REMINDERS == 0:
            follow_best_line(tree, thread)
    return follow_best_line(tree, thread)


@entry_point
def first_impression(tree: SearchTree, thread: Thread) -> float:
    """The root's value for the side to move. Its children are left with their priors."""
    start_playouts(tree, thread)
    clear_record(tree.root)
    value = -judge_leaf(tree, thread, tree.root, thread.frames[ROOT])
    expand(tree, tree.root, thread.frames[ROOT])
    return value


@entry_point
def begin_tree(tree: SearchTree, thread: Thread) -> None:
    start_playouts(tree, thread)


@entry_point
def grow_tree(tree: SearchTree, thread: Thread, until: int) -> int:
    return run_playouts(tree, thread, until)
