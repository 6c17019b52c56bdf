"""Keeping the cache of compiled code sound: one compiler at a time, and no damaged files.

numba runs whatever it finds in its cache, so a damaged file can crash the process. A finished
compile therefore leaves a seal, with a checksum for each file, and loading checks it first.
"""

import contextlib
import json
import os
import zlib
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.machine.cache import cache_folder

if TYPE_CHECKING:
    from filelock import BaseFileLock

SEAL_NAME = "finished.json"
LOCK_NAME = "compiling.lock"


def compile_lock() -> "BaseFileLock":
    """The system releases it if its holder is killed."""
    from filelock import FileLock  # slow to import, and a warm start needs no lock

    return FileLock(cache_folder() / LOCK_NAME)


def seal() -> None:
    checksums = {path.name: _checksum(path) for path in _compiled_files()}
    draft = cache_folder() / f"{SEAL_NAME}.{os.getpid()}"
    with contextlib.suppress(OSError):  # on a full disk, this process can still play
        draft.write_text(json.dumps(checksums, indent=1), encoding="utf-8")
        draft.replace(cache_folder() / SEAL_NAME)


def check_seal() -> bool:
    """Was a compile ever finished here? Files that have changed since then are deleted."""
    try:
        checksums = dict(json.loads((cache_folder() / SEAL_NAME).read_bytes()))
    except FileNotFoundError:
        return False
    except (OSError, ValueError, TypeError):
        discard_all()
        return False
    damaged = [
        path
        for path in _compiled_files()
        if path.name in checksums and _checksum(path) != checksums[path.name]
    ]
    if damaged:
        _delete(damaged)
        seal()
    return True


def discard_all() -> None:
    _delete([cache_folder() / SEAL_NAME, *_compiled_files()])


def _compiled_files() -> list[Path]:
    return sorted(cache_folder().glob("*.nb[ci]"))  # numba's code and index files


def _checksum(path: Path) -> int | None:
    try:
        return zlib.crc32(path.read_bytes())
    except OSError:
        return None


def _delete(paths: list[Path]) -> None:
    for path in paths:
        with contextlib.suppress(OSError):  # another engine may have got there first
            path.unlink()
