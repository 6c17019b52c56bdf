"""Playing below full strength, with the mistakes that people make.

A weak level sees less, because it searches few nodes, and judges worse, because it picks among its
best few lines by chance. The closer a line is to the best, the likelier it is to be picked.
"""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from .variation import Variation

FULL_STRENGTH = 20

# (level, Elo), both rising; those between are interpolated. docs/uci.md says how they were set.
ELO_ANCHORS = ((0, 800), (5, 1300), (10, 1800), (15, 2250), (19, 2600))
LOWEST_ELO, HIGHEST_ELO = ELO_ANCHORS[0][1], ELO_ANCHORS[-1][1]

# Each as (at level 0, at the last weakened level). It changes by a fixed ratio from level to level.
NODES = (50, 100_000)
CANDIDATES = (10, 3)
CARELESSNESS = (220, 6)  # a line that scores this much less is picked e times less often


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

    @property
    def nodes(self) -> int:
        """No iteration starts after this many."""
        return round(self._at_level(*NODES))

    @property
    def candidates(self) -> int:
        return round(self._at_level(*CANDIDATES))

    def choose(self, lines: Sequence[Variation], rng: random.Random) -> Variation:
        best = lines[0]
        if best.plies_to_mate is not None:
            return best  # mates score so alike that a choice among them might never end the game
        candidates = lines[: self.candidates]
        carelessness = self._at_level(*CARELESSNESS)
        odds = [math.exp(min(line.score - best.score, 0) / carelessness) for line in candidates]
        return rng.choices(candidates, odds)[0]

    def _at_level(self, weakest: float, strongest: float) -> float:
        return weakest * math.pow(strongest / weakest, self.level / (FULL_STRENGTH - 1))
