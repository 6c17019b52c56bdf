"""How bad a move is, by what it does to a human player's winning chances.

Pawns alone would mislead: from +9 to +6 nothing has happened, and from +1 to -2 everything has.
"""

from enum import StrEnum

import chess.pgn
from chess.engine import Cp, Score

from ...formats.notation import winning_chances

DECISIVE_CENTIPAWNS = 1000  # leads beyond this all count the same in an average
SHORT_MATE = 5  # moves; a search's figure for a longer mate is too rough to blame a player by
LOSS_THAT_HALVES_ACCURACY = 0.15


class Verdict(StrEnum):
    """Mildest first."""

    INACCURACY = "inaccuracy"
    MISTAKE = "mistake"
    BLUNDER = "blunder"


LEAST_LOSS = {Verdict.INACCURACY: 0.05, Verdict.MISTAKE: 0.10, Verdict.BLUNDER: 0.15}
MARKS = {Verdict.INACCURACY: "?!", Verdict.MISTAKE: "?", Verdict.BLUNDER: "??"}
NAGS = {
    Verdict.INACCURACY: chess.pgn.NAG_DUBIOUS_MOVE,
    Verdict.MISTAKE: chess.pgn.NAG_MISTAKE,
    Verdict.BLUNDER: chess.pgn.NAG_BLUNDER,
}


def judge(best: Score, played: Score) -> Verdict | None:
    """Both scores are for the player who moved, here and below."""
    loss = chances_lost(best, played)
    least = Verdict.INACCURACY if misses_mate(best, played) or allows_mate(best, played) else None
    return next((verdict for verdict in reversed(Verdict) if loss >= LEAST_LOSS[verdict]), least)


def misses_mate(best: Score, played: Score) -> bool:
    moves = best.mate() or 0
    return moves > 0 and played < best and (moves <= SHORT_MATE or not played.is_mate())


def allows_mate(best: Score, played: Score) -> bool:
    return _is_mated(played) and not _is_mated(best)


def chances_lost(best: Score, played: Score) -> float:
    return max(winning_chances(best) - winning_chances(played), 0.0)


def accuracy_of(best: Score, played: Score) -> float:
    """From 100, for a move that loses nothing, down to about 1."""
    return 100 / 2 ** (chances_lost(best, played) / LOSS_THAT_HALVES_ACCURACY)


def centipawns_lost(best: Score, played: Score) -> int:
    return max(0, _capped(best) - _capped(played))


def _is_mated(score: Score) -> bool:
    return score.is_mate() and score < Cp(0)


def _capped(score: Score) -> int:
    centipawns = score.score(mate_score=100 * DECISIVE_CENTIPAWNS)
    return max(-DECISIVE_CENTIPAWNS, min(centipawns, DECISIVE_CENTIPAWNS))
