"""The network and Adam's averages as tensors. It learns as `learning/network_model.py` does."""

import torch

from ...engine.core.eval.architecture import HIDDEN_ONE, MAX_HIDDEN_WEIGHT, stages_in
from ..learning.adam import Pace
from ..learning.layers import SPARSITY, AnyLayers, DeepLayers
from ..learning.network_model import STATE, NetworkModel, head_of
from .adam import take_step
from .first_layer import field_of, output_buckets_of, packed
from .heads import Tensors, deep_outputs, single_outputs
from .hidden import HiddenLayer
from .replay import Replayed
from .turns import SIBLINGS

SHARED_ERROR = 0.9 / SIBLINGS  # as in `learning/slopes.py`


class GpuModel:
    weight_decay = NetworkModel.weight_decay

    def __init__(self, layers: AnyLayers, device: str) -> None:
        self.kind, self._is_deep = type(layers), isinstance(layers, DeepLayers)
        self._limits = {"hidden": MAX_HIDDEN_WEIGHT / HIDDEN_ONE} | head_of(layers).limits
        self._state: dict[str, Tensors] = {name: {} for name in STATE}
        for name, tensors in self._state.items():
            for field, values in layers._asdict().items():
                is_shared = field == "hidden" and name != "weights"
                shape = len(values) + is_shared * stages_in(len(values)), *values.shape[1:]
                tensors[field] = torch.zeros(shape, device=device)
        self.set_layers("weights", layers)
        self._pace = torch.zeros(2, device=device)
        self._replayed: Replayed | None = None

    def layers(self, name: str = "weights") -> AnyLayers:
        return self.kind(*(each.cpu().numpy().copy() for each in self._state[name].values()))

    def set_layers(self, name: str, layers: AnyLayers) -> None:
        for tensor, values in zip(self._state[name].values(), layers, strict=True):
            tensor.copy_(torch.tensor(values))

    def squared_errors(self, samples: torch.Tensor) -> torch.Tensor:
        outputs = self._outputs(samples, self._hidden(samples).activations, self._state["weights"])
        return _errors(outputs, field_of(samples, "target")).square()

    def learn(self, samples: torch.Tensor, pace: Pace) -> torch.Tensor:
        """Take one step, and return the squared errors from before it."""
        self._pace[0].fill_(pace.rate)
        self._pace[1].fill_(pace.kept)
        self._replayed = self._replayed or Replayed(self._step, samples)
        return self._replayed(samples)

    def gradients(self, samples: torch.Tensor) -> tuple[torch.Tensor, Tensors]:
        """The outputs, and the gradient of the loss."""
        hidden = self._hidden(samples)
        leaves = self._state["weights"] | {"hidden": hidden.activations}
        leaves = {field: each.detach().requires_grad_() for field, each in leaves.items()}
        outputs = self._outputs(samples, leaves["hidden"], leaves)
        signs = 1 - 2 * field_of(samples, "side").float()
        slopes = slopes_of(outputs.detach(), field_of(samples, "target"), signs)
        found = torch.autograd.grad(outputs, [*leaves.values()], slopes)
        gradients = dict(zip(leaves, found, strict=True))
        gradients["hidden"] = hidden.gradient(gradients["hidden"], SPARSITY)
        return outputs.detach(), gradients

    def _hidden(self, samples: torch.Tensor) -> HiddenLayer:
        words = packed(self._state["weights"]["hidden"], HIDDEN_ONE)
        return HiddenLayer(samples, words, self._is_deep)

    def _outputs(
        self, samples: torch.Tensor, activations: torch.Tensor, weights: Tensors
    ) -> torch.Tensor:
        buckets = output_buckets_of(samples, len(weights["output"]))
        return (deep_outputs if self._is_deep else single_outputs)(activations, weights, buckets)

    def _step(self, samples: torch.Tensor) -> torch.Tensor:
        outputs, gradients = self.gradients(samples)
        for field, gradient in gradients.items():
            weights, means, squares = (self._state[name][field] for name in STATE)
            take_step(weights, means, squares, gradient, self._pace, self._limits[field])
        return _errors(outputs, field_of(samples, "target")).square()


def _errors(outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    return torch.where(targets >= 0, outputs.sigmoid() - targets, 0)


def slopes_of(outputs: torch.Tensor, targets: torch.Tensor, signs: torch.Tensor) -> torch.Tensor:
    """Of the loss, with respect to each output. `signs` turn an error into White's."""
    expected, errors = outputs.sigmoid(), (signs * _errors(outputs, targets)).view(-1, SIBLINGS)
    own = errors - SHARED_ERROR * (errors.sum(1, keepdim=True) - errors)
    return torch.where(targets >= 0, 2 * signs * own.flatten() * expected * (1 - expected), 0)
