"""The engine as a Python object."""

import logging
import os
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from pathlib import Path

import chess

from ..common.errors import KeelbackError
from .compiled.loader import wait_for_core
from .driver.control import Control
from .driver.player import Player
from .driver.searchers import (
    ALGORITHMS,
    DEFAULT_HASH_MB,
    EVALUATIONS,
    MAX_HASH_MB,
    MAX_THREADS,
    Searchers,
)
from .driver.skill import FULL_STRENGTH, Skill
from .driver.tablebase import Tablebases
from .limits import Limits
from .result import Result
from .validity import make_searchable

CTRL_C_POLL = 0.1  # seconds; on Windows a wait with no timeout cannot be interrupted

_log = logging.getLogger("keelback")


class Engine:
    """Searches one position at a time, and remembers what it learnt until `new_game`.

    The arguments mean what the UCI options of the same names do.
    """

    def __init__(
        self,
        *,
        hash_mb: int = DEFAULT_HASH_MB,
        threads: int = 1,
        algorithm: str = "compiled",
        evaluation: str | None = None,
        eval_file: str | os.PathLike[str] | None = None,
        syzygy_path: str | os.PathLike[str] | None = None,
        skill_level: int = FULL_STRENGTH,
    ) -> None:
        _require_range("hash_mb", hash_mb, 1, MAX_HASH_MB)
        _require_range("threads", threads, 1, MAX_THREADS)
        _require_range("skill_level", skill_level, 0, FULL_STRENGTH)
        _require_choice("algorithm", algorithm, ALGORITHMS)
        searchers = Searchers(is_core_loaded=lambda: True, notify=_log.warning)
        searchers.algorithm, searchers.hash_mb, searchers.threads = algorithm, hash_mb, threads
        if eval_file is not None:
            searchers.use_network_file(Path(eval_file))
            searchers.evaluation = "nnue"
        if evaluation is not None:
            _require_choice("evaluation", evaluation, EVALUATIONS)
            searchers.use_evaluation(evaluation)
        wait_for_core()
        searchers.prepare()

        self._player = Player(searchers)
        if skill_level < FULL_STRENGTH:
            self._player.skill = Skill(skill_level)
        if syzygy_path is not None:
            self._player.tablebases = Tablebases(os.fspath(syzygy_path), _log.warning)
        self._control = Control()
        self._busy = threading.Lock()  # held by the caller
        self._thinking = threading.Lock()  # held by whichever thread is using the player

    def search(
        self,
        board: chess.Board,
        limits: Limits,
        *,
        multipv: int = 1,
        on_progress: Callable[[Result], object] | None = None,
    ) -> Result:
        """Find the best `multipv` moves. The board's move stack counts towards repetitions.

        `on_progress` gets the results so far, on the search's thread, and then the final one.
        """
        _require_range("multipv", multipv, 1, None)
        board = board.copy(stack=board.halfmove_clock)  # no older position can come again
        make_searchable(board)
        self._claim()
        self._control = control = Control()
        try:
            result = self._on_own_thread(
                lambda: self._player.think(board, limits, control, multipv, on_progress), control
            )
        finally:
            self._busy.release()
        if on_progress:
            on_progress(result)
        return result

    def stop(self) -> None:
        """Make the running `search`, if any, return its best so far. Safe from any thread."""
        self._control.stop()

    def new_game(self) -> None:
        """Forget earlier searches. On one thread, a search by depth or nodes is then repeatable."""
        self._claim()
        try:
            with self._thinking:
                self._player.searchers.new_game()
        finally:
            self._busy.release()

    def _on_own_thread(self, think: Callable[[], Result], control: Control) -> Result:
        """Compiled code cannot hear Ctrl-C, so it gets a thread while this one listens."""
        is_wanted = True

        def think_if_wanted() -> Result:
            with self._thinking:
                if not is_wanted:
                    raise CancelledError
                return think()

        with ThreadPoolExecutor(1, "search") as thread:
            try:
                search = thread.submit(think_if_wanted)
                while not search.done():
                    wait([search], CTRL_C_POLL)
            finally:
                is_wanted = False
                control.stop()
                # The executor does not wait for a thread whose start was interrupted.
                with self._thinking:
                    pass
        return search.result()

    def _claim(self) -> None:
        if not self._busy.acquire(blocking=False):
            raise KeelbackError("this Engine is already searching; use one for each thread")


def _require_range(name: str, value: int, least: int, most: int | None) -> None:
    if not isinstance(value, int) or value < least or (most is not None and value > most):
        bounds = f"at least {least}" if most is None else f"from {least} to {most}"
        raise KeelbackError(f"{name} must be a whole number, {bounds}, not {value!r}")


def _require_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise KeelbackError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
