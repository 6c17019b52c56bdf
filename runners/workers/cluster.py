"""The executor for a Dask cluster. Dask itself runs a task again when its worker dies."""

import logging
import queue
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from itertools import islice
from typing import Any, TypeVar

from ...common.errors import KeelbackError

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
        for name in ("distributed.client", "distributed.utils"):
            logging.getLogger(name).setLevel(logging.CRITICAL)  # its failures become our errors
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
        finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        try:
            while True:
                for task in islice(waiting, self._free_threads()):
                    future = self._client.submit(function, task, pure=False)
                    future.add_done_callback(finished.put)
                    self._in_flight.add(future)
                if not self._in_flight:
                    return
                try:
                    future = finished.get(timeout=RECOUNT_SECONDS)
                except queue.Empty:
                    continue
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

    def _free_threads(self) -> int:
        if self._client.status != "running":
            raise ConnectionError("the scheduler has gone")
        # With no workers, one task still waits at the scheduler for the first to join.
        threads: int = max(1, sum(self._client.nthreads().values()))
        return max(0, threads - len(self._in_flight))

    def _abandon(self) -> None:
        if self._in_flight and self._client.status == "running":
            with suppress(OSError):
                self._client.cancel(list(self._in_flight))
        self._in_flight.clear()
