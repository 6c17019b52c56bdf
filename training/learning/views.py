"""A chunk of samples as the hidden layer meets them: each side's view, as changes to the last.

Samples from one game are a move or two apart. So a view costs about four rows of weights when it is
mended from its neighbour, as the search mends its accumulators, and twenty from nothing.
"""

from ...engine.core.eval.architecture import BIAS_INPUT, INPUTS, MAX_KING_BUCKETS, MAX_PIECES
from ...engine.core.eval.nnue import king_bucket_of, output_bucket_of, viewpoint
from ...engine.core.machine.intrinsics import lowest, prefetch, without_lowest
from ...engine.core.machine.jit import kernel, large_kernel
from ...engine.core.machine.records import I16, I32, I64, U8, U16, Array, Record, array
from ..games.samples import Sample, lead_in

CHUNK = 8192  # samples
GROUPS = 2 * MAX_KING_BUCKETS
PREFETCH_DISTANCE = 16  # samples
LOOK_AHEAD = 96  # changes, whose rows are fetched early
ROWS_A_BUCKET = INPUTS + 1  # with the biases
# A view keeps at most its men and the biases. The last also needs room for a list that is dropped.
MAX_CHANGES = (2 * CHUNK + 1) * (MAX_PIECES + 1) + LOOK_AHEAD


class View(Record):
    """A sample as one side sees it."""

    owner: I32  # the sample's place in the chunk
    first_change: I32
    end_of_changes: I32
    is_fresh: U8  # its changes start from nothing, and not from the view before
    king_bucket: U8
    output_bucket: U8
    men: U8
    half: U8  # 0 for the side to move


class Change(Record):
    row: U16  # [king bucket, input]
    sign: I16  # 1 if it comes on, and -1 if it goes off


class Chunk(Record):
    king_buckets: I64
    output_buckets: I64
    group_starts: Array[I32] = array(GROUPS + 1)
    buckets: Array[U8] = array(CHUNK)  # each sample's output bucket
    views: Array[View] = array(2 * CHUNK)
    changes: Array[Change] = array(MAX_CHANGES)
    rows: Array[Array[U16]] = array(2, MAX_PIECES)  # of the last two views, by turns
    last_seen: Array[I16] = array(MAX_KING_BUCKETS * ROWS_A_BUCKET)  # the last view with each row


@kernel
def group_of(chunk: Chunk, sample: Sample, half: int) -> int:
    colour = sample.side ^ half
    return 2 * king_bucket_of(sample.kings[half], colour, sample.count, chunk.king_buckets) + colour


@kernel
def sort_views(
    chunk: Chunk, samples: Array[Sample], order: Array[I32], start: int, size: int
) -> None:
    """A counting sort by king bucket and colour, which keeps neighbours together."""
    starts = chunk.group_starts
    for group in range(GROUPS + 1):
        starts[group] = 0
    for index in range(size):
        prefetch(samples[order[start + min(index + PREFETCH_DISTANCE, size - 1)]])
        for half in range(2):
            starts[group_of(chunk, samples[order[start + index]], half) + 1] += 1
    for group in range(GROUPS):
        starts[group + 1] += starts[group]
    for index in range(size):
        sample = samples[order[start + index]]
        chunk.buckets[index] = output_bucket_of(sample.count, lead_in(sample), chunk.output_buckets)
        for half in range(2):
            group = group_of(chunk, sample, half)
            view = chunk.views[starts[group]]
            starts[group] += 1
            view.owner, view.men, view.half = index, sample.count, half
            view.king_bucket, view.output_bucket = group // 2, chunk.buckets[index]


@kernel
def list_rows(sample: Sample, view: View, rows: Array[U16]) -> None:
    squares, first = sample.squares, view.king_bucket * ROWS_A_BUCKET
    flips = viewpoint(sample.kings[view.half], sample.side ^ view.half)
    for man in range(sample.count):
        rows[man] = first + ((sample.pieces[man] << 6 | lowest(squares)) ^ flips)
        squares = without_lowest(squares)


@kernel
def note_change(chunk: Chunk, end: int, row: int, sign: int, is_kept: bool) -> int:
    """Returns the list's new end. Writing either way saves a branch that cannot be predicted."""
    chunk.changes[end].row, chunk.changes[end].sign = row, sign
    return end + is_kept


@kernel
def note_differences(chunk: Chunk, index: int, end: int) -> int:
    for man in range(chunk.views[index].men):
        row = chunk.rows[index & 1][man]
        end = note_change(chunk, end, row, 1, chunk.last_seen[row] != index - 1)
        chunk.last_seen[row] = index
    for man in range(chunk.views[index - 1].men if index else 0):
        row = chunk.rows[~index & 1][man]
        end = note_change(chunk, end, row, -1, chunk.last_seen[row] != index)
    return end


@large_kernel
def fill_chunk(
    chunk: Chunk, samples: Array[Sample], order: Array[I32], start: int, size: int
) -> None:
    sort_views(chunk, samples, order, start, size)
    for row in range(chunk.king_buckets * ROWS_A_BUCKET):
        chunk.last_seen[row] = -1
    first = 0
    for index in range(2 * size):
        view, rows = chunk.views[index], chunk.rows[index & 1]
        list_rows(samples[order[start + view.owner]], view, rows)
        end = note_differences(chunk, index, first)
        # A view from another bucket shares no row with the last, so it is always fresh.
        view.is_fresh = index == 0 or end - first > view.men
        if view.is_fresh:
            end = note_change(chunk, first, view.king_bucket * ROWS_A_BUCKET + BIAS_INPUT, 1, True)
            for man in range(view.men):
                end = note_change(chunk, end, rows[man], 1, True)
        view.first_change, view.end_of_changes, first = first, end, end
