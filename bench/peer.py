"""Another UCI engine, for speed comparisons. `chess.engine` has no `go perft`, so this is bare."""

import contextlib
import queue
import re
import subprocess
import threading
import time

import chess

from ..engine.errors import KeelbackError
from .launch import find_program

HANDSHAKE_PATIENCE = 30.0  # seconds
SEARCH_PATIENCE = 3600.0
PERFT_CHECK_PATIENCE = 5.0


class Peer:
    def __init__(self, command: str) -> None:
        self.name = command
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            find_program(command), stdin=pipe, stdout=pipe, text=True, errors="replace", bufsize=1
        )
        self._lines: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()
        try:
            self._identity = self._ask("uci", "uciok", HANDSHAKE_PATIENCE)
        except KeelbackError:
            self.close()
            raise
        if named := re.search(r"id name (.+)", self._identity):
            self.name = named[1].strip()

    def close(self) -> None:
        self._process.kill()
        self._process.wait()

    def set_up(self, board: chess.Board, hash_mb: int) -> None:
        options = {"Hash": hash_mb, "Threads": 1, "UCI_Chess960": str(board.chess960).lower()}
        commands = [
            f"setoption name {name} value {value}"
            for name, value in options.items()
            if f"option name {name} type" in self._identity
        ]
        commands += ["ucinewgame", f"position fen {board.fen()}", "isready"]
        self._ask("\n".join(commands), "readyok", HANDSHAKE_PATIENCE)

    def search(self, depth: int) -> int:
        """The nodes that it says it searched."""
        counts = re.findall(r" nodes (\d+)", self._ask(f"go depth {depth}", "bestmove"))
        if not counts or not int(counts[-1]):
            raise KeelbackError(f"{self.name} does not report its nodes")
        return int(counts[-1])

    def check_has_perft(self) -> None:
        """An engine without `go perft` would take it for an endless search."""
        self.set_up(chess.Board(), 1)
        self._ask("go perft 1", "Nodes searched", PERFT_CHECK_PATIENCE)

    def perft(self, depth: int) -> int:
        return int(self._ask(f"go perft {depth}", "Nodes searched").split()[-1])

    def _listen(self) -> None:
        assert self._process.stdout
        for line in self._process.stdout:
            self._lines.put(line)
        self._lines.put(None)

    def _ask(self, command: str, last: str, patience: float = SEARCH_PATIENCE) -> str:
        """The output up to a line that starts with `last`."""
        with contextlib.suppress(OSError):  # a dead engine is reported below
            print(command, file=self._process.stdin, flush=True)
        output, deadline = [], time.monotonic() + patience
        with contextlib.suppress(queue.Empty):
            while (left := deadline - time.monotonic()) > 0 and (
                line := self._lines.get(True, left)
            ):
                output.append(line)
                if line.startswith(last):
                    return "".join(output)
        raise KeelbackError(
            f"{self.name} did not answer `{command.splitlines()[-1]}` with `{last}`"
        )
