"""From samples to the rows of hidden weights that each side's view of them switches on."""

from ...engine.core.eval.architecture import INPUTS, MAX_PIECES
from ...engine.core.eval.nnue import king_bucket_of, viewpoint
from ...engine.core.machine.intrinsics import lowest, without_lowest
from ...engine.core.machine.jit import entry_point
from ...engine.core.machine.records import I16, Array
from ..games.samples import Sample
from ..labelling.teacher_network import KING_SQUARES, teacher_bucket_of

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
        view, bucket = viewpoint(king, colour), king_bucket_of(king, colour, king_buckets)
        if king_buckets == KING_SQUARES:
            bucket = teacher_bucket_of(king, view)
        for place in range(MAX_PIECES):
            row = NO_ROW
            if squares:
                row = bucket * INPUTS + ((sample.pieces[place] << 6 | lowest(squares)) ^ view)
                squares = without_lowest(squares)
            rows[index * MAX_PIECES + place] = row
