"""Searches of many positions, one to a thread. Each starts afresh, so any order will do."""

import dataclasses
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import chess

from .compiled.bridge import decode_move, earlier_keys, position_of
from .compiled.searcher import MEGABYTE, hashfull, new_table
from .compiled.threads import SearchThread
from .configuration import Configuration
from .core.deepening.whole_search import UNLIMITED, Deliberation, search_afresh
from .core.eval.nnue import Weights
from .core.scores import MAX_DEPTH
from .core.search.state import StopFlag
from .driver.control import Control
from .driver.player import Player, game_over
from .driver.reporter import describe
from .driver.variation import Variation
from .limits import Limits
from .result import Result

# A table is cleared for each position, so it is no larger than the search can be expected to need.
TABLE_BYTES_PER_NODE, NODES_AT_DEPTH_ZERO, NODES_PER_SECOND = 16, 50, 3_000_000


class ManySearches:
    def __init__(self, engine: Configuration, weights: Weights, multipv: int, seed: int) -> None:
        self._engine, self._weights, self._multipv, self._seed = engine, weights, multipv, seed
        self._stop, self._is_abandoned = StopFlag(), False
        self._controls: set[Control] = set()
        self._own = threading.local()

    def run(self, tasks: Sequence[tuple[chess.Board, Limits]], workers: int) -> list[Result]:
        """After `stop`, the positions that are left get only their first iteration."""
        megabytes = max((_megabytes_for(limits) for _, limits in tasks), default=1)
        hash_mb = min(megabytes, self._engine.hash_mb)
        self._engine = dataclasses.replace(self._engine, hash_mb=hash_mb, threads=1)
        results: dict[int, Result] = {}
        numbered = enumerate(tasks)

        def work() -> None:
            try:
                for index, task in numbered:
                    if not self._is_abandoned:
                        results[index] = self._search(*task, index)
            except BaseException:
                self.abandon()
                raise

        with ThreadPoolExecutor(workers, "search") as pool:
            for worker in [pool.submit(work) for _ in range(min(workers, len(tasks)))]:
                worker.result()
        return [results[index] for index in sorted(results)]

    def stop(self) -> None:
        self._stop.raised = True
        for control in list(self._controls):
            control.stop()

    def abandon(self) -> None:
        self._is_abandoned = True
        self.stop()

    def _search(self, board: chess.Board, limits: Limits, index: int) -> Result:
        engine = self._engine
        is_plain = engine.algorithm == "compiled" and not (engine.skill or engine.syzygy_path)
        needs_driver = (limits.time, limits.clock, limits.mate, limits.moves) != (None,) * 4
        is_plain = is_plain and self._multipv == 1 and not needs_driver
        if is_plain and (result := self._search_in_one_call(board, limits)):
            return result
        if not hasattr(self._own, "player"):
            self._own.player = engine.new_player()
        player: Player = self._own.player
        player.searchers.new_game()
        player.rng.seed(self._seed + index)
        self._controls.add(control := Control())
        if self._stop.raised:
            control.stop()
        result = player.think(board, limits, control, self._multipv)
        self._controls.remove(control)
        return result

    def _search_in_one_call(self, board: chess.Board, limits: Limits) -> Result | None:
        """Python between iterations would keep other threads waiting. None if it was stopped."""
        started = time.perf_counter()
        if not hasattr(self._own, "thread"):
            self._own.thread = SearchThread(
                new_table(self._engine.hash_mb), self._weights, self._stop
            )
            self._own.plan = Deliberation()
        thread, plan = self._own.thread, self._own.plan
        plan.max_depth = min(limits.depth or MAX_DEPTH, MAX_DEPTH)
        plan.enough_nodes = plan.max_nodes = min(limits.nodes or UNLIMITED, UNLIMITED)
        thread.set_root(position_of(board), earlier_keys(board))
        if not search_afresh(thread.state, plan):
            return game_over(board)
        if not plan.depth:
            return None
        pv = tuple(
            [decode_move(move, board.chess960) for move in plan.pv[: plan.pv_length].tolist()]
        )
        return Result(
            lines=describe(board, [Variation(pv, plan.score, plan.depth)], {}),
            nodes=thread.state.nodes,
            time=time.perf_counter() - started,
            seldepth=thread.state.seldepth,
            hashfull=hashfull(thread.state.table),
            tbhits=0,
            _board=board,
        )


def _megabytes_for(limits: Limits) -> int:
    nodes = min(
        limits.nodes or UNLIMITED,
        NODES_AT_DEPTH_ZERO << min(limits.depth or MAX_DEPTH, MAX_DEPTH),
        UNLIMITED if limits.time is None else int(limits.time * NODES_PER_SECOND),
    )
    return max(nodes * TABLE_BYTES_PER_NODE // MEGABYTE, 1)
