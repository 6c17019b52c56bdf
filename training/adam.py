"""Adam with weight decay (Kingma and Ba; Loshchilov and Hutter), over one flat array."""

import math

import numpy as np

from ..engine.core.jit import entry_point
from ..engine.core.records import F32, Array, aligned_zeros

MEAN_DECAY, SQUARE_DECAY = 0.9, 0.995
EPSILON = 1e-9
NEGLIGIBLE = 1e-15  # keeps unused weights' averages from becoming slow subnormal numbers


class Adam:
    def __init__(self, weights: np.ndarray, limits: np.ndarray, weight_decay: float) -> None:
        """The weights are changed in place, and each is kept within its limit of zero."""
        self.weights, self.limits, self.weight_decay = weights, limits, weight_decay
        self.means = aligned_zeros(weights.shape, np.float32)
        self.squares = aligned_zeros(weights.shape, np.float32)
        self.steps = 0

    def step(self, gradient: np.ndarray, rate: float) -> None:
        """Take one step, and leave the gradient zeroed for the next."""
        self.steps += 1
        unbiased = rate * math.sqrt(1 - SQUARE_DECAY**self.steps) / (1 - MEAN_DECAY**self.steps)
        arrays = self.weights, gradient, self.means, self.squares, self.limits
        take_step(*arrays, len(gradient), unbiased, 1 - rate * self.weight_decay)


@entry_point
def take_step(
    weights: Array[F32],
    gradient: Array[F32],
    means: Array[F32],
    squares: Array[F32],
    limits: Array[F32],
    count: int,
    rate: float,
    kept: float,
) -> None:
    for index in range(count):
        slope = gradient[index] + NEGLIGIBLE
        mean = MEAN_DECAY * means[index] + (1 - MEAN_DECAY) * slope
        square = SQUARE_DECAY * squares[index] + (1 - SQUARE_DECAY) * slope * slope
        weight = kept * weights[index] - rate * mean / (math.sqrt(square) + EPSILON)
        limit = limits[index]
        weights[index] = limit if weight > limit else -limit if weight < -limit else weight
        gradient[index], means[index], squares[index] = 0, mean, square
