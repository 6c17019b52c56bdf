"""Gradient descent in which the processor only gives orders, and waits once for each window."""

import time
from collections.abc import Callable, Iterator

import torch

from ..learning.adam import pace_of
from ..learning.trainer import MAX_STEP_POSITIONS, Descent, Report
from .first_layer import field_of
from .model import GpuModel
from .stream import GpuStream
from .turns import SIBLINGS

SECONDS_BETWEEN_REPORTS = 60  # a checkpoint follows each, and the GPU waits for it


class GpuTrainer(Descent):
    def __init__(self, model: GpuModel, data: GpuStream, *, rate: float, seed: int) -> None:
        super().__init__(data.positions, epochs=1, rate=rate, seed=seed)
        self._model, self._data = model, data

    def run(self, on_step: Callable[[int], None]) -> Iterator[Report]:
        next_report = time.monotonic()
        for window in self._windows_left(self._data.plan(1, self._seed)):
            done, loss = self._learn(self._data.read(window), on_step)
            parts = self._data.held_out.split(MAX_STEP_POSITIONS)
            held_out_loss = torch.cat([self._model.squared_errors(part) for part in parts]).mean()
            self.reports.append(Report(done, loss, float(held_out_loss)))
            if time.monotonic() >= next_report or done >= self.total_positions:
                yield self.reports[-1]
                next_report = time.monotonic() + SECONDS_BETWEEN_REPORTS

    def _learn(self, samples: torch.Tensor, on_step: Callable[[int], None]) -> tuple[int, float]:
        runs = samples.view(-1, SIBLINGS * samples.shape[1]).view(torch.int64)
        dice = torch.Generator(samples.device).manual_seed(hash((self._seed, self.steps)))
        order = torch.randperm(len(runs), generator=dice, device=samples.device)
        done, loss = self.positions_done, torch.zeros((), device=samples.device)
        for step in order.split(self._step_positions // SIBLINGS):
            batch = runs[step].view(torch.uint8).view(-1, samples.shape[1])
            self.steps += 1
            pace = pace_of(self.steps, self._rate(done + len(batch) / 2), self._model.weight_decay)
            loss += self._model.learn(batch, pace).sum()
            done += len(batch)
            on_step(done)
        return done, float(loss / (field_of(samples, "target") >= 0).sum().clamp(min=1))
