"""A search tree in memory of a fixed size.

A node's children lie side by side in a ring, in which the newest overwrite the oldest. Children
that are passed through when half way to that fate are copied to the front. So the tree forgets only
what it has long ignored, and a node whose children are gone still has its own average.
"""

from ..board.moves import MAX_MOVES
from ..board.play import make_move
from ..board.position import Position
from ..machine.intrinsics import clear_record, copy_record
from ..machine.jit import kernel, large_kernel
from ..machine.records import F32, F64, I16, I64, U16, U32, Array, Record, Ref, array
from ..scores import DRAW, MAX_PLY, NO_SCORE
from .policy import FACTS, MOST_INPUTS, WIDTH, PolicyWeights

REUSE_PLIES = 2  # our move and the reply


class TreeNode(Record):
    """Its figures are for the player whose move led to it."""

    total: F64  # of the values of its visits, each from -1 to 1
    children_at: I64  # the ring's `written` when they were put there
    visits: U32
    prior: F32
    move: U16
    child_count: U16
    mate: I16  # if one is proven: MATE less its plies, negated if it is the opponent's
    drawn_in: U16  # the search that proved a draw; a repetition may not be one from a later root


class SearchTree(Record):
    policy: Ref[PolicyWeights]
    nodes: Ref[Array[TreeNode]]  # with room for one more family than `capacity`
    capacity: I64
    written: I64

    # See their namesakes in params.py.
    exploration: F64
    untried_discount: F64
    caution: F64
    temperature: F64
    value_scale: F64

    root: TreeNode
    position: Position  # of the root
    search_number: I64  # never zero
    playouts: I64  # in this search

    # Scratch.
    path: Array[I64] = array(MAX_PLY + 1)  # where in `nodes` each ply's node is
    line: Array[Position] = array(REUSE_PLIES + 1)
    moves: Array[U16] = array(MAX_MOVES)
    chances: Array[F32] = array(MAX_MOVES)
    inputs: Array[U16] = array(MOST_INPUTS)
    facts: Array[U16] = array(FACTS)
    hidden: Array[F32] = array(WIDTH)


@kernel
def proven_score(tree: SearchTree, node: TreeNode) -> int:
    return node.mate or (DRAW if node.drawn_in == tree.search_number else NO_SCORE)


@kernel
def has_children(tree: SearchTree, node: TreeNode) -> bool:
    return node.child_count > 0 and tree.written - node.children_at < tree.capacity - 2 * MAX_MOVES


@kernel
def first_child(tree: SearchTree, node: TreeNode) -> int:
    return node.children_at % tree.capacity


@kernel
def make_room(tree: SearchTree, node: TreeNode, count: int) -> int:
    node.children_at, node.child_count = tree.written, count
    tree.written += count
    return first_child(tree, node)


@kernel
def keep_children(tree: SearchTree, node: TreeNode) -> None:
    if tree.written - node.children_at > tree.capacity // 2:
        old = first_child(tree, node)
        new = make_room(tree, node, node.child_count)
        for index in range(node.child_count):
            copy_record(tree.nodes[new + index], tree.nodes[old + index])


@large_kernel
def promote(tree: SearchTree, node: TreeNode, ply: int, wanted: Position) -> bool:
    """Make this node the root if it has the wanted position, or else one that lies just below."""
    position = tree.line[ply]
    if position.key == wanted.key and position.halfmove_clock == wanted.halfmove_clock:
        if ply:
            copy_record(tree.root, node)
        return True
    for index in range(node.child_count if ply < REUSE_PLIES and has_children(tree, node) else 0):
        child = tree.nodes[first_child(tree, node) + index]
        make_move(position, child.move, tree.line[ply + 1])
        if promote(tree, child, ply + 1, wanted):
            return True
    return False


@kernel
def move_root(tree: SearchTree, position: Position) -> None:
    """Begin a search, with whatever the last one found out about this position."""
    copy_record(tree.line[0], tree.position)
    if not promote(tree, tree.root, 0, position):
        clear_record(tree.root)
    copy_record(tree.position, position)
    tree.search_number, tree.playouts = tree.search_number % 0xFFFF + 1, 0
