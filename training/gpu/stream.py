"""Fresh positions that are played and labelled on the GPU, and never leave it."""

import math
import random
from collections.abc import Iterator

import numpy as np
import torch

from ..games.samples import Sample
from ..labelling.stream import MIN_WINDOWS, FreshPositions
from .first_layer import field_of
from .launch import as_tensor, launch
from .teacher import BatchTeacher
from .turns import SIBLINGS, UNWANTED, Attempt, Seat, settle_attempts, take_turns

WINDOW_POSITIONS = 1 << 27  # 6 GB
MOST_SEATS, FEWEST_SEATS = 1 << 16, 4  # 6 GB too
TURNS_A_WINDOW = 256  # or more: a few games for each seat
TRIES = SIBLINGS  # moves in each turn


class Hall:
    """Games side by side. They go on from one call to the next."""

    def __init__(
        self, teacher: BatchTeacher, scale: int, seats: int, name: str, starts: torch.Tensor
    ) -> None:
        self._teacher, self._scale, self._starts = teacher, scale, starts
        self._seats = starts.new_zeros((seats, Seat.dtype.itemsize))
        self._attempts = starts.new_zeros((seats * TRIES, Attempt.dtype.itemsize))
        self._samples = starts.new_zeros((seats * TRIES, Sample.dtype.itemsize))
        self._scores = starts.new_zeros(seats * TRIES, dtype=torch.float)
        dice, words = random.Random(name), self._seats.view(torch.int64)
        game = Seat.fields["game"]
        seeds = [dice.getrandbits(62) + 1 for _ in range(seats)]
        for field, values in ("random_state", seeds), ("scale", [scale] * seats):
            place = (game.offset + game.item.fields[field].offset) // words.element_size()
            words[:, place] = words.new_tensor(values)

    def fill(self, window: torch.Tensor) -> None:
        for part in window.split(len(self._samples)):
            part.copy_(self._turn()[: len(part)])

    def _turn(self) -> torch.Tensor:
        seats, attempts, samples, scores = self._seats, self._attempts, self._samples, self._scores
        stored = self._starts, len(self._starts)
        launch(take_turns, len(seats), seats, attempts, scores, TRIES, *stored)
        launch(settle_attempts, len(attempts), seats, attempts, TRIES, samples, scores)
        scores *= self._teacher.scores(samples)
        targets = field_of(samples, "target")
        targets.copy_(torch.where(targets == UNWANTED, UNWANTED, (scores / self._scale).sigmoid()))
        return samples


class GpuStream:
    def __init__(self, fresh: FreshPositions, positions: int, device: str) -> None:
        self._teacher, self._scale = BatchTeacher(fresh.teacher, device), fresh.scale
        self.positions, made = _whole_runs(positions), fresh.held_out(positions)
        self.held_out_samples = made  # for the processor
        self.held_out = as_tensor(np.resize(made, _whole_runs(len(made))), device)
        self._starts = as_tensor(fresh.starts.learnt, device)
        size = min(_whole_runs(math.ceil(positions / MIN_WINDOWS)), WINDOW_POSITIONS)
        self._window = self._starts.new_empty((size, Sample.dtype.itemsize))
        self._hall: Hall | None = None

    def plan(self, epochs: int, seed: int) -> Iterator[tuple[str, int]]:
        size, total = len(self._window), epochs * self.positions
        return ((f"{seed}/{start}", min(size, total - start)) for start in range(0, total, size))

    def read(self, window: tuple[str, int]) -> torch.Tensor:
        """The first window that is read seeds the games, so a resumed run has new ones."""
        name, count = window
        if self._hall is None:
            seats = len(self._window) // (TURNS_A_WINDOW * TRIES)
            seats = min(max(seats, FEWEST_SEATS), MOST_SEATS)
            self._hall = Hall(self._teacher, self._scale, seats, name, self._starts)
        self._hall.fill(self._window[:count])
        return self._window[:count]


def _whole_runs(positions: int) -> int:
    return math.ceil(positions / SIBLINGS) * SIBLINGS
