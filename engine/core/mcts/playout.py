"""One playout: choose a way down the tree, judge where it ends, and tell the nodes above."""

import math

from ..board.movegen import generate_all
from ..board.threats import find_threats
from ..machine.intrinsics import clear_record, root_of
from ..machine.jit import kernel, large_kernel
from ..scores import DRAW, INFINITE, MATE, MAX_PLY, NO_SCORE
from ..search.movepick import find_check_squares
from ..search.node import descend, has_legal_move, is_draw
from ..search.quiescence import quiesce
from ..search.search import is_root_move
from ..search.state import ROOT, Frame, Thread
from .policy import light_up, list_facts, list_inputs, promise_of, squashed, to_chances, value_of
from .tree import (
    SearchTree,
    TreeNode,
    first_child,
    has_children,
    keep_children,
    make_room,
    proven_score,
)

NO_CHILD = -1
LONGEST_PATH = MAX_PLY // 2  # the other plies are for the quiescence search


@kernel
def look_at(tree: SearchTree, frame: Frame) -> None:
    find_threats(frame.position)
    light_up(tree.policy, tree.inputs, list_inputs(frame.position, tree.inputs), tree.hidden)


@large_kernel
def expand(tree: SearchTree, node: TreeNode, frame: Frame) -> None:
    """Give the node a child for each move, with the policy's chance that it is the best."""
    count = generate_all(frame.position, tree.moves)
    look_at(tree, frame)
    find_check_squares(frame)
    for index in range(count):
        list_facts(frame, tree.moves[index], tree.facts)
        tree.chances[index] = promise_of(tree.policy, tree.hidden, tree.facts)
    to_chances(tree.chances, count, tree.temperature)
    first = make_room(tree, node, count)
    for index in range(count):
        child = tree.nodes[first + index]
        clear_record(child)
        child.move, child.prior = tree.moves[index], tree.chances[index]


@kernel
def mean_value(tree: SearchTree, node: TreeNode) -> float:
    score = proven_score(tree, node)
    return node.total / node.visits if score == NO_SCORE else max(-1, min(score, 1))


@kernel
def select(tree: SearchTree, thread: Thread, node: TreeNode, is_root: bool) -> int:
    """PUCT: the child with the best value, plus a bonus for being likely and little tried."""
    untried_value = -node.total / max(node.visits, 1) - tree.untried_discount
    curiosity = tree.exploration * root_of(max(node.visits, 1))
    first, best, best_appeal = first_child(tree, node), NO_CHILD, -math.inf
    for place in range(first, first + node.child_count):
        child = tree.nodes[place]
        value = mean_value(tree, child) if child.visits else untried_value
        appeal = value + curiosity * child.prior / (1 + child.visits)
        is_open = not child.mate and appeal > best_appeal
        if is_open and (not is_root or is_root_move(thread, child.move)):
            best, best_appeal = place, appeal
    return best


@kernel
def judge_leaf(tree: SearchTree, thread: Thread, node: TreeNode, frame: Frame) -> float:
    if not has_legal_move(frame) and frame.position.checkers:
        node.mate = MATE - 1
    elif is_draw(thread, frame) or not has_legal_move(frame):
        node.drawn_in = tree.search_number
    elif tree.policy.has_value:
        look_at(tree, frame)
        return -value_of(tree.policy, tree.hidden)
    else:
        score = quiesce(thread, frame, -INFINITE, INFINITE, True, False)
        return -squashed(score / tree.value_scale)
    return mean_value(tree, node)


@kernel
def try_to_prove(tree: SearchTree, node: TreeNode) -> bool:
    """One reply that mates settles a node. Otherwise all of them have to be settled."""
    first, best, is_complete = first_child(tree, node), -INFINITE, True
    for place in range(first, first + node.child_count):
        score = proven_score(tree, tree.nodes[place])
        if score == NO_SCORE:
            is_complete = False
        else:
            best = max(best, score)
    if best == DRAW and is_complete:
        node.drawn_in = tree.search_number
    elif best > DRAW or is_complete:
        node.mate = -best + 1 if best > DRAW else -best - 1
    return best > DRAW or is_complete


@large_kernel
def playout(tree: SearchTree, thread: Thread) -> bool:
    """False if it was stopped, or if every root move ends in a proven mate."""
    node, frame = tree.root, thread.frames[ROOT]
    write_limit = tree.written + tree.capacity // 4  # so that the path is never overwritten
    while frame.ply < LONGEST_PATH and tree.written < write_limit:
        if has_children(tree, node):
            keep_children(tree, node)
        else:
            expand(tree, node, frame)
        place = select(tree, thread, node, frame.ply == 0)
        if place == NO_CHILD:
            return False
        node = tree.nodes[place]
        frame = descend(thread, frame, node.move)
        tree.path[frame.ply] = place
        # A draw that an earlier search found has to be looked for again.
        if not node.visits or node.drawn_in:
            break
    thread.seldepth = max(thread.seldepth, frame.ply)

    is_settled = proven_score(tree, node) != NO_SCORE
    if not is_settled:
        node.drawn_in = 0
    value = mean_value(tree, node) if is_settled else judge_leaf(tree, thread, node, frame)
    if thread.stopped:
        return False
    is_settled = proven_score(tree, node) != NO_SCORE
    for ply in range(frame.ply, 0, -1):
        node = tree.nodes[tree.path[ply]]
        is_settled = is_settled and (ply == frame.ply or try_to_prove(tree, node))
        node.visits += 1
        node.total += value
        value = -value
    tree.root.visits += 1
    tree.root.total += value
    tree.playouts += 1
    return True
