"""A log of all that is said to an engine and by it. Many engines and workers append to one file."""

import datetime
from pathlib import Path

from ...common.outputs import naming_write_errors
from ...common.terminal import printable, warn


class TrafficLog:
    def __init__(self, path: Path, name: str, pid: int) -> None:
        self.name = name
        self._pid = pid
        self._unfinished = {False: b"", True: b""}
        with naming_write_errors(path):
            self._file = path.open("ab", buffering=0)

    def sent(self, text: str) -> None:
        self._write("<", text.split("\n"))

    def received(self, data: bytes, is_error: bool) -> None:
        *lines, self._unfinished[is_error] = (self._unfinished[is_error] + data).split(b"\n")
        texts = [line.rstrip(b"\r").decode(errors="backslashreplace") for line in lines]
        self._write("!" if is_error else ">", texts)

    def remark(self, text: str) -> None:
        self._write("#", [text])

    def close(self, cause: str) -> None:
        for is_error, rest in list(self._unfinished.items()):
            self.received(b"\n" if rest else b"", is_error)
        self.remark(cause)
        self._file.close()

    def _write(self, direction: str, lines: list[str]) -> None:
        if self._file.closed:
            return
        start = f"{datetime.datetime.now():%Y-%m-%d %H:%M:%S.%f} {self.name} ({self._pid})"
        text = "".join(printable(f"{start} {direction} {line}\n") for line in lines)
        try:
            self._file.write(text.encode())
        except OSError as error:  # the games matter more
            warn(f"cannot write {self._file.name}: {error.strerror}")
            self._file.close()
