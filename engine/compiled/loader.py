"""Getting the compiled core into this process, so that no search has to wait for a part of it."""

import threading
from collections.abc import Callable

from ...common.errors import KeelbackError
from ..core.machine import jit
from .searcher import ENTRY_POINTS


def wait_for_core() -> None:
    try:
        for function in ENTRY_POINTS:
            jit.load(function)
    except ImportError as error:
        raise KeelbackError(str(error)) from error


class BackgroundLoader:
    """An edited checkout has to compile, which takes longer than a GUI will wait for an answer."""

    def __init__(self, when_done: Callable[[], None]) -> None:
        self.is_loaded = False
        self.failure = ""
        self._when_done = when_done
        self._done = threading.Event()
        threading.Thread(target=self._load, name="loader", daemon=True).start()

    def wait(self, seconds: float) -> bool:
        """Has it ended, one way or the other, within this time?"""
        return self._done.wait(seconds)

    def _load(self) -> None:
        try:
            wait_for_core()
            self.is_loaded = True
        except KeelbackError as error:
            self.failure = str(error)
        finally:
            self._when_done()
            self._done.set()
