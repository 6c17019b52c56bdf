"""Streaming shards through a window of fixed size, so that more data needs no more memory."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import chess
import numpy as np

from ...common.errors import KeelbackError
from ...engine.compiled.bridge import position_of
from ...engine.core.machine.records import aligned_zeros
from .samples import Replay, Sample, decode
from .shards import Shard, StoredBatch

WINDOW_POSITIONS = 4_000_000  # shuffled together; 48 bytes each
MAX_STRIDE = 9  # each slice costs one more replay of the games
HELD_OUT_ONE_BATCH_IN = 20
MAX_HELD_OUT_BATCHES = 20


@dataclass(frozen=True)
class Window:
    """Every `stride`th position of some batches, from the `first`."""

    batches: Sequence[StoredBatch]
    first: int = 0
    stride: int = 1

    def counts(self) -> list[int]:
        return [len(range(self.first, batch.positions, self.stride)) for batch in self.batches]


class Dataset:
    """Batches hold whole games, so no game has positions on both sides of the split.

    `positions` limits the training side. The held-out side stays the same whatever the limit.
    """

    run_length = 1

    def __init__(
        self, shards: Sequence[Shard], positions: int | None, result_weight: float
    ) -> None:
        self._scales = {shard.path: shard.description["scale"] for shard in shards}
        self._replay = Replay()
        self._replay.initial = position_of(chess.Board())
        self._replay.result_weight = result_weight
        in_turns = itertools.zip_longest(
            *(sorted(s.batches, key=lambda b: b.number) for s in shards)
        )
        batches = [batch for turn in in_turns for batch in turn if batch]
        if len(batches) < 2:
            raise KeelbackError("there are too few games to hold any out: generate more")
        held_out = slice(0, HELD_OUT_ONE_BATCH_IN * MAX_HELD_OUT_BATCHES, HELD_OUT_ONE_BATCH_IN)
        self.held_out = self.read(Window(batches[held_out]))
        del batches[held_out]
        self._batches, self.positions = [], 0
        for batch in batches:
            if positions is None or self.positions < positions:
                self._batches.append(batch)
                self.positions += batch.positions
        self.games = sum(batch.games for batch in self._batches)
        self.everything = Window(self._batches)

    def plan(self, epochs: int, seed: int) -> Iterator[Window]:
        """Every epoch has each position once, in a new order.

        A game's positions are much alike. A window with all of them would hold few games, and the
        network would learn those games by heart, so it gets only a slice of each.
        """
        windows = math.ceil(self.positions / WINDOW_POSITIONS)
        stride = min(windows, MAX_STRIDE)
        for epoch, first in itertools.product(range(epochs), range(stride)):
            order = np.random.default_rng([seed, epoch, first]).permutation(len(self._batches))
            for part in np.array_split(order, min(math.ceil(windows / stride), len(order))):
                yield Window([self._batches[index] for index in part], first, stride)

    def read(self, window: Window) -> np.ndarray:
        self._replay.first, self._replay.stride = window.first, window.stride
        counts = window.counts()
        samples = aligned_zeros((sum(counts),), Sample.dtype)
        start = 0
        for batch, count in zip(window.batches, counts, strict=True):
            words = batch.read_words()
            self._replay.scale = self._scales[batch.path]
            if decode(self._replay, words, len(words), samples[start:], count) != count:
                raise KeelbackError(f"{batch.path} is damaged: batch {batch.number} is illegal")
            start += count
        return samples
