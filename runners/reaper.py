"""Making sure that no engine outlives the process that started it, even one that is killed.

A killed process cannot clean up, and a hung engine does not notice that its input has closed. So
this file also runs as a tiny process of its own, which is told each engine's process id, and kills
those that are left when its input ends. Windows has job objects, which do the same.
"""

import functools
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

if sys.platform == "win32":
    from . import job_object

# On Windows a process starts suspended, or it could have children before it is watched.
CREATION_FLAGS = 4 if sys.platform == "win32" else 0
STAND_ALONE_FLAG = "--reap"  # a stand-alone build has no interpreter to run this file with

_starting = threading.Lock()  # a Dask worker's threads must not start one each


def watch(pid: int) -> None:
    """`pid` must lead a process group of its own, and have been started with CREATION_FLAGS."""
    if sys.platform == "win32":
        job_object.watch(pid)
    else:
        _tell(f"+{pid}\n")


def kill_and_forget(pid: int) -> None:
    """Kill an engine with its children: it may be a script that starts the real one."""
    if sys.platform == "win32":
        job_object.kill_and_forget(pid)
    else:
        _kill_group(pid)
        _tell(f"-{pid}\n")


def _kill_group(pid: int) -> None:
    with suppress(OSError):
        os.killpg(pid, signal.SIGKILL)


def _tell(message: str) -> None:
    with _starting:
        pipe = _reaper().stdin
    assert pipe
    with suppress(OSError):
        pipe.write(message.encode())


@functools.cache
def _reaper() -> subprocess.Popen[bytes]:
    words = [STAND_ALONE_FLAG] if getattr(sys, "frozen", False) else ["-I", "-S", __file__]
    # In a group of its own, so that a signal to the whole job does not reach it.
    return subprocess.Popen(
        [sys.executable, *words],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def reap() -> None:
    running = set()
    for message in sys.stdin:
        if message.startswith("+"):
            running.add(int(message[1:]))
        else:
            running.discard(int(message[1:]))
    for pid in running:
        _kill_group(pid)


if __name__ == "__main__":
    reap()
