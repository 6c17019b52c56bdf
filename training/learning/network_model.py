"""The network as the trainer holds it: in tiles, with Adam's averages and the gradients."""

import numpy as np

from ...engine.core.eval.architecture import HIDDEN_ONE, INPUTS, stages_in
from ...engine.core.machine.records import Record, aligned_zeros
from .adam import Adam, Pace
from .deep_head import DeepHead
from .hidden_layer import TILE, HiddenPass, Row
from .hidden_step import FloatRows, Rows, step_tile
from .layers import AnyLayers, DeepLayers
from .single_head import SingleHead

STATE = ("weights", "means", "squares")  # what Adam keeps for each weight


def head_of(layers: AnyLayers) -> type[DeepHead] | type[SingleHead]:
    return DeepHead if isinstance(layers, DeepLayers) else SingleHead


class NetworkModel:
    """A hidden layer, and a head of either kind, which says in what order the tiles hold it."""

    weight_decay = 0.02

    def __init__(self, layers: AnyLayers, threads: int) -> None:
        self.threads = threads
        head = head_of(layers)
        self.kind, self._head_record = type(layers), head.record
        self._king_buckets, _, width = layers.hidden.shape
        self._neuron_order = head.neuron_order(width)
        tiles, buckets = width // TILE, self._king_buckets
        self._stages = stages = stages_in(buckets)
        self._hidden = {
            name: aligned_zeros((tiles, buckets + stages * (name != "weights")), FloatRows.dtype)
            for name in STATE
        }
        self._rounded = aligned_zeros((tiles, buckets), Rows.dtype)
        self._row_gradients = aligned_zeros((threads, tiles * buckets), Rows.dtype)

        # Training within what the integers can hold means that rounding is all they lose.
        limits = np.zeros(1, head.record.dtype)
        for name, limit in head.limits.items():
            limits[name] = limit
        self._adam = Adam(limits.view(np.float32))
        self._head_gradients = aligned_zeros((threads, len(self._adam.weights)), np.float32)
        # The record has room for the largest network, and this one takes a corner of each field.
        self._corners = {
            name: tuple(map(slice, getattr(layers, name).shape)) for name in head.limits
        }
        self._head = head(
            self._as_record(self._adam.weights),
            [self._as_record(gradient) for gradient in self._head_gradients],
            [self._new_pass(thread, len(layers.output)) for thread in range(threads)],
        )
        self.set_layers("weights", layers)

    def loss(self, thread: int, samples: np.ndarray, order: np.ndarray, learn: bool) -> float:
        return self._head.loss(thread, samples, order, learn)

    def step(self, thread: int, pace: Pace) -> None:
        buckets, gradients = self._king_buckets // self._stages, self._row_gradients
        stride, unit = gradients.shape[1], 1 / self._head.gradient_one
        parts = len(self._rounded) * self._stages  # each stage of each tile learns by itself
        weights, means, squares = (self._hidden[name].reshape(parts, -1) for name in STATE)
        slopes, rounded = gradients[0].reshape(parts, -1), self._rounded.reshape(parts, -1)
        for part in range(thread, parts, self.threads):
            arrays = weights[part], means[part], squares[part], slopes[part], rounded[part]
            step_tile(*arrays, buckets, self.threads, pace, stride, unit)
        if thread == self.threads - 1:
            self._adam.step(self._head_gradients, pace)
            self._head.follow_weights()

    def layers(self, name: str = "weights") -> AnyLayers:
        """The weights, or one of Adam's averages, which has one more king bucket in each stage."""
        tiles, head = self._hidden[name], self._as_record(getattr(self._adam, name)).data
        hidden = np.concatenate(tiles["values"].reshape(*tiles.shape, INPUTS + 1, TILE), axis=-1)
        return self.kind(
            hidden=hidden.take(np.argsort(self._neuron_order), axis=-1),
            **{field: head[field][corner].copy() for field, corner in self._corners.items()},
        )

    def set_layers(self, name: str, layers: AnyLayers) -> None:
        hidden = layers.hidden.take(self._neuron_order, axis=-1)
        tiles = np.split(hidden, len(self._rounded), axis=-1)
        self._hidden[name]["values"] = np.reshape(tiles, (len(tiles), len(hidden), -1))
        head = self._as_record(getattr(self._adam, name)).data
        for field, corner in self._corners.items():
            head[field][corner] = getattr(layers, field)
        weights = self._hidden["weights"]["values"]
        self._rounded["values"] = np.round(weights.astype(np.float64) * HIDDEN_ONE)
        self._head.follow_weights()

    def _as_record(self, flat: np.ndarray) -> Record:
        return self._head_record(flat.view(self._head_record.dtype).reshape(()))

    def _new_pass(self, thread: int, output_buckets: int) -> HiddenPass:
        hidden = HiddenPass()
        hidden.tiles, hidden.chunk.king_buckets = self._rounded.shape
        hidden.chunk.output_buckets = output_buckets
        hidden.rows = self._rounded.view(Row.dtype)
        hidden.row_gradients = self._row_gradients[thread].view(Row.dtype)
        return hidden
