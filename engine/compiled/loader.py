"""Getting the compiled core into this process: from the cache, or by compiling it."""

import contextlib
import threading
from collections.abc import Callable, Iterator

from . import cache_guard

Announce = Callable[[str], None]

_loaded = threading.Event()


class _NotCachedError(Exception):
    """numba was about to compile, at a time when only loading is quick enough."""


def wait_for_core(announce: Announce | None = None) -> None:
    """Return once the compiled searcher is ready and has nothing left to compile.

    If there is to be a wait, `announce` is told each thing that is being waited for.
    """
    if load_from_cache():
        return
    lock = cache_guard.compile_lock()
    try:
        lock.acquire(timeout=0)
    except TimeoutError:
        if announce:
            announce("waiting for another process, which is compiling")
        lock.acquire()
    try:
        if not load_from_cache():
            compile_and_seal(announce)
    finally:
        lock.release()


def load_from_cache() -> bool:
    """Load the core if that takes no compiling, and say whether it is now loaded."""
    if not _loaded.is_set() and cache_guard.check_seal():
        # Whatever went wrong, compiling will either mend it or raise it again.
        with contextlib.suppress(Exception), _compiling_forbidden():
            _load_entry_points(announce=None)
    return _loaded.is_set()


def compile_and_seal(announce: Announce | None = None) -> None:
    """Compile whatever the cache lacks. The caller holds the lock."""
    cache_guard.check_seal()
    with_sound_cache(lambda: _load_entry_points(announce))
    cache_guard.seal()


def with_sound_cache(load: Callable[[], object]) -> None:
    """Call `load`, and again on an empty cache if it fails: an unsealed file may be damaged."""
    try:
        load()
    except (ImportError, MemoryError):
        raise
    except Exception:  # unpickling damaged bytes can fail in any way at all
        cache_guard.discard_all()
        load()


def _load_entry_points(announce: Announce | None) -> None:
    from .searcher import ENTRY_POINTS

    for number, (label, load) in enumerate(ENTRY_POINTS, start=1):
        if announce:
            announce(f"compiling {number}/{len(ENTRY_POINTS)}: {label}")
        load()
    _loaded.set()


@contextlib.contextmanager
def _compiling_forbidden() -> Iterator[None]:
    """Make numba raise, on this thread only, where it would have started to compile."""
    from numba.core import event

    thread = threading.current_thread()

    class Forbid(event.Listener):  # type: ignore[misc]  # numba has no type annotations
        def on_start(self, _: object) -> None:
            if threading.current_thread() is thread:
                raise _NotCachedError

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Forbid()):
        yield
