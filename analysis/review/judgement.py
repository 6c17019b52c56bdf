"""How bad a move is, by what it does to a human player's winning chances.

Pawns alone would mislead: from +9 to +6 nothing has happened, and from +1 to -2 everything has.
"""

from enum import Enum

import chess.pgn
from chess.engine import Score

from ...formats.notation import winning_chances

DECISIVE_CENTIPAWNS = 1000  # leads beyond this all count the same in an average


class Verdict(Enum):
    """Mildest first: the least loss of winning chances that earns it, its mark and its NAG."""

    INACCURACY = (0.05, "?!", chess.pgn.NAG_DUBIOUS_MOVE)
    MISTAKE = (0.10, "?", chess.pgn.NAG_MISTAKE)
    BLUNDER = (0.15, "??", chess.pgn.NAG_BLUNDER)

    def __init__(self, least_loss: float, mark: str, nag: int) -> None:
        self.least_loss = least_loss
        self.mark = mark
        self.nag = nag


def judge(best: Score, played: Score) -> Verdict | None:
    """Both scores are for the player who moved."""
    loss = winning_chances(best) - winning_chances(played)
    return next((verdict for verdict in reversed(Verdict) if loss >= verdict.least_loss), None)


def centipawns_lost(best: Score, played: Score) -> int:
    return max(0, _capped(best) - _capped(played))


def _capped(score: Score) -> int:
    centipawns = score.score(mate_score=100 * DECISIVE_CENTIPAWNS)
    return max(-DECISIVE_CENTIPAWNS, min(centipawns, DECISIVE_CENTIPAWNS))
