"""Siblings differ by a move or two, so their sums are made from one that they all share.

Each run of siblings has, for each colour, a list of rows for that usual sum, and then a list for
each sibling: the rows to add to it, and to take off.
"""

from ...engine.core.board.moves import NO_PIECE
from ...engine.core.machine.intrinsics import divide, lowest, without_lowest
from ...engine.core.machine.jit import entry_point, kernel
from ...engine.core.machine.records import I16, Array, Record, array
from ..games.samples import Sample, piece_on
from ..labelling.inputs import frame_of, row_in
from .turns import SIBLINGS

LISTS = 1 + SIBLINGS
AT_ONCE = 4  # rows that a thread waits for together


class Changes(Record):
    count: I16  # a multiple of AT_ONCE
    is_whole: I16  # then it starts from nothing, and not from the usual sum
    half: I16  # 1 if the other colour is to move
    rows: Array[I16] = array(64)  # counted from 1; negative to take off, and 0 as padding


@kernel
def most_common(first: int, second: int, third: int) -> int:
    return first if first == third else second


@kernel
def usual_piece(samples: Array[Sample], run: int, square: int) -> int:
    first, second = piece_on(samples[run], square), piece_on(samples[run + 1], square)
    return most_common(first, second, piece_on(samples[run + 2], square))


@kernel
def usual_squares(samples: Array[Sample], run: int) -> int:
    """All that have a usual piece, and a few more."""
    return samples[run].squares | samples[run + 1].squares


@kernel
def usual_frame(samples: Array[Sample], run: int, colour: int, buckets: int) -> int:
    first = frame_of(samples[run], colour, buckets)
    second = frame_of(samples[run + 1], colour, buckets)
    return most_common(first, second, frame_of(samples[run + 2], colour, buckets))


@kernel
def note(changes: Changes, count: int, frame: int, piece: int, square: int, sign: int) -> int:
    if piece == NO_PIECE:
        return count
    changes.rows[count] = sign * (row_in(frame, piece, square) + 1)
    return count + 1


@kernel
def finish_list(changes: Changes, count: int) -> None:
    changes.count = (count + AT_ONCE - 1) & -AT_ONCE
    for place in range(count, changes.count):
        changes.rows[place] = 0


@kernel
def list_differences(
    changes: Changes, sample: Sample, frame: int, samples: Array[Sample], run: int
) -> bool:
    """False if it would be quicker to start from nothing."""
    count, squares = 0, sample.squares | usual_squares(samples, run)
    while squares:
        square, squares = lowest(squares), without_lowest(squares)
        own, usual = piece_on(sample, square), usual_piece(samples, run, square)
        if own != usual:
            count = note(changes, count, frame, own, square, 1)
            count = note(changes, count, frame, usual, square, -1)
            if count >= sample.count:
                return False
    finish_list(changes, count)
    return True


@entry_point
def list_changes(
    first: int, end: int, samples: Array[Sample], king_buckets: int, lists: Array[Changes]
) -> None:
    for index in range(first, end):
        group, changes = divide(index, LISTS), lists[index]
        run, colour, sibling = SIBLINGS * (group >> 1), group & 1, index - LISTS * group - 1
        is_usual, sample = sibling < 0, samples[run + max(sibling, 0)]
        usual = usual_frame(samples, run, colour, king_buckets)
        frame = usual if is_usual else frame_of(sample, colour, king_buckets)
        changes.half = sample.side ^ colour
        changes.is_whole = (
            is_usual or frame != usual or not list_differences(changes, sample, frame, samples, run)
        )
        if changes.is_whole:
            count, squares = 0, usual_squares(samples, run) if is_usual else sample.squares
            while squares:
                square, squares = lowest(squares), without_lowest(squares)
                piece = usual_piece(samples, run, square) if is_usual else piece_on(sample, square)
                count = note(changes, count, frame, piece, square, 1)
            finish_list(changes, count)
