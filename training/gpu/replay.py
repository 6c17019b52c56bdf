"""A step is over a hundred small launches, which Python gives more slowly than a GPU takes them."""

from collections.abc import Callable

import torch

REHEARSALS = 3  # kernels and libraries load on their first calls, which cannot be recorded


class Replayed:
    """Calls a function, and after a while plays a recording of its launches instead.

    The function must read only tensors that stay where they are. Each result replaces the last.
    """

    def __init__(
        self, function: Callable[[torch.Tensor], torch.Tensor], like: torch.Tensor
    ) -> None:
        self._function, self._argument = function, torch.empty_like(like)
        self._calls = 0
        self._recording: tuple[torch.cuda.CUDAGraph, torch.Tensor] | None = None

    def __call__(self, argument: torch.Tensor) -> torch.Tensor:
        if not argument.is_cuda or argument.shape != self._argument.shape:
            return self._function(argument)
        self._calls += 1
        self._argument.copy_(argument)
        if self._calls <= REHEARSALS:
            return self._function(self._argument)
        if not self._recording:
            with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
                self._recording = graph, self._function(self._argument)
        graph, result = self._recording
        graph.replay()
        return result
