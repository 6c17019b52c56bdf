"""Results and errors over many games, by player, colour, opening, phase and time left."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import chess

from .judgement import Verdict
from .reviewed import PHASES, Review, ReviewedMove, Summary, player_name

TIME_BANDS = {  # each with the fewest seconds that it takes
    "10 minutes or more": 600,
    "2 to 10 minutes": 120,
    "30 seconds to 2 minutes": 30,
    "10 to 30 seconds": 10,
    "under 10 seconds": 0,
}
GROUPS = ("player", "colour", "opening", "phase", "time left")
NATURAL_ORDER = {"colour": ["white", "black"], "phase": [*PHASES], "time left": [*TIME_BANDS]}
RESULTS = ("wins", "draws", "losses")
FOR_WHITE = dict(zip(("1-0", "1/2-1/2", "0-1"), RESULTS, strict=True))
FOR_BLACK = dict(zip(("0-1", "1/2-1/2", "1-0"), RESULTS, strict=True))

Record = dict[str, str | int | float | None]


@dataclass
class _Tally:
    games: int = 0
    results: Counter[str] = field(default_factory=Counter)
    summary: Summary = field(default_factory=Summary)


class Totals:
    """A row's results are those of the games with a move in it."""

    def __init__(self, player: str | None) -> None:
        self.games, self._player = 0, player
        self._tallies: dict[str, dict[str, _Tally]] = {name: defaultdict(_Tally) for name in GROUPS}

    def add(self, review: Review, sides: Sequence[chess.Color]) -> None:
        self.games += 1
        tags = review.game.headers

        def count(group: str, name: str, moves: list[ReviewedMove], side: chess.Color) -> None:
            tally = self._tallies[group][name]
            tally.games += 1
            tally.results[(FOR_WHITE if side else FOR_BLACK).get(tags["Result"], "")] += 1
            tally.summary.add(moves)

        for side in sides:
            count("player", player_name(tags, side), review.moves_of(side), side)
            count("colour", chess.COLOR_NAMES[side], review.moves_of(side), side)
        family = review.opening.partition(":")[0] or "Unnamed"
        parts: dict[tuple[str, str], list[ReviewedMove]] = defaultdict(list)
        parts["opening", family] = moves = [m for side in sides for m in review.moves_of(side)]
        for move in moves:
            parts["phase", move.phase].append(move)
            if move.clock is not None:
                band = next(name for name, least in TIME_BANDS.items() if move.clock >= least)
                parts["time left", band].append(move)
        for (group, name), part in parts.items():
            count(group, name, part, sides[0])

    def caption(self) -> str:
        if self._player:
            return f"All {self.games:,} games of {self._player}, with only their moves"
        return f"All {self.games:,} games. By opening, phase and time left, results are White's"

    def tables(self) -> Iterator[list[list[str]]]:
        """For people. Each begins with its headings."""
        for group in GROUPS:
            rows = [[group.capitalize(), "Games", "+/=/-", "Moves", *Summary().figures()]]
            for name, tally in self._rows(group):
                results = "/".join(str(tally.results[result]) for result in RESULTS)
                counts = [str(tally.games), results, str(tally.summary.moves)]
                rows.append([name, *counts, *tally.summary.figures().values()])
            if rows[1:]:
                yield rows

    def records(self) -> list[Record]:
        """For programs."""
        return [
            {
                "group": group,
                "name": name,
                "games": tally.games,
                **{result: tally.results[result] for result in RESULTS},
                **summary_record(tally.summary),
            }
            for group in GROUPS
            for name, tally in self._rows(group)
        ]

    def _rows(self, group: str) -> list[tuple[str, _Tally]]:
        order = NATURAL_ORDER.get(group)
        rows = self._tallies[group].items()
        return sorted(rows, key=lambda row: order.index(row[0]) if order else -row[1].games)


def summary_record(summary: Summary) -> Record:
    return {
        "moves": summary.moves,
        "inaccuracies": summary.verdicts[Verdict.INACCURACY],
        "mistakes": summary.verdicts[Verdict.MISTAKE],
        "blunders": summary.verdicts[Verdict.BLUNDER],
        "best_moves": summary.best_moves,
        "only_moves": summary.only_moves,
        "average_loss": round(summary.average_loss, 3),
        "accuracy": summary.accuracy and round(summary.accuracy, 1),
    }
