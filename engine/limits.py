"""When a search is to end."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import chess
import chess.engine

from .arguments import moves_of, refusal, seconds, whole


@dataclass(frozen=True, kw_only=True)
class Limits:
    """The search ends at the first limit that it reaches. With none, it runs until stopped."""

    depth: int | None = None  # plies
    nodes: int | None = None
    time: float | None = None  # seconds to spend on this search
    mate: int | None = None  # end on finding a mate in this many moves or fewer
    clock: float | None = None  # seconds that the side to move has left; the engine budgets them
    increment: float | None = 0.0  # seconds added to `clock` after each move
    moves_to_go: int | None = None  # until `clock` is topped up; None if it never is
    moves: Iterable[chess.Move | str] | None = None  # search only these moves

    def __post_init__(self) -> None:
        def convert(name: str, converter: Callable[[Any], object]) -> None:
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, converter(value))

        for name in ("depth", "nodes", "mate", "moves_to_go"):
            convert(name, partial(whole, name, least=1))
        for name in ("time", "clock", "increment"):
            convert(name, partial(seconds, name))
        convert("moves", moves_of)  # a generator can be read only once
        object.__setattr__(self, "increment", self.increment or 0.0)

    @property
    def is_finite(self) -> bool:
        return any(
            x is not None for x in (self.depth, self.nodes, self.time, self.mate, self.clock)
        )


AnyLimits = Limits | chess.engine.Limit


def limits_of(limits: AnyLimits, turn: chess.Color) -> Limits:
    if isinstance(limits, Limits):
        return limits
    if not isinstance(limits, chess.engine.Limit):
        raise refusal("limits", "a Limits or a chess.engine.Limit", limits)
    return Limits(
        depth=limits.depth,
        nodes=limits.nodes,
        time=limits.time,
        mate=limits.mate,
        clock=limits.white_clock if turn else limits.black_clock,
        increment=(limits.white_inc if turn else limits.black_inc) or 0.0,
        moves_to_go=limits.remaining_moves or None,
    )
