"""`labelling/teacher_network.py` for many positions at once, with the very same scores."""

import torch
import triton
import triton.language as tl

from ..labelling import teacher_network as layout
from ..labelling.teacher_network import HALF, KING_SQUARES
from .first_layer import (
    VIEWS,
    WARPS,
    changes_of,
    inputs_of,
    lanes_for,
    output_buckets_of,
    packed,
    sibling_sums,
    usual_sums,
)
from .turns import SIBLINGS

TOP, TOP_BITS = tl.constexpr(layout.ONE), tl.constexpr(layout.ONE_BITS)
STACKS, WEIGHT_BITS = tl.constexpr(layout.STACKS), tl.constexpr(layout.WEIGHT_BITS)
FIRST, SECOND, BYPASS = map(tl.constexpr, (layout.FIRST, layout.SECOND, layout.BYPASS))
OUTPUT_ONE, OUTPUT_PER_POINT = map(tl.constexpr, (layout.OUTPUT_ONE, layout.OUTPUT_PER_POINT))
AFTER_FIRST = "first_bias", "second", "second_bias", "last", "last_bias"


class BatchTeacher:
    def __init__(self, weights: layout.TeacherWeights, device: str) -> None:
        stacks, self._width = weights.data["stacks"], weights.slices * layout.WIDTH
        hidden = torch.tensor(weights.data["hidden"][: weights.slices], device=device)
        slices = hidden.view(len(hidden), KING_SQUARES, -1, layout.WIDTH)
        self._words = torch.cat([packed(each, 1) for each in slices], dim=-1)
        self._direct = torch.tensor(weights.data["direct"], device=device).permute(1, 2, 0)
        self._direct = self._direct.contiguous()
        self._stacks = {
            name: torch.tensor(stacks[name].copy(), device=device) for name in layout.Stack.fields
        }
        first = self._stacks["first"][..., : self._width].unflatten(-1, (-1, 2, HALF))
        self._stacks["first"] = first.transpose(2, 3).flatten(2).contiguous()  # side, then slice

    def scores(self, samples: torch.Tensor) -> torch.Tensor:
        """For the side to move, in the teacher's points."""
        count, stacks = len(samples), self._stacks
        half, lanes = self._width // 2, lanes_for(self._width)
        rows, buckets = inputs_of(samples, KING_SQUARES), output_buckets_of(samples, layout.STACKS)
        lists = changes_of(samples, KING_SQUARES)
        products = samples.new_empty((count, self._width), dtype=torch.int8)
        multiply_neurons[len(lists), half // lanes](
            self._words, lists, products, half, lanes, num_warps=WARPS
        )
        # The matrix units are so fast that every stack is worked out, and the right one is kept.
        first = torch._int_mm(products, stacks["first"].flatten(0, 1).T)
        scores = samples.new_empty(count, dtype=torch.int32)
        weights = self._direct, *(stacks[name] for name in AFTER_FIRST)
        finish_scores[(count // SIBLINGS,)](first, rows, buckets, *weights, scores, num_warps=2)
        return scores


@triton.jit
def clipped(values: tl.tensor) -> tl.tensor:
    return tl.minimum(tl.maximum(values, 0), TOP)


@triton.jit
def multiply_neurons(
    words: tl.tensor,
    lists: tl.tensor,
    products: tl.tensor,
    half: tl.constexpr,
    lane_count: tl.constexpr,
) -> None:
    lanes = tl.program_id(1) * lane_count + tl.arange(0, lane_count)
    usual = usual_sums(words + lanes, lists, half)
    for sibling in range(VIEWS):
        view, low, high = sibling_sums(usual, words + lanes, lists, sibling, half)
        product = clipped(low) * clipped(high)
        tl.store(products + view * half + lanes, (product >> TOP_BITS).to(tl.int8))


@triton.jit
def direct_sum(values: tl.tensor, rows: tl.tensor, view: tl.tensor, stack: tl.tensor) -> tl.tensor:
    row = tl.load(rows + view * 64 + tl.arange(0, 64)[None, :]).to(tl.int32)
    return tl.sum(tl.load(values + row * STACKS + stack, row >= 0, other=0), 1, keep_dims=True)


@triton.jit
def finish_scores(
    first: tl.tensor,
    rows: tl.tensor,
    buckets: tl.tensor,
    direct: tl.tensor,
    first_bias: tl.tensor,
    second: tl.tensor,
    second_bias: tl.tensor,
    last: tl.tensor,
    last_bias: tl.tensor,
    scores: tl.tensor,
) -> None:
    sample = tl.program_id(0) * VIEWS + tl.arange(0, VIEWS)[:, None]
    stack, neurons = tl.load(buckets + sample).to(tl.int32), tl.arange(0, SECOND)[None, :]
    first += (sample * STACKS + stack) * FIRST
    first_bias += stack * FIRST
    second += stack * 2 * FIRST * SECOND + neurons
    sums = tl.load(second_bias + stack * SECOND + neurons)
    for neuron in tl.static_range(BYPASS):
        value = tl.load(first + neuron) + tl.load(first_bias + neuron)
        within = tl.minimum(tl.abs(value), 1 << 15)  # beyond which the square is clipped anyway
        squared = within * within >> (2 * WEIGHT_BITS + TOP_BITS)
        sums += clipped(squared) * tl.load(second + neuron * SECOND)
        sums += clipped(value >> WEIGHT_BITS) * tl.load(second + (BYPASS + neuron) * SECOND)
    weighed = clipped(sums >> WEIGHT_BITS) * tl.load(last + stack * SECOND + neurons)
    output = tl.sum(weighed, 1, keep_dims=True) + tl.load(last_bias + stack)
    bypass = (tl.load(first + BYPASS) + tl.load(first_bias + BYPASS)).to(tl.int64)
    output += (bypass * OUTPUT_ONE // (TOP << WEIGHT_BITS)).to(tl.int32)
    ours = direct_sum(direct, rows, 2 * sample, stack)
    output += (ours - direct_sum(direct, rows, 2 * sample + 1, stack)) // 2
    tl.store(scores + sample, output // OUTPUT_PER_POINT)  # Triton divides toward zero
