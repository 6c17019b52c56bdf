"""The network and Adam's averages as tensors. It learns as `learning/network_model.py` does."""

import torch

from ...engine.core.eval.architecture import (
    HIDDEN_ONE,
    MAX_HIDDEN_WEIGHT,
    MAX_OUTPUT_WEIGHT,
    OUTPUT_ONE,
)
from ..learning.adam import EPSILON, MEAN_DECAY, SQUARE_DECAY, Pace
from ..learning.layers import Layers
from ..learning.network_model import MAX_OUTPUT_BIAS, STATE, NetworkModel
from .first_layer import field_of, packed
from .gradient import Pass
from .turns import SIBLINGS

LIMITS = MAX_HIDDEN_WEIGHT / HIDDEN_ONE, MAX_OUTPUT_WEIGHT / OUTPUT_ONE, MAX_OUTPUT_BIAS
SHARED_ERROR = 0.9 / SIBLINGS  # as in `learning/backprop.py`
SHARPNESS = 1.0


class GpuModel:
    weight_decay = NetworkModel.weight_decay

    def __init__(self, layers: Layers, device: str) -> None:
        self._device = device
        self._state: dict[str, list[torch.Tensor]] = {}
        self.set_layers("weights", layers)
        hidden, *head = self._state["weights"]
        with_shared_bucket = torch.cat([hidden, hidden[:1]])
        for name in STATE[1:]:
            self._state[name] = [torch.zeros_like(each) for each in (with_shared_bucket, *head)]

    def layers(self, name: str = "weights") -> Layers:
        return Layers(*(each.cpu().numpy().copy() for each in self._state[name]))

    def set_layers(self, name: str, layers: Layers) -> None:
        self._state[name] = [
            torch.tensor(each, dtype=torch.float, device=self._device).contiguous()
            for each in layers
        ]

    def forward(self, samples: torch.Tensor) -> Pass:
        hidden, head, bias = self._state["weights"]
        return Pass(samples, packed((hidden * HIDDEN_ONE).round_()), head, bias)

    def squared_errors(self, samples: torch.Tensor) -> torch.Tensor:
        return _errors(self.forward(samples).outputs, field_of(samples, "target")).square()

    def learn(self, samples: torch.Tensor, pace: Pace) -> torch.Tensor:
        """Take one step, and return the squared errors from before it."""
        done, targets = self.forward(samples), field_of(samples, "target")
        signs = 1 - 2 * field_of(samples, "side").float()
        self._step(done.gradients(slopes_of(done.outputs, targets, signs)), pace)
        return _errors(done.outputs, targets).square()

    def _step(self, gradients: list[torch.Tensor], pace: Pace) -> None:
        gradients[0] = torch.cat([gradients[0], gradients[0].sum(0, keepdim=True)])
        state = (self._state[name] for name in STATE)
        for weights, means, squares, slope, limit in zip(*state, gradients, LIMITS, strict=True):
            means.lerp_(slope, 1 - MEAN_DECAY)
            squares.mul_(SQUARE_DECAY).addcmul_(slope, slope, value=1 - SQUARE_DECAY)
            uphill = means / squares.sqrt().add_(EPSILON)
            if len(uphill) > len(weights):  # half of the step is that of all king buckets together
                uphill = uphill[:-1].lerp(uphill[-1:], 0.5)
            weights.mul_(pace.kept).sub_(uphill, alpha=pace.rate).clamp_(-limit, limit)


def _errors(outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    return torch.where(targets >= 0, outputs.sigmoid() - targets, 0)


def slopes_of(outputs: torch.Tensor, targets: torch.Tensor, signs: torch.Tensor) -> torch.Tensor:
    """Of the loss, with respect to each output. `signs` turn an error into White's."""
    expected, wanted = (SHARPNESS * outputs).sigmoid(), (SHARPNESS * targets.logit()).sigmoid()
    errors = torch.where(targets >= 0, signs * (expected - wanted), 0).view(-1, SIBLINGS)
    own = errors - SHARED_ERROR * (errors.sum(1, keepdim=True) - errors)
    return torch.where(targets >= 0, 2 * signs * own.flatten() * expected * (1 - expected), 0)
