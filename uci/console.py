"""Lines to and from the GUI, and the log of both."""

import contextlib
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, TextIO

from ..common.errors import KeelbackError

LONGEST_LINE = 1 << 20  # bytes; room for a game of 100,000 moves
LONGEST_NOTE = 500  # characters
LINES_KEPT_FOR_LOG = 200
# Of GUIs that do not send UTF-8: on Windows the system's code page, and elsewhere Cute Chess's.
OLDER_ENCODING = "mbcs" if sys.platform == "win32" else "latin-1"


class Console:
    """Takes over standard input and output. Any thread may write."""

    def __init__(self) -> None:
        self._input = _take_standard_input()
        self._output = os.fdopen(os.dup(1), "wb")
        self._lock = threading.RLock()
        self._log: TextIO | None = None
        # The log is opened by an option, and a bug report needs what was said before that too.
        self._unlogged: deque[tuple[float, str, str]] = deque(maxlen=LINES_KEPT_FOR_LOG)

    def lines(self) -> Iterator[str]:
        """Each line of input, until its end."""
        while data := self._input.readline(LONGEST_LINE + 1):
            if len(data) > LONGEST_LINE:
                self.note(f"a line of over {LONGEST_LINE:,} bytes is too long to read")
                first_word = data.split(maxsplit=1)[:1]
                while data and not data.endswith(b"\n"):
                    data = self._input.readline(LONGEST_LINE)
                # Without its arguments, a `position` is refused, and the old one is not searched.
                data = b"position" if first_word == [b"position"] else b""
            line = _decode(data).strip()
            self._record(">>", line)
            yield line

    def send(self, *lines: str) -> None:
        """Write the lines together, so that no other thread's come between them."""
        with self._lock:
            try:
                self._output.write("".join(f"{line}\n" for line in lines).encode(errors="replace"))
                self._output.flush()
            except OSError:
                os._exit(0)  # the GUI has gone, and nobody is left to tell
            for line in lines:
                self._record("<<", line)

    def note(self, message: str) -> None:
        """Tell the user something. It may quote any input, so it is made one short line."""
        if len(message) > LONGEST_NOTE:
            message = f"{message[: LONGEST_NOTE // 2]}...{message[-LONGEST_NOTE // 2 :]}"
        self.send("info string " + "".join(c if c.isprintable() else " " for c in message))

    def log_to(self, path: str) -> None:
        """Append to this file from now on, or to none if the path is empty."""
        try:
            log = Path(path).open("a", buffering=1, encoding="utf-8") if path else None  # noqa: SIM115
        except (OSError, ValueError) as error:
            raise KeelbackError(
                f"cannot write {path}: {getattr(error, 'strerror', error)}"
            ) from None
        with self._lock:
            self._close_log()
            self._log = log
            self._write_log()

    def _record(self, direction: str, line: str) -> None:
        with self._lock:
            self._unlogged.append((time.time(), direction, line))
            self._write_log()

    def _write_log(self) -> None:
        while self._log and self._unlogged:
            when, direction, line = self._unlogged.popleft()
            stamp = f"{time.strftime('%H:%M:%S', time.localtime(when))}.{int(when % 1 * 1000):03}"
            try:
                self._log.write(f"{stamp} {direction} {line}\n")
            except OSError as error:
                self._close_log()
                self.note(f"stopped writing the debug log: {error.strerror}")

    def _close_log(self) -> None:
        log, self._log = self._log, None
        if log:
            with contextlib.suppress(OSError):
                log.close()


def _take_standard_input() -> BinaryIO:
    """Move the input to a private descriptor.

    On Windows, loading a library that inspects standard input blocks while a thread is reading it.
    """
    private = os.dup(0)
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return os.fdopen(private, "rb")


def _decode(data: bytes) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode(OLDER_ENCODING, "replace")
