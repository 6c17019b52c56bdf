"""How scores, moves and positions are written for people."""

import chess
from chess.engine import Cp, Mate, Score

from ..engine.core.scores import MATE, MATE_BOUND

# The lead at which a player is a ten-to-one favourite. An engine needs far less, but people
# let wins slip.
TEN_TO_ONE_CENTIPAWNS = 600


def to_score(value: int) -> Score:
    """A search value as python-chess's kind of score."""
    if abs(value) < MATE_BOUND:
        return Cp(value)
    mated = Mate(-((MATE - abs(value) + 1) // 2))
    return mated if value < 0 else -mated


def score_text(score: Score) -> str:
    """In pawns, or in moves to mate: +0.35, -1.20, #3, #-2, and # once mate is on the board."""
    if (moves := score.mate()) is not None:
        return f"#{moves}" if moves else "#"
    centipawns = score.score(mate_score=MATE)
    return f"{centipawns / 100:+.2f}" if centipawns else "0.00"


def winning_chances(score: Score) -> float:
    """From 0 to 1, with a draw as half a win."""
    centipawns = score.score()
    if centipawns is None:
        return 1.0 if score > Cp(0) else 0.0
    return 1 / (1 + 10 ** (-centipawns / TEN_TO_ONE_CENTIPAWNS))


def numbered(board: chess.Board, move: chess.Move) -> str:
    """A move with its number: 12. Nf3 or 12... Nf6."""
    dots = "." if board.turn == chess.WHITE else "..."
    return f"{board.fullmove_number}{dots} {board.san(move)}"
