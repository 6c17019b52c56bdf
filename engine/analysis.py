"""A search that goes on while its caller does something else."""

import atexit
import queue
import threading
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import Self

from .driver.control import Control
from .result import Result
from .turns import CTRL_C_POLL, Turns

News = queue.SimpleQueue[Result | None]


@contextmanager
def in_background(
    think: Callable[[], Result], control: Control, turns: Turns
) -> Iterator[Future[Result]]:
    """The search has ended by the end of the block, or of the program if that comes first."""
    outcome: Future[Result] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(think())
        except Exception as error:
            outcome.set_exception(error)

    def end() -> None:
        control.stop()
        outcome.exception()  # waits, for an instant

    with turns.take(control.stop):
        control.restart()
        threading.Thread(target=run, name="search", daemon=True).start()
        atexit.register(end)
        try:
            yield outcome
        finally:
            atexit.unregister(end)
            end()


class Analysis:
    """An iterator of results, which python-chess users may also put in a `with` block."""

    def __init__(
        self, think: Callable[[], Result], news: News, control: Control, turns: Turns
    ) -> None:
        # The generator must not refer to this object, so that dropping it ends the search at once.
        self._results = _results(think, news, control, turns)

    def __iter__(self) -> Iterator[Result]:
        return self

    def __next__(self) -> Result:
        return next(self._results)

    def stop(self) -> None:
        self._results.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


def _results(
    think: Callable[[], Result], news: News, control: Control, turns: Turns
) -> Generator[Result, None, None]:
    with in_background(think, control, turns) as outcome:
        outcome.add_done_callback(lambda _: news.put(None))
        while result := _next_of(news):
            yield result
    yield outcome.result()


def _next_of(news: News) -> Result | None:
    while True:
        with suppress(queue.Empty):
            return news.get(timeout=CTRL_C_POLL)
