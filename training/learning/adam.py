"""Adam with weight decay (Kingma and Ba; Loshchilov and Hutter), a vector of weights at a time."""

import math

import numpy as np

from ...engine.core.machine.jit import entry_point, kernel
from ...engine.core.machine.records import F32, Array, Record, aligned_zeros
from ...engine.core.machine.vectors import (
    LANES_32,
    Floats,
    filled,
    load_vector,
    maximum,
    minimum,
    square_root,
    store_vector,
)

MEAN_DECAY, SQUARE_DECAY = 0.9, 0.995
EPSILON = 1e-9
NEGLIGIBLE = 1e-15  # keeps unused weights' averages from becoming slow subnormal numbers


class Pace(Record):
    rate: F32
    kept: F32  # the share of each weight that does not decay


def pace_of(step_number: int, rate: float, weight_decay: float) -> Pace:
    pace = Pace()
    # The averages start at zero, so at first they understate.
    pace.rate = rate * math.sqrt(1 - SQUARE_DECAY**step_number) / (1 - MEAN_DECAY**step_number)
    pace.kept = 1 - rate * weight_decay
    return pace


class Adam:
    """Flat weights, each kept within its limit of zero. They fill a whole number of vectors."""

    def __init__(self, limits: np.ndarray) -> None:
        self.limits = limits
        self.weights, self.means, self.squares = aligned_zeros((3, len(limits)), np.float32)

    def step(self, gradients: np.ndarray, pace: Pace) -> None:
        """Take one step down the sum of the gradients, and leave them zeroed for the next."""
        gradient = gradients.sum(axis=0)
        gradients.fill(0)
        take_step(
            self.weights, gradient, self.means, self.squares, self.limits, len(gradient), pace
        )


@kernel
def uphill(means: Array[F32], squares: Array[F32], index: int, gradient: Floats) -> Floats:
    """Update the running averages, and return the gradient's mean over its usual size."""
    slope = gradient + filled(np.float32, NEGLIGIBLE)
    mean, square = load_vector(means, index), load_vector(squares, index)
    mean += filled(np.float32, 1 - MEAN_DECAY) * (slope - mean)
    square += filled(np.float32, 1 - SQUARE_DECAY) * (slope * slope - square)
    store_vector(means, index, mean)
    store_vector(squares, index, square)
    return mean / (square_root(square) + filled(np.float32, EPSILON))


@kernel
def stepped(weights: Floats, direction: Floats, limits: Floats, pace: Pace) -> Floats:
    moved = filled(np.float32, pace.kept) * weights - filled(np.float32, pace.rate) * direction
    return minimum(maximum(moved, filled(np.float32, 0) - limits), limits)


@entry_point
def take_step(
    weights: Array[F32],
    gradient: Array[F32],
    means: Array[F32],
    squares: Array[F32],
    limits: Array[F32],
    count: int,
    pace: Pace,
) -> None:
    for index in range(0, count, LANES_32):
        direction = uphill(means, squares, index, load_vector(gradient, index))
        moved = stepped(load_vector(weights, index), direction, load_vector(limits, index), pace)
        store_vector(weights, index, moved)
