"""A match or tournament: who plays whom, from which opening, and when it is over."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from itertools import combinations
from typing import Any

from ...openings.names import OpeningNames
from ...openings.starts import Start
from ...runners.engine_spec import EngineSpec
from ..stats.sprt import Sprt
from .game import Fixture, PlayedGame, Rules
from .game_pgn import to_pgn
from .standings import GameRecord, Standings


@dataclass(frozen=True)
class MatchSettings:
    engines: list[EngineSpec]
    games: int | None  # for each pairing; None plays until the SPRT decides
    rules: Rules
    gauntlet: bool = False
    sprt: Sprt | None = None
    openings: dict[str, Any] | None = None  # what fixes their order, for the record

    @property
    def pairings(self) -> list[tuple[int, int]]:
        everyone = combinations(range(len(self.engines)), 2)
        return [pairing for pairing in everyone if pairing[0] == 0 or not self.gauntlet]

    @property
    def total_games(self) -> int | None:
        return self.games and self.games * len(self.pairings)

    def to_json(self) -> dict[str, Any]:
        return {
            "engines": [engine.to_json() for engine in self.engines],
            "games": self.games,
            "gauntlet": self.gauntlet,
            "openings": self.openings,
            "sprt": self.sprt and asdict(self.sprt),
            **asdict(self.rules),
        }


class Match:
    def __init__(self, settings: MatchSettings, earlier_games: Iterable[GameRecord] = ()) -> None:
        self.settings = settings
        self.names = [engine.name for engine in settings.engines]
        self.standings = Standings(len(self.names), settings.pairings)
        for game in earlier_games:
            self.standings.add(game)

    @property
    def llr(self) -> float:
        sprt = self.settings.sprt
        return sprt.llr(self.standings.totals[0].pairs) if sprt else 0.0

    @property
    def accepted(self) -> str | None:
        """The hypothesis that the SPRT has accepted."""
        return self.settings.sprt.accepted(self.llr) if self.settings.sprt else None

    @property
    def is_over(self) -> bool:
        total, finished = self.settings.total_games, self.standings.finished
        return bool(self.accepted) or bool(total and finished.issuperset(range(1, total + 1)))

    def fixtures(self, starts: Iterable[Start]) -> Iterator[Fixture]:
        """The games still to play. In each round, every pairing plays one opening both ways."""
        settings = self.settings
        number = 0
        for start in starts:
            for pairing in settings.pairings:
                first, second = (settings.engines[engine] for engine in pairing)
                for white, black in ((first, second), (second, first)):
                    number += 1
                    if number not in self.standings.finished:
                        yield Fixture(number, white, black, start, settings.rules)
            if number == settings.total_games:
                return

    def write_up(self, played: PlayedGame, openings: OpeningNames) -> tuple[GameRecord, str]:
        """The game's record, and its PGN."""
        cpu_before = time.thread_time()
        pgn = to_pgn(played, openings)
        record = GameRecord(
            number=played.fixture.number,
            white=self.names.index(played.fixture.white.name),
            black=self.names.index(played.fixture.black.name),
            result=played.verdict.result,
            forfeit=played.verdict.forfeit,
            plies=len(played.moves),
            idle_seconds=played.idle_seconds,
            cpu_seconds=played.cpu_seconds + time.thread_time() - cpu_before,
        )
        return record, pgn
