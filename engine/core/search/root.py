"""Where Python enters the compiled search."""

from ..board.moves import NO_MOVE
from ..eval.nnue import clear_cache
from ..machine.intrinsics import adopt_values
from ..machine.jit import entry_point, kernel
from ..scores import FIFTY_MOVES, MAX_PLY, NO_SCORE
from .evaluate import evaluate, refresh_accumulator
from .history import clear_early_history, fade_histories
from .hunting import looks_settled
from .search import PV_NODE, search
from .state import NO_PLACEMENT, ROOT, Thread


@kernel
def start_search(thread: Thread) -> None:
    """Make ready to search the position in the root's frame."""
    adopt_values(thread.tuned)
    for index in range(ROOT + MAX_PLY + 1):
        frame = thread.frames[index]
        frame.ply, frame.placement, frame.static_eval = index - ROOT, NO_PLACEMENT, NO_SCORE
        frame.killer, frame.cutoffs = NO_MOVE, 0
    root = thread.frames[ROOT]
    thread.keys[FIFTY_MOVES] = root.position.key
    thread.nodes, thread.seldepth, thread.stopped = 0, 0, False
    thread.prober.hits = 0
    clear_early_history(thread)
    clear_cache(thread.refresh_cache)  # its sums may be another network's
    refresh_accumulator(thread, root)


@entry_point
def begin_search(thread: Thread) -> int:
    """Call this once for a root position, before `search_root`. Returns its static score."""
    start_search(thread)
    fade_histories(thread)
    return evaluate(thread, thread.frames[ROOT])


@entry_point
def search_root(thread: Thread, depth: int, alpha: int, beta: int) -> int:
    """Search `thread.root_moves`, and leave the best of them first.

    If the search is stopped, the root's pv is still the best line so far, if it has one.
    """
    root = thread.frames[ROOT]
    adopt_values(thread.tuned)
    thread.root_depth, thread.root_window = depth, beta - alpha
    thread.is_hunting = looks_settled(thread, depth, alpha, beta)
    score = search(thread, root, depth, alpha, beta, PV_NODE)
    for index in range(thread.root_count if root.pv_length else 0):
        if thread.root_moves[index] == root.pv[0]:
            thread.root_moves[index], thread.root_moves[0] = thread.root_moves[0], root.pv[0]
    return score
