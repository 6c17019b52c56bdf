"""Gradient descent over a dataset, for the network and the piece-square tables alike."""

import abc
import itertools
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from .adam import Pace, pace_of

MIN_STEP_POSITIONS, USUAL_STEP_POSITIONS, MAX_STEP_POSITIONS = 64, 8192, 131_072
MIN_STEPS_AN_EPOCH = 200  # a small dataset gets smaller steps, so that it still gets many
ENOUGH_STEPS = 16_000  # a run with more gets larger ones, which cost less for each position
WARM_UP_SHARE = 0.02


class Model(Protocol):
    """Each of its threads, numbered from zero, has a gradient of its own."""

    threads: int
    weight_decay: float

    def loss(self, thread: int, samples: np.ndarray, order: np.ndarray, learn: bool) -> float:
        """The summed loss of `samples[order]`. To learn is to add to the thread's gradient."""

    def step(self, thread: int, pace: Pace) -> None:
        """Move this thread's share of the weights down all the gradients, and zero those."""


class Data(Protocol):
    positions: int  # in an epoch
    held_out: np.ndarray
    run_length: int  # how many samples in a row stay together when they are shuffled

    def plan(self, epochs: int, seed: int) -> Iterator[Any]:
        """What to `read`, in order."""

    def read(self, window: Any, /) -> np.ndarray:
        """Samples to be shuffled together. They are valid until the next call."""


@dataclass(frozen=True)
class Report:
    """The mean losses after one window of data."""

    positions: int  # learnt from so far, over all epochs
    training_loss: float
    held_out_loss: float

    def __str__(self) -> str:
        return f"loss {self.training_loss:.6f}, held out {self.held_out_loss:.6f}"


class Descent(abc.ABC):
    """The model, `steps` and `reports` are all of a run's state, so restoring them resumes it."""

    def __init__(self, positions: int, *, epochs: int, rate: float, seed: int) -> None:
        self.steps = 0
        self.reports: list[Report] = []
        self.total_positions = epochs * positions
        self._epochs, self._peak_rate, self._seed = epochs, rate, seed
        wanted = max(self.total_positions // ENOUGH_STEPS, USUAL_STEP_POSITIONS)
        step = min(wanted, positions // MIN_STEPS_AN_EPOCH, MAX_STEP_POSITIONS)
        self._step_positions = max(step, MIN_STEP_POSITIONS)

    @property
    def positions_done(self) -> int:
        return self.reports[-1].positions if self.reports else 0

    @abc.abstractmethod
    def run(self, on_step: Callable[[int], None]) -> Iterator[Report]:
        """Train on each window that is left. `on_step` is told the positions done so far."""

    def _windows_left(self, plan: Iterator[Any]) -> Iterator[Any]:
        return itertools.islice(plan, len(self.reports), None)

    def _rate(self, positions: float) -> float:
        """A short climb, then a straight line down to nothing."""
        progress = positions / self.total_positions
        return self._peak_rate * min(progress / WARM_UP_SHARE, 1 - progress)


class Trainer(Descent):
    """On the processor's cores."""

    def __init__(self, model: Model, data: Data, *, epochs: int, rate: float, seed: int) -> None:
        super().__init__(data.positions, epochs=epochs, rate=rate, seed=seed)
        self._model, self._data = model, data

    def run(self, on_step: Callable[[int], None]) -> Iterator[Report]:
        with ThreadPoolExecutor(self._model.threads) as pool:
            for window in self._windows_left(self._data.plan(self._epochs, self._seed)):
                done, loss = self._learn(pool, self._data.read(window), on_step)
                held_out = self._data.held_out
                everything = np.arange(len(held_out), dtype=np.int32)
                held_out_loss = self._loss(pool, held_out, everything, learn=False) / len(held_out)
                self.reports.append(Report(done, loss, held_out_loss))
                yield self.reports[-1]

    def _learn(
        self, pool: ThreadPoolExecutor, samples: np.ndarray, on_step: Callable[[int], None]
    ) -> tuple[int, float]:
        order = self._shuffled(len(samples))
        done, loss, model = self.positions_done, 0.0, self._model
        for step in np.array_split(order, max(len(order) // self._step_positions, 1)):
            loss += self._loss(pool, samples, step, learn=True)
            self.steps += 1
            pace = pace_of(self.steps, self._rate(done + len(step) / 2), model.weight_decay)
            list(pool.map(model.step, range(model.threads), itertools.repeat(pace)))
            done += len(step)
            on_step(done)
        return done, loss / len(samples)

    def _shuffled(self, count: int) -> np.ndarray:
        length = self._data.run_length
        firsts = np.arange(0, count, length, dtype=np.int32)
        np.random.default_rng([self._seed, len(self.reports)]).shuffle(firsts)
        order = np.add.outer(firsts, np.arange(length, dtype=np.int32)).ravel()
        return np.compress(order < count, order)

    def _loss(
        self, pool: ThreadPoolExecutor, samples: np.ndarray, order: np.ndarray, *, learn: bool
    ) -> float:
        def share(thread: int, part: np.ndarray) -> float:
            return self._model.loss(thread, samples, part, learn)

        threads = self._model.threads
        return sum(pool.map(share, range(threads), np.array_split(order, threads)))
