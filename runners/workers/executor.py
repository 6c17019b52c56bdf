"""Running many independent tasks, on this machine's cores or on a Dask cluster."""

import argparse
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing
from typing import Protocol, TypeVar

from ...common.arguments import positive_int
from .cluster import ClusterExecutor
from .processes import ProcessExecutor

Task = TypeVar("Task")
Result = TypeVar("Result")


class Executor(Protocol):
    def map_unordered(
        self, function: Callable[[Task], Result], tasks: Iterable[Task]
    ) -> Iterator[Result]:
        """Yield `function(task)` for each task, as they finish.

        The function, tasks and results must be picklable. A task is drawn only when a worker is
        free for it, so `tasks` may be endless. A task whose worker dies is run again; one that
        raises ends the iteration with its exception.
        """

    def close(self) -> None:
        """Abandon the tasks in flight, and release the workers."""


def add_executor_arguments(parser: argparse.ArgumentParser, default_concurrency: int = 1) -> None:
    where = parser.add_mutually_exclusive_group()
    where.add_argument(
        "--concurrency",
        type=positive_int,
        default=default_concurrency,
        metavar="N",
        help="how many workers to run on this machine (default: %(default)s)",
    )
    where.add_argument(
        "--scheduler", metavar="ADDRESS", help="run on the workers of this Dask scheduler instead"
    )


def open_executor(
    concurrency: int, scheduler: str | None = None, *, cleanup: Callable[[], None] | None = None
) -> AbstractContextManager[Executor]:
    """`cleanup` runs in every worker process at the end, even beside an abandoned task."""
    if scheduler:
        return closing(ClusterExecutor(scheduler, cleanup))
    return closing(ProcessExecutor(concurrency, cleanup))
