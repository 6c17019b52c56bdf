"""`keelback warmup`: compile in the foreground, so that the first game has the compiled search."""

import argparse
import sys
import time

from ..core.machine.cache import cache_folder
from .loader import wait_for_core


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "The result is kept in your cache folder, or in KEELBACK_CACHE_DIR if it is set."
    )


def run(arguments: argparse.Namespace) -> int:
    started = time.perf_counter()
    steps: list[str] = []

    def announce(step: str) -> None:
        if not steps:
            print("Compiling Keelback. This happens once.", file=sys.stderr)
        steps.append(step)
        print(f"{time.perf_counter() - started:5.1f} s  {step}", file=sys.stderr, flush=True)

    wait_for_core(announce)
    outcome = "Compiled" if steps else "Already compiled; loaded"
    print(f"{outcome} in {time.perf_counter() - started:.1f} s. The cache is {cache_folder()}")
    return 0
