"""Where compiled code is kept: bitcode in the package, and machine code in the user's cache."""

import contextlib
import functools
import gzip
import hashlib
import os
import uuid
import zlib
from collections.abc import Callable
from pathlib import Path

from .jit import EntryPoint

CORE_FOLDER = Path(__file__).parents[1]
PACKAGE_FOLDER = CORE_FOLDER.parents[1]
SHIPPED_FOLDER = CORE_FOLDER / "bitcode"  # filled when the package is built
KEY_LENGTH = 16


def cache_folder() -> Path:
    import platformdirs  # building the package has no need of it

    chosen = os.environ.get("KEELBACK_CACHE_DIR") or platformdirs.user_cache_dir("keelback", False)
    return Path(chosen).expanduser().absolute()


def file_name(entry: EntryPoint, made_for: object) -> str:
    """It changes with any source whose kernels the entry point may call."""
    folders = [CORE_FOLDER]
    if not entry.source.is_relative_to(PACKAGE_FOLDER):
        folders.append(entry.source.parent)
    elif not entry.source.is_relative_to(CORE_FOLDER):
        folders.append(PACKAGE_FOLDER / entry.source.relative_to(PACKAGE_FOLDER).parts[0])
    key = repr((entry.name, entry.is_tuning, [*map(_hash_of_sources, folders)], made_for))
    return f"{entry.function.__name__}-{hashlib.sha256(key.encode()).hexdigest()[:KEY_LENGTH]}.gz"


def cached_code(path: Path, make: Callable[[], bytes]) -> bytes:
    if not (code := read_code(path)):
        code = make()
        with contextlib.suppress(OSError):  # the next start will be slower, but no weaker
            write_code(path, code)
    return code


def read_code(path: Path) -> bytes | None:
    """None if the file is absent or fails its checksum: damaged code would crash the process."""
    try:
        return gzip.decompress(path.read_bytes()) or None
    except (OSError, EOFError, zlib.error):
        return None


def write_code(path: Path, code: bytes) -> None:
    """Other processes may be reading it, or writing the same."""
    draft = path.with_name(f"{uuid.uuid4().hex}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(gzip.compress(code, mtime=0))
        draft.replace(path)
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


@functools.cache
def _hash_of_sources(folder: Path) -> str:
    """The order must be the same on every system, and paths sort differently on Windows."""
    digest = hashlib.sha256()
    for path in sorted(folder.rglob("*.py"), key=Path.as_posix):
        digest.update(path.read_bytes())
    return digest.hexdigest()
