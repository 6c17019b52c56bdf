"""Reading an engine's pipe directly: waking the event loop for each piece costs far more.

On Windows, whose pipes cannot be polled, the loop does all the reading.
"""

import os
import select
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

READ_BYTES = 1 << 14  # asyncio would have the system map and unmap 256 kB for each read
LONGEST_WAIT = 0.1  # seconds for which the loop's other work may be put off
# Some engines write each word apart. In the middle of an `info` line, more is left to gather for
# this long. The engine is not charged for that time.
GATHERING_SECONDS = 0.001


class Listener:
    def __init__(self, reader: Any) -> None:
        """`reader` is the loop's transport for the pipe."""
        self._pipe = None
        if sys.platform != "win32":
            reader.max_size, self._pipe = READ_BYTES, reader.get_extra_info("pipe")
            self._poller = select.poll()
            self._poller.register(self._pipe, select.POLLIN)

    def pieces(self) -> Iterator[bytes]:
        """What comes in the next moments. This blocks the loop."""
        until = time.perf_counter() + LONGEST_WAIT
        while self._pipe and (left := until - time.perf_counter()) > 0:
            if (
                self._pipe.closed
                or not self._poller.poll(1000 * left)
                or not (data := self._read())
            ):
                return
            yield data

    def gathered(self, data: bytes) -> bytes:
        if self._pipe and data.startswith(b"info", data.rfind(b"\n") + 1):
            time.sleep(GATHERING_SECONDS)
            return data + self._read()
        return data

    def _read(self) -> bytes:
        with suppress(OSError, ValueError):  # there is nothing yet, or the pipe has closed
            return os.read(self._pipe.fileno(), READ_BYTES) if self._pipe else b""
        return b""
