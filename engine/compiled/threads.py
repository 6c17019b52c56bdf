"""Python's side of one compiled search thread, and the extra threads that search beside it."""

import queue
import threading
from collections.abc import Sequence

from ..core import params
from ..core.board.position import Position
from ..core.deepening.schedule import new_schedule, take_score
from ..core.deepening.whole_search import UNLIMITED
from ..core.eval.nnue import Weights
from ..core.machine.tunables import IS_TUNING_BUILD, set_values
from ..core.scores import FIFTY_MOVES, MAX_DEPTH
from ..core.search.root import begin_search, search_root
from ..core.search.state import ROOT, StopFlag, Thread
from ..core.search.tt import TranspositionTable
from .instinct_file import shipped_instinct


class SearchThread:
    def __init__(self, table: TranspositionTable, weights: Weights, stop: StopFlag) -> None:
        self.state = Thread()
        self.state.table, self.state.weights, self.state.stop = table, weights, stop
        self.state.instinct, _ = shipped_instinct()
        self.state.techniques = params.ALL_TECHNIQUES
        set_values(self.state.tuned, {})
        self.root, self.prober = self.state.frames[ROOT], self.state.prober

    def forget(self) -> None:
        self.state.histories.data.reshape(1).view("u1").fill(0)

    def set_root(self, position: Position, earlier_keys: Sequence[int]) -> None:
        if IS_TUNING_BUILD:
            set_values(self.state.tuned, vars(params))
        self.root.position = position
        self.root.position.reversible_plies = len(earlier_keys)
        self.state.data["keys"][FIFTY_MOVES - len(earlier_keys) : FIFTY_MOVES] = earlier_keys

    def begin(self, position: Position, earlier_keys: Sequence[int], max_nodes: int | None) -> int:
        """Take a new root, and return its static score."""
        self.set_root(position, earlier_keys)
        self.state.data["root_nodes"] = 0
        self.state.max_nodes = min(max_nodes or UNLIMITED, UNLIMITED)
        return begin_search(self.state)

    def line(self) -> list[int]:
        return list(self.root.data["pv"][: self.root.pv_length].tolist())

    def set_root_moves(self, moves: Sequence[int]) -> None:
        self.state.data["root_moves"][: len(moves)] = moves
        self.state.root_count = len(moves)


class ExtraThread(SearchThread):
    """Lazy SMP: it searches the same root as the main thread.

    Its chief use is what it leaves in the shared table. Threads drift apart by themselves, so each
    finds much that the others then need not search. At the end it has a vote.
    """

    def __init__(self, table: TranspositionTable, weights: Weights, stop: StopFlag) -> None:
        super().__init__(table, weights, stop)
        self.finding: tuple[int, int, list[int]] | None = None  # its last depth, score and line
        self._orders: queue.Queue[bool] = queue.Queue()
        threading.Thread(target=self._work, name="keelback-search", daemon=True).start()

    def start(self) -> None:
        self._orders.put(True)

    def wait(self) -> None:
        """Return once the search has ended, as it does when the stop flag is raised."""
        self._orders.join()

    def close(self) -> None:
        self._orders.put(False)

    def _work(self) -> None:
        while self._orders.get():
            try:
                self._deepen()
            finally:
                self._orders.task_done()

    def _deepen(self) -> None:
        self.finding, schedule = None, new_schedule(aspires=True)
        while schedule.iteration <= MAX_DEPTH and not self.state.stopped:
            depth = schedule.iteration
            score = search_root(self.state, schedule.depth, schedule.alpha, schedule.beta)
            if take_score(schedule, score) and not self.state.stopped:
                self.finding = depth, score, self.line()
