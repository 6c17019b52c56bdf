"""The network as the trainer holds it, and its conversion to integers."""

import numpy as np

from ..engine.core.architecture import (
    HIDDEN_ONE,
    INPUTS,
    MAX_HIDDEN_WEIGHT,
    MAX_OUTPUT_WEIGHT,
    OUTPUT_ONE,
)
from ..engine.core.records import aligned_zeros
from ..engine.network import Network, check_shape
from .backprop import TILE, Tile, Workspace, network_loss

FIRST_HIDDEN_SPREAD = 0.04
FIRST_HIDDEN_BIAS = 0.15  # so that every neuron starts out alive
MAX_OUTPUT_BIAS = 16.0


class NetworkModel:
    weight_decay = 0.02

    def __init__(self, width: int, buckets: int, seed: int) -> None:
        check_shape(width, buckets)
        self.width, self.buckets = width, buckets
        self.tiles = aligned_zeros((width // TILE,), Tile.dtype)
        self.weights = self.tiles.view(np.float32)

        random, count = np.random.default_rng(seed), len(self.tiles)
        self.tiles["hidden"] = random.normal(0, FIRST_HIDDEN_SPREAD, self.tiles["hidden"].shape)
        self.tiles["hidden"][:, INPUTS * TILE :] = FIRST_HIDDEN_BIAS
        # The buckets start out the same, so they agree on what each neuron is for.
        self.tiles["output"] = random.normal(0, width**-0.5, (count, 1, 2, TILE))

        # Training within what the integers can hold means that rounding is all they lose.
        limits = np.zeros_like(self.tiles)
        limits["hidden"] = MAX_HIDDEN_WEIGHT / HIDDEN_ONE
        limits["output"] = MAX_OUTPUT_WEIGHT / OUTPUT_ONE
        limits["output_bias"] = MAX_OUTPUT_BIAS
        self.limits = limits.view(np.float32)

    def new_workspace(self) -> Workspace:
        work = Workspace()
        work.tiles, work.buckets = len(self.tiles), self.buckets
        return work

    def loss(
        self, work: Workspace, samples: np.ndarray, order: np.ndarray, gradient: np.ndarray | None
    ) -> float:
        # Samples with the same number of pieces side by side make the inner loops predictable.
        order = order[np.argsort(samples["count"][order], kind="stable")]
        into = self.tiles if gradient is None else gradient.view(Tile.dtype)
        return network_loss(
            work, self.tiles, into, samples, order, len(order), gradient is not None
        )

    def layers(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The weights, laid out as in a `Network`."""
        hidden = np.concatenate(self.tiles["hidden"].reshape(-1, INPUTS + 1, TILE), axis=-1)
        output = np.concatenate(self.tiles["output"], axis=-1)
        return hidden, output[: self.buckets], self.tiles["output_bias"][0, : self.buckets]

    def quantised(self) -> Network:
        hidden, output, output_bias = self.layers()
        return Network(
            np.round(hidden * HIDDEN_ONE).astype(np.int16),
            np.round(output * OUTPUT_ONE).astype(np.int16),
            np.round(output_bias * HIDDEN_ONE * OUTPUT_ONE).astype(np.int32),
        )
