"""The executor for a Dask cluster. Dask itself runs a task again when its worker dies."""

import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from itertools import islice
from typing import Any, TypeVar

from ..engine.errors import KeelbackError

CONNECT_SECONDS = 10
RECOUNT_SECONDS = 5  # how soon a worker that joins is given a task

Task = TypeVar("Task")
Result = TypeVar("Result")


class ClusterExecutor:
    def __init__(self, address: str, cleanup: Callable[[], None] | None = None) -> None:
        try:
            import distributed
        except ImportError as error:
            raise KeelbackError(
                "--scheduler needs Dask: pip install 'keelback[cluster]'"
            ) from error
        try:
            self._client = distributed.Client(
                address, timeout=CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise KeelbackError(f"cannot reach a Dask scheduler at {address}: {error}") from error
        self._address = address
        self._cleanup = cleanup
        self._in_flight: set[Any] = set()
        if not self._client.nthreads():
            print(f"Waiting for a worker to join {address}", file=sys.stderr)

    def map_unordered(
        self, function: Callable[[Task], Result], tasks: Iterable[Task]
    ) -> Iterator[Result]:
        from distributed import KilledWorker

        waiting = iter(tasks)
        try:
            while self._top_up(function, waiting):
                for future in self._finished():
                    self._in_flight.remove(future)
                    yield future.result()
        except KilledWorker as error:
            raise KeelbackError(f"several Dask workers died on the same task: {error}") from error
        except (CancelledError, OSError) as error:
            raise KeelbackError(f"lost the Dask cluster at {self._address}: {error}") from error
        finally:
            self._abandon()

    def close(self) -> None:
        self._abandon()
        if self._cleanup and self._client.status == "running":
            with suppress(OSError):
                self._client.run(self._cleanup, on_error="ignore")
        self._client.close()

    def _top_up(self, function: Callable[[Task], Result], waiting: Iterator[Task]) -> bool:
        """Give every worker thread a task. Is anything in flight?"""
        if self._client.status != "running":
            raise ConnectionError("the scheduler has gone")
        threads = max(1, sum(self._client.nthreads().values()))
        for task in islice(waiting, max(0, threads - len(self._in_flight))):
            self._in_flight.add(self._client.submit(function, task, pure=False))
        return bool(self._in_flight)

    def _finished(self) -> set[Any]:
        from distributed import wait

        try:
            return set(wait(self._in_flight, RECOUNT_SECONDS, "FIRST_COMPLETED").done)
        except TimeoutError:
            return set()

    def _abandon(self) -> None:
        if self._in_flight and self._client.status == "running":
            with suppress(OSError):
                self._client.cancel(list(self._in_flight))
        self._in_flight.clear()
