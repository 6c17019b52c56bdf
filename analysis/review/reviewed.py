"""A reviewed game, as data."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import chess
import chess.pgn
from chess.engine import PovScore, Score

from ...formats.notation import winning_chances
from .judgement import MARKS, Verdict, accuracy_of, centipawns_lost

ONLY_MOVE = "Only move: any other is a mistake or worse."
PHASES = ("opening", "middlegame", "endgame")
# Pieces are counted for both sides, without kings and pawns.
OPENING_MOVES, FEWEST_OPENING_PIECES, MOST_ENDGAME_PIECES = 12, 11, 6


@dataclass(frozen=True, kw_only=True)
class ReviewedMove:
    board: chess.Board  # before the move, without history
    move: chess.Move
    score: PovScore  # after the move
    best_score: PovScore  # had the best move been played
    better_line: tuple[chess.Move, ...] = ()  # empty if the move played was the best
    verdict: Verdict | None = None
    refutation: tuple[chess.Move, ...] = ()  # of an error: the best play after it
    reason: str = ""
    good_moves: tuple[chess.Move, ...] = ()  # that would have avoided the error, best first
    is_only_move: bool = False
    clock: float | None = None  # seconds that the player had left after it

    @property
    def accuracy(self) -> float:
        return accuracy_of(*self._scores)

    @property
    def phase(self) -> str:
        board, (opening, middlegame, endgame) = self.board, PHASES
        pieces = (board.occupied & ~board.pawns & ~board.kings).bit_count()
        if pieces <= MOST_ENDGAME_PIECES:
            return endgame
        is_early = board.fullmove_number <= OPENING_MOVES and pieces >= FEWEST_OPENING_PIECES
        return opening if is_early else middlegame

    @property
    def mark(self) -> str:
        return MARKS[self.verdict] if self.verdict else "!" * self.is_only_move

    @property
    def comment(self) -> str:
        if not self.verdict:
            return ONLY_MOVE * self.is_only_move
        before, after = (f"{winning_chances(score):.0%}" for score in self._scores)
        fall = f": winning chances fall from {before} to {after}" if before != after else ""
        return f"{self.verdict.title()}{fall}. {self.reason}".strip()

    @property
    def _scores(self) -> tuple[Score, Score]:
        return self.best_score.pov(self.board.turn), self.score.pov(self.board.turn)


@dataclass
class Summary:
    """Any number of moves, in sums."""

    moves: int = 0
    best_moves: int = 0
    only_moves: int = 0
    verdicts: Counter[Verdict] = field(default_factory=Counter)
    _centipawns_lost: int = 0
    _accuracies: float = 0.0
    _their_reciprocals: float = 0.0

    def add(self, moves: Iterable[ReviewedMove]) -> "Summary":
        for each in moves:
            self.moves += 1
            self.best_moves += not each.better_line
            self.only_moves += each.is_only_move
            self.verdicts.update([each.verdict] if each.verdict else [])
            self._centipawns_lost += centipawns_lost(*each._scores)
            self._accuracies += each.accuracy
            self._their_reciprocals += 1 / each.accuracy
        return self

    @property
    def accuracy(self) -> float | None:
        """Between the plain mean, which would hide a blunder, and the harmonic, which it rules."""
        if not self.moves:
            return None
        return (self._accuracies / self.moves + self.moves / self._their_reciprocals) / 2

    @property
    def average_loss(self) -> float:
        """In pawns."""
        return self._centipawns_lost / max(self.moves, 1) / 100

    def figures(self) -> dict[str, str]:
        """Each figure under its heading."""
        return {
            "Inaccuracies": str(self.verdicts[Verdict.INACCURACY]),
            "Mistakes": str(self.verdicts[Verdict.MISTAKE]),
            "Blunders": str(self.verdicts[Verdict.BLUNDER]),
            "Best moves": f"{self.best_moves / max(self.moves, 1):.0%}",
            "Average loss": f"{self.average_loss:.2f}",
            "Accuracy": "-" if self.accuracy is None else f"{self.accuracy:.0f}%",
        }


@dataclass(frozen=True)
class Review:
    game: chess.pgn.Game
    eco: str
    opening: str
    start_score: PovScore
    moves: tuple[ReviewedMove, ...]

    def accuracy(self, colour: chess.Color) -> float | None:
        """From 0 to 100, or None for a player who made no move."""
        return Summary().add(self.moves_of(colour)).accuracy

    def moves_of(self, colour: chess.Color) -> list[ReviewedMove]:
        return [each for each in self.moves if each.move and each.board.turn == colour]


def player_name(tags: chess.pgn.Headers, colour: chess.Color) -> str:
    side = chess.COLOR_NAMES[colour].title()
    name = tags.get(side, "").strip()
    return side if name in ("", "?") else name


def game_title(tags: chess.pgn.Headers) -> str:
    players = " vs ".join(player_name(tags, colour) for colour in chess.COLORS)
    return players if tags["Result"] == "*" else f"{players}, {tags['Result']}"


def summary_rows(review: Review) -> list[list[str]]:
    """A table of the two players, with its headings."""
    rows = [["Player", *Summary().figures()]]
    for colour in chess.COLORS:
        figures = Summary().add(review.moves_of(colour)).figures()
        rows.append([player_name(review.game.headers, colour), *figures.values()])
    return rows
