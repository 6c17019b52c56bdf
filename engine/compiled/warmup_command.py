"""`keelback warmup`: fill the cache now, so that the first start is as quick as later ones."""

import argparse
import time

from ...common.terminal import say, warn
from ..core.machine import jit
from ..core.machine.cache import cache_folder
from .monte_carlo import TREE_ENTRY_POINTS
from .searcher import ENTRY_POINTS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "The result is kept in your cache folder, or in KEELBACK_CACHE_DIR if it is set."
    )


def run(arguments: argparse.Namespace) -> int:
    from ..core.machine.loading import is_cached

    started = time.perf_counter()
    missing = [
        function for function in (*ENTRY_POINTS, *TREE_ENTRY_POINTS) if not is_cached(function)
    ]
    for number, function in enumerate(missing, start=1):
        warn(f"compiling {number}/{len(missing)}: {function.__name__}")
        jit.load(function)
    if not all(map(is_cached, missing)):
        warn(f"keelback: {cache_folder()} cannot be written, so each start will compile again")
    outcome = "Compiled" if missing else "Already compiled; loaded"
    say(f"{outcome} in {time.perf_counter() - started:.1f} s. The cache is {cache_folder()}")
    return 0
