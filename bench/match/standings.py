"""The score of a match so far, kept up as games finish in any order."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

WHITE_HALF_POINTS = {"1-0": 2, "1/2-1/2": 1, "0-1": 0}


@dataclass(frozen=True)
class GameRecord:
    """What is kept of a finished game. Engines are numbered from 0, in the order given."""

    number: int
    white: int
    black: int
    result: str
    forfeit: str | None  # the cause, if the loser forfeited
    plies: int  # those that the engines played
    idle_seconds: float
    cpu_seconds: float
    white_warnings: int = 0
    black_warnings: int = 0


@dataclass
class Score:
    """One side's results."""

    wins: int = 0
    draws: int = 0
    losses: int = 0
    pairs: list[int] = field(default_factory=lambda: [0] * 5)  # the pentanomial

    @property
    def games(self) -> int:
        return self.wins + self.draws + self.losses

    @property
    def points(self) -> float:
        return self.wins + self.draws / 2

    def add_game(self, half_points: int) -> None:
        self.wins += half_points == 2
        self.draws += half_points == 1
        self.losses += half_points == 0


class Standings:
    def __init__(self, engines: int, pairings: Sequence[tuple[int, int]]) -> None:
        self.pairings = pairings
        self.totals = [Score() for _ in range(engines)]
        self.against = {(a, b): Score() for pair in pairings for a, b in (pair, pair[::-1])}
        self.forfeits: list[Counter[str]] = [Counter() for _ in range(engines)]
        self.warnings = [0] * engines
        self.finished: set[int] = set()
        self.history: list[int] = []
        """The first engine's half-points in each of its pairs, in the order that they ended."""
        self.plies = 0
        self.idle_seconds = self.cpu_seconds = 0.0
        self._unpaired: dict[int, GameRecord] = {}

    def add(self, game: GameRecord) -> None:
        self.finished.add(game.number)
        self.plies += game.plies
        self.idle_seconds += game.idle_seconds
        self.cpu_seconds += game.cpu_seconds
        self.warnings[game.white] += game.white_warnings
        self.warnings[game.black] += game.black_warnings
        pair_number = (game.number + 1) // 2
        twin = self._unpaired.pop(pair_number, None)
        if not twin:
            self._unpaired[pair_number] = game
        for engine, opponent in ((game.white, game.black), (game.black, game.white)):
            earned = _half_points(game, engine)
            if game.forfeit and not earned:
                self.forfeits[engine][game.forfeit] += 1
            for score in (self.totals[engine], self.against[engine, opponent]):
                score.add_game(earned)
                if twin:
                    score.pairs[earned + _half_points(twin, engine)] += 1
            if twin and engine == 0:
                self.history.append(earned + _half_points(twin, engine))

    def ranking(self) -> list[int]:
        """The engines, by their share of the points."""
        shares = [score.points / score.games if score.games else 0.5 for score in self.totals]
        return sorted(range(len(shares)), key=lambda engine: -shares[engine])


def _half_points(game: GameRecord, engine: int) -> int:
    white = WHITE_HALF_POINTS[game.result]
    return white if engine == game.white else 2 - white
