"""The executor for this machine: worker processes that never outlive their parent.

The standard library's pools can neither abandon a running task nor survive the loss of a worker.
Those of pebble and loky break when an idle worker dies, and their workers outlive a killed parent.
"""

import itertools
import multiprocessing
import os
import pickle
import queue
import signal
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

from ...common.errors import KeelbackError

MAX_WORKERS = 1024
MAX_ATTEMPTS = 3  # a task that loses this many workers is probably what kills them
MOST_IN_ONE_WAIT = 60  # Windows waits on no more than 63 things at once
SECONDS_FOR_EACH_GROUP = 0.005
EXIT_SECONDS = 10.0  # how long a worker may take to clean up

Task = TypeVar("Task")
Result = TypeVar("Result")


class ProcessExecutor:
    def __init__(self, concurrency: int, cleanup: Callable[[], None] | None = None) -> None:
        if concurrency > MAX_WORKERS:
            raise KeelbackError(f"the concurrency can be at most {MAX_WORKERS}")
        self._concurrency = concurrency
        self._cleanup = cleanup
        self._idle: list[_Worker] = []
        self._busy: dict[Any, _Worker] = {}  # by connection

    def map_unordered(
        self, function: Callable[[Task], Result], tasks: Iterable[Task]
    ) -> Iterator[Result]:
        try:
            for task in tasks:
                self._assign((function, task), attempt=1)
                if len(self._busy) == self._concurrency:
                    yield self._next_result()
            while self._busy:
                yield self._next_result()
        finally:
            # Or a later call would be handed the results that this one abandoned.
            _dismiss(list(self._busy.values()))
            self._busy.clear()

    def close(self) -> None:
        _dismiss([*self._idle, *self._busy.values()])
        self._idle.clear()
        self._busy.clear()

    def _assign(self, job: object, attempt: int) -> None:
        worker = self._idle.pop() if self._idle else _Worker(self._cleanup)
        worker.job, worker.attempt = job, attempt
        self._busy[worker.connection] = worker
        with suppress(ConnectionError):  # a dead worker is noticed when its result is due
            worker.connection.send(job)

    def _next_result(self) -> Any:
        while True:
            worker = self._busy.pop(_first_ready(list(self._busy)))
            try:
                result, error = worker.connection.recv()
            except (EOFError, OSError):
                self._replace(worker)
                continue
            self._idle.append(worker)
            if error:
                raise error
            return result

    def _replace(self, worker: "_Worker") -> None:
        _dismiss([worker])
        if worker.attempt == MAX_ATTEMPTS:
            raise KeelbackError(
                f"{MAX_ATTEMPTS} worker processes died on the same task,"
                f" the last with exit code {worker.process.exitcode}"
            )
        self._assign(worker.job, worker.attempt + 1)


def _first_ready(connections: list[Any]) -> Any:
    starts = range(0, len(connections), MOST_IN_ONE_WAIT)
    timeout = SECONDS_FOR_EACH_GROUP if len(starts) > 1 else None
    groups = itertools.cycle(connections[start : start + MOST_IN_ONE_WAIT] for start in starts)
    return next(ready[0] for group in groups if (ready := wait(group, timeout)))


class _Worker:
    def __init__(self, cleanup: Callable[[], None] | None) -> None:
        # Spawning works alike on every system, and a forked worker would hold its siblings' pipes.
        context = multiprocessing.get_context("spawn")
        self.connection, far_end = context.Pipe()
        self.process = context.Process(target=_serve, args=(far_end, cleanup), daemon=True)
        with _ctrl_c_ignored():
            self.process.start()
        far_end.close()
        self.job: object = None
        self.attempt = 0


@contextmanager
def _ctrl_c_ignored() -> Iterator[None]:
    """A worker inherits this, and so prints no traceback if Ctrl-C comes while it starts."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _dismiss(workers: list[_Worker]) -> None:
    for worker in workers:
        worker.connection.close()
    for worker in workers:
        worker.process.join(EXIT_SECONDS)
        worker.process.kill()
        worker.process.join()


def _serve(connection: Connection, cleanup: Callable[[], None] | None) -> None:
    """A worker's life: run jobs until the parent hangs up or dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    jobs: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(connection, jobs, cleanup), daemon=True).start()
    while True:
        job = jobs.get()
        try:
            function, task = pickle.loads(job)
            reply: tuple[object, Exception | None] = function(task), None
        except Exception as error:
            error.add_note(f"In a worker process:\n{traceback.format_exc()}")
            reply = None, error
        with suppress(OSError):
            connection.send(reply)


def _listen(
    connection: Connection, jobs: queue.SimpleQueue[bytes], cleanup: Callable[[], None] | None
) -> None:
    """Listening on a thread of its own lets a worker leave in the middle of a task."""
    try:
        with suppress(EOFError, OSError):
            while True:
                jobs.put(connection.recv_bytes())
        if cleanup:
            cleanup()
    finally:
        os._exit(0)
