"""A root move's line as the driver keeps it: unchecked, and on the searchers' scale of scores."""

from typing import NamedTuple

import chess

from ..core.scores import MATE, MATE_BOUND
from ..result import Bound


class Variation(NamedTuple):
    pv: tuple[chess.Move, ...]
    score: int
    depth: int
    bound: Bound = "exact"

    @property
    def move(self) -> chess.Move:
        return self.pv[0]

    @property
    def plies_to_mate(self) -> int | None:
        """Whichever side gives the mate."""
        return MATE - abs(self.score) if abs(self.score) >= MATE_BOUND else None
