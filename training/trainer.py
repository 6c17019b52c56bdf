"""Gradient descent over a dataset, for the network and the piece-square tables alike."""

import itertools
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from ..engine.core.records import aligned_zeros
from .adam import Adam
from .dataset import Dataset

MAX_STEP_POSITIONS = 8192
MIN_STEP_POSITIONS = 64
MIN_STEPS_AN_EPOCH = 200  # a small dataset gets smaller steps, so that it still gets many
WARM_UP_SHARE = 0.02


class Model(Protocol):
    weights: np.ndarray
    limits: np.ndarray
    weight_decay: float

    def new_workspace(self) -> Any:
        """What one thread needs to call `loss`."""

    def loss(
        self, work: Any, samples: np.ndarray, order: np.ndarray, gradient: np.ndarray | None
    ) -> float:
        """The summed loss of `samples[order]`. Its gradient is added to `gradient`, if given."""


@dataclass(frozen=True)
class Report:
    """The mean losses after one window of data."""

    positions: int  # learnt from so far, over all epochs
    training_loss: float
    held_out_loss: float

    def __str__(self) -> str:
        return f"loss {self.training_loss:.6f}, held out {self.held_out_loss:.6f}"


class Trainer:
    """`adam` and `reports` are all of its state, so restoring them resumes it."""

    def __init__(
        self, model: Model, data: Dataset, *, epochs: int, rate: float, seed: int, threads: int
    ) -> None:
        self.adam = Adam(model.weights, model.limits, model.weight_decay)
        self.reports: list[Report] = []
        self.total_positions = epochs * data.positions
        self._model, self._data, self._epochs = model, data, epochs
        self._peak_rate, self._seed = rate, seed
        step = data.positions // MIN_STEPS_AN_EPOCH
        self._step_positions = max(MIN_STEP_POSITIONS, min(step, MAX_STEP_POSITIONS))
        self._workspaces = [model.new_workspace() for _ in range(threads)]
        self._gradients = [aligned_zeros(model.weights.shape, np.float32) for _ in range(threads)]

    @property
    def positions_done(self) -> int:
        return self.reports[-1].positions if self.reports else 0

    def run(self, on_step: Callable[[int], None]) -> Iterator[Report]:
        """Train on each window that is left. `on_step` is told the positions done so far."""
        windows = self._data.plan(self._epochs, self._seed)
        with ThreadPoolExecutor(len(self._workspaces)) as pool:
            for window in itertools.islice(windows, len(self.reports), None):
                done, loss = self._learn(pool, self._data.read(window), on_step)
                held_out = self._data.held_out
                everything = np.arange(len(held_out), dtype=np.int32)
                held_out_loss = self._loss(pool, held_out, everything, learn=False) / len(held_out)
                self.reports.append(Report(done, loss, held_out_loss))
                yield self.reports[-1]

    def _learn(
        self, pool: ThreadPoolExecutor, samples: np.ndarray, on_step: Callable[[int], None]
    ) -> tuple[int, float]:
        order = np.arange(len(samples), dtype=np.int32)
        np.random.default_rng([self._seed, len(self.reports)]).shuffle(order)
        done, loss = self.positions_done, 0.0
        for step in np.array_split(order, max(len(order) // self._step_positions, 1)):
            loss += self._loss(pool, samples, step, learn=True)
            for other in self._gradients[1:]:
                self._gradients[0] += other
                other.fill(0)
            self.adam.step(self._gradients[0], self._rate(done + len(step) / 2))
            done += len(step)
            on_step(done)
        return done, loss / len(samples)

    def _loss(
        self, pool: ThreadPoolExecutor, samples: np.ndarray, order: np.ndarray, *, learn: bool
    ) -> float:
        def share(work: Any, part: np.ndarray, gradient: np.ndarray) -> float:
            return self._model.loss(work, samples, part, gradient if learn else None)

        parts = np.array_split(order, len(self._workspaces))
        return sum(pool.map(share, self._workspaces, parts, self._gradients))

    def _rate(self, positions: float) -> float:
        """A short climb, then a straight line down to nothing."""
        progress = positions / self.total_positions
        return self._peak_rate * min(progress / WARM_UP_SHARE, 1 - progress)
