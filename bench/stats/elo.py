"""Elo, its interval and the likelihood of superiority, from the results of game pairs.

The two games of a pair share an opening, so they are not independent. Counting pairs, which
score 0, 1/2, 1, 3/2 or 2 points (the pentanomial), gets the variance right.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

Pentanomial = Sequence[int]
"""How many pairs scored 0, 1/2, 1, 3/2 and 2 points."""

PAIR_SCORES = (0.0, 0.25, 0.5, 0.75, 1.0)  # the same five results, as points a game
Z_95 = NormalDist().inv_cdf(0.975)
ELO_PER_LOGIT = 400 / math.log(10)
# Normalized Elo is the lead in standard deviations, scaled to match Elo where nothing is drawn.
NORMALIZED_ELO_PER_PAIR_DEVIATION = 2 * ELO_PER_LOGIT / math.sqrt(2)


@dataclass(frozen=True)
class Estimate:
    """While all pairs have the same result there is no variance, and so only `elo` is known."""

    elo: float  # infinite if one side has every point
    low: float | None = None  # the 95% interval
    high: float | None = None
    los: float | None = None  # likelihood of superiority, from 0 to 1
    normalized_elo: float | None = None
    normalized_margin: float | None = None

    @property
    def margin(self) -> float | None:
        return None if self.low is None or self.high is None else (self.high - self.low) / 2


def estimate(pairs: Pentanomial) -> Estimate | None:
    if not any(pairs):
        return None
    mean, deviation = mean_and_deviation(pairs)
    if max(pairs) == sum(pairs):
        return Estimate(elo_from_score(mean))
    standard_error = deviation / math.sqrt(sum(pairs))
    return Estimate(
        elo=elo_from_score(mean),
        low=elo_from_score(mean - Z_95 * standard_error),
        high=elo_from_score(mean + Z_95 * standard_error),
        los=NormalDist().cdf((mean - 0.5) / standard_error),
        normalized_elo=(mean - 0.5) / deviation * NORMALIZED_ELO_PER_PAIR_DEVIATION,
        normalized_margin=Z_95 / math.sqrt(sum(pairs)) * NORMALIZED_ELO_PER_PAIR_DEVIATION,
    )


def mean_and_deviation(weights: Sequence[float]) -> tuple[float, float]:
    """Of the score of one pair, given the counts or the chances of its five results."""
    total = sum(weights)
    results = list(zip(weights, PAIR_SCORES, strict=True))
    mean = sum(weight * score for weight, score in results) / total
    variance = sum(weight * (score - mean) ** 2 for weight, score in results) / total
    return mean, math.sqrt(variance)


def elo_from_score(score: float) -> float:
    if not 0 < score < 1:
        return math.copysign(math.inf, score - 0.5)
    return ELO_PER_LOGIT * math.log(score / (1 - score))


def score_from_elo(elo: float) -> float:
    return 1 / (1 + math.exp(-elo / ELO_PER_LOGIT))
