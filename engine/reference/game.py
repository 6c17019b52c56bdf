"""All that a search needs to know about a game. Chess provides it, and so does a textbook tree."""

from collections.abc import Sequence
from typing import Protocol, TypeVar

Move = TypeVar("Move")


class Game(Protocol[Move]):
    """A game for two players who take turns, where one's gain is the other's loss.

    It stands at one position at a time. Every value is for the player who is to move there.
    """

    def result(self) -> float | None:
        """The value of the game if it is over, and None if there is a move to make."""

    def estimate(self) -> float:
        """A guess at the value of a game that is not over."""

    def moves(self) -> Sequence[Move]:
        """Every move, in the order in which to try them."""

    def play(self, move: Move) -> None:
        """Make a move."""

    def undo(self) -> None:
        """Take back the last move."""
