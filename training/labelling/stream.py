"""Fresh positions from a teacher's network, a window at a time. None is stored or used twice."""

import itertools
import math
import random
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ...engine.core.machine.records import aligned_zeros
from ..games.dataset import Dataset, Window
from ..games.samples import RUN, Sample
from .labeller import Labeller, fill_samples
from .stored_starts import NO_STARTS, StoredStarts
from .teacher_network import TeacherWeights

# A game's positions are much alike, so a window has to be large to mix many games. 48 bytes each.
WINDOW_POSITIONS = 16_000_000
MIN_WINDOWS = 10  # so that even a short run has a curve of losses
PART_POSITIONS = 100_000  # what a thread makes at a time, from a seed of its own
MAX_HELD_OUT, LEARNT_PER_HELD_OUT = 1_000_000, 20


class FreshPositions:
    """The same name gives the same samples, on any number of threads."""

    def __init__(
        self, teacher: TeacherWeights, scale: int, threads: int, starts: StoredStarts = NO_STARTS
    ) -> None:
        self.teacher, self.scale, self._threads, self.starts = teacher, scale, threads, starts

    def make(self, name: str, count: int) -> np.ndarray:
        return self.make_in(aligned_zeros((count,), Sample.dtype), name)

    def make_in(self, samples: np.ndarray, name: str) -> np.ndarray:
        firsts = range(0, len(samples), PART_POSITIONS)
        names = (f"{name}/{first}" for first in firsts)
        parts = (samples[first : first + PART_POSITIONS] for first in firsts)
        with ThreadPoolExecutor(self._threads) as pool:
            list(pool.map(self._fill, names, parts))
        return samples

    def held_out(self, learnt: int) -> np.ndarray:
        """They are the same for every seed, so runs compare."""
        count = min(math.ceil(learnt / LEARNT_PER_HELD_OUT), MAX_HELD_OUT)
        starts = self.starts._replace(learnt=self.starts.held_out)
        others = FreshPositions(self.teacher, self.scale, self._threads, starts)
        return others.make("held out", count)

    def _fill(self, name: str, samples: np.ndarray) -> None:
        labeller = Labeller()
        scorer = labeller.scorer
        scorer.weights, labeller.game.scale = self.teacher, self.scale
        labeller.game.random_state = random.Random(name).getrandbits(62) + 1
        labeller.samples, labeller.room = samples, len(samples)
        labeller.starts, labeller.start_count = self.starts.learnt, len(self.starts.learnt)
        fill_samples(labeller)


class Stream:
    """Only fresh positions."""

    run_length = RUN

    def __init__(self, fresh: FreshPositions, positions: int) -> None:
        self._fresh, self.positions = fresh, positions
        self.held_out = fresh.held_out(positions)
        # Used again for each window, since the system takes long to clear new memory.
        self._room = aligned_zeros((0,), Sample.dtype)

    def plan(self, epochs: int, seed: int) -> Iterator[tuple[str, int]]:
        total = epochs * self.positions
        size = min(math.ceil(total / MIN_WINDOWS), WINDOW_POSITIONS)
        return ((f"{seed}/{start}", min(size, total - start)) for start in range(0, total, size))

    def read(self, window: tuple[str, int]) -> np.ndarray:
        name, count = window
        if count > len(self._room):
            self._room = aligned_zeros((count,), Sample.dtype)
        return self._fresh.make_in(self._room[:count], name)


class Mixture:
    """Stored games, each window of them joined by as many fresh positions."""

    run_length = RUN

    def __init__(self, fresh: FreshPositions, stored: Dataset) -> None:
        self._fresh, self._stored = fresh, stored
        self.positions, self.held_out = 2 * stored.positions, stored.held_out

    def plan(self, epochs: int, seed: int) -> Iterator[tuple[str, Window]]:
        names = (f"{seed}/mixed/{number}" for number in itertools.count())
        return zip(names, self._stored.plan(epochs, seed), strict=False)

    def read(self, window: tuple[str, Window]) -> np.ndarray:
        name, games = window
        stored = self._stored.read(games)
        # The trainer discounts what a run's errors share. In one game, that would be its result.
        order = np.random.default_rng(list(name.encode())).permutation(len(stored))
        fresh = self._fresh.make(name, len(stored))
        return np.concatenate([stored[order], fresh], dtype=stored.dtype)
