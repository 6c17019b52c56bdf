"""`labelling/teacher_network.py` for many positions at once, with the very same scores."""

import torch
import triton
import triton.language as tl

from ..labelling import teacher_network as layout
from ..labelling.teacher_network import BYPASS, HALF, KING_SQUARES, ONE, ONE_BITS, WEIGHT_BITS
from .first_layer import (
    MEN,
    block_of_views,
    hidden_sums,
    inputs_of,
    lanes_for,
    output_buckets_of,
    packed,
)
from .turns import SIBLINGS

TOP, TOP_BITS = tl.constexpr(ONE), tl.constexpr(ONE_BITS)
STACKS = tl.constexpr(layout.STACKS)


class BatchTeacher:
    def __init__(self, weights: layout.TeacherWeights, device: str) -> None:
        stacks, self._width = weights.data["stacks"], weights.slices * layout.WIDTH
        hidden = torch.tensor(weights.data["hidden"][: weights.slices], device=device)
        slices = hidden.view(len(hidden), KING_SQUARES, -1, layout.WIDTH)
        self._words = torch.cat([packed(each) for each in slices], dim=-1)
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
        products = samples.new_empty((count, self._width), dtype=torch.int8)
        direct = samples.new_empty((2, count), dtype=torch.int32)
        multiply_neurons[len(rows) // SIBLINGS, half // lanes](
            self._words, self._direct, rows, buckets, products, direct, count, half, lanes
        )
        first = _through(products, stacks["first"], buckets) + stacks["first_bias"][buckets]
        bypass = _divided(first[:, BYPASS].long() * layout.OUTPUT_ONE, ONE << WEIGHT_BITS)
        output = _divided(direct[0] - direct[1], 2) + self._last_layers(first, buckets) + bypass
        return _divided(output, layout.OUTPUT_PER_POINT)

    def _last_layers(self, first: torch.Tensor, buckets: torch.Tensor) -> torch.Tensor:
        stacks, neurons = self._stacks, first[:, :BYPASS]
        within = neurons.clamp(-(1 << 15), 1 << 15)  # beyond which the square is clipped anyway
        squared = within * within >> (2 * WEIGHT_BITS + ONE_BITS)
        inputs = torch.cat([squared, neurons >> WEIGHT_BITS, torch.zeros_like(first[:, :2])], 1)
        weights = stacks["second"].to(torch.int8).transpose(1, 2)
        second = _through(inputs.clamp(0, ONE).to(torch.int8), weights, buckets)
        second = (second + stacks["second_bias"][buckets] >> WEIGHT_BITS).clamp(0, ONE)
        return (second * stacks["last"][buckets]).sum(1) + stacks["last_bias"][buckets]


def _through(inputs: torch.Tensor, weights: torch.Tensor, buckets: torch.Tensor) -> torch.Tensor:
    """The matrix units are so fast that every stack is worked out, and the right one is kept."""
    every = torch._int_mm(inputs, weights.flatten(0, 1).T).view(len(inputs), len(weights), -1)
    return every.gather(1, buckets[:, None, None].expand(-1, 1, every.shape[-1]))[:, 0]


def _divided(numbers: torch.Tensor, divisor: int) -> torch.Tensor:
    return torch.div(numbers, divisor, rounding_mode="trunc")


@triton.jit
def multiply_neurons(
    words: tl.tensor,
    direct_values: tl.tensor,
    rows: tl.tensor,
    buckets: tl.tensor,
    products: tl.tensor,
    direct: tl.tensor,
    count: int,
    half: tl.constexpr,
    lane_count: tl.constexpr,
) -> None:
    views, lanes = block_of_views(), tl.program_id(1) * lane_count + tl.arange(0, lane_count)
    low, high = hidden_sums(words, rows, views, lanes, half)
    product = tl.minimum(tl.maximum(low, 0), TOP) * tl.minimum(tl.maximum(high, 0), TOP)
    is_theirs = (views >= count).to(tl.int64)
    samples = views - is_theirs * count
    places = (2 * samples + is_theirs)[:, None] * half + lanes[None, :]
    tl.store(products + places, (product >> TOP_BITS).to(tl.int8))
    if tl.program_id(1) == 0:
        row = tl.load(rows + views[:, None] * MEN + tl.arange(0, MEN)[None, :]).to(tl.int32)
        stack = tl.load(buckets + samples)[:, None]
        values = tl.load(direct_values + row * STACKS + stack, mask=row >= 0, other=0)
        tl.store(direct + views, tl.sum(values, 1))
