"""From samples to the rows of hidden weights that each side's view switches on, and to buckets."""

from ...engine.core.eval.architecture import INPUTS, MAX_PIECES
from ...engine.core.eval.nnue import king_bucket_of, output_bucket_of, viewpoint
from ...engine.core.machine.intrinsics import lowest, without_lowest
from ...engine.core.machine.jit import entry_point
from ...engine.core.machine.records import I16, I64, Array
from ..games.samples import Sample, lead_in
from .teacher_network import KING_SQUARES, teacher_bucket_of

NO_ROW = -1


@entry_point
def list_inputs(
    first: int, end: int, samples: Array[Sample], count: int, king_buckets: int, rows: Array[I16]
) -> None:
    """The range is of views: those of the side to move in all the samples, and then the others."""
    for index in range(first, end):
        half = 0 if index < count else 1
        sample = samples[index - half * count]
        king, colour, squares = sample.kings[half], sample.side ^ half, sample.squares
        view = viewpoint(king, colour)
        if king_buckets == KING_SQUARES:
            bucket = teacher_bucket_of(king, view)
        else:
            bucket = king_bucket_of(king, colour, sample.count, king_buckets)
        for place in range(MAX_PIECES):
            row = NO_ROW
            if squares:
                row = bucket * INPUTS + ((sample.pieces[place] << 6 | lowest(squares)) ^ view)
                squares = without_lowest(squares)
            rows[index * MAX_PIECES + place] = row


@entry_point
def list_buckets(
    first: int, end: int, samples: Array[Sample], output_buckets: int, buckets: Array[I64]
) -> None:
    for index in range(first, end):
        sample = samples[index]
        buckets[index] = output_bucket_of(sample.count, lead_in(sample), output_buckets)
