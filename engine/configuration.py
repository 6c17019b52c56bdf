"""An `Engine`'s arguments, checked: enough to make the same engine on another thread or process."""

import logging
from dataclasses import dataclass
from pathlib import Path

from .compiled.loader import wait_for_core
from .driver.player import Player
from .driver.searchers import Searchers
from .driver.skill import Skill
from .driver.tablebase import Tablebases

_log = logging.getLogger("keelback")


@dataclass(frozen=True)
class Configuration:
    hash_mb: int
    threads: int
    algorithm: str
    evaluation: str | None
    eval_file: Path | None
    policy_file: Path | None
    syzygy_path: str | None
    skill: Skill | None
    seed: int | None

    def new_player(self) -> Player:
        searchers = Searchers(is_core_loaded=lambda: True, notify=_log.warning)
        searchers.algorithm = self.algorithm
        searchers.hash_mb, searchers.threads = self.hash_mb, self.threads
        searchers.use_network_file(self.eval_file)
        searchers.use_policy_file(self.policy_file)
        if self.evaluation:
            searchers.use_evaluation(self.evaluation)
        wait_for_core()
        searchers.prepare()
        player = Player(searchers)
        player.skill, player.move_overhead = self.skill, 0  # no GUI or network takes a share
        if self.syzygy_path is not None:
            player.tablebases = Tablebases(self.syzygy_path, _log.warning)
            player.tablebases.shelf()
        return player
