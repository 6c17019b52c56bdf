"""When a search is to end."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import chess

from ..common.errors import KeelbackError


@dataclass(frozen=True, kw_only=True)
class Limits:
    """The search ends at the first limit that it reaches. With none, it runs until stopped."""

    depth: int | None = None  # plies
    nodes: int | None = None
    time: float | None = None  # seconds to spend on this search
    mate: int | None = None  # end on finding a mate in this many moves or fewer
    clock: float | None = None  # seconds that the side to move has left; the engine budgets them
    increment: float = 0.0  # seconds added to `clock` after each move
    moves_to_go: int | None = None  # until `clock` is topped up; None if it never is
    moves: Sequence[chess.Move] | None = None  # search only these moves

    def __post_init__(self) -> None:
        for name in ("depth", "nodes", "mate", "moves_to_go"):
            count = getattr(self, name)
            if count is not None and not (isinstance(count, int) and count >= 1):
                raise KeelbackError(f"{name} must be a whole number, at least 1, not {count!r}")
        for name in ("time", "clock", "increment"):
            seconds = getattr(self, name)
            if seconds is not None and not (
                isinstance(seconds, int | float) and math.isfinite(seconds)
            ):
                raise KeelbackError(f"{name} must be a number of seconds, not {seconds!r}")
