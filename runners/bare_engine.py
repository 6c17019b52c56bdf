"""Another UCI engine, spoken to through its pipes, for what `chess.engine` cannot do.

That has no `go perft`, and takes longer to read an answer than a shallow search takes to find it.
"""

import contextlib
import math
import os
import re
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence

from ..common.errors import KeelbackError
from . import reaper

PATIENCE = 60.0  # seconds without an answer, after which the engine counts as hung
WATCH_INTERVAL = 0.5  # seconds
MAX_QUOTED = 200  # bytes of its error output that go into a message


class BareEngine:
    """`label` is what error messages call it. It does not outlive this process."""

    def __init__(self, command: Sequence[str], label: str) -> None:
        self._label = label
        self._deadline = math.inf
        self._closed = threading.Event()
        self._complaints = tempfile.TemporaryFile()  # noqa: SIM115 (it lasts until `close`)
        try:
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._complaints,
                bufsize=0,
                start_new_session=True,
            )
        except OSError as error:
            self._complaints.close()
            raise KeelbackError(f"cannot start {label}: {error.strerror}") from error
        reaper.watch(self._process.pid)
        assert self._process.stdin and self._process.stdout
        self._input, self._output = self._process.stdin.fileno(), self._process.stdout.fileno()
        threading.Thread(target=self._end_if_hung, daemon=True).start()
        try:
            identity = self.ask(b"uci\n", b"uciok").decode(errors="replace")
        except BaseException:
            self.close()
            raise
        named = re.search(r"id name (.+)", identity)
        self.name = named[1].strip() if named else label
        self._options = {name.lower() for name in re.findall(r"option name (.+?) type", identity)}

    def close(self) -> None:
        self._closed.set()
        reaper.kill_and_forget(self._process.pid)
        self._process.wait()
        self._complaints.close()

    def has_option(self, name: str) -> bool:
        return name.lower() in self._options

    def tell(self, command: str) -> None:
        """Send a command that has no answer, and wait until it has been carried out."""
        self.ask(f"{command}\nisready\n".encode(), b"readyok")

    def ask(self, question: bytes, last_word: bytes, patience: float = PATIENCE) -> bytes:
        """The output, up to the end of a line that has `last_word` in it."""
        self._deadline = time.monotonic() + patience
        with contextlib.suppress(OSError):  # a dead engine is reported below
            os.write(self._input, question)
        output = b""
        while not (output.endswith(b"\n") and last_word in output):
            if not (more := os.read(self._output, 1 << 16)):
                raise self._failure(question.decode().strip(), patience)
            output += more
        self._deadline = math.inf
        return output

    def _failure(self, question: str, patience: float) -> KeelbackError:
        if time.monotonic() > self._deadline:
            return KeelbackError(f"{self._label} did not answer {question!r} in {patience:g} s")
        self._complaints.seek(max(self._complaints.seek(0, os.SEEK_END) - MAX_QUOTED, 0))
        complaint = self._complaints.read().decode(errors="replace").strip().rpartition("\n")[2]
        message = f"{self._label} exited after {question!r}: {complaint}"
        return KeelbackError(message.removesuffix(": "))

    def _end_if_hung(self) -> None:
        """Killing it, and any child that it left holding the pipe, ends the read in `ask`."""
        while not self._closed.wait(WATCH_INTERVAL):
            if time.monotonic() > self._deadline:
                reaper.kill_family(self._process.pid)
                return
