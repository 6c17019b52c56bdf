"""Which games to review, and whose moves to report on."""

import argparse
import re
from dataclasses import dataclass

import chess
import chess.pgn

from .reviewed import player_name

LAST_GAME = 10**12


@dataclass(frozen=True)
class Selection:
    numbers: tuple[range, ...] = (range(LAST_GAME),)
    player: str | None = None

    def has(self, number: int) -> bool:
        return any(number in span for span in self.numbers)

    def ends_at(self, number: int) -> bool:
        return all(number + 1 >= span.stop for span in self.numbers)

    def sides(self, tags: chess.pgn.Headers) -> list[chess.Color]:
        """Those of the player. A whole name comes before one that only contains it."""
        wanted = (self.player or "").strip().casefold()
        names = {colour: player_name(tags, colour).casefold() for colour in chess.COLORS}
        exact = [colour for colour, name in names.items() if name == wanted]
        return exact or [colour for colour, name in names.items() if wanted in name]


def game_numbers(text: str) -> tuple[range, ...]:
    spans = []
    for part in text.split(","):
        found = re.fullmatch(r"\s*(\d{1,12})\s*(?:(-)\s*(\d{0,12})\s*)?", part)
        first = int(found[1]) if found else 0
        last = int(found[3] or LAST_GAME) if found and found[2] else first
        if not 1 <= first <= last:
            raise argparse.ArgumentTypeError(f"expected numbers such as 3,7-9,20-, not {text!r}")
        spans.append(range(first, last + 1))
    return tuple(spans)
