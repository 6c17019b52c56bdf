"""Where compiled code is kept. Quick to import: it does not import numba."""

import atexit
import functools
import getpass
import hashlib
import os
import platform
import shutil
import sys
import tempfile
from pathlib import Path

import platformdirs

CORE_FOLDER = Path(__file__).parents[1]
PACKAGE_FOLDER = CORE_FOLDER.parents[1]
KEY_LENGTH = 16


@functools.cache
def hash_of_sources(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(folder.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:KEY_LENGTH]


def stamp_for(source: Path) -> str:
    """Changes with any file outside the core whose kernels one in this file may call."""
    if source.is_relative_to(CORE_FOLDER):
        return ""  # the cache folder's name covers it
    if source.is_relative_to(PACKAGE_FOLDER):
        return hash_of_sources(PACKAGE_FOLDER / source.relative_to(PACKAGE_FOLDER).parts[0])
    return hash_of_sources(source.parent)


@functools.cache
def cache_folder() -> Path:
    """A writable folder that belongs to these sources, this compiler and this processor.

    numba's own cache misses a change to a callee in another file, so the name covers them all.
    """
    chosen = os.environ.get("KEELBACK_CACHE_DIR") or platformdirs.user_cache_dir("keelback", False)
    name = hashlib.sha256(_what_compiled_code_depends_on().encode()).hexdigest()[:KEY_LENGTH]
    try:
        return _made_writable(Path(chosen).expanduser().absolute() / name)
    except OSError:
        return _made_writable(_temporary_root() / name)


def _what_compiled_code_depends_on() -> str:
    from importlib.metadata import version

    from llvmlite import binding

    try:
        features = binding.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM cannot list them on every system
        features = ""
    settings = [os.environ.get(f"NUMBA_{name}") for name in ("CPU_NAME", "CPU_FEATURES", "OPT")]
    compiler = (version("numba"), sys.implementation.cache_tag, sys.platform, settings)
    processor = (platform.machine(), binding.get_host_cpu_name(), features)
    return repr((hash_of_sources(CORE_FOLDER), compiler, processor))


def _made_writable(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()
    return folder


def _temporary_root() -> Path:
    """The user's own temporary folder, so that engines started together still compile once."""
    try:
        root = Path(tempfile.gettempdir()) / f"keelback-cache-{getpass.getuser()}"
        root.mkdir(mode=0o700, exist_ok=True)
        # What is found here gets executed, so it must not be a folder that another user made.
        if not hasattr(os, "getuid") or root.lstat().st_uid == os.getuid():
            return _made_writable(root)
    except (OSError, KeyError):  # KeyError: the user has no name
        pass
    private = tempfile.mkdtemp(prefix="keelback-cache-")
    atexit.register(shutil.rmtree, private, ignore_errors=True)
    return Path(private)
