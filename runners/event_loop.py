"""The one event loop on which a process talks to all its engines. It has a thread of its own.

So an engine's output is read even while it is idle or pondering, and Ctrl-C, which only the main
thread hears, never lands in the middle of an exchange.
"""

import asyncio
import functools
import sys
import threading
from collections.abc import Coroutine
from typing import Any, TypeVar

Result = TypeVar("Result")

_starting = threading.Lock()


def wait_for(work: Coroutine[Any, Any, Result]) -> Result:
    """Run a coroutine on the loop, from any other thread."""
    with _starting:
        loop = _loop()
    running = asyncio.run_coroutine_threadsafe(work, loop)
    try:
        return running.result()
    finally:
        running.cancel()  # if the wait was interrupted


@functools.cache
def _loop() -> asyncio.AbstractEventLoop:
    # Dask changes the default on Windows to a loop that cannot run subprocesses.
    if sys.platform == "win32":
        loop = asyncio.ProactorEventLoop()
    else:
        loop = asyncio.SelectorEventLoop()
    threading.Thread(target=loop.run_forever, name="engines", daemon=True).start()
    return loop
