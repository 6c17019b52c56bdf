"""Our network's output and gradient for a batch of samples.

The gradient of the hidden weights is the inputs, as a matrix of noughts and ones, times that of
the sums. Written out so, it is thirty times the arithmetic, but of the kind that a GPU does best.
The views are sorted into chunks of one king bucket each, so that the matrix needs only 768 columns.
"""

import torch
import triton
import triton.language as tl

from ...engine.core.eval.architecture import HIDDEN_ONE, INPUTS
from .first_layer import (
    MEN,
    OWN_KING,
    VIEWS,
    block_of_views,
    hidden_sums,
    inputs_of,
    lanes_for,
    output_buckets_of,
)
from .turns import SIBLINGS

CHUNKS = 64  # in a batch, before each king bucket's last one is padded
NO_VIEW = -1
ONE, COLUMNS = tl.constexpr(HIDDEN_ONE), tl.constexpr(INPUTS)


class Pass:
    """The way forward, and what the way back needs of it. `words` are from `packed`."""

    def __init__(
        self, samples: torch.Tensor, words: torch.Tensor, head: torch.Tensor, bias: torch.Tensor
    ) -> None:
        self._count, self._king_buckets, self._head = len(samples), len(words), head
        self._width, lanes = head.shape[-1], lanes_for(head.shape[-1])
        self._rows = inputs_of(samples, len(words))
        self._buckets = output_buckets_of(samples, len(head))
        self._squares = head.new_empty((len(self._rows), self._width), dtype=torch.half)
        tiles = self._width // 2 // lanes
        shares = head.new_empty((tiles, len(self._rows)))
        arrays = words, self._rows, self._buckets, head, self._squares, shares
        forward[len(self._rows) // SIBLINGS, tiles](*arrays, self._count, self._width // 2, lanes)
        self.outputs = shares.view(-1, self._count).sum(0) + bias[self._buckets]

    def gradients(self, slopes: torch.Tensor) -> list[torch.Tensor]:
        """Laid out as `Layers`, given the loss's slope with respect to each output."""
        numbers = torch.arange(len(self._head), device=slopes.device)
        by_bucket = slopes * (self._buckets == numbers[:, None])
        parts = by_bucket.half().view(len(numbers), SIBLINGS, -1).transpose(0, 1)
        head = parts @ self._squares.view(2, SIBLINGS, -1, self._width)
        head = head.sum(1, dtype=torch.float).transpose(0, 1)
        return [self._hidden_gradient(slopes), head, by_bucket.sum(1)]

    def _hidden_gradient(self, slopes: torch.Tensor) -> torch.Tensor:
        views, membership = self._chunks()
        width, lanes = self._width, 2 * lanes_for(self._width)
        inputs = self._squares.new_zeros((*views.shape, INPUTS))
        of_sums = self._squares.new_empty((*views.shape, width))
        arrays = views, self._rows, self._buckets, self._head, self._squares, slopes
        grid = views.numel() // SIBLINGS, width // lanes
        backward[grid](*arrays, inputs, of_sums, self._count, width, lanes)
        by_chunk = inputs.transpose(1, 2) @ of_sums
        gradient = (membership.half() @ by_chunk.flatten(1)).view(-1, INPUTS, width).float()
        return torch.cat([gradient, gradient[:, OWN_KING].sum(1, keepdim=True)], 1)

    def _chunks(self) -> tuple[torch.Tensor, torch.Tensor]:
        """The views in each chunk, and which chunks each king bucket has.

        No shape depends on the data, so the processor never has to wait for the GPU.
        """
        device, count = self._rows.device, len(self._rows)
        size = -(-count // (CHUNKS * SIBLINGS)) * SIBLINGS
        kings, order = (self._rows[:, 0] // INPUTS).sort(stable=True)
        numbers = torch.arange(self._king_buckets + 1, device=device, dtype=kings.dtype)
        starts = torch.searchsorted(kings, numbers)
        taken = (starts.diff() + size - 1) // size
        ends = taken.cumsum(0)
        padding_before = (ends - taken) * size - starts[:-1]
        views = torch.full((CHUNKS + self._king_buckets, size), NO_VIEW, device=device)
        views.view(-1)[torch.arange(count, device=device) + padding_before[kings.long()]] = order
        chunks = torch.arange(len(views), device=device)
        return views, (chunks >= (ends - taken)[:, None]) & (chunks < ends[:, None])


@triton.jit
def head_rows(buckets: tl.tensor, views: tl.tensor, count: int) -> tl.tensor:
    is_theirs = (views >= count).to(tl.int64)
    return 2 * tl.load(buckets + views - is_theirs * count) + is_theirs


@triton.jit
def activate(sums: tl.tensor, squares: tl.tensor, weights: tl.tensor) -> tl.tensor:
    clipped = tl.minimum(tl.maximum(sums, 0), ONE).to(tl.float32) * (1 / ONE)
    tl.store(squares, (clipped * clipped).to(tl.float16))
    return clipped * clipped * tl.load(weights)


@triton.jit
def forward(
    words: tl.tensor,
    rows: tl.tensor,
    buckets: tl.tensor,
    head: tl.tensor,
    squares: tl.tensor,
    shares: tl.tensor,
    count: int,
    half: tl.constexpr,
    lane_count: tl.constexpr,
) -> None:
    views, lanes = block_of_views(), tl.program_id(1) * lane_count + tl.arange(0, lane_count)
    low, high = hidden_sums(words, rows, views, lanes, half)
    squares += views[:, None] * (2 * half) + lanes[None, :]
    head += head_rows(buckets, views, count)[:, None] * (2 * half) + lanes[None, :]
    terms = activate(low, squares, head) + activate(high, squares + half, head + half)
    tl.store(shares + tl.program_id(1) * 2 * count + views, tl.sum(terms, 1))


@triton.jit
def backward(
    sorted_views: tl.tensor,
    rows: tl.tensor,
    buckets: tl.tensor,
    head: tl.tensor,
    squares: tl.tensor,
    slopes: tl.tensor,
    inputs: tl.tensor,
    of_sums: tl.tensor,
    count: int,
    width: tl.constexpr,
    lane_count: tl.constexpr,
) -> None:
    places, lanes = block_of_views(), tl.program_id(1) * lane_count + tl.arange(0, lane_count)
    views = tl.load(sorted_views + places)
    is_view, views = views >= 0, tl.maximum(views, 0)
    slope = tl.load(slopes + tl.where(views >= count, views - count, views), is_view, other=0)
    square = tl.load(squares + views[:, None] * width + lanes[None, :]).to(tl.float32)
    weight = tl.load(head + head_rows(buckets, views, count)[:, None] * width + lanes[None, :])
    # A square's slope is twice its argument, but nothing where that was clipped to one.
    gradient = tl.where(square < 1, 2 * tl.sqrt(square), 0) * weight * slope[:, None]
    tl.store(of_sums + places[:, None] * width + lanes[None, :], gradient.to(tl.float16))
    if tl.program_id(1) == 0:
        row = tl.load(rows + views[:, None] * MEN + tl.arange(0, MEN)[None, :]).to(tl.int32)
        ones = tl.full((VIEWS, MEN), 1, tl.float16)
        tl.store(inputs + places[:, None] * COLUMNS + row % COLUMNS, ones, mask=row >= 0)
