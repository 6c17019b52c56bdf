"""The first layer on a GPU, for the teacher's network and for ours: a sum of rows of weights.

One block of threads sums a run of siblings as one colour sees them, from the lists of `changes.py`.
A GPU adds 32 bits as fast as 16, so each word holds a neuron from either half of the layer.
"""

import math

import torch
import triton
import triton.language as tl

from ...engine.core.board.moves import KING
from ...engine.core.eval.architecture import INPUTS
from ..games.samples import Sample
from ..labelling.inputs import list_buckets, list_inputs
from .changes import AT_ONCE, LISTS, Changes, list_changes
from .launch import launch
from .turns import SIBLINGS

MOST_LANES, WARPS = 256, 1  # words that one block sums, and its threads in 32s
OWN_KING = slice(2 * KING * 64, (2 * KING + 1) * 64)  # one of these inputs is always on
VIEWS = tl.constexpr(SIBLINGS)
COLUMNS, KINGS_ROWS = tl.constexpr(INPUTS), tl.constexpr(2 * KING)
ROWS_A_BLOCK = tl.constexpr(16)  # when packing. They are all of one piece
LISTED, STRIDE = tl.constexpr(LISTS), tl.constexpr(AT_ONCE)
LIST_SIZE = tl.constexpr(Changes.dtype.itemsize // 2)
COUNT, IS_WHOLE, HALF, ROWS = (tl.constexpr(each.offset // 2) for each in Changes.fields.values())


def field_of(samples: torch.Tensor, name: str) -> torch.Tensor:
    """A view of one number in each sample."""
    field = Sample.fields[name]
    in_bytes = samples[:, field.offset : field.offset + field.dtype.itemsize]
    return in_bytes.view(getattr(torch, field.dtype.name))[:, 0]


def inputs_of(samples: torch.Tensor, king_buckets: int) -> torch.Tensor:
    """int16 [view, square]."""
    rows = samples.new_empty((2 * len(samples), 64), dtype=torch.int16)
    launch(list_inputs, rows.numel(), samples, king_buckets, rows)
    return rows


def output_buckets_of(samples: torch.Tensor, buckets: int) -> torch.Tensor:
    chosen = samples.new_empty(len(samples), dtype=torch.int64)
    launch(list_buckets, len(samples), samples, buckets, chosen)
    return chosen


def changes_of(samples: torch.Tensor, king_buckets: int) -> torch.Tensor:
    """int16 [run and colour, list, the fields of `Changes`]."""
    shape = 2 * len(samples) // SIBLINGS, LISTS, LIST_SIZE.value
    lists = samples.new_empty(shape, dtype=torch.int16)
    launch(list_changes, len(lists) * LISTS, samples, king_buckets, lists)
    return lists


def packed(hidden: torch.Tensor, one: int) -> torch.Tensor:
    """Weights [king bucket, input, neuron] times `one`, as words. Biases join the kings' rows."""
    half, lanes = hidden.shape[-1] // 2, lanes_for(hidden.shape[-1])
    words = hidden.new_empty((len(hidden), INPUTS, half), dtype=torch.int32)
    grid = half // lanes, INPUTS // ROWS_A_BLOCK.value, len(hidden)
    pack[grid](hidden, words, float(one), half, lanes)
    return words


def lanes_for(width: int) -> int:
    return math.gcd(width // 2, MOST_LANES)


@triton.jit
def word_of(weights: tl.tensor, one: float, half: tl.constexpr) -> tl.tensor:
    low = tl.floor(tl.load(weights).to(tl.float32) * one + 0.5).to(tl.int32)
    high = tl.floor(tl.load(weights + half).to(tl.float32) * one + 0.5).to(tl.int32)
    return low + (high << 16)


@triton.jit
def pack(
    hidden: tl.tensor, words: tl.tensor, one: float, half: tl.constexpr, lane_count: tl.constexpr
) -> None:
    lanes = tl.program_id(0) * lane_count + tl.arange(0, lane_count)[None, :]
    first, bucket = tl.program_id(1) * ROWS_A_BLOCK, tl.program_id(2)
    row = first + tl.arange(0, ROWS_A_BLOCK)[:, None]
    hidden += bucket * (COLUMNS + 1) * 2 * half + lanes
    word = word_of(hidden + row * 2 * half, one, half)
    if first // 64 == KINGS_ROWS:
        word += word_of(hidden + COLUMNS * 2 * half, one, half)
    tl.store(words + (bucket * COLUMNS + row) * half + lanes, word)


@triton.jit
def summed(total: tl.tensor, words: tl.tensor, changes: tl.tensor, half: tl.constexpr) -> tl.tensor:
    first, count = 0, tl.load(changes + COUNT).to(tl.int32)
    while first < count:  # Triton's interpreter fails on a `range` up to a loaded number
        for place in tl.static_range(STRIDE):
            row = tl.load(changes + ROWS + first + place).to(tl.int32)
            weights = tl.load(words + (tl.abs(row) - 1) * half, mask=row != 0, other=0)
            total += tl.where(row > 0, 1, -1) * weights
        first += STRIDE
    return total


@triton.jit
def usual_sums(words: tl.tensor, lists: tl.tensor, half: tl.constexpr) -> tl.tensor:
    """`words` points to this block's lanes in the first row."""
    changes = lists + tl.program_id(0) * LISTED * LIST_SIZE
    return summed(tl.zeros(words.shape, tl.int32), words, changes, half)


@triton.jit
def sibling_sums(
    usual: tl.tensor, words: tl.tensor, lists: tl.tensor, sibling: int, half: tl.constexpr
) -> tl.tensor:
    """The number of its view, and its sums in the first half of the layer, and in the second."""
    changes = lists + (tl.program_id(0) * LISTED + 1 + sibling) * LIST_SIZE
    view = 2 * (tl.program_id(0) // 2 * VIEWS + sibling) + tl.load(changes + HALF).to(tl.int64)
    total = summed(usual * (1 - tl.load(changes + IS_WHOLE).to(tl.int32)), words, changes, half)
    low = (total << 16) >> 16
    return view, low, (total - low) >> 16
