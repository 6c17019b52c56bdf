"""Time controls, and the clock that one player runs on."""

import argparse
import math
import re
from dataclasses import dataclass
from typing import Self

_SECONDS = r"\d{1,9}(?:\.\d*)?|\.\d+"
_TIME_CONTROL = re.compile(
    rf"(?:(?P<moves>[1-9]\d{{0,5}})/)?(?:(?P<minutes>\d{{1,6}}):)?(?P<base>{_SECONDS})"
    rf"(?:\+(?P<increment>{_SECONDS}))?"
)


@dataclass(frozen=True)
class TimeControl:
    base: float  # seconds
    increment: float = 0.0
    moves: int | None = None  # the base time is given again after this many moves

    @classmethod
    def parse(cls, text: str) -> Self:
        """`[MOVES/][MINUTES:]SECONDS[+INCREMENT]`, as Cute Chess and fastchess write it."""
        if text.lower() in ("inf", "infinite"):
            return cls(math.inf)
        fields = _TIME_CONTROL.fullmatch(text)
        base = 60 * int(fields["minutes"] or 0) + float(fields["base"]) if fields else 0
        if not fields or not base:
            raise argparse.ArgumentTypeError(
                f"expected a time control in seconds, like 10+0.1 or 40/60, not {text!r}"
            )
        return cls(base, float(fields["increment"] or 0), int(fields["moves"] or 0) or None)

    def __str__(self) -> str:
        """As in PGN's TimeControl tag."""
        moves = f"{self.moves}/" if self.moves else ""
        increment = f"+{self.increment:.12g}" if self.increment else ""
        return f"{moves}{self.base:.12g}{increment}"


NO_CLOCK = TimeControl(math.inf)


class GameClock:
    def __init__(self, control: TimeControl) -> None:
        self.control = control
        self.remaining = control.base
        self.moves_to_go = control.moves

    def press(self, seconds_used: float) -> None:
        self.remaining = max(0.0, self.remaining - seconds_used) + self.control.increment
        if self.moves_to_go == 1:
            self.moves_to_go = self.control.moves
            self.remaining += self.control.base
        elif self.moves_to_go:
            self.moves_to_go -= 1
