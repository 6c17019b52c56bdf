"""The first layer on a GPU, for the teacher's network and for ours: a sum of rows of weights.

Siblings have nearly the same rows, so one block of threads sums them all, mostly from its cache.
A GPU adds 32 bits as fast as 16, so each word holds a neuron from either half of the layer.
"""

import math

import torch
import triton
import triton.language as tl

from ...engine.core.board.moves import KING
from ...engine.core.eval.architecture import BIAS_INPUT, MAX_PIECES
from ..games.samples import Sample
from ..labelling.inputs import list_buckets, list_inputs
from .launch import launch
from .turns import SIBLINGS

MOST_LANES = 128  # words that one block sums
OWN_KING = slice(2 * KING * 64, (2 * KING + 1) * 64)  # one of these inputs is always on
VIEWS, MEN = tl.constexpr(SIBLINGS), tl.constexpr(MAX_PIECES)


def field_of(samples: torch.Tensor, name: str) -> torch.Tensor:
    """A view of one number in each sample."""
    field = Sample.fields[name]
    in_bytes = samples[:, field.offset : field.offset + field.dtype.itemsize]
    return in_bytes.view(getattr(torch, field.dtype.name))[:, 0]


def inputs_of(samples: torch.Tensor, king_buckets: int) -> torch.Tensor:
    """int16 [view, man]."""
    rows = samples.new_empty((2 * len(samples), MAX_PIECES), dtype=torch.int16)
    launch(list_inputs, len(rows), samples, len(samples), king_buckets, rows)
    return rows


def output_buckets_of(samples: torch.Tensor, buckets: int) -> torch.Tensor:
    chosen = samples.new_empty(len(samples), dtype=torch.int64)
    launch(list_buckets, len(samples), samples, buckets, chosen)
    return chosen


def packed(hidden: torch.Tensor) -> torch.Tensor:
    """Integer weights [king bucket, input, neuron] as words, with the biases in the kings' rows."""
    low, high = hidden.int().chunk(2, dim=-1)
    words = torch.add(low, high, alpha=1 << 16)
    words[:, OWN_KING] += words[:, BIAS_INPUT:]
    return words[:, :BIAS_INPUT].contiguous()


def lanes_for(width: int) -> int:
    return math.gcd(width // 2, MOST_LANES)


@triton.jit
def block_of_views() -> tl.tensor:
    return tl.program_id(0).to(tl.int64) * VIEWS + tl.arange(0, VIEWS)


@triton.jit
def hidden_sums(
    words: tl.tensor, rows: tl.tensor, views: tl.tensor, lanes: tl.tensor, half: tl.constexpr
) -> tl.tensor:
    """[view, lane], for these lanes in the first half of the layer, and in the second."""
    total = tl.zeros((VIEWS, lanes.shape[0]), tl.int32)
    for man in tl.static_range(MEN):
        row = tl.load(rows + views * MEN + man).to(tl.int32)[:, None]
        total += tl.load(words + row * half + lanes[None, :], mask=row >= 0, other=0)
    low = (total << 16) >> 16
    return low, (total - low) >> 16
