"""The step of `learning/adam.py` and `learning/hidden_step.py`, in one pass over the memory."""

import torch
import triton
import triton.language as tl

from ..learning import adam

BLOCK = 256  # weights of each king bucket
MEAN_DECAY, SQUARE_DECAY = tl.constexpr(adam.MEAN_DECAY), tl.constexpr(adam.SQUARE_DECAY)
EPSILON = tl.constexpr(adam.EPSILON)


def take_step(
    weights: torch.Tensor,
    means: torch.Tensor,
    squares: torch.Tensor,
    gradient: torch.Tensor,
    pace: torch.Tensor,
    limit: float,
) -> None:
    """Hidden weights' averages have one more bucket in each stage, for its shared gradient."""
    is_shared, stages = len(means) > len(weights), max(len(means) - len(weights), 1)
    buckets = len(weights) // stages if is_shared else 1
    size, wholes = weights.numel() // stages // buckets, (weights, means, squares, gradient)
    for arrays in zip(*(each.contiguous().chunk(stages) for each in wholes), strict=True):
        step[(triton.cdiv(size, BLOCK),)](*arrays, pace, limit, size, buckets, is_shared, BLOCK)


@triton.jit
def uphill(means: tl.tensor, squares: tl.tensor, slope: tl.tensor, inside: tl.tensor) -> tl.tensor:
    mean = MEAN_DECAY * tl.load(means, inside, other=0) + (1 - MEAN_DECAY) * slope
    square = SQUARE_DECAY * tl.load(squares, inside, other=0) + (1 - SQUARE_DECAY) * slope * slope
    tl.store(means, mean, inside)
    tl.store(squares, square, inside)
    return mean / (tl.sqrt(square) + EPSILON)


@triton.jit
def step(
    weights: tl.tensor,
    means: tl.tensor,
    squares: tl.tensor,
    gradient: tl.tensor,
    pace: tl.tensor,
    limit: float,
    size: int,
    buckets: tl.constexpr,
    is_shared: tl.constexpr,
    block: tl.constexpr,
) -> None:
    places = tl.program_id(0) * block + tl.arange(0, block)
    inside, rate, kept = places < size, tl.load(pace), tl.load(pace + 1)
    shared = tl.zeros((block,), tl.float32)
    if is_shared:
        for bucket in tl.static_range(buckets):
            shared += tl.load(gradient + bucket * size + places, inside, other=0).to(tl.float32)
        last = buckets * size + places
        shared = uphill(means + last, squares + last, shared, inside)
    for bucket in tl.static_range(buckets):
        at = bucket * size + places
        slope = tl.load(gradient + at, inside, other=0).to(tl.float32)
        direction = uphill(means + at, squares + at, slope, inside)
        if is_shared:
            direction = (direction + shared) / 2
        moved = kept * tl.load(weights + at, inside, other=0) - rate * direction
        tl.store(weights + at, tl.minimum(tl.maximum(moved, -limit), limit), inside)
