"""A match or tournament: who plays whom, from which opening, and when it is over."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from itertools import combinations, count
from typing import Any

import chess

from ...openings.starts import Start
from ...runners.engine_spec import EngineSpec
from ..stats.sprt import Sprt
from .game import Fixture, PlayedGame
from .game_pgn import PgnStyle, to_pgn
from .referee import Rules
from .standings import GameRecord, Standings


@dataclass(frozen=True)
class MatchSettings:
    engines: list[EngineSpec]
    games: int | None  # for each pairing; None plays until the SPRT decides
    rules: Rules
    seeds: int | None = None  # in a gauntlet, how many engines play all the others
    opening_per_pair: bool = False  # or else all the pairings of a round share one
    sprt: Sprt | None = None
    openings: dict[str, Any] | None = None  # what fixes their order, for the record

    @property
    def pairings(self) -> list[tuple[int, int]]:
        everyone = combinations(range(len(self.engines)), 2)
        return [pairing for pairing in everyone if not self.seeds or pairing[0] < self.seeds]

    @property
    def total_games(self) -> int | None:
        return self.games and self.games * len(self.pairings)

    def game_numbers(self) -> Iterator[int]:
        """An odd match leaves out the last round's even numbers, so that it can be extended."""
        a_round = 2 * len(self.pairings)
        for played in range(0, self.games, 2) if self.games else count(0, 2):
            first = played // 2 * a_round + 1
            yield from range(first, first + a_round, 2 if played + 1 == self.games else 1)

    def to_json(self) -> dict[str, Any]:
        return {
            "engines": [engine.to_json() for engine in self.engines],
            "games": self.games,
            "gauntlet": bool(self.seeds),
            "seeds": self.seeds if self.seeds != 1 else None,
            "opening_per_pair": self.opening_per_pair,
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
        settings, finished = self.settings, self.standings.finished
        return bool(self.accepted) or bool(
            settings.games and all(number in finished for number in settings.game_numbers())
        )

    def fixtures(self, starts: Iterable[Start], checks_pvs: bool = False) -> Iterator[Fixture]:
        """The games still to play. In each round, every pairing plays an opening both ways."""
        settings, pairings, fresh = self.settings, self.settings.pairings, iter(starts)
        for number in settings.game_numbers():
            pair, is_return = divmod(number - 1, 2)
            if not is_return and (settings.opening_per_pair or pair % len(pairings) == 0):
                start = next(fresh)
            pairing = pairings[pair % len(pairings)]
            white, black = (settings.engines[each] for each in pairing[:: -1 if is_return else 1])
            if number not in self.standings.finished:
                yield Fixture(number, white, black, start, settings.rules, checks_pvs)

    def write_up(self, played: PlayedGame, style: PgnStyle) -> tuple[GameRecord, str]:
        """The game's record, and its PGN."""
        cpu_before = time.thread_time()
        pgn = to_pgn(played, style)
        record = GameRecord(
            number=played.fixture.number,
            white=self.names.index(played.fixture.white.name),
            black=self.names.index(played.fixture.black.name),
            result=played.verdict.result,
            forfeit=played.verdict.forfeit,
            plies=len(played.moves),
            idle_seconds=played.idle_seconds,
            cpu_seconds=played.cpu_seconds + time.thread_time() - cpu_before,
            white_warnings=sum(color == chess.WHITE for color, _ in played.warnings),
            black_warnings=sum(color == chess.BLACK for color, _ in played.warnings),
        )
        return record, pgn
