"""The compiled searcher: the core's search behind the `Searcher` interface."""

import weakref
from collections.abc import Callable, Sequence

import chess
import numpy as np
import psutil

from ...common.errors import KeelbackError
from ..core.board.perft import PerftStack, count_leaves
from ..core.board.play import advance, set_up
from ..core.board.position import Position
from ..core.eval.pst import evaluate_pieces
from ..core.machine.records import aligned_zeros
from ..core.params import ALL_TECHNIQUES, EXTRA_THREADS_FIRST_DEPTH
from ..core.scores import MAX_PLY
from ..core.search.history import SQUARES_MASK
from ..core.search.root import begin_search, search_root
from ..core.search.state import StopFlag
from ..core.search.tt import AGE_SHIFT, AGES, Bucket, TranspositionTable
from ..core.syzygy.probe import Prober
from ..core.syzygy.shelf import MOST_MEN, Shelf
from ..searcher import Iteration, Probing
from .bridge import decode_move, earlier_keys, encode_move, position_of, weights_of
from .network import Network
from .threads import ExtraThread, SearchThread

MEGABYTE = 1 << 20
FIRST_HASH_MB = 16
MOST_OF_FREE_MEMORY = 0.9  # a table that asks for a larger share of it gets half of it
HASHFULL_SAMPLE = 200  # buckets
SPARE_BYTES = 64 * MEGABYTE  # must be left for Python after the table and threads have had theirs

# All that a search calls.
ENTRY_POINTS: tuple[Callable[..., object], ...] = (
    set_up,
    advance,
    evaluate_pieces,
    begin_search,
    search_root,
)


def perft(board: chess.Board, depth: int) -> int:
    """The number of legal move sequences of this length."""
    if not 0 <= depth <= MAX_PLY:
        raise KeelbackError(f"a perft depth must be from 0 to {MAX_PLY}, not {depth}")
    stack = PerftStack()
    stack.levels[0].position = position_of(board)
    return count_leaves(stack, depth)


def new_table(megabytes: int) -> TranspositionTable:
    table = TranspositionTable()
    table.size = megabytes * MEGABYTE // Bucket.dtype.itemsize
    table.buckets = aligned_zeros((table.size,), Bucket.dtype)
    return table


def clear_table(table: TranspositionTable) -> None:
    table.referents["buckets"].view("u1").fill(0)
    table.age = 0


def hashfull(table: TranspositionTable) -> int:
    entries = table.referents["buckets"][:HASHFULL_SAMPLE]["entries"]
    is_current = (entries["flags"] >> AGE_SHIFT == table.age) & (entries["check"] != 0)
    return 1000 * int(np.count_nonzero(is_current)) // int(is_current.size)


class CompiledSearcher:
    """`techniques` is a set of the groups in `core/params.py`."""

    def __init__(self, techniques: int = ALL_TECHNIQUES) -> None:
        self._techniques = techniques
        self._stop, self._prober = StopFlag(), Prober()
        self._table = new_table(FIRST_HASH_MB)
        self._is_table_wiped = False
        self.weights = weights_of(None)
        self._main = SearchThread(self._table, self.weights, self._stop)
        self._extras: list[ExtraThread] = []
        self._root: tuple[Position, list[int]] | None = None  # until the extra threads have it
        self._numbers: dict[chess.Move, int] = {}
        self._board = chess.Board()
        self._nodes_each: int | None = None
        self._running: list[ExtraThread] = []
        weakref.finalize(self, _close_threads, self._extras, 0)

    def set_hash(self, megabytes: int) -> int:
        """Replace the table with an empty one. Returns its size, which is less if it has to be."""
        self._table = self._main.state.table = new_table(1)
        for thread in self._extras:
            thread.state.table = self._table
        # Linux grants more than it has, and kills the process when the table fills.
        free = (psutil.virtual_memory().available - SPARE_BYTES) // MEGABYTE
        megabytes = megabytes if megabytes <= MOST_OF_FREE_MEMORY * free else free // 2
        self._is_table_wiped = False
        while megabytes > 1:
            try:
                table = new_table(megabytes)
                _require_spare_memory()
            except MemoryError:
                table, megabytes = self._table, megabytes // 2
            else:
                self._table = table
                break
        return max(megabytes, 1)

    def set_threads(self, count: int) -> int:
        """Returns how many threads will search, which is fewer if no more can be had."""
        _close_threads(self._extras, count - 1)
        try:
            while len(self._extras) < count - 1:
                _require_spare_memory()
                self._extras.append(ExtraThread(self._table, self.weights, self._stop))
        except (MemoryError, RuntimeError):  # RuntimeError: the system refused a thread
            _close_threads(self._extras, len(self._extras) // 2)
        return len(self._extras) + 1

    def set_network(self, network: Network | None) -> None:
        """Evaluate with a network, or with the piece-square tables."""
        self.weights = weights_of(network)
        self.new_game()  # stored scores came from the other evaluation

    def set_tablebases(self, shelf: Shelf, probing: Probing) -> None:
        prober = self._prober
        prober.shelf, prober.most_men = shelf, min(probing.most_men, MOST_MEN) if shelf.count else 0
        prober.least_depth, prober.obeys_fifty_moves = (
            probing.least_depth,
            probing.obeys_fifty_moves,
        )

    def evaluate(self, board: chess.Board) -> int:
        return self._prepare(self._main, position_of(board), [], None)

    @property
    def nodes(self) -> int:
        return self._main.state.nodes + sum(thread.state.nodes for thread in self._running)

    @property
    def seldepth(self) -> int:
        return self._main.state.seldepth

    @property
    def hashfull(self) -> int:
        return hashfull(self._table)

    @property
    def tbhits(self) -> int:
        return sum(thread.prober.hits for thread in (self._main, *self._running))

    def new_game(self) -> None:
        """This also makes the system map a new table's pages, which would be slow on the clock."""
        if not self._is_table_wiped:
            clear_table(self._table)
            self._is_table_wiped = True
        for thread in self._main, *self._extras:
            thread.forget()

    def begin(self, board: chess.Board, max_nodes: int | None) -> None:
        self._stop.raised = self._is_table_wiped = False
        self._table.age = (self._table.age + 1) % AGES
        self._board, self._numbers, self._running = board, {}, []
        self._root = position_of(board), earlier_keys(board)
        self._nodes_each = max_nodes and max(max_nodes // (1 + len(self._extras)), 1)
        self._prepare(self._main, *self._root, self._nodes_each)

    def search(self, depth: int, alpha: int, beta: int, moves: Sequence[chess.Move]) -> Iteration:
        numbers = [self._numbers.get(move) or self._encode(move) for move in moves]
        if self._root and depth >= EXTRA_THREADS_FIRST_DEPTH:
            self._start_extras(*self._root, numbers)
        state = self._main.state
        self._main.set_root_moves(numbers)
        score = search_root(state, depth, alpha, beta)
        line = self._main.line()
        return Iteration(
            score=state.root_score if line else score,
            pv=self._decode(line),
            complete=not state.stopped,
            # The other threads are taken to have shared out their nodes as this one did.
            best_move_nodes=int(state.root_nodes[line[0] & SQUARES_MASK]) * (1 + len(self._running))
            if line
            else 0,
        )

    def stop(self) -> None:
        self._stop.raised = True

    def end(self) -> list[tuple[int, Iteration]]:
        self.stop()
        for thread in self._running:
            thread.wait()
        findings = filter(None, (thread.finding for thread in self._running))
        return [(depth, Iteration(score, self._decode(pv), True)) for depth, score, pv in findings]

    def _decode(self, line: list[int]) -> tuple[chess.Move, ...]:
        return tuple([decode_move(number, self._board.chess960) for number in line])

    def _encode(self, move: chess.Move) -> int:
        self._numbers[move] = encode_move(self._board, move)
        return self._numbers[move]

    def _prepare(
        self, thread: SearchThread, position: Position, keys: list[int], max_nodes: int | None
    ) -> int:
        state = thread.state
        state.table, state.weights, state.techniques = self._table, self.weights, self._techniques
        state.prober = self._prober
        return thread.begin(position, keys, max_nodes)

    def _start_extras(self, position: Position, keys: list[int], moves: list[int]) -> None:
        self._root = None
        for thread in self._extras:
            if self._stop.raised:  # with more threads than cores, starting them all takes a while
                break
            self._prepare(thread, position, keys, self._nodes_each)
            thread.set_root_moves(moves)
            thread.start()
            self._running.append(thread)


def _require_spare_memory() -> None:
    np.empty(SPARE_BYTES, np.uint8)


def _close_threads(threads: list[ExtraThread], keep: int) -> None:
    while len(threads) > keep:
        threads.pop().close()
