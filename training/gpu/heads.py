"""From the hidden layer's activations to the output, in PyTorch, which finds the gradients too."""

import math

import torch

from ...engine.core.eval.architecture import BYPASS, FIRST_ONE

MOST_PARTS = 64  # a weight's gradient is a long, thin product, which in parts can fill the GPU

Tensors = dict[str, torch.Tensor]  # by the fields of `Layers` or `DeepLayers`


def single_outputs(squares: torch.Tensor, weights: Tensors, buckets: torch.Tensor) -> torch.Tensor:
    output = weights["output"].flatten(1)[..., None]
    return _through(squares, output, weights["output_bias"][:, None], buckets)[:, 0]


def deep_outputs(products: torch.Tensor, weights: Tensors, buckets: torch.Tensor) -> torch.Tensor:
    rounding = (weights["first"] * FIRST_ONE).round() / FIRST_ONE - weights["first"]
    first = _through(products, weights["first"] + rounding.detach(), weights["first_bias"], buckets)
    neurons = torch.cat([_clipped(first, 0), _clipped(first, -1).square()], 1)
    second = _clipped(_through(neurons, weights["second"], weights["second_bias"], buckets), 0)
    last = _through(second, weights["output"][..., None], weights["output_bias"][:, None], buckets)
    return last[:, 0] + first[:, BYPASS]


def _clipped(values: torch.Tensor, least: float) -> torch.Tensor:
    return torch.nn.functional.hardtanh(values, least, 1)


def _through(
    inputs: torch.Tensor, weights: torch.Tensor, biases: torch.Tensor, buckets: torch.Tensor
) -> torch.Tensor:
    """One layer, of weights [bucket, input, neuron]. All buckets are worked out; one is kept."""
    count, parts = len(inputs), math.gcd(len(inputs), MOST_PARTS)
    side_by_side = weights.transpose(0, 1).flatten(1).half().expand(parts, -1, -1)
    every = inputs.half().view(parts, count // parts, -1) @ side_by_side
    places = buckets[:, None, None].expand(-1, 1, weights.shape[-1])
    sums = every.view(count, len(weights), -1).gather(1, places)[:, 0]
    is_chosen = buckets.view(parts, -1, 1) == torch.arange(len(biases), device=buckets.device)
    return sums.float() + (is_chosen.half() @ biases.half().expand(parts, -1, -1)).view(count, -1)
