"""Keelback's options, and what each one changes."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import chess

from ..common.errors import KeelbackError
from ..engine.core import params
from ..engine.core.machine.tunables import IS_TUNING_BUILD, TUNABLES
from ..engine.core.scores import MAX_DEPTH
from ..engine.core.syzygy.shelf import MOST_MEN
from ..engine.driver.player import DEFAULT_MOVE_OVERHEAD, Player
from ..engine.driver.searchers import ALGORITHMS, EVALUATIONS, MAX_HASH_MB, MAX_THREADS
from ..engine.driver.skill import FULL_STRENGTH, HIGHEST_ELO, LOWEST_ELO, Skill
from ..engine.driver.tablebase import Tablebases
from .console import Console
from .options import Button, Check, Combo, Option, Spin, String
from .position import CurrentPosition

if TYPE_CHECKING:
    from ..openings.book import Book

MAX_MULTIPV = 256
MAX_MOVE_OVERHEAD_MS = 10_000
DEFAULT_ELO = 1500


class Settings:
    """Options that concern the search go straight to the player. The others are kept here."""

    def __init__(self, player: Player, position: CurrentPosition, console: Console) -> None:
        self.multipv = 1
        self.show_wdl = False
        self.analyse_mode = False
        self.best_book_move = False
        self.book: Book | None = None  # None while OwnBook is off
        self._book_file = ""
        self._skill_level = FULL_STRENGTH
        self._limit_strength = False
        self._elo = DEFAULT_ELO
        self._player = player
        self._console = console

        searchers = player.searchers
        overhead_ms = round(DEFAULT_MOVE_OVERHEAD * 1000)
        self.options: list[Option] = [
            Spin("Threads", 1, 1, MAX_THREADS, _setter(searchers, "threads")),
            Spin("Hash", searchers.hash_mb, 1, MAX_HASH_MB, _setter(searchers, "hash_mb")),
            Button("Clear Hash", searchers.new_game),
            Spin("Move Overhead", overhead_ms, 0, MAX_MOVE_OVERHEAD_MS, self._set_move_overhead),
            Check("Ponder", lambda _: None),  # it only tells the GUI that `go ponder` is understood
            Spin("MultiPV", 1, 1, MAX_MULTIPV, _setter(self, "multipv")),
            Check("UCI_Chess960", position.set_chess960),
            Check("UCI_ShowWDL", _setter(self, "show_wdl")),
            Check("UCI_AnalyseMode", _setter(self, "analyse_mode")),
            Spin("Skill Level", FULL_STRENGTH, 0, FULL_STRENGTH, self._strength("_skill_level")),
            Check("UCI_LimitStrength", self._strength("_limit_strength")),
            Spin("UCI_Elo", DEFAULT_ELO, LOWEST_ELO, HIGHEST_ELO, self._strength("_elo")),
            Check("OwnBook", self._set_own_book),
            String("BookFile", self._set_book_file),
            Check("Best Book Move", _setter(self, "best_book_move")),
            String("SyzygyPath", self._set_syzygy_path),
            Spin("SyzygyProbeLimit", MOST_MEN, 0, MOST_MEN, self._probing("most_men")),
            Spin("SyzygyProbeDepth", 1, 1, MAX_DEPTH, self._probing("least_depth")),
            Check("Syzygy50MoveRule", self._probing("obeys_fifty_moves"), default=True),
            Combo("Algorithm", "compiled", ALGORITHMS, _setter(searchers, "algorithm")),
            Combo("Evaluation", searchers.evaluation, EVALUATIONS, searchers.use_evaluation),
            String("EvalFile", self._set_eval_file),
            String(
                "PolicyFile", lambda path: searchers.use_policy_file(Path(path) if path else None)
            ),
            String("Debug Log File", console.log_to),
        ]
        if IS_TUNING_BUILD:
            self.options += [
                Spin(name, each.default, each.least, each.most, _setter(params, name))
                for name, each in TUNABLES.items()
            ]

    def set(self, name: str, value: str) -> None:
        option = next((each for each in self.options if each.name.lower() == name.lower()), None)
        if option is None:
            raise KeelbackError(f"there is no option called {name}")
        try:
            option.set(value)
        except KeelbackError as error:
            raise KeelbackError(f"{option.name}: {error}") from None

    def _set_move_overhead(self, milliseconds: int) -> None:
        self._player.move_overhead = milliseconds / 1000

    def _strength(self, attribute: str) -> Callable[[int], None]:
        """Three options decide the one skill level, in whatever order they are set."""

        def apply(value: int) -> None:
            setattr(self, attribute, value)
            if self._limit_strength:
                self._player.skill = Skill.from_elo(self._elo)
            elif self._skill_level < FULL_STRENGTH:
                self._player.skill = Skill(self._skill_level)
            else:
                self._player.skill = None

        return apply

    def _probing(self, field: str) -> Callable[[Any], None]:
        def apply(value: Any) -> None:
            self._player.probing = replace(self._player.probing, **{field: value})

        return apply

    def _set_own_book(self, own_book: bool) -> None:
        self.book = _open_book(self._book_file) if own_book else None

    def _set_book_file(self, path: str) -> None:
        if path or self.book:
            book = _open_book(path)  # even with OwnBook off, so that a bad file is reported now
            self.book = book if self.book else None
        self._book_file = path

    def _set_syzygy_path(self, path: str) -> None:
        if self._player.tablebases:
            self._player.tablebases.close()
        self._player.tablebases = tables = Tablebases(path, self._console.note) if path else None
        if tables and tables.most_men:
            tables.shelf()  # off the clock
            self._console.note(f"found Syzygy tables for up to {tables.most_men} men")

    def _set_eval_file(self, path: str) -> None:
        self._player.searchers.use_network_file(Path(path) if path else None)
        if path and self._player.searchers.evaluation != "nnue":
            self._console.note(f"{path} is loaded, and will be used once Evaluation is nnue")


def _open_book(path: str) -> "Book":
    from ..openings.book import Book

    book = Book(path or None)
    book.weights(chess.Board())  # the first look-up is slow too, so do it off the clock
    return book


def _setter(owner: object, attribute: str) -> Callable[[object], None]:
    return partial(setattr, owner, attribute)
