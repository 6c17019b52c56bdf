"""Loading the core without keeping a GUI waiting.

Compiling takes far longer than a GUI will wait. So when the cache is cold, a child process fills
it, while the reference searcher plays. The child is this module, run as a program.
"""

import contextlib
import os
import subprocess
import sys
import threading
from collections.abc import Callable

import chess

from ..core.machine.cache import cache_folder
from . import cache_guard, loader

CHILD_NICENESS = 10
CHILD_LOCK_WAIT = 1.0  # seconds; engines take the lock for an instant, a rival child for a minute
CHILD_ATTEMPTS = 2


class BackgroundLoader:
    def __init__(self, notify: Callable[[str], None], after_loading: Callable[[], None]) -> None:
        """Both are called on the loader's thread; `after_loading` once for each searcher."""
        self._notify = notify
        self._after_loading = after_loading
        self._thread = threading.Thread(target=self._run, name="loader", daemon=True)
        self._can_play = threading.Event()
        self._is_loaded = False

    def start(self) -> None:
        if self._thread.ident is None:
            self._thread.start()

    def is_core_loaded(self) -> bool:
        """Wait until one searcher or the other can play, and say if it is the compiled one."""
        self.start()
        self._can_play.wait()
        return self._is_loaded

    def _run(self) -> None:
        try:
            if not loader.load_from_cache():
                child = _start_child()
                loader.with_sound_cache(_load_reference)
                self._after_loading()
                self._can_play.set()
                _load_once_compiled(child)
            self._after_loading()
            self._is_loaded = True
        except Exception as error:  # the reference searcher may still be able to play
            self._notify(f"cannot load the compiled search: {type(error).__name__}: {error}")
        finally:
            self._can_play.set()


def _load_reference() -> None:
    from ..reference.piece_square import evaluate

    evaluate(chess.Board())


def _load_once_compiled(child: "subprocess.Popen[bytes] | None") -> None:
    for attempt in range(1, CHILD_ATTEMPTS + 1):
        if child:
            child.wait()
        with cache_guard.compile_lock():
            pass  # the work may have fallen to another engine's child
        if loader.load_from_cache():
            return
        child = _start_child() if attempt < CHILD_ATTEMPTS else None
    loader.wait_for_core()  # no child can do it, perhaps because the disk is full


def _start_child() -> "subprocess.Popen[bytes] | None":
    """The child shares no pipes and no process group with us, so that it outlives us cleanly."""
    if sys.platform == "win32":
        group = None
        flags = (
            subprocess.BELOW_NORMAL_PRIORITY_CLASS
            | subprocess.CREATE_NEW_PROCESS_GROUP
            | subprocess.CREATE_NO_WINDOW
        )
    else:
        group, flags = 0, 0
    try:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],  # -P: the user's files cannot shadow a module
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"KEELBACK_CACHE_DIR": str(cache_folder().parent)},
            process_group=group,
            creationflags=flags,
        )
    except OSError:
        return None


def _compile_as_child() -> None:
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            os.nice(CHILD_NICENESS)
    with contextlib.suppress(TimeoutError), cache_guard.compile_lock().acquire(CHILD_LOCK_WAIT):
        loader.compile_and_seal()


if __name__ == "__main__":
    _compile_as_child()
