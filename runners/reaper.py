"""Making sure that no engine outlives the process that started it, even one that is killed.

A killed process cannot clean up, and a hung engine does not notice that its input has closed. So
this file also runs as a tiny process of its own, which is told each engine's process id, and kills
those that are left when its input ends. It must import nothing from Keelback.
"""

import functools
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

_starting = threading.Lock()  # a Dask worker's threads must not start one each


def watch(pid: int) -> None:
    """`pid` must lead a process group of its own."""
    _tell(f"+{pid}\n")


def kill_and_forget(pid: int) -> None:
    kill_family(pid)
    _tell(f"-{pid}\n")


def kill_family(pid: int) -> None:
    """Kill an engine with its children: it may be a script that starts the real one."""
    with suppress(OSError):
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True)
        else:
            os.killpg(pid, signal.SIGKILL)


def _tell(message: str) -> None:
    with _starting:
        pipe = _reaper().stdin
    assert pipe
    with suppress(OSError):
        pipe.write(message.encode())


@functools.cache
def _reaper() -> subprocess.Popen[bytes]:
    # In a group of its own, so that a signal to the whole job does not reach it.
    return subprocess.Popen(
        [sys.executable, "-I", "-S", __file__],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


def _reap() -> None:
    running = set()
    for message in sys.stdin:
        if message.startswith("+"):
            running.add(int(message[1:]))
        else:
            running.discard(int(message[1:]))
    for pid in running:
        kill_family(pid)


if __name__ == "__main__":
    _reap()
