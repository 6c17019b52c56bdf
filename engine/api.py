"""The engine as a Python object."""

import asyncio
import itertools
import os
import random
import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Self

import chess
import numpy as np
from chess.engine import Cp, Mate, PovScore

from ..common.cores import usable_cores
from ..common.errors import KeelbackError
from .analysis import Analysis, News, in_background
from .arguments import (
    BoardOrFen,
    board_of,
    numbered_board,
    one_of,
    path_text,
    refusal,
    several,
    whole,
)
from .configuration import Configuration
from .core.scores import MATE
from .driver.control import Control
from .driver.many_scores import StaticScorer
from .driver.searchers import ALGORITHMS, DEFAULT_HASH_MB, EVALUATIONS, MAX_HASH_MB, MAX_THREADS
from .driver.skill import FULL_STRENGTH, HIGHEST_ELO, LOWEST_ELO, Skill
from .limits import AnyLimits, Limits, limits_of
from .many_searches import ManySearches
from .result import Result
from .turns import STOP_PATIENCE, Turns, on_own_thread

MAX_WORKERS = 1024

Progress = Callable[[Result], object]


class Engine:
    """Searches one position at a time, and remembers what it learnt until `new_game`.

    The arguments mean what the UCI options of the same names do.
    """

    _reporter: int | None  # the thread that is giving the final result to `on_progress`
    _is_closed: bool

    def __init__(
        self,
        *,
        hash_mb: int = DEFAULT_HASH_MB,
        threads: int = 1,
        algorithm: str = "compiled",
        evaluation: str | None = None,
        eval_file: str | os.PathLike[str] | None = None,
        policy_file: str | os.PathLike[str] | None = None,
        syzygy_path: str | os.PathLike[str] | None = None,
        skill_level: int = FULL_STRENGTH,
        elo: int | None = None,
        seed: int | None = None,
    ) -> None:
        level = whole("skill_level", skill_level, 0, FULL_STRENGTH)
        skill = Skill(level) if level < FULL_STRENGTH else None
        if elo is not None:
            if skill:
                raise KeelbackError("give skill_level or elo, not both")
            skill = Skill.from_elo(whole("elo", elo, LOWEST_ELO, HIGHEST_ELO))
        self.__setstate__(
            Configuration(
                whole("hash_mb", hash_mb, 1, MAX_HASH_MB),
                whole("threads", threads, 1, MAX_THREADS),
                one_of("algorithm", algorithm, ALGORITHMS),
                None if evaluation is None else one_of("evaluation", evaluation, EVALUATIONS),
                _file("eval_file", eval_file),
                _file("policy_file", policy_file),
                None if syzygy_path is None else path_text("syzygy_path", syzygy_path),
                skill,
                None if seed is None else whole("seed", seed, None),
            )
        )

    def search(
        self,
        board: BoardOrFen,
        limits: AnyLimits,
        *,
        multipv: int = 1,
        on_progress: Progress | None = None,
    ) -> Result:
        """Find the best `multipv` moves. The board's move stack counts towards repetitions.

        `on_progress` gets the results so far, on the search's thread, and then the final one.
        """
        control = Control()
        think = self._prepare(board, limits, control, multipv, on_progress)
        with self._turns.take(control.stop):
            result = on_own_thread(think, control.stop)
        if on_progress:
            self._reporter = threading.get_ident()
            try:
                on_progress(result)
            finally:
                self._reporter = None
        return result

    def analysis(
        self, board: BoardOrFen, limits: AnyLimits | None = None, *, multipv: int = 1
    ) -> Analysis:
        """Iterate over the results of a search as it deepens. Leaving the loop ends it."""
        control, news = Control(), News()
        think = self._prepare(
            board, Limits() if limits is None else limits, control, multipv, news.put
        )
        return Analysis(think, news, control, self._turns)

    async def search_async(
        self, board: BoardOrFen, limits: AnyLimits, *, multipv: int = 1
    ) -> Result:
        """`search`, without holding up the event loop. Cancelling it ends the search."""
        control = Control()
        think = self._prepare(board, limits, control, multipv, None)
        with in_background(think, control, self._turns) as outcome:
            return await asyncio.wrap_future(outcome)

    def search_many(
        self,
        boards: Iterable[BoardOrFen],
        limits: AnyLimits,
        *,
        multipv: int = 1,
        workers: int | None = None,
    ) -> list[Result]:
        """Search each position afresh, on all cores or on so many. The results are in order."""
        self._check_usable()
        workers = whole("workers", usable_cores() if workers is None else workers, 1, MAX_WORKERS)
        by_turn = {turn: limits_of(limits, turn) for turn in chess.COLORS}
        if not all(each.is_finite for each in by_turn.values()):
            raise KeelbackError("search_many needs a limit, such as a depth")
        checked = map(numbered_board, several("boards", boards), itertools.count())
        tasks = [(board, by_turn[board.turn]) for board in checked]
        weights, multipv = self._weights, whole("multipv", multipv, 1)
        searches = ManySearches(self._configuration, weights, multipv, self._seed)
        with self._turns.take(searches.stop):
            return on_own_thread(lambda: searches.run(tasks, workers), searches.abandon)

    def evaluate(self, board: BoardOrFen) -> PovScore:
        """The static score, with no search."""
        board = board_of(board)
        score = int(self.evaluate_many([board])[0])
        return PovScore(Mate(0) if score == -MATE else Cp(score), board.turn)

    def evaluate_many(self, boards: Iterable[BoardOrFen]) -> np.ndarray:
        """Static scores in centipawns for the side to move, as int32. Checkmate is -32000."""
        self._check_usable()
        if not hasattr(self._scorers, "own"):
            self._scorers.own = StaticScorer(self._weights)
        scorer: StaticScorer = self._scorers.own
        return scorer.centipawns(several("boards", boards))

    def stop(self) -> None:
        """Make the running search return its best so far. Safe from any thread.

        If there is none, it waits a moment for one that another thread is about to begin.
        """
        if self._process == os.getpid():
            self._turns.stop(0 if self._reporter == threading.get_ident() else STOP_PATIENCE)

    def new_game(self) -> None:
        """Forget earlier searches. On one thread, a search by depth or nodes is then repeatable."""
        self._check_usable()
        with self._turns.take():
            self._player.searchers.new_game()
            self._player.rng.seed(self._seed)

    def close(self) -> None:
        """End any search, and give back the memory and threads."""
        if not self._is_closed and self._process == os.getpid():
            self._is_closed = True
            self._turns.stop_for_good()
            del self._player, self._weights, self._scorers  # a search keeps them until it ends
        self._is_closed = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> Configuration:
        """Another process gets the settings, and nothing that has been learnt."""
        return self._configuration

    def __setstate__(self, configuration: Configuration) -> None:
        self._configuration, self._player = configuration, configuration.new_player()
        self._weights = self._player.searchers.weights()
        seed = configuration.seed
        self._seed = random.SystemRandom().getrandbits(64) if seed is None else seed
        self._player.rng.seed(self._seed)
        self._turns, self._scorers = Turns(), threading.local()
        self._reporter = None
        self._process, self._is_closed = os.getpid(), False

    def _check_usable(self) -> None:
        if self._is_closed:
            raise KeelbackError("this Engine is closed")
        if self._process != os.getpid():  # a fork leaves threads behind, and copies the dice
            self.__setstate__(self._configuration)

    def _prepare(
        self,
        position: BoardOrFen,
        any_limits: AnyLimits,
        control: Control,
        multipv: int,
        on_progress: Progress | None,
    ) -> Callable[[], Result]:
        self._check_usable()
        player, board = self._player, board_of(position)
        limits, multipv = limits_of(any_limits, board.turn), whole("multipv", multipv, 1)
        if on_progress is not None and not callable(on_progress):
            raise refusal("on_progress", "a function", on_progress)
        return lambda: player.think(board, limits, control, multipv, on_progress)


def _file(name: str, path: object) -> Path | None:
    return None if path is None else Path(path_text(name, path)).absolute()
