"""`keelback uci`, which is also what plain `keelback` runs."""

import argparse
import gc
import os
import sys

from ..common.errors import KeelbackError
from ..engine.compiled.loader import BackgroundLoader
from ..engine.driver.alarm import ALARMS
from .console import Console
from .loop import Loop
from .session import Session

# How long a thread that runs Python may keep the others waiting. One of them is the timer.
THREAD_SWITCH_INTERVAL = 0.001  # seconds


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "commands", nargs="*", metavar="COMMAND", help="to obey instead of the standard input"
    )
    parser.epilog = "Once it is running, type `help` for its commands."


def run(arguments: argparse.Namespace) -> int:
    sys.setswitchinterval(THREAD_SWITCH_INTERVAL)
    console = Console()
    try:
        ALARMS.start()  # now, while there is most likely to be memory for a thread
        loop = Loop(console, Session(console, BackgroundLoader(_hide_from_garbage_collector)))
    except RuntimeError as error:
        raise KeelbackError(f"there is not enough memory: {error}") from None
    # A `quit` among arguments is not meant to cut the others short.
    commands = [each for each in arguments.commands if each != "quit"]
    loop.run(commands if arguments.commands else console.lines())
    os._exit(0)  # Python's own shutdown is unsafe while a thread is in compiled code


def _hide_from_garbage_collector() -> None:
    """A full collection would take milliseconds to visit all that is loaded, on the clock."""
    gc.freeze()
