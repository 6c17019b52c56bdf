"""Reviews one game: a score for every move, and a verdict on the bad ones."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import chess
import chess.pgn
from chess.engine import Cp, Mate, PovScore, Score

from ...engine.core.scores import FIFTY_MOVES
from ...formats.notation import winning_chances
from ...openings.names import Opening, load_names
from .analyst import Analyst, Assessment
from .judgement import Verdict, centipawns_lost, judge

BETTER_LINE_PLIES = 8  # the far end of an engine's line is little more than a guess


@dataclass(frozen=True)
class ReviewedMove:
    board: chess.Board  # before the move, without history
    move: chess.Move
    score: PovScore  # after the move
    best_score: PovScore  # had the best move been played
    better_line: tuple[chess.Move, ...]  # empty if the move played was the best
    verdict: Verdict | None

    def comment(self) -> str:
        """One sentence on a bad move, and nothing on any other."""
        if not self.verdict:
            return ""
        before, after = (
            winning_chances(score.pov(self.board.turn)) for score in (self.best_score, self.score)
        )
        return (
            f"{self.verdict.name.title()}: winning chances fall from {before:.0%} to {after:.0%}."
        )


@dataclass
class Summary:
    """One player's moves, in any number of games."""

    moves: int = 0
    best_moves: int = 0
    centipawns_lost: int = 0
    verdicts: Counter[Verdict] = field(default_factory=Counter)

    def add(self, review: "Review", colour: chess.Color) -> "Summary":
        for each in review.moves:
            if each.move and each.board.turn == colour:
                self.moves += 1
                self.best_moves += not each.better_line
                best, played = each.best_score.pov(colour), each.score.pov(colour)
                self.centipawns_lost += centipawns_lost(best, played)
                self.verdicts.update([each.verdict] if each.verdict else [])
        return self

    def figures(self) -> dict[str, str]:
        """Each figure under its heading."""
        moves = max(self.moves, 1)
        return {
            "Inaccuracies": str(self.verdicts[Verdict.INACCURACY]),
            "Mistakes": str(self.verdicts[Verdict.MISTAKE]),
            "Blunders": str(self.verdicts[Verdict.BLUNDER]),
            "Best moves": f"{self.best_moves / moves:.0%}",
            "Average loss": f"{self.centipawns_lost / moves / 100:.2f}",
        }


@dataclass(frozen=True)
class Review:
    game: chess.pgn.Game
    opening: Opening | None
    start_score: PovScore
    moves: list[ReviewedMove]

    def player(self, colour: chess.Color) -> str:
        side = chess.COLOR_NAMES[colour].title()
        name = self.game.headers.get(side, "").strip()
        return side if name in ("", "?") else name

    def title(self) -> str:
        result = self.game.headers.get("Result", "*")
        players = f"{self.player(chess.WHITE)} vs {self.player(chess.BLACK)}"
        return players if result == "*" else f"{players}, {result}"

    def opening_name(self) -> str:
        """The game's own name for its opening, or else ours."""
        if name := self.game.headers.get("Opening", "").strip("? "):
            return f"{self.game.headers.get('ECO', '').strip('? ')} {name}".strip()
        return str(self.opening or "")

    def summaries(self) -> list[list[str]]:
        return summary_rows(
            (self.player(colour), Summary().add(self, colour)) for colour in chess.COLORS
        )


def summary_rows(players: Iterable[tuple[str, Summary]]) -> list[list[str]]:
    """A table, with its headings."""
    headings = ["Player", *Summary().figures()]
    return [headings, *([name, *summary.figures().values()] for name, summary in players)]


def review_game(
    game: chess.pgn.Game, analyst: Analyst, on_move: Callable[[], object] = lambda: None
) -> Review:
    """Works from the last move to the first, so that the engine knows what each move led to."""
    board = game.end().board()
    opening = None if board.chess960 else load_names().of_game(board)
    analyst.new_game()
    claimed_draw = board.is_repetition() or board.is_fifty_moves()
    after = Assessment(Cp(0), ()) if claimed_draw else _assess(board, analyst)

    moves = []
    while board.move_stack:
        move = board.pop()
        played = _seen_before(move, after)
        best = _best_line(board, played, analyst)
        differs = bool(move) and best.pv[:1] != (move,)
        moves.append(
            ReviewedMove(
                board=board.copy(stack=False),
                move=move,
                score=PovScore(after.score, not board.turn),
                best_score=PovScore(best.score if differs else played.score, board.turn),
                better_line=best.pv[:BETTER_LINE_PLIES] if differs else (),
                verdict=judge(best.score, played.score) if differs else None,
            )
        )
        after = best
        on_move()
    return Review(game, opening, PovScore(after.score, board.turn), moves[::-1])


def _best_line(board: chess.Board, played: Assessment, analyst: Analyst) -> Assessment:
    """The best line from this position, which may well be the one that was played."""
    rival, move = _assess(board, analyst), played.pv[0]
    if not move or not rival.pv:
        return rival
    if judge(rival.score, played.score):
        # The move played has had a search to itself, and turned out badly. That may be trouble
        # which every move shares, so before blaming the player, look as hard at another.
        if rival.pv[0] == move:
            lines = analyst.best_lines(_for_engine(board), 2)
            rival = next((line for line in lines if line.pv[0] != move), rival)
        board.push(rival.pv[0])
        rival = _seen_before(rival.pv[0], _assess(board, analyst))
        board.pop()
    return played if rival.pv[0] == move or played.score >= rival.score else rival


def _assess(board: chess.Board, analyst: Analyst) -> Assessment:
    if board.is_checkmate():
        return Assessment(Mate(0), ())
    if board.is_stalemate() or board.is_insufficient_material():
        return Assessment(Cp(0), ())
    return analyst.best_lines(_for_engine(board), 1)[0]


def _for_engine(board: chess.Board) -> chess.Board:
    """An engine needs the history only to see repetitions, and cannot take a null move in it."""
    recent = board.copy(stack=min(board.halfmove_clock, FIFTY_MOVES))
    return recent if all(recent.move_stack) else board.copy(stack=False)


def _seen_before(move: chess.Move, reply: Assessment) -> Assessment:
    """What a move is worth to its player, given what the position after it is to the opponent."""
    score: Score = -reply.score
    if (moves := score.mate()) is not None and score > Cp(0):
        score = Mate(moves + 1)
    return Assessment(score, (move, *reply.pv))
