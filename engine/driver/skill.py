"""Playing below full strength, with the mistakes that people make.

A weak level sees less, because it searches few nodes, and judges worse, because it picks among its
best few lines by chance. The closer a line is to the best, the likelier it is to be picked. But
people have learnt some things by heart, so it takes more care in the opening and the basic mates.
"""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import chess

from .variation import Variation

FULL_STRENGTH = 20

# (level, Elo), both rising; those between are interpolated. docs/uci.md says how they were set.
ELO_ANCHORS = ((0, 800), (3.2, 1350), (6.2, 1800), (13.5, 2300), (17, 2600))
LOWEST_ELO, HIGHEST_ELO = ELO_ANCHORS[0][1], ELO_ANCHORS[-1][1]

# Each as (at level 0, at the last weakened level). It changes by a fixed ratio from level to level.
NODES = (50, 100_000)
CANDIDATES = (10, 3)
CARELESSNESS = (220, 6)  # a line that scores this much less is picked e times less often

# The least care that is taken over the first moves.
OPENING_PLIES, OPENING_MEN = 8, 29
OPENING_NODES, OPENING_CANDIDATES, OPENING_CARELESSNESS = 20_000, 4, 20

# The level from which each mate against a bare king is known, and then played without slips.
LEVEL_FOR_QUEEN, LEVEL_FOR_ROOK, LEVEL_FOR_BISHOPS, LEVEL_FOR_BISHOP_AND_KNIGHT = 0, 2, 10, 15
MATING_NODES = 40_000
# A player who is winning notices when nothing has happened for a while, and pulls together.
WINNING_SCORE, PLIES_OF_DITHERING = 800, 30


@dataclass(frozen=True)
class Effort:
    """How one move is chosen."""

    nodes: int  # no iteration starts after this many
    candidates: int
    carelessness: float
    idle_plies: int = 0

    def choose(self, lines: Sequence[Variation], rng: random.Random) -> Variation:
        best = lines[0]
        care = min(self.idle_plies / PLIES_OF_DITHERING, 1) if best.score >= WINNING_SCORE else 0
        if best.plies_to_mate is not None or care == 1:
            return best  # mates score so alike that a choice among them might never end the game
        candidates, spread = lines[: self.candidates], self.carelessness * (1 - care)
        odds = [math.exp(min(line.score - best.score, 0) / spread) for line in candidates]
        return rng.choices(candidates, odds)[0]


@dataclass(frozen=True)
class Skill:
    """A level below `FULL_STRENGTH`. It need not be a whole number."""

    level: float

    @classmethod
    def from_elo(cls, elo: int) -> "Skill":
        for (level, rating), (next_level, next_rating) in pairwise(ELO_ANCHORS):
            if elo <= next_rating:
                part = max(elo - rating, 0) / (next_rating - rating)
                return cls(level + part * (next_level - level))
        return cls(ELO_ANCHORS[-1][0])

    def effort(self, board: chess.Board) -> Effort:
        nodes, candidates = round(self._at_level(*NODES)), round(self._at_level(*CANDIDATES))
        carelessness = self._at_level(*CARELESSNESS)
        if self.level >= _level_for_mate(board):
            return Effort(max(nodes, MATING_NODES), 1, carelessness)
        if board.ply() < OPENING_PLIES and board.occupied.bit_count() >= OPENING_MEN:
            return Effort(
                max(nodes, OPENING_NODES),
                min(candidates, OPENING_CANDIDATES),
                min(carelessness, OPENING_CARELESSNESS),
            )
        return Effort(nodes, candidates, carelessness, board.halfmove_clock)

    def _at_level(self, weakest: float, strongest: float) -> float:
        return weakest * math.pow(strongest / weakest, self.level / (FULL_STRENGTH - 1))


def _level_for_mate(board: chess.Board) -> int:
    if board.occupied_co[not board.turn] & ~board.kings:
        return FULL_STRENGTH
    if board.queens or board.rooks:
        return LEVEL_FOR_QUEEN if board.queens else LEVEL_FOR_ROOK
    if board.bishops.bit_count() > 1:
        return LEVEL_FOR_BISHOPS
    return LEVEL_FOR_BISHOP_AND_KNIGHT if board.bishops and board.knights else FULL_STRENGTH
