"""Writing files so that nothing is lost: no input, no earlier result, and no half-written file."""

import itertools
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from .errors import KeelbackError

# Other programs go by these, so a file must not have one that belies its contents.
TELLING_SUFFIXES = {
    *(".pgn", ".epd", ".html", ".json", ".svg", ".png", ".jpg", ".jpeg", ".gif", ".webp", ".pdf"),
    *(".gz", ".bz2", ".xz", ".zst", ".zip", ".xlsx"),
}


def check_suffix(path: Path | None, suffix: str) -> None:
    if path and path.suffix.lower() in TELLING_SUFFIXES - {suffix}:
        raise KeelbackError(
            f"{path} would not hold what its name says: end it in {suffix}, not {path.suffix}"
        )


def check_outputs(
    outputs: Iterable[Path | None], *, inputs: Iterable[Path | None] = (), overwrite: bool = False
) -> None:
    """Refuse, before any work is done, outputs that would destroy a file or cannot be written.

    `overwrite` is the command's --overwrite flag; it never allows replacing an input.
    Paths that are None are options that were not given.
    """
    sources = [path for path in inputs if path]
    checked: list[Path] = []
    for path in filter(None, outputs):
        if any(_same_file(path, source) for source in sources):
            raise KeelbackError(f"{path} is also an input: choose another name for the output")
        if any(_same_file(path, other) for other in checked):
            raise KeelbackError(f"{path} is given for two outputs: give each its own name")
        if path.is_dir():
            raise KeelbackError(f"cannot write {path}: it is a folder")
        if not path.parent.is_dir():
            raise KeelbackError(f"cannot write {path}: there is no folder {path.parent}")
        if not os.access(path if path.exists() else path.parent, os.W_OK):
            raise KeelbackError(f"cannot write {path}: permission denied")
        if path.is_file() and path.stat().st_size and not overwrite:
            raise KeelbackError(f"{path} already exists: choose another name, or add --overwrite")
        checked.append(path)


@contextmanager
def atomic_writer(path: Path) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` only if the block finishes."""
    if path.exists() and not path.is_file():
        # A device or a pipe, such as /dev/stdout, must be written to and not replaced.
        with naming_write_errors(path), path.open("wb") as device:
            yield device
        return
    target = path.resolve()  # a link stays a link
    draft = target.with_name(f".{target.name}.{os.getpid()}.part")
    try:
        with naming_write_errors(path):
            with draft.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            _put_in_place(draft, target)
    finally:
        draft.unlink(missing_ok=True)


def _put_in_place(draft: Path, target: Path) -> None:
    try:
        draft.replace(target)
    except PermissionError as error:  # on Windows, while another program has it open
        names = (target.with_stem(f"{target.stem}-{number}") for number in itertools.count(2))
        kept = draft.rename(next(name for name in names if not name.exists()))
        raise KeelbackError(
            f"cannot replace {target}, which another program may have open. The output is in {kept}"
        ) from error


def write_atomically(path: Path, content: str | bytes) -> None:
    """Write a whole file, text as UTF-8."""
    with atomic_writer(path) as file:
        file.write(content.encode("utf-8", "replace") if isinstance(content, str) else content)


def write_whole(file: BinaryIO, path: Path, piece: bytes) -> None:
    """Add all of a piece to a file or, whatever goes wrong, none of it. Nothing is buffered."""
    with naming_write_errors(path):
        length = os.fstat(file.fileno()).st_size
        try:
            rest = memoryview(piece)
            while rest:
                rest = rest[os.write(file.fileno(), rest) :]
        except BaseException:
            with suppress(OSError):  # a pipe cannot take it back
                os.ftruncate(file.fileno(), length)
            raise


def append_whole(path: Path, piece: bytes, *, sync: bool = False) -> None:
    with naming_write_errors(path), path.open("ab") as file:
        write_whole(file, path, piece)
        if sync:
            os.fsync(file.fileno())


@contextmanager
def naming_write_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:  # the reader has gone, which is no fault
        raise
    except OSError as error:
        raise KeelbackError(f"cannot write {path}: {error.strerror}") from error


def _same_file(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.samefile(second)
    return first.resolve() == second.resolve()
