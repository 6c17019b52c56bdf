"""The network as the trainer holds it: in tiles, with Adam's averages and the gradients."""

import numpy as np

from ...engine.core.eval.architecture import HIDDEN_ONE, INPUTS, MAX_OUTPUT_WEIGHT, OUTPUT_ONE
from ...engine.core.machine.records import aligned_zeros
from .adam import Adam, Pace
from .backprop import TILE, Head, Row, Workspace, network_loss
from .hidden_step import FloatRows, Rows, step_tile
from .layers import Layers

MAX_OUTPUT_BIAS = 16.0
STATE = ("weights", "means", "squares")  # what Adam keeps for each weight


class NetworkModel:
    weight_decay = 0.02

    def __init__(self, layers: Layers, threads: int) -> None:
        self.threads = threads
        self._king_buckets, _, self._width = layers.hidden.shape
        self._output_buckets = len(layers.output_bias)
        tiles, buckets = self._width // TILE, self._king_buckets
        self._hidden = {
            name: aligned_zeros((tiles, buckets + (name != "weights")), FloatRows.dtype)
            for name in STATE
        }
        self._rounded = aligned_zeros((tiles, buckets), Rows.dtype)
        self._row_gradients = aligned_zeros((threads, tiles * buckets), Rows.dtype)

        # Training within what the integers can hold means that rounding is all they lose.
        limits = np.zeros(1, Head.dtype)
        limits["weights"], limits["bias"] = MAX_OUTPUT_WEIGHT / OUTPUT_ONE, MAX_OUTPUT_BIAS
        self._head = Adam(limits.view(np.float32))
        self._head_gradients = aligned_zeros((threads, len(self._head.weights)), np.float32)

        self._workspaces = [self._new_workspace(thread) for thread in range(threads)]
        self.set_layers("weights", layers)

    def loss(self, thread: int, samples: np.ndarray, order: np.ndarray, learn: bool) -> float:
        return network_loss(self._workspaces[thread], samples, order, len(order), learn)

    def step(self, thread: int, pace: Pace) -> None:
        buckets, gradients = self._king_buckets, self._row_gradients
        for tile in range(thread, len(self._rounded), self.threads):
            weights, means, squares = (self._hidden[name][tile] for name in STATE)
            arrays = weights, means, squares, gradients[0, tile * buckets :], self._rounded[tile]
            step_tile(*arrays, buckets, self.threads, pace, gradients.shape[1])
        if thread == self.threads - 1:
            self._head.step(self._head_gradients, pace)

    def layers(self, name: str = "weights") -> Layers:
        """The weights, or one of Adam's averages, which has one more king bucket."""
        return self._as_layers(self._hidden[name], getattr(self._head, name))

    def set_layers(self, name: str, layers: Layers) -> None:
        tiles = np.split(layers.hidden, len(self._rounded), axis=-1)
        self._hidden[name]["values"] = np.reshape(tiles, (len(tiles), len(layers.hidden), -1))
        head = _as_head(getattr(self._head, name)).data
        head["weights"][: self._output_buckets, :, : self._width] = layers.output
        head["bias"][: self._output_buckets] = layers.output_bias
        weights = self._hidden["weights"]["values"]
        self._rounded["values"] = np.round(weights.astype(np.float64) * HIDDEN_ONE)

    def _as_layers(self, tiles: np.ndarray, flat_head: np.ndarray) -> Layers:
        hidden = tiles["values"].reshape(*tiles.shape, INPUTS + 1, TILE)
        head, buckets = _as_head(flat_head).data, self._output_buckets
        output = head["weights"][:buckets, :, : self._width]
        return Layers(np.concatenate(hidden, axis=-1), output.copy(), head["bias"][:buckets].copy())

    def _new_workspace(self, thread: int) -> Workspace:
        work = Workspace()
        work.tiles, work.chunk.king_buckets = self._rounded.shape
        work.chunk.output_buckets = self._output_buckets
        work.rows = self._rounded.view(Row.dtype)
        work.row_gradients = self._row_gradients[thread].view(Row.dtype)
        work.head = _as_head(self._head.weights)
        work.head_gradient = _as_head(self._head_gradients[thread])
        return work


def _as_head(flat: np.ndarray) -> Head:
    return Head(flat.view(Head.dtype).reshape(()))
