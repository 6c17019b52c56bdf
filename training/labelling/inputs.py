"""From samples to the rows of hidden weights that each side's view switches on, and to buckets."""

from ...engine.core.board.moves import NO_PIECE
from ...engine.core.eval.architecture import INPUTS
from ...engine.core.eval.nnue import king_bucket_of, output_bucket_of, viewpoint
from ...engine.core.machine.jit import entry_point, kernel
from ...engine.core.machine.records import I16, I64, Array
from ..games.samples import Sample, lead_in, piece_on
from .teacher_network import KING_SQUARES, teacher_bucket_of

NO_ROW = -1
VIEW_MASK = 127


@kernel
def frame_of(sample: Sample, colour: int, king_buckets: int) -> int:
    """A side's king bucket and its viewpoint, in one number. INPUTS leaves the latter room."""
    king = sample.kings[sample.side ^ colour]
    view = viewpoint(king, colour)
    if king_buckets == KING_SQUARES:
        return INPUTS * teacher_bucket_of(king, view) + view
    return INPUTS * king_bucket_of(king, colour, sample.count, king_buckets) + view


@kernel
def row_in(frame: int, piece: int, square: int) -> int:
    return (frame & ~VIEW_MASK) + ((piece << 6 | square) ^ (frame & VIEW_MASK))


@entry_point
def list_inputs(
    first: int, end: int, samples: Array[Sample], king_buckets: int, rows: Array[I16]
) -> None:
    """`rows` is [sample][the side to move's view, or the other][square as that side sees it]."""
    for index in range(first, end):
        sample = samples[index >> 7]
        frame = frame_of(sample, sample.side ^ (index >> 6 & 1), king_buckets)
        square = (index ^ frame) & 63
        piece = piece_on(sample, square)
        rows[index] = NO_ROW if piece == NO_PIECE else row_in(frame, piece, square)


@entry_point
def list_buckets(
    first: int, end: int, samples: Array[Sample], output_buckets: int, buckets: Array[I64]
) -> None:
    for index in range(first, end):
        sample = samples[index]
        buckets[index] = output_bucket_of(sample.count, lead_in(sample), output_buckets)
