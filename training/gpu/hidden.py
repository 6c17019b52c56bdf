"""Our network's hidden layer for a batch of samples: its activations, and its gradient.

The gradient of the hidden weights is the inputs, as a matrix of noughts and ones, times that of
the sums. Written out so, it is thirty times the arithmetic, but of the kind that a GPU does best.
The views are sorted into chunks of one king bucket each, so that the matrix needs only 768 columns.
"""

import torch
import triton
import triton.language as tl

from ...engine.core.eval.architecture import HIDDEN_ONE, INPUTS, PRODUCT_ONE, PRODUCT_SHIFT
from .first_layer import (
    COLUMNS,
    OWN_KING,
    VIEWS,
    WARPS,
    changes_of,
    inputs_of,
    lanes_for,
    sibling_sums,
    usual_sums,
)
from .turns import SIBLINGS

CHUNKS = 128  # in a batch, before each king bucket's last one is padded
NO_VIEW = -1
ONE = tl.constexpr(HIDDEN_ONE)
SHIFT, PRODUCT = tl.constexpr(PRODUCT_SHIFT), tl.constexpr(PRODUCT_ONE)


class HiddenLayer:
    """The way forward, and what the way back needs of it. `words` are from `packed`."""

    def __init__(self, samples: torch.Tensor, words: torch.Tensor, is_deep: bool) -> None:
        count, self._king_buckets, half = len(samples), len(words), words.shape[-1]
        self._rows, self._width = inputs_of(samples, len(words)), 2 * half
        lanes, lists = lanes_for(self._width), changes_of(samples, len(words))
        self._shape, self._tiles = (half, lanes, is_deep), half // lanes
        self._clipped = samples.new_empty((2 * count, self._width))
        # Products if it is deep, and otherwise squares. The side to move's come first.
        self.activations = samples.new_empty(
            (count, (2 if is_deep else 4) * half), dtype=torch.half
        )
        arrays = words, lists, self._clipped, self.activations
        forward[len(lists), self._tiles](*arrays, *self._shape, num_warps=WARPS)

    def gradient(self, slopes: torch.Tensor, sparsity: float) -> torch.Tensor:
        """Of the hidden weights, given the loss's slope with respect to each activation."""
        views, membership = self._chunks()
        inputs = slopes.new_empty((*views.shape, INPUTS))
        of_sums = slopes.new_empty((*views.shape, self._width))
        arrays = views, self._rows, self._clipped, slopes.contiguous(), inputs, of_sums
        backward[views.numel() // SIBLINGS, self._tiles](*arrays, sparsity, *self._shape)
        by_chunk = inputs.transpose(1, 2) @ of_sums
        gradient = (membership.half() @ by_chunk.flatten(1)).view(-1, INPUTS, self._width)
        return torch.cat([gradient, gradient[:, OWN_KING].sum(1, keepdim=True)], 1)

    def _chunks(self) -> tuple[torch.Tensor, torch.Tensor]:
        """The views in each chunk, and which chunks each king bucket has.

        No shape depends on the data, so the processor never has to wait for the GPU.
        """
        device, count = self._rows.device, len(self._rows)
        size = -(-count // (CHUNKS * SIBLINGS)) * SIBLINGS
        kings, order = (self._rows.amax(1) // INPUTS).sort(stable=True)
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
def forward(
    words: tl.tensor,
    lists: tl.tensor,
    clipped: tl.tensor,
    activations: tl.tensor,
    half: tl.constexpr,
    lane_count: tl.constexpr,
    is_deep: tl.constexpr,
) -> None:
    lanes = tl.program_id(1) * lane_count + tl.arange(0, lane_count)
    usual = usual_sums(words + lanes, lists, half)
    for sibling in range(VIEWS):
        view, low, high = sibling_sums(usual, words + lanes, lists, sibling, half)
        low, high = tl.minimum(tl.maximum(low, 0), ONE), tl.minimum(tl.maximum(high, 0), ONE)
        places = view * (2 * half) + lanes
        tl.store(clipped + places, low.to(tl.uint8))
        tl.store(clipped + places + half, high.to(tl.uint8))
        if is_deep:
            products = ((low * high) >> SHIFT) * (1 / PRODUCT)
            tl.store(activations + view * half + lanes, products.to(tl.float16))
        else:
            tl.store(activations + places, (low * low * (1 / (ONE * ONE))).to(tl.float16))
            tl.store(activations + places + half, (high * high * (1 / (ONE * ONE))).to(tl.float16))


@triton.jit
def slope_of_lengths(products: tl.tensor) -> tl.tensor:
    """Of the sum of the lengths of the groups of four, which the engine skips if they are zero."""
    groups = tl.reshape(products.to(tl.float32), (VIEWS, products.shape[1] // 4, 4))
    squared = tl.maximum(tl.sum(groups * groups, 2), 1)
    return tl.reshape(groups * tl.rsqrt(squared)[:, :, None], products.shape)


@triton.jit
def backward(
    sorted_views: tl.tensor,
    rows: tl.tensor,
    clipped: tl.tensor,
    slopes: tl.tensor,
    inputs: tl.tensor,
    of_sums: tl.tensor,
    sparsity: float,
    half: tl.constexpr,
    lane_count: tl.constexpr,
    is_deep: tl.constexpr,
) -> None:
    places = tl.program_id(0).to(tl.int64) * VIEWS + tl.arange(0, VIEWS)
    lanes = tl.program_id(1) * lane_count + tl.arange(0, lane_count)
    views = tl.load(sorted_views + places)
    is_view, views = (views >= 0)[:, None], tl.maximum(views, 0)
    clipped += views[:, None] * (2 * half) + lanes[None, :]
    low, high = tl.load(clipped).to(tl.int32), tl.load(clipped + half).to(tl.int32)
    if is_deep:
        slope = tl.load(slopes + views[:, None] * half + lanes[None, :])
        slope = slope.to(tl.float32) + sparsity * slope_of_lengths((low * high) >> SHIFT)
        of_low, of_high = slope * high, slope * low
    else:
        slopes += views[:, None] * (2 * half) + lanes[None, :]
        of_low = 2 * low * tl.load(slopes).to(tl.float32)
        of_high = 2 * high * tl.load(slopes + half).to(tl.float32)
    of_low = tl.where(is_view & (low > 0) & (low < ONE), of_low * (1 / ONE), 0)
    of_high = tl.where(is_view & (high > 0) & (high < ONE), of_high * (1 / ONE), 0)
    of_sums += places[:, None] * (2 * half) + lanes[None, :]
    tl.store(of_sums, of_low.to(tl.float16))
    tl.store(of_sums + half, of_high.to(tl.float16))
    if tl.program_id(1) == 0:
        squares = tl.arange(0, 64)[None, :]
        row = tl.load(rows + views[:, None] * 64 + squares).to(tl.int32)
        pieces = tl.where(row >= 0, row % COLUMNS // 64, -1)
        first_piece = inputs + places[:, None] * COLUMNS + squares
        for piece in tl.static_range(COLUMNS // 64):
            tl.store(first_piece + 64 * piece, tl.where(pieces == piece, 1.0, 0.0).to(tl.float16))
