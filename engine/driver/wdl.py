"""What a raw score means: the odds of winning, and the centipawns that are reported.

The chance of a win is a logistic curve in the raw score. Its midpoint, the score that wins half of
its games, and its spread both depend on how much material is left, as a straight line from a bare
board to a full one. Reported scores are divided by the midpoint, so +1.00 always means even odds.
"""

import math
from typing import Any

import chess
import numpy as np

from ..core.eval import architecture
from ..core.scores import DRAW_WAVER

MIDPOINT_WITH_NO_MATERIAL = 160.7
MIDPOINT_WITH_FULL_MATERIAL = 107.5
SPREAD_WITH_NO_MATERIAL = 27.2
SPREAD_WITH_FULL_MATERIAL = 41.5

PAWNS_WORTH = dict(zip(range(chess.PAWN, chess.KING), architecture.PAWNS_WORTH, strict=False))
FULL_MATERIAL = 78  # both sides, at the start of a game
GAMES = 1000


def material(board: chess.Board, color: chess.Color) -> int:
    """One side's men, counted in pawns."""
    return sum(
        worth * board.pieces_mask(piece_type, color).bit_count()
        for piece_type, worth in PAWNS_WORTH.items()
    )


class WinModel:
    """The model for one position."""

    def __init__(self, board: chess.Board) -> None:
        total = material(board, chess.WHITE) + material(board, chess.BLACK)
        self.fullness = fullness = min(total / FULL_MATERIAL, 1)
        self.midpoint: float = _blend(
            MIDPOINT_WITH_NO_MATERIAL, MIDPOINT_WITH_FULL_MATERIAL, fullness
        )
        self._spread: float = _blend(SPREAD_WITH_NO_MATERIAL, SPREAD_WITH_FULL_MATERIAL, fullness)

    def centipawns(self, score: int) -> int:
        return round(100 * score / self.midpoint) if abs(score) > DRAW_WAVER else 0

    def wdl(self, score: int) -> tuple[int, int, int]:
        """Wins, draws and losses, which add up to `GAMES`."""
        wins, losses = self._wins(score), self._wins(-score)
        return wins, GAMES - wins - losses, losses

    def _wins(self, score: int) -> int:
        # The logistic function, spelt with tanh, which cannot overflow.
        return round(GAMES * (1 + math.tanh((score - self.midpoint) / self._spread / 2)) / 2)


def centipawns_of_many(scores: np.ndarray, materials: np.ndarray) -> np.ndarray:
    fullness = np.minimum(materials / FULL_MATERIAL, 1)
    midpoints = _blend(MIDPOINT_WITH_NO_MATERIAL, MIDPOINT_WITH_FULL_MATERIAL, fullness)
    return np.asarray(np.rint(100 * scores / midpoints) * (abs(scores) > DRAW_WAVER), np.int32)


def _blend(empty: float, full: float, fullness: Any) -> Any:
    return empty + (full - empty) * fullness
