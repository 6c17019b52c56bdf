"""What every form of a review has in common."""

from collections.abc import Sequence
from dataclasses import dataclass

import chess

from ..report import Totals
from ..reviewed import Review


@dataclass(frozen=True)
class NumberedReview:
    """A reviewed game, in its place among the others."""

    review: Review
    number: int
    sides: Sequence[chess.Color]  # those that the user asked about

    @property
    def opening(self) -> str:
        return f"{self.review.eco} {self.review.opening}".strip()


@dataclass
class Form:
    """Gives the text of a file piece by piece, so that memory does not grow with the games."""

    annotator: str
    credit: str  # which engine made the review, and with what limits

    def start(self) -> str:
        return ""

    def game(self, entry: NumberedReview) -> str:
        return ""

    def unreviewed(self, text: str) -> str:
        """For a part of the PGN that has no review."""
        return ""

    def end(self, totals: Totals) -> str:
        return ""
