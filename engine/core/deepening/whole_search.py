"""A whole search in compiled code, for when there is no clock to watch and nobody to report to."""

from ..board.movegen import generate_all
from ..machine.intrinsics import clear_record
from ..machine.jit import entry_point, kernel
from ..machine.records import I64, U16, Array, Record, array
from ..scores import MAX_PLY
from ..search.root import begin_search, search_root
from ..search.state import ROOT, Thread
from .schedule import Schedule, start_schedule, take_score

UNLIMITED = 1 << 62

compiled_start_schedule, compiled_take_score = kernel(start_schedule), kernel(take_score)


class Deliberation(Record):
    max_depth: I64
    enough_nodes: I64  # no iteration starts after this many
    max_nodes: I64  # stops any iteration but the first

    # Of the last iteration that finished.
    depth: I64
    score: I64
    pv_length: I64
    pv: Array[U16] = array(MAX_PLY + 1)
    schedule: Schedule


@kernel
def begin_deepening(thread: Thread, plan: Deliberation) -> None:
    begin_search(thread)
    thread.max_nodes, plan.depth, plan.schedule.aspires = UNLIMITED, 0, True
    compiled_start_schedule(plan.schedule)


@kernel
def iterate(thread: Thread, plan: Deliberation) -> bool:
    """Search one ply deeper. Is there room for another iteration?"""
    schedule, root = plan.schedule, thread.frames[ROOT]
    while True:
        score = search_root(thread, schedule.depth, schedule.alpha, schedule.beta)
        if thread.stopped:
            return False
        if compiled_take_score(schedule, score):
            break
    plan.depth, plan.score, plan.pv_length = plan.depth + 1, score, root.pv_length
    for index in range(root.pv_length):
        plan.pv[index] = root.pv[index]
    thread.max_nodes = plan.max_nodes
    return plan.depth < plan.max_depth and thread.nodes < plan.enough_nodes


@kernel
def deepen(thread: Thread, plan: Deliberation) -> None:
    """The root's position, history and moves are set. The best move is left first among them."""
    begin_deepening(thread, plan)
    while iterate(thread, plan):
        pass


@kernel
def forget_everything(thread: Thread) -> None:
    clear_record(thread.histories)
    for index in range(thread.table.size):
        clear_record(thread.table.buckets[index])
    thread.table.age = 0


@entry_point
def search_afresh(thread: Thread, plan: Deliberation) -> bool:
    """Search all the root's moves, knowing nothing of earlier searches. Has it any?"""
    thread.root_count = generate_all(thread.frames[ROOT].position, thread.root_moves)
    if thread.root_count:
        forget_everything(thread)
        thread.table.age = 1  # as in a game's first search: empty entries are older, and go first
        deepen(thread, plan)
    return thread.root_count > 0
