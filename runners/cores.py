"""Pinning engines to cores, so that each game has its own."""

import argparse
import re
import sys
from contextlib import suppress

import psutil

from ..common.errors import KeelbackError

_RANGE = re.compile(r"(\d{1,4})(?:-(\d{1,4}))?")


def core_list(text: str) -> list[int]:
    ranges = [_RANGE.fullmatch(part.strip()) for part in text.split(",")]
    cores = [core for r in ranges if r for core in range(int(r[1]), int(r[2] or r[1]) + 1)]
    if not (cores and all(ranges)):
        raise argparse.ArgumentTypeError(f"expected cores like 0,2,4-7, not {text!r}")
    return list(dict.fromkeys(cores))


def share_out(cores: list[int], games: int) -> list[tuple[int, ...]]:
    """Equal shares of these cores, or with none, of all that this process may use."""
    if not hasattr(psutil.Process, "cpu_affinity"):
        raise KeelbackError("this system cannot pin a program to cores")
    usable = psutil.Process().cpu_affinity() or []
    if absent := set(cores) - set(usable):
        raise KeelbackError(f"core {min(absent)} is not one of those that may be used: {usable}")
    cores = cores or usable
    if not (each := len(cores) // games):
        raise KeelbackError(f"{games} games at once need as many cores, not {len(cores)}")
    return [tuple(cores[game * each : (game + 1) * each]) for game in range(games)]


def pin_family(pid: int, cores: tuple[int, ...]) -> None:
    """An engine with its children: it may be a script that starts the real one."""
    with suppress(psutil.Error):  # its exit is noticed elsewhere
        engine = psutil.Process(pid)
        for process in engine, *engine.children(recursive=True):
            # Linux pins each thread on its own.
            threads = [each.id for each in process.threads()] if sys.platform == "linux" else []
            for task in threads or [process.pid]:
                with suppress(psutil.Error):
                    psutil.Process(task).cpu_affinity(list(cores))
