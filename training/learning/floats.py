"""Small steps on vectors of floats, from which the gradients are built."""

import numpy as np

from ...engine.core.machine.jit import kernel
from ...engine.core.machine.records import F32, Array
from ...engine.core.machine.vectors import (
    Floats,
    filled,
    load_vector,
    maximum,
    minimum,
    store_vector,
)

HUGE = 1e30  # any positive sum, times this, is over one


@kernel
def clip(values: Floats, least: float, most: float) -> Floats:
    return minimum(maximum(values, filled(np.float32, least)), filled(np.float32, most))


@kernel
def is_between(values: Floats, least: float, most: float) -> Floats:
    """One where clipping lets a gradient through, and zero elsewhere."""
    above, below = values - filled(np.float32, least), filled(np.float32, most) - values
    return clip(minimum(above, below) * filled(np.float32, HUGE), 0, 1)


@kernel
def add_vector(values: Array[F32], index: int, more: Floats) -> None:
    store_vector(values, index, load_vector(values, index) + more)
