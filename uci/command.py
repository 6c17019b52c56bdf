"""`keelback uci`, which is also what plain `keelback` runs."""

import argparse
import gc
import os
import sys

from ..engine.compiled.background import BackgroundLoader
from ..engine.driver.alarm import ALARMS
from .console import Console
from .loop import Loop
from .session import Session

# How long a thread that runs Python may keep the others waiting. One of them is the timer.
THREAD_SWITCH_INTERVAL = 0.001  # seconds


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Once it is running, type `help` for its commands."


def run(arguments: argparse.Namespace) -> int:
    sys.setswitchinterval(THREAD_SWITCH_INTERVAL)
    gc.disable()  # loading makes a great many objects, and next to no garbage
    ALARMS.start()  # now, while there is certain to be memory for a thread
    console = Console()
    loader = BackgroundLoader(console.note, after_loading=_hide_from_garbage_collector)
    Loop(console, Session(console, loader)).run()
    # Python's own shutdown is slow with numba loaded, and unsafe while a thread is still in it.
    os._exit(0)


def _hide_from_garbage_collector() -> None:
    """A full collection would take tens of milliseconds to visit numba's objects, on the clock."""
    gc.freeze()
    gc.enable()
