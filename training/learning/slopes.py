"""From the network's outputs to the loss, and to its slope with respect to each of them."""

from ...engine.core.machine.jit import kernel, large_kernel
from ...engine.core.machine.records import F32, I32, Array, Record, array
from ..games.samples import RUN, Sample, sigmoid
from .views import CHUNK

# Most of a sample's error is shared by the others from its run, which are a move or two away. That
# part is learnt by heart, and decides no move. So each error counts less this much of each other's.
SHARED_ERROR = 0.9 / RUN


class Misses(Record):
    """How far off each sample of a chunk is."""

    errors: Array[F32] = array(CHUNK)  # as White sees them
    gains: Array[F32] = array(CHUNK)  # the slope of each error with respect to the output
    slopes: Array[F32] = array(CHUNK)  # and of the loss


@kernel
def note_output(misses: Misses, index: int, sample: Sample, output: float) -> float:
    """Returns the squared error."""
    expected = sigmoid(output)
    error, sign = expected - sample.target, 1 - 2 * sample.side
    misses.errors[index], misses.gains[index] = sign * error, sign * expected * (1 - expected)
    return error * error


@large_kernel
def set_slopes(misses: Misses, order: Array[I32], start: int, size: int) -> None:
    """Samples count as a run if they are from one, and come together in `order`."""
    end = 0
    while end < size:
        first, total = end, 0.0
        while end < size and order[start + end] // RUN == order[start + first] // RUN:
            total += misses.errors[end]
            end += 1
        for index in range(first, end):
            own = misses.errors[index] - SHARED_ERROR * (total - misses.errors[index])
            misses.slopes[index] = 2 * own * misses.gains[index]
