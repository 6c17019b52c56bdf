"""Ratings for several engines at once, by maximum likelihood (the Bradley-Terry model)."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from .elo import ELO_PER_LOGIT, PAIR_SCORES, Z_95, Pentanomial

# Each pairing starts with one drawn game, so that winning every game gives a finite rating.
PRIOR_PAIRS = (0.0, 0.0, 0.5, 0.0, 0.0)
MAX_STEP = 1.0  # logits; Newton's method overshoots where results are lopsided
TOLERANCE = 1e-9
MAX_ITERATIONS = 200


@dataclass(frozen=True)
class Rating:
    elo: float  # above the average of the field
    margin: float  # of the 95% interval


def fit_ratings(engines: int, pairings: Mapping[tuple[int, int], Pentanomial]) -> list[Rating]:
    """`pairings` has the results of each two engines, from the side of the first."""
    who = np.zeros((len(pairings), engines))  # who @ strengths is the lead in each pairing
    for row, (first, second) in enumerate(pairings):
        who[row, first], who[row, second] = 1, -1
    counts = np.array(list(pairings.values())) + np.array(PRIOR_PAIRS)

    strengths = np.zeros(engines)
    for _ in range(MAX_ITERATIONS):
        expected = 1 / (1 + np.exp(-who @ strengths))
        surprises = np.array(PAIR_SCORES) - expected[:, None]
        curvature = (who.T * (counts.sum(axis=1) * expected * (1 - expected))) @ who
        # Only differences are known. The pseudo-inverse keeps the average at zero.
        inverse = np.linalg.pinv(curvature, 1e-12, hermitian=True)
        step = inverse @ who.T @ (counts * surprises).sum(axis=1)
        longest = np.abs(step).max()
        if longest < TOLERANCE:
            break
        strengths += step * min(1.0, MAX_STEP / longest)

    # The sandwich estimate uses the observed scatter, which draws and pairing make small.
    scatter = (who.T * (counts * surprises**2).sum(axis=1)) @ who
    errors = np.sqrt(np.abs(np.diag(inverse @ scatter @ inverse)))
    return [
        Rating(float(ELO_PER_LOGIT * strength), float(ELO_PER_LOGIT * Z_95 * error))
        for strength, error in zip(strengths, errors, strict=True)
    ]
