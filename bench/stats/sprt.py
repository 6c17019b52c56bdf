"""The generalized sequential probability ratio test (GSPRT), on game pairs.

Each hypothesis fixes only the Elo difference. Of all the distributions of pair results with that
difference, it is represented by the one that makes the observed results most likely.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ...common.errors import KeelbackError
from .elo import (
    NORMALIZED_ELO_PER_PAIR_DEVIATION,
    PAIR_SCORES,
    Pentanomial,
    mean_and_deviation,
    score_from_elo,
)

LARGEST_BOUND = {"logistic": 1000, "normalized": 100}  # by model
DEFAULT_RISK = 0.05
UNSEEN_COUNT = 1e-3  # a result that has not happened yet must stay possible
TOLERANCE = 1e-10
MAX_ITERATIONS = 100


@dataclass(frozen=True)
class Sprt:
    """Is the Elo difference `elo0` (H0) or `elo1` (H1)?"""

    elo0: float
    elo1: float
    model: str = "logistic"
    alpha: float = DEFAULT_RISK  # of accepting H1 when H0 is true
    beta: float = DEFAULT_RISK  # of accepting H0 when H1 is true

    def __post_init__(self) -> None:
        largest = LARGEST_BOUND[self.model]
        if not -largest <= self.elo0 < self.elo1 <= largest:
            raise KeelbackError(f"--sprt needs ELO0 below ELO1, both within {largest} of zero")
        if not (0 < self.alpha < 0.5 and 0 < self.beta < 0.5):
            raise KeelbackError("--sprt-risk needs two chances between 0 and 0.5")

    @property
    def bounds(self) -> tuple[float, float]:
        return math.log(self.beta / (1 - self.alpha)), math.log((1 - self.beta) / self.alpha)

    def llr(self, pairs: Pentanomial) -> float:
        """The log-likelihood ratio: the evidence for H1 over H0."""
        if not any(pairs):
            return 0.0
        counts = [count or UNSEEN_COUNT for count in pairs]
        fit = _fit_normalized if self.model == "normalized" else _fit_logistic
        chances = zip(counts, fit(counts, self.elo0), fit(counts, self.elo1), strict=True)
        return sum(count * math.log(under_h1 / under_h0) for count, under_h0, under_h1 in chances)

    def accepted(self, llr: float) -> Literal["H0", "H1"] | None:
        lower, upper = self.bounds
        return "H0" if llr <= lower else "H1" if llr >= upper else None


def _fit_logistic(counts: Sequence[float], elo: float) -> list[float]:
    expected = score_from_elo(elo)
    return _most_likely(counts, [score - expected for score in PAIR_SCORES])


def _fit_normalized(counts: Sequence[float], elo: float) -> list[float]:
    """The lead must be so many deviations, which depend on the fit: so fit until it settles."""
    lead = elo / NORMALIZED_ELO_PER_PAIR_DEVIATION
    chances = [1 / len(counts)] * len(counts)
    for _ in range(MAX_ITERATIONS):
        mean, deviation = mean_and_deviation(chances)
        # The tangent of the deviation, as a function of the chances.
        shares = [(deviation + (score - mean) ** 2 / deviation) / 2 for score in PAIR_SCORES]
        excess = [
            score - 0.5 - lead * share for score, share in zip(PAIR_SCORES, shares, strict=True)
        ]
        previous, chances = chances, _most_likely(counts, excess)
        if math.dist(previous, chances) < TOLERANCE:
            break
    return chances


def _most_likely(counts: Sequence[float], excess: Sequence[float]) -> list[float]:
    """The chances that best explain `counts`, among those under which `excess` averages zero.

    By Lagrange they are `frequency / (1 + tilt * excess)`, for the one tilt that meets the
    condition. Newton's method finds it, with bisection whenever a step leaves the bracket.
    """
    total = sum(counts)
    results = [(count / total, value) for count, value in zip(counts, excess, strict=True)]
    low, high = -1 / max(excess), -1 / min(excess)  # between these, every chance is positive
    tilt = 0.0
    for _ in range(MAX_ITERATIONS):
        average = slope = 0.0
        for frequency, value in results:
            tilted = value / (1 + tilt * value)
            average += frequency * tilted
            slope += frequency * tilted * tilted
        if abs(average) < TOLERANCE:
            break
        low, high = (tilt, high) if average > 0 else (low, tilt)
        newton = tilt + average / slope
        tilt = newton if low < newton < high else (low + high) / 2
    return [frequency / (1 + tilt * value) for frequency, value in results]
