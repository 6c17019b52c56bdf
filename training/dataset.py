"""Streaming shards through a window of fixed size, so that more data needs no more memory."""

import itertools
from collections.abc import Iterator, Sequence

import chess
import numpy as np

from ..engine.bridge import position_of
from ..engine.core.records import aligned_zeros
from ..engine.errors import KeelbackError
from .samples import Replay, Sample, decode
from .shards import Shard, StoredBatch

WINDOW_POSITIONS = 4_000_000  # shuffled together; 48 bytes each
HELD_OUT_ONE_BATCH_IN = 20
MAX_HELD_OUT_BATCHES = 20


class Dataset:
    """Batches hold whole games, so no game has positions on both sides of the split.

    `positions` limits the training side. The held-out side stays the same whatever the limit.
    """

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
        self.held_out = self.read(batches[held_out])
        del batches[held_out]
        self._batches, self.positions = [], 0
        for batch in batches:
            if positions is None or self.positions < positions:
                self._batches.append(batch)
                self.positions += batch.positions
        self.games = sum(batch.games for batch in self._batches)

    def plan(self, epochs: int, seed: int) -> Iterator[list[StoredBatch]]:
        """The batches of each window: every epoch has them all, in a new order."""
        windows = -(-self.positions // WINDOW_POSITIONS)
        for epoch in range(epochs):
            order = np.random.default_rng([seed, epoch]).permutation(len(self._batches))
            for part in np.array_split(order, min(windows, len(order))):
                yield [self._batches[index] for index in part]

    def read(self, batches: Sequence[StoredBatch]) -> np.ndarray:
        samples = aligned_zeros((sum(batch.positions for batch in batches),), Sample.dtype)
        start = 0
        for batch in batches:
            words = batch.read_words()
            self._replay.scale = self._scales[batch.path]
            count = decode(self._replay, words, len(words), samples[start:], batch.positions)
            if count != batch.positions:
                raise KeelbackError(
                    f"{batch.path} is damaged: batch {batch.number} cannot be played"
                )
            start += count
        return samples
